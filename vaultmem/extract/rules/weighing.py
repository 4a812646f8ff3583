"""Weigh the evidence that a claim will still hold in the next session."""

from __future__ import annotations

from collections.abc import Sequence

from vaultmem.extract.rules.clauses import Thought, is_firm, is_particular
from vaultmem.extract.spoken import Sentence
from vaultmem.memory import MemoryType

#: A claim with this much evidence is kept. One point less is enough at the aggressive level.
ENOUGH = 3

_WEIGHTS = {
    "lasting": 6,
    "decided": 6,
    "rule": 4,
    "preference": 4,
    "prohibition": 2,
    "change": 2,
    "choice": 2,
    "warning": 2,
    "adjust": 2,
    "general": 1,
    "limit": 1,
    "obligation": 1,
    "stating": 1,
    "doubt": -1,
    "feeling": -2,
    "occasion": -2,
}
_TYPES = {
    "warning": MemoryType.GOTCHA,
    "preference": MemoryType.PREFERENCE,
    "decided": MemoryType.DECISION,
    "rule": MemoryType.CONVENTION,
    "change": MemoryType.DECISION,
    "lasting": MemoryType.CONVENTION,
    "choice": MemoryType.DECISION,
    "obligation": MemoryType.CONVENTION,
}


def evidence(claim: Thought) -> int:
    weight = sum(points for cue, points in _WEIGHTS.items() if claim.has(cue))
    # "Here" and "this function" tie a statement to the screen, unless it is plainly a rule.
    pointing = claim.has("pointing") and not is_firm(claim)
    # A project's rules are seldom about "me" or "you", though a person's preferences are.
    weight -= claim.has("speaker") and not (is_firm(claim) or claim.has("choice"))
    return weight + is_particular(claim) + claim.opens_with("informing") - 2 * pointing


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
