"""Publish a project's memory in a collection, and keep the copy in step with it.

The copy has the same id. A mark for each says what this device last did about it.
"""

from __future__ import annotations

from pathlib import Path
from zlib import crc32

from msgspec.structs import replace

from vaultmem import dates, places, problems
from vaultmem.errors import VaultmemError, explain
from vaultmem.files import list_folder, write_file
from vaultmem.memory import Memory, MemoryType, Status
from vaultmem.vault import names, tombstones
from vaultmem.vault.change import Change
from vaultmem.vault.store import Vault
from vaultmem.workflows import hand_edits
from vaultmem.workflows.changing import changing
from vaultmem.workflows.workspace import (
    PERSONAL,
    Entry,
    Workspace,
    collection_name,
    collection_path,
)

SHARED_TYPES = (MemoryType.DECISION, MemoryType.CONVENTION)
#: A mark is one of these, or else the checksum of the text that was published.
WANTED, FORGOTTEN = "wanted", "forgotten"


def share(space: Workspace, reference: str, name: str) -> Entry:
    """Return the collection's copy, or the memory there that already says the same."""
    source, memory = space.find(reference)
    team = space.collection(name)
    if collection_name(source.root) == PERSONAL:
        raise VaultmemError(
            f"{memory.id} is a personal memory, and those are never shared.",
            hint=f"If it is meant for all, say it anew: `vaultmem remember --collection {name}`.",
        )
    if not memory.is_active:
        raise VaultmemError(f"{memory.id} is {memory.status}.", "Only an active memory is shared.")
    if source is team:
        return Entry(team, memory)
    with changing(space, team):
        return Entry(team, _publish(space, source, team, memory, by_hand=True))


def note_new(space: Workspace, vault: Vault, memory: Memory) -> None:
    """Mark a new memory for the `share_to` collection. It goes once a person has settled it."""
    if space.shares_to and memory.type in SHARED_TYPES and not collection_name(vault.root):
        write_file(_mark(vault, space.shares_to, memory.id), WANTED)


def follow(space: Workspace, vault: Vault) -> None:
    """Pass on what has become of `vault`'s memories. A failure is recorded, not raised."""
    marked = [Path(folder).name for folder in list_folder(places.journal(vault.id, "shared"))]
    teams = list(dict.fromkeys([*marked, *space.project.collections]))
    if not teams or collection_name(vault.root):
        return
    since, version = int(vault.catalog.recall("followed") or 0), vault.catalog.version
    if since == version:
        return
    changed = dict(vault.catalog.changed_since(since))
    memories = [one for one in changed.values() if isinstance(one, Memory)]
    gone = not since or any(not (vault.root / path).exists() for path in changed)
    buried = list(tombstones.read_all(vault.root)) if gone else []
    try:
        for name in teams:
            if name == space.shares_to or Vault.exists(collection_path(name)):
                _follow_in(space, vault, space.collection(name), memories, buried)
    except (VaultmemError, OSError) as error:
        problems.record(vault.id, "share", explain(error, "A memory is not shared yet."))
    else:
        problems.clear(vault.id, "share")
        vault.catalog.keep("followed", version)


def _follow_in(
    space: Workspace, source: Vault, team: Vault, memories: list[Memory], buried: list[str]
) -> None:
    marks = {Path(path).name for path in list_folder(_mark(source, team.name))}

    def mark(memory_id: str) -> str:
        return places.read_line(_mark(source, team.name, memory_id)) if memory_id in marks else ""

    def is_due(memory: Memory) -> bool:
        copy, is_automatic = team.catalog.memory(memory.id), team.name == space.shares_to
        if not copy:
            is_settled = memory.is_active and memory.origin.is_person
            is_buried = (team.root / tombstones.path_of(memory.id)).exists()
            return is_automatic and is_settled and mark(memory.id) == WANTED and not is_buried
        if memory.is_retired:
            return not copy.is_retired
        # A summarizer may reword or withdraw it. Once a colleague has edited the copy, that stands.
        is_ours = is_automatic and copy.is_active and mark(memory.id) == _checksum(copy)
        return is_ours and (copy.text != memory.text or not memory.is_active)

    team.refresh()
    forgotten = [one for one in buried if team.catalog.memory(one) and mark(one) != FORGOTTEN]
    due = sorted(filter(is_due, memories), key=lambda memory: memory.created)
    if not (forgotten or due):
        return
    with changing(space, team):
        for copy in filter(None, map(team.catalog.memory, forgotten)):
            change = Change(f"Forget: {copy.title}").remove(copy.path)
            hand_edits.bury(team, change, copy)
            team.apply(change)
            write_file(_mark(source, team.name, copy.id), FORGOTTEN)
        for memory in filter(is_due, due):  # One step may take care of the next.
            if memory.is_active:
                _publish(space, source, team, memory, by_hand=False)
            else:
                _retire(space, source, team, memory)


