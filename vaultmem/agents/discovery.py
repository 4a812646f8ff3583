"""Finding the transcripts that agents have left on this machine, and whose they are."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vaultmem import places, projects
from vaultmem.agents.registry import AGENTS
from vaultmem.agents.transcripts import recorded_in
from vaultmem.errors import VaultmemError


def find_transcripts(roots: Sequence[Path], since: float = 0) -> list[Path]:
    """The transcripts of sessions started in these work trees and changed after `since`.

    Oldest first. Subfolders count, unless they belong to another repository or project.
    """
    tops = {os.path.realpath(root) for root in roots}
    spellings = sorted(tops | {os.path.abspath(root) for root in roots})
    recorded = _recorded(spellings, since)
    ours = {cwd for cwd in set(recorded.values()) if _belongs(cwd, tops)}
    return [path for path, cwd in recorded.items() if cwd in ours]


def recorded_folders() -> list[Path]:
    """Each folder that an agent has been started in, and that is still there."""
    return [Path(cwd) for cwd in sorted(set(_recorded(None, 0).values())) if os.path.isdir(cwd)]


def _recorded(roots: Sequence[str] | None, since: float) -> dict[Path, str]:
    """The folder that each transcript was recorded in, oldest transcript first."""
    found = []
    for agent in AGENTS.values():
        for path in agent.reader.files(roots):
            # A file that cannot be read names no folder, so it is no project's.
            with suppress(OSError, VaultmemError):
                changed = path.stat().st_mtime
                if changed >= since and os.path.isabs(cwd := recorded_in(path)):
                    found.append((changed, path, cwd))
    return {path: cwd for _, path, cwd in sorted(found)}


def _belongs(cwd: str, tops: set[str]) -> bool:
    top = next((folder for folder in places.ancestors(cwd) if folder in tops), None)
    return top is not None and _identity(cwd) == _identity(top)


def _identity(folder: str) -> tuple[str | None, str | None]:
    project, tree = projects.find(folder), projects.work_tree(folder)
    return (project.id if project else None), (places.git_common_dir(tree) if tree else None)
