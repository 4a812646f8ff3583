"""Recall by file: the memories that name a file which the agent has read or changed."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence

from vaultmem import places
from vaultmem.files import stamp
from vaultmem.memory import Memory
from vaultmem.named_files import NamedFiles, names_for
from vaultmem.vault import names
from vaultmem.vault.store import Vault
from vaultmem.workflows.finding.offering import Offer, Recalled
from vaultmem.workflows.workspace import Entry, Workspace

#: How much of a long memory is read for file names.
LONGEST_TEXT = 4000
#: How many of the memories that name one file are looked at.
MOST_CONSIDERED = 200


def recall_files(
    space: Workspace, paths: Sequence[str], agent: str, known: Collection[str], limit: int
) -> Recalled:
    """`paths` are relative to the work tree. The surest name is first, then the newest."""
    named = list_named_files(space)
    ids = dict.fromkeys(i for path in paths for i in named.naming(path) if i not in known)
    sureness = {name: place for path in paths for place, name in enumerate(names_for(path))}
    found = []
    for vault in space.vaults if ids else ():
        for memory in filter(None, map(vault.catalog.memory, ids)):
            if ranks := [sureness[name] for name in _names_in(space, memory) if name in sureness]:
                order = not memory.pinned, min(ranks), -memory.created.timestamp(), memory.id
                found.append((order, Entry(vault, memory)))
    offer = Offer(space, agent, known, limit)
    for _, entry in sorted(found, key=lambda one: one[0])[:MOST_CONSIDERED]:
        offer.consider(entry)
    return offer.result()


def list_named_files(space: Workspace) -> NamedFiles:
    """Bring the hook's list of named files level with the catalogs."""
    named = NamedFiles(space.project, space.values)
    if named.is_current():
        return named
    vaults = space.vaults
    # Stamps come before reading, so that a change in between shows as a change.
    witnesses = {path: stamp(path) for path in _witnesses(vaults)}
    now = {vault.id: [vault.catalog.identity, vault.catalog.version] for vault in vaults}
    if any(now.get(key, [None])[0] != identity for key, (identity, _) in named.versions.items()):
        named.clear()
    since, named.versions = named.versions, now
    changes = (
        (f"{vault.id} {path}", note.id, _names_in(space, note))
        if isinstance(note, Memory)
        else (f"{vault.id} {path}", "", set())
        for vault in vaults
        for path, note in vault.catalog.changed_since(since.get(vault.id, ("", 0))[1])
    )
    named.update(changes, witnesses)
    return named


def _names_in(space: Workspace, memory: Memory) -> set[str]:
    """A note that was written by hand has no `files` key, so its text is read too."""
    from vaultmem.extract.wording import files_named

    if not memory.is_active:
        return set()
    top = f"{space.root.as_posix()}/"
    named = (*memory.files, *files_named(memory.text[:LONGEST_TEXT].replace(top, "")))
    return {name.removeprefix(top).removeprefix("./").strip("/") for name in named}


def _witnesses(vaults: Sequence[Vault]) -> Iterator[str]:
    yield places.home("vaults")
    for vault in vaults:
        yield from (vault.catalog.db.path, os.path.join(vault.root, names.MEMORIES))
