"""Which memories name which files, kept so that a hook can tell at a glance that none does.

The list holds checksums and ids, never a name: a purged memory leaves no word behind in it.
"""

from __future__ import annotations

import json
from zlib import crc32

from vaultmem import places, ready
from vaultmem.files import stamp, write_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from vaultmem.projects import Project


class NamedFiles:
    """A line of JSON, then a line a memory: its source, its id and a mark for each name in it."""

    def __init__(self, project: Project, values: dict[str, Any]) -> None:
        basis = json.dumps(ready.basis(project, values))
        self._path = places.state(project.id, "named-files", _mark(basis))
        try:
            with open(self._path, encoding="ascii") as file:
                header, self._lines = json.loads(file.readline()), file.read()
            self.versions, self._witnesses = dict(header["versions"]), dict(header["witnesses"])
        except (OSError, ValueError, LookupError, TypeError):
            self.clear()

    def clear(self) -> None:
        #: For each vault, how far its catalog has been read.
        self.versions = {}
        self._witnesses, self._lines = {}, ""

    def is_current(self) -> bool:
        witnesses = self._witnesses.items()
        return bool(witnesses) and all(stamp(path) == seen for path, seen in witnesses)

    def naming(self, path: str) -> list[str]:
        """The ids of the memories that may name `path`, which is relative to the work tree."""
        found: dict[str, None] = {}
        for name in names_for(path):
            mark, at = f" {_mark(name)} ", 0
            while (at := self._lines.find(mark, at + 1)) > 0:
                start = self._lines.rfind("\n", 0, at) + 1
                found[self._lines[start:at].split(" ")[1]] = None
        return list(found)

    def update(
        self, changes: Iterable[tuple[str, str, Iterable[str]]], witnesses: dict[str, str]
    ) -> None:
        """Take in each changed note: where it is, its id and the names that it has now."""
        lines = {line.partition(" ")[0]: line for line in self._lines.splitlines(keepends=True)}
        for source, memory_id, names in changes:
            key, marks = _mark(source) + _mark(source[::-1]), " ".join(map(_mark, names))
            lines[key] = f"{key} {memory_id} {marks} \n" if marks else ""
        self._lines, self._witnesses = "".join(lines.values()), witnesses
        header = json.dumps({"versions": self.versions, "witnesses": witnesses})
        try:
            write_file(self._path, f"{header}\n{self._lines}")
        except OSError:  # It is only a short cut.
            return


def names_for(path: str) -> list[str]:
    """How a memory may refer to a file, the surest first: its path, an end of that, a folder."""
    parts = path.split("/")
    ends = ["/".join(parts[start:]) for start in range(len(parts))]
    return ends + ["/".join(parts[:end]) for end in range(len(parts) - 1, 0, -1)]


def _mark(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"
