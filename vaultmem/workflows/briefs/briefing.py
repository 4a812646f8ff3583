"""The brief: choose it, put it where each agent reads it, and keep it ready for the hook."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from vaultmem import places, problems, ready
from vaultmem.errors import VaultmemError, explain
from vaultmem.files import remove_file, stamp
from vaultmem.memory import MemoryType, Status
from vaultmem.projects import CLAUDE_CODE
from vaultmem.render import brief as render
from vaultmem.render.brief import Brief, Item
from vaultmem.vault import names
from vaultmem.vault.store import Vault
from vaultmem.workflows.briefs import brief_files
from vaultmem.workflows.briefs.recap import recap
from vaultmem.workflows.briefs.stated import Stated, overruled
from vaultmem.workflows.exchange import arrivals
from vaultmem.workflows.workspace import Entry, Workspace, entries

#: After the pinned and the newest, standing rules come before what recall can bring in time.
TIERS = (
    (MemoryType.CONVENTION, MemoryType.PREFERENCE),
    (MemoryType.DECISION, MemoryType.GOTCHA),
    (MemoryType.TODO, MemoryType.FACT),
)
NEWEST = 8
#: The hook checks this many memory files for hand edits; the worker checks all a moment later.
WATCHED_FILES = 500
#: What a hook can carry, with room for the last session's outcome.
HOOK_BUDGET = 8000
#: A vault that goes on changing for longer has a writer who will write the brief.
ROUNDS = 5


def brief(space: Workspace, agent: str = CLAUDE_CODE) -> Brief:
    """What `agent` is told at the start of a session."""
    return _compose(space, Stated(space.root, agent), space.vaults, space.settings.brief_budget)


def prepare(space: Workspace, agent: str = CLAUDE_CODE) -> ready.Start:
    """Write the brief into this work tree's file if it has one, and save the rest for the hook."""
    # No lock is held, so what was written may have replaced a quicker writer's newer brief.
    for _ in range(ROUNDS):
        versions = [vault.catalog.version for vault in space.vaults]
        start = _prepare(space, agent)
        if versions == [vault.catalog.version for vault in space.vaults]:
            break
    return start


def _prepare(space: Workspace, agent: str) -> ready.Start:
    project, budget = space.project, space.settings.brief_budget
    stated = Stated(space.root, agent)
    # Stamps come before reading, so that a change in between shows as a change.
    witnesses = {path: stamp(path) for path in _witnesses(space, stated)}
    in_file = Brief()
    if file := brief_files.place(space, agent):
        vaults = [space.project_vault] if project.shared_file else _usual_vaults(space)
        in_file = _compose(space, stated, vaults, budget)
        if not brief_files.put(space, file, in_file.text):
            in_file = Brief()
    is_whole = (
        bool(in_file.text) and not project.shared_file and space.vaults == _usual_vaults(space)
    )
    room = min(budget - len(in_file.text), HOOK_BUDGET)
    rest = Brief() if is_whole else _compose(space, stated, space.vaults, room, in_file.ids)
    witnesses |= {path: stamp(path) for path in brief_files.candidates(space.root)}
    start = ready.Start(
        {
            "root": project.root,
            "agent": agent,
            "brief": rest.text,
            "recap": recap(space),
            "arrivals": arrivals.lines(space.vaults),
            "ids": [*in_file.ids, *rest.ids],
            "chars": len(in_file.text) + len(rest.text),
            "vault_ids": [vault.id for vault in space.vaults],
            "basis": ready.basis(project, space.values),
            "witnesses": witnesses,
        }
    )
    start.save(project.id)
    return start


def refresh(space: Workspace) -> None:
    """Bring the brief up to date in each work tree in use. A failure is recorded, not raised."""
    in_use = {(start.root, start.agent) for start in ready.every(space.project.id)}
    problems.clear(space.project.id, "brief")
    for root, agent in sorted(in_use | {(space.project.root, CLAUDE_CODE)}):
        try:
            if there := space.at(root):
                prepare(there, agent)
        except (VaultmemError, OSError) as error:
            problems.record(space.project.id, "brief", explain(error, "The brief is out of date."))


def withdraw(space: Workspace) -> None:
    """Take the brief out of every work tree."""
    for root in places.work_trees(space.project.root):
        if there := space.at(root):
            brief_files.remove(there)
    for path in Path(places.state(space.project.id, "starts")).glob("*.json"):
        remove_file(path)


def _usual_vaults(space: Workspace) -> list[Vault]:
    """A file is read by every session, so it holds nothing from one session's own collection."""
    usual = [space.project.name, *space.project.collections, "personal"]
    others = [vault for vault in space.vaults if vault.name in usual[1:]]
    return list(dict.fromkeys([space.project_vault, *others]))


def _compose(
    space: Workspace, stated: Stated, vaults: list[Vault], budget: int, given: tuple[str, ...] = ()
) -> Brief:
    is_overruled = overruled(vaults[0], space.settings)

    def items() -> Iterator[Item]:
        seen = set(given)
        for entry in _by_priority(vaults, most=budget // 20):
            vault, memory = entry
            if memory.id in seen or not memory.origin.is_person:
                continue
            seen.add(memory.id)
            if memory.pinned or not (stated.covers(memory) or is_overruled(entry)):
                yield Item(memory, "" if vault is space.project_vault else vault.name)

    return render.compose(space.project_vault.language, items(), budget)


def _by_priority(vaults: list[Vault], most: int) -> Iterator[Entry]:
    def newest(found: Iterator[list[Entry]]) -> list[Entry]:
        return sorted(chain(*found), key=lambda entry: entry.memory.created, reverse=True)

    for vault in vaults:
        yield from entries(vault, vault.catalog.pinned())
    recent = (entries(v, v.catalog.memories(Status.ACTIVE, limit=NEWEST)) for v in vaults)
    yield from islice(newest(recent), NEWEST)
    for tier in TIERS:
        yield from newest(
            entries(v, v.catalog.of_type(kind, most)) for v in vaults for kind in tier
        )


def _witnesses(space: Workspace, stated: Stated) -> Iterator[str]:
    """Files and folders whose stamps show any change that could alter the brief."""
    yield from map(str, stated.files)
    yield places.home("vaults")
    yield from (places.home("templates", name) for name in ("brief.md.j2", "recap.md.j2"))
    for vault in space.vaults:
        yield vault.catalog.db.path
        memories = [*vault.catalog.pinned(), *vault.catalog.memories(limit=WATCHED_FILES)]
        paths = {names.MEMORIES} | {memory.path for memory in memories}
        for path in paths | {os.path.dirname(path) for path in paths}:
            yield os.path.join(vault.root, path)
