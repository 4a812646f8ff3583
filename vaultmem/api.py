"""vaultmem for scripts. Each method is the workflow that the command of the same name calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Self

from vaultmem import dates
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, MemoryType, Origin, Status
from vaultmem.session import SessionNote
from vaultmem.workflows import browse
from vaultmem.workflows.changing import catch_up, open_current
from vaultmem.workflows.finding.search import Filters, Hit, Searcher
from vaultmem.workflows.workspace import Workspace

__all__ = [
    "Hit",
    "Memory",
    "MemoryType",
    "Origin",
    "ProjectMemory",
    "SessionNote",
    "Status",
    "VaultmemError",
    "open_vault",
]

#: A datetime with a zone, or a date as the command line takes it.
When = datetime | str | None


def open_vault(folder: str | Path | None = None) -> ProjectMemory:
    """The memory of the project that `folder`, or the current folder, is in."""
    return ProjectMemory(open_current(folder))


class ProjectMemory:
    """A project's vault with its collections. Close it, or use it in a `with` block."""

    def __init__(self, space: Workspace) -> None:
        self._searcher = Searcher(space, watch=True)

    @property
    def path(self) -> Path:
        """The vault's folder. A memory's `path` is relative to the folder of its collection."""
        return self._searcher.space.vault.root

    def search(
        self,
        query: str,
        *,
        mode: str = "hybrid",
        limit: int = 10,
        types: Sequence[str] = (),
        tags: Sequence[str] = (),
        layers: Sequence[str] = (),
        since: When = None,
    ) -> list[Hit]:
        filters = Filters.of(types=types, tags=tags, layers=layers, since=_moment(since))
        return self._searcher.search(query, mode=mode, limit=limit, filters=filters).hits

    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        tags: Sequence[str] = (),
        supersedes: Sequence[str] = (),
        collection: str | None = None,
    ) -> Memory:
        """Return the new memory, or the one that already says this."""
        from vaultmem.workflows.remember import remember

        tags, supersedes = ([one] if isinstance(one, str) else one for one in (tags, supersedes))
        return remember(
            self._current(),
            text,
            type=type,
            tags=tags,
            supersedes=supersedes,
            collection=collection,
        ).memory

    def memories(
        self,
        *,
        status: str = "active",
        type: str | None = None,
        tags: Sequence[str] = (),
        since: When = None,
        as_of: When = None,
    ) -> list[Memory]:
        """Newest first. `status` may be "all"."""
        start, end = _moment(since), _moment(as_of, dates.parse_end)
        found = browse.memories(
            self._current(), status=status, type=type, tags=tags, since=start, as_of=end
        )
        return [entry.memory for entry in found]

    def get(self, memory_id: str) -> Memory:
        return self._current().find(memory_id).memory

    def sessions(self, since: When = None) -> list[SessionNote]:
        """Newest first."""
        return [session.note for session in browse.sessions(self._current(), _moment(since))]

    def close(self) -> None:
        """Stop watching the files."""
        self._searcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _current(self) -> Workspace:
        space = self._searcher.space
        space.refresh()
        catch_up(space)
        return space


def _moment(when: When, parse: Callable[[str], datetime] = dates.parse_start) -> datetime | None:
    if isinstance(when, str):
        return parse(when)
    return when.astimezone() if when else None
