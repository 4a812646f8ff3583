"""Memories whose files are gone from the project. They rank lower, and none is retired for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, Status
from vaultmem.vault.change import Change
from vaultmem.vault.store import Vault
from vaultmem.workflows.changing import changing
from vaultmem.workflows.curating.project_files import Fate, ProjectFiles
from vaultmem.workflows.workspace import Workspace

#: What is left of a stale memory's score.
WEIGHT = 0.6


def files_gone(space: Workspace, look: bool = False) -> Callable[[Vault, Memory], bool]:
    """A test for the hits of one query. With `look` it may run git, once for each new commit."""
    project_files = cache(lambda: ProjectFiles(space.project))

    def test(vault: Vault, memory: Memory) -> bool:
        # Only the project's own memories name files in this work tree.
        if not memory.files or vault is not space.project_vault:
            return False
        files = project_files()
        if look and not any(map(files.exists, memory.files)) and not files.knows(memory.files):
            with suppress(VaultmemError, OSError):  # A search must not fail for the project's git.
                files.look_for(_named(vault.catalog.memories(Status.ACTIVE)) | {*memory.files})
        return is_stale(files, memory)

    return test


def is_stale(files: ProjectFiles, memory: Memory) -> bool:
    """Whether a file that it names was deleted, and none that it names is left."""
    fates = {files.fates.get(name) for name in memory.files}
    if Fate.GONE not in fates or Fate.ELSEWHERE in fates:
        return False
    return not any(map(files.exists, memory.files))


def check(space: Workspace, memories: Sequence[Memory] | None = None) -> ProjectFiles:
    """Look for the files of the active `memories`, and follow those that were renamed."""
    vault = space.project_vault
    memories = vault.catalog.memories(Status.ACTIVE) if memories is None else memories
    files = ProjectFiles(space.project)
    if named := _named(memories):
        files.look_for(named)
    if moved := [memory.id for memory in memories if files.renamed.keys() & memory.files]:
        with changing(space, vault):
            lines = [
                f"{old} -> {new}" for old, new in sorted(files.renamed.items()) if old in named
            ]
            change = Change("Follow renamed files", "\n".join(lines))
            for memory in filter(None, map(vault.catalog.memory, moved)):
                followed = dict.fromkeys(files.renamed.get(name, name) for name in memory.files)
                change.patch(memory.path, files=list(followed))
            vault.apply(change)
    return files


def _named(memories: Sequence[Memory]) -> set[str]:
    return {name for memory in memories for name in memory.files}
