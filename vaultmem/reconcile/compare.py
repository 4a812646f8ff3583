"""How one statement bears on another, by their words alone."""

from __future__ import annotations

from enum import IntEnum
from itertools import pairwise

from vaultmem.cues.topics import everyday, is_tool, rivals
from vaultmem.reconcile.stance import Stance, subject_terms

#: The closeness at which two statements are taken to be about one thing.
CLOSE = 3
#: More than any one shared term gives.
VERY_CLOSE = 5


class Bearing(IntEnum):
    """The grounds for thinking that a later statement replaces an earlier one, weakest first."""

    NONE = 0
    #: It makes an exception, or gives the same job to something else, though both might do it.
    COMPETES = 1
    #: It is a change of course, and is about the same thing.
    SAME_SUBJECT = 2
    #: It turns down what the other chose.
    GIVES_UP = 3
    #: Both cannot hold: the same words negated, or another value for the same thing.
    CONTRADICTS = 4


def restates(new: Stance, old: Stance) -> bool:
    """Say whether `new` says what `old` does, and nothing more."""
    if not new.said or not new.chosen <= old.mentioned - old.dropped:
        return False
    if (new.partial, new.numbers) != (old.partial, old.numbers) or _swaps_roles(new, old):
        return False
    if new.negative and not (old.negative and new.rejected <= old.dropped):
        return False
    # "Use pnpm" repeats "Use pnpm, not Yarn", but "tests" does not repeat "tests are not needed".
    if old.negative and not new.negative and not (old.contrasts and new.chosen == old.chosen):
        return False
    ours, theirs = (new.chosen, old.chosen) if old.chosen else (new.rejected, old.rejected)
    if new.negative and not old.contrasts and new.rejected != old.rejected:
        return False
    return ours >= theirs


def bearing(new: Stance, old: Stance) -> Bearing:
    """The grounds on which `new` replaces `old`."""
    if new.besides and not (new.negative or new.changes or old.negative):
        return Bearing.NONE
    if _contradicts(new, old):
        # A thing can well happen on two days.
        sure = new.kind != "day" or new.changes or new.negative != old.negative
        return Bearing.CONTRADICTS if sure else Bearing.COMPETES
    if _names_differ(new, old) or _are_siblings(new.job, old.job):
        return Bearing.NONE
    if _excepts(new, old):
        return Bearing.COMPETES
    if _follows_suit(new, old):
        return Bearing.NONE
    if _gives_up(new, old):
        return Bearing.COMPETES if _is_narrower(new.job, old.job) else Bearing.GIVES_UP
    differs = new.chosen - old.mentioned and old.chosen - new.chosen
    if new.job and old.job and not (new.negative or old.negative):
        if set(new.job) == set(old.job) and differs:
            return Bearing.GIVES_UP if new.changes else Bearing.COMPETES
        if set(new.job).isdisjoint(old.job):
            return Bearing.NONE
    if new.changes and differs and not differ_in_subject(new, old) and closeness(new, old) >= CLOSE:
        return Bearing.COMPETES if _is_narrower(new.job, old.job) else Bearing.SAME_SUBJECT
    return Bearing.NONE


def stands_beside(new: Stance, old: Stance) -> bool:
    """Say whether their wording shows that `new` leaves room for `old`, or for a part of it."""
    if new.besides and not new.negative:
        return True
    if not (new.chosen - old.mentioned and old.chosen - new.chosen):
        return True
    if new.job and old.job and set(new.job).isdisjoint(old.job):
        return True
    jobs = _are_siblings(new.job, old.job) or _is_narrower(new.job, old.job)
    return jobs or _names_differ(new, old) or _follows_suit(new, old) or _excepts(new, old)


def adds_to(new: Stance, old: Stance) -> bool:
    """That orders are sharded adds to "orders live in PostgreSQL": it names no other place."""
    theirs, ours = old.particulars - new.mentioned, new.particulars - old.mentioned
    # A number is no rival to a tool.
    names = [term for term in ours if not (term[0].isdigit() and any(map(is_tool, theirs)))]
    return bool(theirs) and not names


def closeness(new: Stance, old: Stance) -> float:
    """A point for each shared term, and one more for each statement that opens with it.

    A title counts for a little more than its detail.
    """
    shared = subject_terms((new.mentioned - new.dropped) & (old.mentioned - old.dropped))
    if _are_everyday(shared & old.head):
        return 0
    return sum(
        (1 if term in old.chosen else 0.5)
        + (term in new.head) * (1.1 if term in new.chosen else 1)
        + (term in old.head)
        for term in shared
    )


def _are_everyday(found: frozenset[str]) -> bool:
    return not found or found <= everyday(all(map(str.isascii, found)))


