"""Give each candidate one fate among the memories that are already stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from vaultmem.cues.topics import rivals
from vaultmem.memory import Candidate, Claim, Memory, MemoryType, Origin, Status
from vaultmem.reconcile.compare import (
    CLOSE,
    VERY_CLOSE,
    Bearing,
    adds_to,
    bearing,
    closeness,
    restates,
)
from vaultmem.reconcile.exchange import NO_CHOICES, RULES, Exchange
from vaultmem.reconcile.lookup import Indexed, Lookup
from vaultmem.reconcile.stance import Stance, content, stance
from vaultmem.words import fold

#: How many of the nearest memories a candidate is compared with.
NEIGHBOURS = 16
#: One statement that would retire more than this many memories is more likely a mistake.
MOST_RETIRED = 3


class FateKind(StrEnum):
    NEW = "new"
    DUPLICATE = "duplicate"
    SUPERSEDES = "supersedes"
    PENDING = "pending"
    OUTDATED = "outdated"


class Fate(Struct, frozen=True):
    kind: FateKind
    #: What it repeats, replaces or may replace. If it is outdated, what replaced it. If it is an
    #: agent's new note, what it would replace once the person is found to have said it.
    others: tuple[Memory, ...] = ()


def may_supersede(new: Claim, old: Memory) -> bool:
    """Say whether `new` can retire `old` without a person's review."""
    # Compare when each was said, not when it was stored: history is often imported late.
    return new.origin.is_person and new.created >= old.created


class Reconciler:
    def __init__(self, memories: Iterable[Memory], further: Indexed | None = None) -> None:
        self._lookup = Lookup(memories, further)

    def note(self, memory: Memory) -> None:
        """Take in a memory that was added or changed."""
        self._lookup.put(memory)

    def nearest(self, text: str, limit: int) -> list[Memory]:
        """The active memories that share most with `text`."""
        wanted = set(content(text))
        near = self._lookup.near(wanted | rivals(wanted), 4 * limit)
        return [memory for memory in near if memory.is_active][:limit]

    def fate(self, candidate: Candidate) -> Fate:
        heard = replace(candidate, detail=f"{candidate.detail} {candidate.remarks}".strip())
        new = _stance_of(heard)
        wanted = new.mentioned | new.dropped | rivals(new.chosen)
        near = self._lookup.near(wanted, NEIGHBOURS, candidate.title)
        stored = map(self._lookup.get, dict.fromkeys(candidate.replaces))
        named = [memory for memory in stored if memory and not memory.is_retired]
        if named and candidate.origin is Origin.MANUAL:
            return Fate(FateKind.SUPERSEDES, tuple(named))
        for memory in near:
            if not named and self._repeats(candidate, new, memory):
                return Fate(FateKind.DUPLICATE, (memory,))
        if len(named) == 1 and self._repeats(candidate, new, named[0]):
            return Fate(FateKind.DUPLICATE, (named[0],))
        if successor := _successor(candidate, new, near, named):
            return Fate(FateKind.OUTDATED, (successor,))
        replaced, sure = (named, True) if named else self._replaced(heard, new, near)
        if candidate.doubtful:
            return Fate(FateKind.PENDING, tuple(replaced))
        if not replaced or not candidate.origin.is_person:
            return Fate(FateKind.NEW, tuple(replaced))
        allowed = all(may_supersede(candidate, memory) for memory in replaced)
        sure = sure and allowed and len(replaced) <= MOST_RETIRED
        return Fate(FateKind.SUPERSEDES if sure else FateKind.PENDING, tuple(replaced))

    def _replaced(
        self, candidate: Candidate, new: Stance, near: list[Memory]
    ) -> tuple[list[Memory], bool]:
        """The earlier memories that `candidate` goes against, and whether that is beyond doubt."""
        found: defaultdict[Bearing, list[Memory]] = defaultdict(list)
        for memory in near:
            if memory.is_active and memory.created <= candidate.created:
                found[_grounds(candidate, new, memory, _stance_of(memory))].append(memory)
        sure = not (new.partial or new.unsure)
        if plainly := found[Bearing.CONTRADICTS] + found[Bearing.GIVES_UP]:
            return plainly, sure
        exchange = Exchange(candidate, new)
        around = self._lookup.near(exchange.terms, NEIGHBOURS) if exchange.terms else []
        matched = exchange.replaced(around)
        # With no words of change, one shared word is too little unless the talk bears it out.
        unsupported = bool(exchange.terms) and not (exchange.worded or matched)
        closest = _closest(new, found[Bearing.SAME_SUBJECT], strictly=unsupported)
        if best := matched if len(matched) == 1 else closest or matched:
            return best, sure and len(best) == 1 and not best[0].pinned
        # Where several things share the job already, one more is no rival.
        return (found[Bearing.COMPETES] if len(found[Bearing.COMPETES]) == 1 else []), False

    def _repeats(self, candidate: Candidate, new: Stance, memory: Memory) -> bool:
        if memory.is_retired:
            # Said again after it ended, it is a return to it and no repeat.
            successor = self._lookup.get(memory.superseded_by or "")
            ended = memory.closed or (successor or memory).created
            if candidate.created >= ended and candidate.turn != (memory.turn or ""):
                return False
        if fold(candidate.text).split() == fold(memory.text).split():
            return True
        old = stance(memory.title, memory.detail)
        # What a person asks to have kept is not dropped for sharing a first line.
        if candidate.explicit and not new.mentioned <= old.mentioned:
            return False
        return _is_todo(candidate) == _is_todo(memory) and restates(new, old)


