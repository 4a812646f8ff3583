"""The memories that want a person's eye, and the answers that settle them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple

from vaultmem import dates, injections
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, MemoryType, Origin, Status
from vaultmem.reconcile.alike import alike
from vaultmem.vault.change import Change
from vaultmem.vault.patch import Value
from vaultmem.vault.store import Vault
from vaultmem.workflows.curating import stale
from vaultmem.workflows.curating.holding import holding, reread
from vaultmem.workflows.curating.project_files import Fate, ProjectFiles
from vaultmem.workflows.workspace import PERSONAL, Entry, Workspace

#: The age at which a memory is no longer new, and how long one that was kept is left alone.
OLD, KEPT_FOR = timedelta(days=90), timedelta(days=180)


class Reason(StrEnum):
    """In the order of the queue."""

    PENDING = "pending"
    NOTE = "note"
    DUPLICATE = "duplicate"
    STALE = "stale"
    NEW = "new"
    UNUSED = "unused"


WHY = {
    Reason.PENDING: "It waits for your word, and is not given to the agent.",
    Reason.NOTE: "The agent noted it. You were not found to have said it.",
    Reason.DUPLICATE: "It is nearly the same as an earlier memory.",
    Reason.STALE: "The files that it names are gone from the project.",
    Reason.NEW: "It is new.",
    Reason.UNUSED: "It is old, and no recent session was given it.",
}


class Item(NamedTuple):
    entry: Entry
    reason: Reason
    #: What it may replace, or what it repeats.
    others: tuple[Memory, ...] = ()

    @property
    def why(self) -> str:
        return WHY[self.reason]

    @property
    def may_retire(self) -> bool:
        """Whether keeping it would replace the others."""
        return bool(self.others) and self.reason is not Reason.DUPLICATE

    def as_it_stands(self) -> Item | None:
        """Read again, since an answer may change other items. None if one has settled it."""
        vault = self.entry.vault
        memory = vault.catalog.memory(self.entry.memory.id)
        if not memory or memory.is_retired:
            return None
        others = filter(None, (vault.catalog.memory(other.id) for other in self.others))
        return Item(Entry(vault, memory), self.reason, tuple(others))

    def row(self) -> dict[str, Any]:
        others = [{"id": other.id, "text": other.text} for other in self.others]
        return self.entry.row() | {"reason": self.reason, "why": self.why, "others": others}


class Queue(NamedTuple):
    items: list[Item]
    total: int


def queue(
    space: Workspace,
    limit: int = 200,
    offset: int = 0,
    reason: str | None = None,
    only: Vault | None = None,
) -> Queue:
    """Each memory once, under its most pressing reason, newest first within a reason."""
    found: dict[Reason, list[tuple[Vault, Memory, Memory | None]]] = {one: [] for one in Reason}
    now = dates.now()
    for vault in [only] if only else space.vaults:
        for why, memory, original in _wanting(space, vault, now):
            found[why].append((vault, memory, original))
    items: list[Item] = []
    total = 0
    for why, rows in found.items():
        if reason in (None, why):
            for vault, memory, original in rows[max(0, offset - total) :][: limit - len(items)]:
                others = (original,) if original else _replaceable(vault, memory)
                items.append(Item(Entry(vault, memory), why, others))
            total += len(rows)
    return Queue(items, total)


def keep(space: Workspace, reference: str, retire: bool = True) -> Entry:
    """Make it the person's word. With `retire`, it supersedes what it was thought to replace."""
    with holding(space, reference) as entry:
        vault, memory = entry
        if memory.is_retired:
            raise VaultmemError(
                f"{memory.id} is {memory.status}.",
                f"`vaultmem restore {memory.id}` reactivates it.",
            )
        retired = _replaceable(vault, memory) if retire else ()
        keys: dict[str, Value] = {"reviewed": dates.now(), "may_replace": None}
        if not memory.is_active:
            keys["status"] = Status.ACTIVE
        if not memory.origin.is_person:
            keys["origin"] = Origin.MANUAL
        if retired:
            replaced = dict.fromkeys([*memory.supersedes, *(old.id for old in retired)])
            keys["supersedes"] = list(map(vault.link_to, replaced))
        if stale.files_gone(space)(vault, memory):  # It holds without them, and ranks as before.
            fates = ProjectFiles(space.project).fates
            keys["files"] = [name for name in memory.files if fates.get(name) != Fate.GONE]
        was_settled = memory.is_active and memory.origin.is_person
        verb = "Keep" if was_settled else "Confirm"
        body = "\n".join(f"Replaces {old.id}: {old.title}" for old in retired)
        change = Change(f"{'Reverse' if retired else verb}: {memory.title}", body)
        change.patch(memory.path, **keys)
        for old in retired:
            change.supersede(old, memory)
        vault.apply(change)
    return reread(entry)


def done(space: Workspace, reference: str) -> Entry:
    """Close an open item."""
    with holding(space, reference) as entry:
        vault, memory = entry
        if memory.type is not MemoryType.TODO:
            raise VaultmemError(
                f"{memory.id} is a {memory.type}, not an open item.", "Keep it or forget it."
            )
        if memory.status is not Status.DONE:
            change = Change(f"Done: {memory.title}")
            vault.apply(change.patch(memory.path, status=Status.DONE, closed=dates.now()))
    return reread(entry)


def _wanting(
    space: Workspace, vault: Vault, now: datetime
) -> Iterator[tuple[Reason, Memory, Memory | None]]:
    yield from ((Reason.PENDING, one, None) for one in vault.catalog.memories(Status.PENDING))
    active = vault.catalog.memories(Status.ACTIVE)
    originals = alike(active)
    is_own = vault is space.project_vault
    files = _project_files(space, active) if is_own else None
    # A team's collection is not one person's to go through, and other projects recall from it too.
    shows_new = vault is space.vault or vault.name == PERSONAL
    given = {i for one in injections.since(space.project.id) for i in one.ids} if is_own else ()
    old, kept_since = now - OLD, now - KEPT_FOR
    for memory in active:
        original, reviewed = originals.get(memory.id), memory.reviewed
        is_kept = reviewed and reviewed >= kept_since
        if memory.origin is Origin.ASSISTANT:
            yield Reason.NOTE, memory, None
        elif original and not reviewed:
            yield Reason.DUPLICATE, memory, original
        elif files and memory.files and stale.is_stale(files, memory):
            yield Reason.STALE, memory, None
        elif memory.created > old:
            if shows_new and not reviewed:
                yield Reason.NEW, memory, None
        elif is_own and not (memory.pinned or memory.id in given or is_kept):
            yield Reason.UNUSED, memory, None


def _project_files(space: Workspace, active: list[Memory]) -> ProjectFiles:
    try:
        return stale.check(space, active)
    except (VaultmemError, OSError):  # The rest of the queue does not need the project's git.
        return ProjectFiles(space.project)


def _replaceable(vault: Vault, memory: Memory) -> tuple[Memory, ...]:
    others = filter(None, map(vault.catalog.memory, memory.may_replace))
    return tuple(other for other in others if not other.is_retired and other.id != memory.id)
