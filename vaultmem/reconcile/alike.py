"""Pairs of stored memories that say nearly the same thing, for a person to merge."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from vaultmem.memory import Memory
from vaultmem.reconcile.stance import content

#: The share of their terms that two titles must have in common.
OVERLAP = 0.6
#: Terms are compared among this many of the newest memories. Older ones pair up on equal words.
WINDOW = 3000
#: Each is compared with at most this many others for each of its rarer terms.
CROWD = 20


def alike(memories: Sequence[Memory]) -> dict[str, Memory]:
    """For each memory that repeats an earlier one, that one. `memories` are newest first."""
    found: dict[str, Memory] = {}
    first: dict[int, Memory] = {}
    for memory in reversed(memories):
        words = hash(frozenset(memory.title.lower().rstrip(".。").split()))
        if first.setdefault(words, memory) is not memory:
            found[memory.id] = first[words]
    recent = [(memory, frozenset(content(memory.title[:400]))) for memory in memories[:WINDOW]]
    counts = Counter(term for _, terms in recent for term in terms)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for row, (memory, terms) in reversed(list(enumerate(recent))):
        # Two titles that overlap enough must share one of the rarer terms of each.
        rarer = sorted(terms, key=lambda term: (counts[term], term))
        rarer = rarer[: int(len(terms) * (1 - OVERLAP)) + 1]
        others = {other for term in rarer for other in holders[term][-CROWD:]}
        overlap, best = max(((_overlap(terms, recent[o][1]), o) for o in others), default=(0, 0))
        if overlap >= OVERLAP:
            found.setdefault(memory.id, recent[best][0])
        for term in rarer:
            holders[term].append(row)
    return found


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    overlap = len(ours & theirs) / len(ours | theirs)
    # "Service 12" and "service 13" are two things.
    differ = overlap >= OVERLAP and _has_number(ours - theirs) and _has_number(theirs - ours)
    return 0 if differ else overlap


def _has_number(terms: frozenset[str]) -> bool:
    return any(map(str.isdigit, "".join(terms)))