def _retire(space: Workspace, source: Vault, team: Vault, memory: Memory) -> None:
    """What replaced a shared memory is shared too, unless it is private. The copy ends anyway."""
    successor, seen = memory, set()
    while successor.superseded_by and successor.id not in seen:
        seen.add(successor.id)
        successor = source.catalog.memory(successor.superseded_by) or successor
    is_habit = successor.type is MemoryType.PREFERENCE and memory.type is not successor.type
    is_private = space.settings.local_only or is_habit or not successor.origin.is_person
    if successor.is_active and not is_private:
        replacing = replace(successor, supersedes=(*successor.supersedes, memory.id))
        _publish(space, source, team, replacing, by_hand=False)
    copy = team.catalog.memory(memory.id)
    if copy and copy.status not in (memory.status, Status.SUPERSEDED):
        closed = None if memory.status is Status.PENDING else memory.closed or dates.now()
        change = Change(f"Retire: {copy.title}")
        team.apply(change.patch(copy.path, status=memory.status, closed=closed))


def _publish(space: Workspace, source: Vault, team: Vault, memory: Memory, by_hand: bool) -> Memory:
    """Call it inside `changing(space, team)`."""
    from vaultmem.reconcile import FateKind
    from vaultmem.vault.exchange.rivals import as_candidate
    from vaultmem.vault.exchange.team import author
    from vaultmem.workflows.reconciling import reconciler_of

    old = team.catalog.memory(memory.id)
    kept = ("id", "title", "detail", "type", "origin", "created", "tags", "files")
    copy = Memory(
        **{key: getattr(memory, key) for key in kept},
        path=old.path if old else names.memory_path(memory.title, memory.id),
        author=(old and old.author) or memory.author or author(team.repo),
        supersedes=old.supersedes if old else (),
        pinned=bool(old and old.pinned),
    )
    named = map(team.catalog.memory, dict.fromkeys(memory.supersedes))
    retired = [one for one in named if one and not one.is_retired]
    if not (old or retired):
        standing = reconciler_of(team, space.settings, lambda one: one.is_active)
        fate = standing.fate(as_candidate(copy))
        if fate.kind is FateKind.DUPLICATE:
            return fate.others[0]
        if fate.kind is FateKind.SUPERSEDES and by_hand:
            retired = list(fate.others)
        elif fate.kind is not FateKind.NEW:  # Only a person overrules a colleague.
            others = tuple(other.id for other in fate.others)
            copy = replace(copy, status=Status.PENDING, may_replace=others)
    copy = replace(copy, supersedes=(*copy.supersedes, *(one.id for one in retired)))
    change = Change(f"Share: {copy.title}").write(copy.path, team.text_of(copy))
    for one in retired:
        change.supersede(one, copy)
    if (team.root / tombstones.path_of(copy.id)).exists():
        change.remove(tombstones.path_of(copy.id))
    team.apply(change)
    write_file(_mark(source, team.name, copy.id), _checksum(copy))
    return team.catalog.memory(copy.id) or copy


def _mark(source: Vault, *team_and_id: str) -> str:
    return places.journal(source.id, "shared", *team_and_id)


def _checksum(memory: Memory) -> str:
    return f"{crc32(memory.text.encode(errors='replace')):08x}"
