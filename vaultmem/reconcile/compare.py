"""How one statement bears on another, by their words alone."""

from __future__ import annotations

from enum import IntEnum

from vaultmem.cues.topics import rivals
from vaultmem.reconcile.stance import Stance, subject_terms


class Bearing(IntEnum):
    """The grounds for thinking that a later statement replaces an earlier one, weakest first."""

    NONE = 0
    #: It is worded as a change, and is about the same thing.
    SAME_SUBJECT = 1
    #: It turns down what the other chose.
    GIVES_UP = 2
    #: Both cannot hold: the same words negated, or another value for the same thing.
    CONTRADICTS = 3


def restates(new: Stance, old: Stance) -> bool:
    """Say whether `new` says what `old` does, and nothing more."""
    if not new.said or not new.chosen <= old.mentioned - old.dropped:
        return False
    if new.partial != old.partial or not _is_subsequence(new.numbers, old.numbers):
        return False
    if new.rejected & old.chosen or _swaps_roles(new.said, old.said):
        return False
    if new.negative != old.negative and not (new.chosen == old.chosen and _adds_contrast(new, old)):
        return False
    if new.negative and old.negative and not new.rejected <= old.dropped:
        return False
    covered = len(old.chosen & new.chosen) if old.chosen else len(old.rejected & new.rejected)
    return covered >= 0.75 * len(old.chosen or old.rejected) and new.numbers == old.numbers


def bearing(new: Stance, old: Stance) -> tuple[Bearing, float]:
    """The grounds on which `new` replaces `old`, and how much of its subject `old` shares."""
    subject = subject_terms(old.chosen)
    shared = subject & new.mentioned
    share = len(shared) / len(subject) if subject else 0.0
    if _contradicts(new, old):
        return Bearing.CONTRADICTS, share
    if _names_differ(new, old):
        return Bearing.NONE, 0.0
    if _gives_up(new, old):
        return Bearing.GIVES_UP, share
    if new.changes and _same_subject(new, old):
        return Bearing.SAME_SUBJECT, share
    return Bearing.NONE, 0.0


def _contradicts(new: Stance, old: Stance) -> bool:
    if set(new.said) == set(old.said):
        flipped = new.rejected & old.chosen or old.rejected & new.chosen
        return new.numbers == old.numbers and bool(new.negative != old.negative or flipped)
    if new.negative or old.negative:
        return False
    if new.setting and new.setting == old.setting:
        return new.numbers != old.numbers
    if new.job and new.job == old.job:
        ours, theirs = new.chosen - old.chosen, old.chosen - new.chosen
        return bool(ours and theirs) and (new.changes or bool(rivals(ours) & theirs))
    return False


def _names_differ(new: Stance, old: Stance) -> bool:
    """Two statements from one template, about "service 12" and "service 13"."""
    ours, theirs = (
        {word: number for word, number in zip(said, said[1:3], strict=False) if number.isdigit()}
        for said in (new.said, old.said)
    )
    return not new.changes and any(theirs.get(word, ours[word]) != ours[word] for word in ours)


def _gives_up(new: Stance, old: Stance) -> bool:
    given_up = subject_terms(new.dropped) & old.chosen
    rival = rivals(new.chosen) & old.chosen if new.changes else set()
    if old.chosen & new.chosen & rivals(rival | given_up):
        return False  # It had made the same choice.
    if not given_up and not rival:
        return False
    ours = subject_terms(new.mentioned - new.dropped) - rivals(rival | given_up)
    theirs = subject_terms(old.chosen) - given_up - rival
    if not theirs:
        return True
    if not new.changes:
        return len(ours & theirs) >= 0.5 * len(theirs) and bool(new.rejected & old.chosen)
    # Leaving Redis for the queue says nothing of Redis for sessions.
    return bool(ours & theirs) or not subject_terms(new.chosen) - rivals(rival | given_up)


def _same_subject(new: Stance, old: Stance) -> bool:
    subject = [term for term in old.said if term in subject_terms(old.chosen)]
    shared = new.mentioned.intersection(subject)
    if not shared or new.chosen <= old.mentioned:
        return False
    return len(shared) >= 2 or subject[0] in new.said[:2]


def _adds_contrast(new: Stance, old: Stance) -> bool:
    """ "Use pnpm, not Yarn" and "Use pnpm" agree."""
    return bool(new.chosen and (new.rejected or old.rejected)) and not new.negative


def _is_subsequence(few: tuple[str, ...], many: tuple[str, ...]) -> bool:
    rest = iter(many)
    return all(item in rest for item in few)


def _swaps_roles(new: tuple[str, ...], old: tuple[str, ...]) -> bool:
    """ "Billing calls orders" is not "orders calls billing"."""
    moved = [at for at, (ours, theirs) in enumerate(zip(new, old, strict=False)) if ours != theirs]
    return len(new) == len(old) and len(moved) == 2 and moved[1] - moved[0] > 1
