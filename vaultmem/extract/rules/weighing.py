"""Weigh the evidence that a sentence will still hold in the next session."""

from __future__ import annotations

import re

from vaultmem.extract.spoken import Sentence
from vaultmem.memory import MemoryType

#: A sentence with this much evidence is kept. One point less is enough at the aggressive level.
ENOUGH = 2
#: This much is a plain statement of a rule or a decision, which holds even inside a long task.
PLAIN = 4

_FOR = {
    "lasting": 5,
    "decided": 4,
    "rule": 4,
    "preference": 3,
    "change": 2,
    "choice": 2,
    "warning": 2,
    "general": 1,
    "limit": 1,
    "measure": 1,
    "obligation": 1,
    "stating": 1,
}
_AGAINST = {"temporary": 4, "hearsay": 3, "trouble": 2, "pointing": 1, "past": 1, "task": 1}
_TYPES = {
    "warning": MemoryType.GOTCHA,
    "preference": MemoryType.PREFERENCE,
    "decided": MemoryType.DECISION,
    "change": MemoryType.DECISION,
    "rule": MemoryType.CONVENTION,
    "choice": MemoryType.DECISION,
    "lasting": MemoryType.CONVENTION,
    "obligation": MemoryType.CONVENTION,
}
_FIRM = ("lasting", "decided", "rule", "preference")
_CLAUSE = re.compile(r"[,;，；]")


def evidence(sentence: Sentence) -> tuple[int, set[str]]:
    """The weight of a sentence, and the cues that count for it."""
    found = {cue for cue in _FOR if sentence.has(cue)}
    if not found or sentence.has("musing"):
        return 0, set()
    firm = not found.isdisjoint(_FIRM)
    # A reason may well tell of trouble or of yesterday: only the claim itself counts against it.
    reason = sentence.has("reason")
    claim = sentence.plain[: reason.start()] if reason and reason.start() > 8 else sentence.plain
    against = {cue for cue in _AGAINST if sentence.cues[cue].find(claim)}
    if firm or "change" in found:
        against -= {"trouble", "past"}
    if "choice" in found:
        against.discard("task")
    weight = sum(_FOR[cue] for cue in found) - sum(_AGAINST[cue] for cue in against)
    if not firm and "choice" not in found and sentence.has("personal"):
        weight -= 1
    return weight, found


def is_open_item(sentence: Sentence, following: Sentence | None) -> bool:
    """Say whether it names work that is put off: a need, and a time that is not now."""
    if sentence.has("todo"):
        return True
    if not sentence.has("need") or sentence.has("lasting") or sentence.has("rule"):
        return False
    put_off = following and len(following.text) < 40 and following.has("later")
    return bool(sentence.has("later") or put_off)


def type_of(sentence: Sentence) -> MemoryType:
    if is_open_item(sentence, None):
        return MemoryType.TODO
    return next((kind for cue, kind in _TYPES.items() if sentence.has(cue)), MemoryType.FACT)


def without_question(sentence: Sentence) -> bool:
    """Cut a closing question from a statement. Say whether a statement is left."""
    if polite := sentence.has("polite"):
        sentence.skip(polite.end())
        sentence.cut(len(sentence.text.rstrip("?？吗 ")))
        return True
    if not sentence.asks:
        return True
    start = 0
    for comma in _CLAUSE.finditer(sentence.plain):
        if sentence.cues["question"].find(sentence.plain[start : comma.start()].strip()):
            break
        start = comma.end()
    rest = sentence.plain[start:].strip()
    if not start or not (sentence.cues["question"].find(rest) or len(rest) < 6):
        return False
    sentence.cut(start)
    return True
