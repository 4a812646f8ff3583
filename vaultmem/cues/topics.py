"""What a text is about, and which well-known tools stand in for each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from vaultmem.cues import LONGEST_SENTENCE, load
from vaultmem.words import terms

_SPELLINGS = {"postgresql": "postgr", "pg": "postgr", "mongo": "mongodb", "k8s": "kubernet"}


def unified(text: str) -> list[str]:
    """The terms of `text`, with one spelling for each tool, whatever its capitals."""
    return [_SPELLINGS.get(term, term) for term in terms(text.lower())]


def topics(text: str, limit: int = 2) -> tuple[str, ...]:
    """The topics of `text`, the most named first."""
    known = _topic_of_name()
    named = Counter(known[name] for name in _names(unified(text[:LONGEST_SENTENCE]), known))
    return tuple(topic for topic, _ in named.most_common(limit))


def rivals(found: Iterable[str]) -> set[str]:
    """The terms of the tools that do the same job as one of these terms."""
    known, chosen = _rivals_of_term(), set(found)
    return {rival for term in chosen & known.keys() for rival in known[term]} - chosen


def is_tool(term: str) -> bool:
    return term in _rivals_of_term()


def names_tool(text: str) -> bool:
    return any(map(is_tool, unified(text)))


def _names(found: list[str], known: dict[tuple[str, ...], str]) -> Iterator[tuple[str, ...]]:
    starts = _first_terms()
    for at, term in enumerate(found):
        if term in starts:
            spans = dict.fromkeys(tuple(found[at : at + size]) for size in (1, 2, 3))
            yield from (span for span in spans if span in known)


def _name(word: str) -> tuple[str, ...]:
    return tuple(unified(word.replace("_", " ")))


@cache
def _topic_of_name() -> dict[tuple[str, ...], str]:
    return {
        _name(word): topic
        for topic, entry in load("topics").items()
        for word in " ".join([entry["words"], *entry["rivals"]]).split()
    }


@cache
def _first_terms() -> frozenset[str]:
    return frozenset(name[0] for name in _topic_of_name())


@cache
def _rivals_of_term() -> dict[str, frozenset[str]]:
    # The first term of a joined name is the whole of it: github_actions is not github.
    families = (
        frozenset(unified(word)[0] for word in family.split())
        for entry in load("topics").values()
        for family in entry["rivals"]
    )
    return {term: family for family in families for term in family}
