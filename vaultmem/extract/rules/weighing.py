"""Weigh the evidence that a claim will still hold in the next session."""

from __future__ import annotations

import re
from collections.abc import Sequence

from vaultmem.extract.rules.clauses import Thought
from vaultmem.extract.spoken import Sentence
from vaultmem.memory import MemoryType

#: A claim with this much evidence is kept. One point less is enough at the aggressive level.
ENOUGH = 3

_WEIGHTS = {
    "lasting": 6,
    "decided": 6,
    "rule": 4,
    "preference": 4,
    "change": 2,
    "choice": 2,
    "warning": 2,
    "adjust": 1,
    "general": 1,
    "limit": 1,
    "obligation": 1,
    "stating": 1,
    "pointing": -1,
    "doubt": -1,
    "occasion": -2,
}
_TYPES = {
    "warning": MemoryType.GOTCHA,
    "preference": MemoryType.PREFERENCE,
    "decided": MemoryType.DECISION,
    "rule": MemoryType.CONVENTION,
    "change": MemoryType.DECISION,
    "choice": MemoryType.DECISION,
    "lasting": MemoryType.CONVENTION,
    "obligation": MemoryType.CONVENTION,
}
#: A number, a name with a capital, an identifier or a path. In Chinese, any Latin word is a name.
_PARTICULAR = re.compile(r"[\d`]|\B[A-Z]| [A-Z][a-z]|\w[_./]\w", re.ASCII)
_LATIN = re.compile(r"[A-Za-z\d]")


def evidence(claim: Thought | Sentence) -> int:
    weight = sum(points for cue, points in _WEIGHTS.items() if claim.has(cue))
    return weight + is_particular(claim)


def is_particular(claim: Thought | Sentence) -> bool:
    named = (_PARTICULAR if claim.cues.spaced else _LATIN).search(claim.text)
    return bool(named or claim.has("measure"))


def is_open_item(claim: Thought | Sentence, following: Sequence[Thought]) -> bool:
    """Say whether it names work that is put off: a need, and a time that is not now."""
    if claim.has("todo"):
        return True
    if not claim.has("need") or claim.has("lasting") or claim.has("rule"):
        return False
    return bool(claim.has("later")) or any(each.has("put_off") for each in following)


def type_of(claim: Thought | Sentence) -> MemoryType:
    if is_open_item(claim, []):
        return MemoryType.TODO
    return next((kind for cue, kind in _TYPES.items() if claim.has(cue)), MemoryType.FACT)
