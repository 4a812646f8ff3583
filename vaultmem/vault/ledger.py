"""Changes that are on disk but not yet in git, written down first so that a kill loses none."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

import msgspec

from vaultmem import places
from vaultmem.files import remove_file, write_file
from vaultmem.vault.change import Operation


class Entry(msgspec.Struct, omit_defaults=True):
    message: str = ""
    paths: list[str] = []
    said: datetime | None = None
    #: Kept for a change of several files. While it is the last entry, they may be half done.
    operations: list[Operation] = []


class Ledger:
    def __init__(self, vault_id: str) -> None:
        self.path = Path(places.journal(vault_id, "uncommitted.jsonl"))
        #: There while a purge is unfinished.
        self.purge_path = self.path.with_name("purge.json")

    def append(self, entry: Entry) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:  # The line end comes first, to close a torn line.
            file.write(b"\n" + msgspec.json.encode(entry))

    def entries(self) -> list[Entry]:
        try:
            lines = self.path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return []
        found = []
        for line in filter(None, lines):
            try:
                found.append(msgspec.json.decode(line, type=Entry))
            except (msgspec.DecodeError, UnicodeDecodeError):  # Torn, so its change never began.
                continue
        return found

    def is_waiting(self) -> bool:
        waits = any(entry.message or entry.operations for entry in self.entries())
        return waits or self.purge_path.exists()

    def replace(self, entries: list[Entry]) -> None:
        """Keep only `entries`, whose operations are all done."""
        kept = [Entry(e.message, e.paths, e.said) for e in entries if e.message or e.paths]
        if kept:
            write_file(self.path, b"\n".join(map(msgspec.json.encode, kept)))
        else:
            remove_file(self.path)