def _stance_of(claim: Claim) -> Stance:
    said = stance(claim.title, claim.detail)
    if not isinstance(claim, Candidate):
        return said
    given_up = frozenset(content(" ; ".join(claim.gives_up))) - said.chosen
    return _as_change(replace(said, dropped=said.dropped | given_up), reverses=claim.reverses)


def _as_change(said: Stance, *, reverses: bool) -> Stance:
    return replace(said, changes=True, reverses=True) if reverses else said


def _is_todo(claim: Claim) -> bool:
    return claim.type is MemoryType.TODO


def _grounds(later: Claim, new: Stance, earlier: Claim, old: Stance) -> Bearing:
    if _is_todo(later) != _is_todo(earlier) or (later.turn and later.turn == earlier.turn):
        return Bearing.NONE
    grounds = bearing(new, old)
    if later.type in NO_CHOICES or earlier.type in NO_CHOICES:
        return grounds if grounds is Bearing.CONTRADICTS else Bearing.NONE
    if grounds is not Bearing.SAME_SUBJECT:
        return grounds
    # Many rules hold for one subject at once, so only plain words of change retire a rule.
    is_rule = earlier.type in RULES or later.type is MemoryType.PREFERENCE
    worded = stance(later.title, later.detail)
    if is_rule and not worded.changes:
        return Bearing.NONE
    adds = not worded.reverses and adds_to(new, old)
    if adds and new.mentioned & old.mentioned <= set(old.subject):
        return Bearing.NONE
    # Outside a conversation, nothing but the words themselves says what it is about.
    needed = CLOSE if later.session and not (is_rule or adds) else VERY_CLOSE
    return grounds if closeness(new, old) >= needed else Bearing.NONE


def _closest(new: Stance, same_subject: list[Memory], *, strictly: bool) -> list[Memory]:
    close = [(closeness(new, _stance_of(memory)), memory) for memory in same_subject]
    # A word that opens many memories does not single one out.
    needed = VERY_CLOSE if strictly or len(close) > 2 else CLOSE
    least = max([needed, *(each for each, _ in close)])
    return [memory for each, memory in close if each >= least]


def _successor(
    candidate: Candidate, old: Stance, near: list[Memory], named: list[Memory]
) -> Memory | None:
    """The first memory that was said after `candidate` and replaces it."""
    later = [memory for memory in named if memory.created > candidate.created]
    for memory in near:
        stood = memory.status in (Status.ACTIVE, Status.SUPERSEDED) and memory.origin.is_person
        if stood and memory.created > candidate.created:
            # A title drops words such as "change of plan", which its quote still has.
            quoted = stance(memory.quote)
            reverses = quoted.reverses or (quoted.changes and bool(memory.detail))
            new = _as_change(_stance_of(memory), reverses=reverses)
            if not new.partial and _grounds(memory, new, candidate, old) > Bearing.COMPETES:
                later.append(memory)
    return min(later, key=lambda memory: memory.created, default=None)