def _contradicts(new: Stance, old: Stance) -> bool:
    if set(new.said) == set(old.said) and new.numbers == old.numbers:
        flipped = new.rejected & old.chosen and old.rejected & new.chosen
        return bool(new.said and (new.negative != old.negative or flipped))
    if new.negative or old.negative:
        return False
    if new.setting and (new.kind, new.setting) == (old.kind, old.setting):
        return new.numbers != old.numbers or new.said != old.said
    ours, theirs = new.chosen - old.chosen, old.chosen - new.chosen
    if set(new.job) != set(old.job) or not rivals(ours) & theirs:
        return False
    # "The database is MySQL" leaves room for no other, and "the importer reads YAML" does.
    only_subject = subject_terms(new.chosen & old.chosen) <= set(new.subject)
    return bool(new.job) or (only_subject and len(ours) + len(theirs) == 2)


def _excepts(new: Stance, old: Stance) -> bool:
    """Say whether `new` takes a part out of what `old` says of the whole."""
    whole = frozenset(old.said)
    if whole and whole < set(new.said):
        flipped = new.negative != old.negative and not new.contrasts and new.core == whole
        flipped = flipped and not rivals(old.chosen) & new.chosen
        allowed = old.negative and new.permits and not new.negative
        return flipped or allowed or (new.partial and not old.partial)
    # "We moved the docs site to pnpm" may or may not be the end of Yarn.
    is_bare = len(whole) == 1 and not old.negative and whole <= rivals(new.chosen) - new.dropped
    return is_bare and (new.partial or (new.changes and new.scoped and whole.isdisjoint(new.job)))


def _follows_suit(new: Stance, old: Stance) -> bool:
    """To move a second thing to the same place leaves the first one there."""
    same_place = new.target == old.target and {*new.target} <= new.chosen & old.chosen
    return bool(new.target) and same_place and new.said[0] != old.said[0]


def _is_narrower(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    """Archived orders are some of the orders."""
    return 0 < len(theirs) < len(ours) and ours[-len(theirs) :] == theirs


def _are_siblings(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    """Frontend tests are not backend tests."""
    differ = set(ours) - set(theirs) and set(theirs) - set(ours)
    return bool(differ) and ours[-1] == theirs[-1]


def differ_in_subject(new: Stance, old: Stance) -> bool:
    """Say whether the terms that they share are not what both are about."""
    shared = subject_terms(new.mentioned & old.mentioned)
    if all(map(is_tool, shared)) and not (new.numbers and old.numbers):
        return True
    # A bare "now" changes one thing: with two, it is news about something else.
    novel = subject_terms(new.chosen - old.mentioned)
    if not new.reverses and len(novel) > 1 and not (new.kind and new.kind == old.kind):
        return True
    # "Prices are no longer shown" ends one thing about prices, and says which.
    if new.rejected and new.rejected.isdisjoint(old.mentioned) and shared <= set(new.subject):
        return True
    ours = subject_terms(frozenset(new.subject)) - old.mentioned
    theirs = subject_terms(frozenset(old.subject)) - new.mentioned
    # Order emails are a kind of email, and no kind of order.
    return bool(ours and old.subject and (theirs or new.subject[-1] in ours))


def _names_differ(new: Stance, old: Stance) -> bool:
    """Two statements from one template: about "service 12", and about "service 13"."""
    ours, theirs = (
        {word: number for word, number in pairwise(said[:2]) if number.isdigit()}
        for said in (new.said, old.said)
    )
    named = len(new.said) > 2 and len(old.said) > 2
    return named and any(theirs.get(word, number) != number for word, number in ours.items())


def _gives_up(new: Stance, old: Stance) -> bool:
    turned_down = subject_terms(new.rejected if new.rejected & old.chosen else new.dropped)
    named = turned_down & old.chosen
    # "With no waiting time" gives up nothing of "running it two times gives the same result".
    if len(old.chosen - named) > 2 and _are_everyday(named):
        named = frozenset()
    rival = rivals(new.chosen) & old.chosen if new.changes or named else set()
    lost = named | rival
    if not lost or old.chosen & new.chosen & rivals(lost):
        return False
    theirs = subject_terms(old.chosen) - lost
    ours = subject_terms(new.mentioned - new.dropped)
    # To give up "React class components" is not to give up React.
    wholly = bool(rival) or 2 * len(named) >= len(turned_down)
    # Leaving Redis for the queue says nothing of Redis for sessions, but leaving Redis does.
    replacement = new.chosen & new.particulars
    sweeping = not subject_terms(new.chosen - replacement) and len(replacement) <= 3
    is_bare = not theirs and not old.job
    if new.changes:
        return bool(ours & theirs) or (wholly and (sweeping or len(named) > 1 or is_bare))
    if not (named and new.rejected >= named == turned_down):
        return False
    # "Never log tokens" takes nothing from "log requests as JSON".
    return 2 * len(ours & theirs) >= len(theirs) or (
        new.contrasts and sweeping and bool(new.chosen)
    )


def _swaps_roles(new: Stance, old: Stance) -> bool:
    """To say that billing calls orders is not to say that orders calls billing."""
    pairs = enumerate(zip(new.said, old.said, strict=False))
    moved = [at for at, (ours, theirs) in pairs if ours != theirs]
    if len(new.said) != len(old.said) or not moved:
        return False
    return (len(moved) == 2 and moved[1] - moved[0] > 1) or new.directed or old.directed
