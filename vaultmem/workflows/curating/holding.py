"""The frame around a change to one memory that a person names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from vaultmem.errors import VaultmemError
from vaultmem.vault import names, tombstones
from vaultmem.vault.content import MAX_NOTE_BYTES, Flaw
from vaultmem.vault.store import Vault
from vaultmem.workflows.changing import changing
from vaultmem.workflows.workspace import Entry, Workspace


@contextmanager
def holding(space: Workspace, reference: str) -> Iterator[Entry]:
    """The memory as it is once its vault is locked, which may not be as it was a moment ago."""
    vault, memory = find(space, reference)
    with changing(space, vault):
        current = vault.catalog.memory(memory.id)
        yield Entry(vault, current) if current else find(space, memory.id)


def find(space: Workspace, reference: str) -> Entry:
    """Like `space.find`, but it names a note that is broken, or says that it was forgotten."""
    if entry := space.lookup(reference):
        return entry
    if broken := find_broken(space, reference):
        vault, path, cause = broken
        raise VaultmemError(
            f"Could not read {vault.root / path}: {cause}. The file is untouched.",
            hint=f"Correct it with `vaultmem edit {reference}`, then try again.",
        )
    memory_id = names.id_ending(reference)
    if memory_id and any((v.root / tombstones.path_of(memory_id)).exists() for v in space.vaults):
        raise VaultmemError(
            f"{memory_id} has been forgotten.", f"`vaultmem history {memory_id}` shows its past."
        )
    return space.find(reference)


def find_broken(space: Workspace, reference: str) -> tuple[Vault, str, str] | None:
    """The vault, path and trouble of the unreadable note that has this id or file name."""
    name = names.link_target(reference).lower()
    memory_id = names.id_ending(name) or name
    for vault in space.vaults:
        for path, flaw, cause in vault.catalog.flawed():
            stem, file = names.stem(path), vault.root / path
            if flaw is not Flaw.UNREADABLE or file.is_symlink() or not file.is_file():
                continue
            if name in (stem.lower(), names.derived_id(stem)):
                return vault, path, cause
            if memory_id.startswith("m-") and len(memory_id) >= 5:
                with file.open("rb") as opened:
                    lines = opened.read(MAX_NOTE_BYTES).decode(errors="replace").lower().split("\n")
                claims = [stem.lower(), *(line for line in lines if line.startswith("id:"))]
                if any(memory_id in claim for claim in claims):
                    return vault, path, cause
    return None


def reread(entry: Entry) -> Entry:
    """The same memory after a change."""
    return Entry(entry.vault, entry.vault.catalog.memory(entry.memory.id) or entry.memory)
