"""Give each candidate its fate in a vault. Every new memory comes in this way."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from msgspec.structs import asdict, replace

from vaultmem import dates, places, problems
from vaultmem.errors import VaultmemError
from vaultmem.extract.rules import stated_candidate
from vaultmem.memory import Candidate, Claim, Memory, MemoryType, Origin, Status
from vaultmem.reconcile import FateKind, Reconciler
from vaultmem.vault import names, purges, tombstones
from vaultmem.vault.change import Change, TooLarge
from vaultmem.vault.patch import Value
from vaultmem.vault.store import Vault
from vaultmem.workflows.changing import changing
from vaultmem.workflows.exchange import sharing
from vaultmem.workflows.reconciling import reconciler_of
from vaultmem.workflows.workspace import PERSONAL, Entry, Workspace

JUST_NOW = timedelta(minutes=10)
VERBS = {
    MemoryType.DECISION: "Decide",
    MemoryType.CONVENTION: "Agree",
    MemoryType.PREFERENCE: "Prefer",
    MemoryType.GOTCHA: "Beware",
    MemoryType.FACT: "Note",
    MemoryType.TODO: "To do",
}


class Admission:
    """Use it inside `changing(space, vault)`, and no longer."""

    def __init__(self, space: Workspace, vault: Vault) -> None:
        self.space = space
        self.vault = vault
        #: The memories that were added.
        self.added: list[Entry] = []
        self._confirmed: set[str] = set()

    @cached_property
    def reconciler(self) -> Reconciler:
        return reconciler_of(self.vault, self.space.settings)

    @cached_property
    def open_items(self) -> dict[str, Memory]:
        return {memory.id: memory for memory in self.vault.catalog.of_type(MemoryType.TODO)}

    @cached_property
    def buried_turns(self) -> set[str | None]:
        forgotten = {stone.turn for stone in tombstones.read_all(self.vault.root).values()}
        return forgotten - {None} | purges.buried_turns(self.vault.root)

    def admit_all(self, candidates: Iterable[Candidate]) -> None:
        """Take in what a summarizer found, which may be turns that were read before."""
        for candidate in candidates:
            if candidate.everywhere and self.space.shares_habits and self.vault is self.space.vault:
                personal = self.space.collection(PERSONAL)
                with changing(self.space, personal):
                    inner = Admission(self.space, personal)
                    inner.admit_all([replace(candidate, files=(), branch=None)])
                self.added += inner.added
            elif candidate.turn not in self.buried_turns and not self._is_repeat(candidate):
                try:
                    self.admit(candidate)
                except TooLarge:  # No later try would do better, and the session must go on.
                    notice = VaultmemError(
                        f"A request in session {candidate.session} is over the limit of 2 MB a "
                        "note, and is kept only as a raw turn.",
                        hint="`vaultmem capture` clears this notice.",
                    )
                    problems.record(self.vault.id, f"{problems.NOTICE}size", notice)

    def admit(self, candidate: Candidate) -> Memory:
        """The memory that now holds the candidate: a new one, or the one that it restates."""
        fate = self.reconciler.fate(replace(candidate, created=self._in_order(candidate.created)))
        if fate.kind is FateKind.DUPLICATE:
            return self._restate(fate.others[0], candidate)
        memory_id = places.new_id("m")
        claim = {
            key: value for key, value in asdict(candidate).items() if key in Claim.__struct_fields__
        }
        memory = Memory(id=memory_id, path=names.memory_path(candidate.title, memory_id), **claim)
        others = tuple(other.id for other in fate.others)
        unapproved = self.space.settings.approve_all and candidate.origin is not Origin.MANUAL
        retired: Sequence[Memory] = ()
        if fate.kind is FateKind.OUTDATED:
            memory = replace(memory, status=Status.SUPERSEDED, superseded_by=others[0])
        elif candidate.origin is Origin.ASSISTANT and not (unapproved or candidate.doubtful):
            memory = replace(memory, may_replace=candidate.replaces)
        elif fate.kind is FateKind.PENDING or unapproved or candidate.doubtful:
            memory = replace(memory, status=Status.PENDING, may_replace=others)
        elif fate.kind is FateKind.SUPERSEDES:
            memory, retired = replace(memory, supersedes=others), fate.others
        change = _change_for(memory, retired).write(memory.path, self.vault.text_of(memory))
        for old in retired:
            change.supersede(old, memory)
        if fate.kind is FateKind.OUTDATED:
            later = fate.others[0]
            links = [*map(self.vault.link_to, later.supersedes), names.link(memory.path)]
            change.patch(later.path, supersedes=links)
        sharing.note_new(self.space, self.vault, memory)
        self.apply(change)
        self.added.append(Entry(self.vault, memory))
        return memory

    def confirm(self, note: Memory, evidence: Claim) -> Memory:
        """An agent's note becomes the person's word, and retires what it was meant to."""
        candidate = replace(
            stated_candidate(note.text, max(note.created, evidence.created)),
            type=note.type,
            origin=evidence.origin,
            replaces=note.may_replace,
        )
        others = reconciler_of(self.vault, self.space.settings, lambda one: one.id != note.id)
        fate = others.fate(candidate)
        retired = fate.others if fate.kind is FateKind.SUPERSEDES and note.is_active else ()
        change = _change_for(note, retired) if retired else Change(f"Confirm: {note.title}")
        keys: dict[str, Value] = {"origin": evidence.origin}
        keys |= {"session": evidence.session, "turn": evidence.turn} if evidence.turn else {}
        links = [names.link(other.path) for other in fate.others]
        if retired:
            keys |= {"supersedes": links, "may_replace": None}
        elif fate.kind is FateKind.PENDING:
            keys |= {"status": Status.PENDING, "may_replace": links}
        change.patch(note.path, **keys)
        for old in retired:
            change.supersede(old, note)
        self.apply(change)
        self._confirmed.add(note.id)
        return self.vault.catalog.memory(note.id) or note

    def finish(self, memory_id: str, when: datetime) -> None:
        """Close an open item."""
        item = self.open_items.get(memory_id)
        if item and item.created <= self._in_order(when):
            change = Change(f"Done: {item.title}", said=when)
            self.apply(change.patch(item.path, status=Status.DONE, closed=when))

    def apply(self, change: Change) -> None:
        """Like `vault.apply`, and later candidates meet the result."""
        self.vault.apply(change)
        for operation in change.operations:
            memory = self.vault.catalog.at(operation.path)
            if isinstance(memory, Memory):
                self.reconciler.note(memory)
                self.open_items.pop(memory.id, None)
                if memory.type is MemoryType.TODO and memory.is_active:
                    self.open_items[memory.id] = memory

    def _in_order(self, said: datetime) -> datetime:
        """What was said just now comes after all that is stored, even what a wrong clock dated."""
        now = dates.now()
        if abs(now - said) > JUST_NOW:
            return said
        ahead = self.vault.catalog.memories(since=now + timedelta(seconds=2), limit=1)
        return max([said, *(memory.created for memory in ahead)])

    def _restate(self, memory: Memory, candidate: Candidate) -> Memory:
        if candidate.origin.is_person and not memory.origin.is_person:
            return self.confirm(memory, candidate)
        return memory

    def _is_repeat(self, candidate: Candidate) -> bool:
        """Whether these very words made a memory before, whatever has become of it since."""
        for memory in self.vault.catalog.memories_of_turn(candidate.turn or ""):
            # An agent may have stored the same words through MCP, a moment after they were said.
            is_later = int(memory.created.timestamp()) != int(candidate.created.timestamp())
            is_agents = is_later or memory.id in self._confirmed
            overlaps = memory.quote in candidate.quote or candidate.quote in memory.quote
            if memory.title == candidate.title or (is_agents and overlaps):
                return True
        return False


def _change_for(memory: Memory, retired: Sequence[Memory]) -> Change:
    verb = {Status.PENDING: "Hold for review", Status.SUPERSEDED: "Record earlier"}.get(
        memory.status, "Reverse" if retired else VERBS[memory.type]
    )
    body = [memory.detail[:500], *(f"Replaces {old.id}: {old.title}" for old in retired)]
    return Change(f"{verb}: {memory.title}", "\n".join(filter(None, body)), said=memory.created)
