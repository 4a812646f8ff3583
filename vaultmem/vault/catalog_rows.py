"""The catalog's tables, and how a file that was read becomes rows of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import msgpack
from msgspec.structs import replace

from vaultmem.memory import Memory
from vaultmem.vault import names
from vaultmem.vault.content import Reading
from vaultmem.vault.database import Database
from vaultmem.vault.scan import scan
from vaultmem.vault.selection import tag_column

#: Change the number along with the schema, the stored types or the way that notes are read.
FILE_NAME = "catalog-3.db"

#: A file that is gone keeps its row, with no stamp and no id, so that followers learn of it.
#: `before` is the memory as it was until a hand edit that has not been taken in yet.
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
  path TEXT PRIMARY KEY, stamp INT, version INT, edited INT, flaw TEXT, cause TEXT, name TEXT,
  claim TEXT, id TEXT, status TEXT, type TEXT, pinned INT, session TEXT, turn TEXT, origin TEXT,
  created REAL, successor TEXT, closed REAL, tags TEXT, title INT, links BLOB, memory BLOB,
  before BLOB);
CREATE INDEX IF NOT EXISTS stamps ON files (path, stamp);
CREATE INDEX IF NOT EXISTS versions ON files (version);
CREATE INDEX IF NOT EXISTS edits ON files (edited) WHERE edited;
CREATE INDEX IF NOT EXISTS flaws ON files (flaw) WHERE flaw IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_name ON files (name);
CREATE INDEX IF NOT EXISTS titles ON files (title);
CREATE INDEX IF NOT EXISTS claims ON files (claim);
CREATE INDEX IF NOT EXISTS ids ON files (id);
CREATE INDEX IF NOT EXISTS statuses ON files (status, created);
CREATE INDEX IF NOT EXISTS types ON files (type, status, created);
CREATE INDEX IF NOT EXISTS pins ON files (pinned) WHERE pinned;
CREATE INDEX IF NOT EXISTS by_session ON files (session);
CREATE INDEX IF NOT EXISTS by_turn ON files (turn) WHERE turn IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_agent ON files (origin) WHERE origin = 'assistant';
CREATE INDEX IF NOT EXISTS by_time ON files (created, status, type, successor, closed, tags);
CREATE INDEX IF NOT EXISTS linked ON files (path) WHERE links IS NOT NULL;
CREATE TABLE IF NOT EXISTS notes (session TEXT, path TEXT, date REAL, note BLOB);
CREATE INDEX IF NOT EXISTS note_sessions ON notes (session);
CREATE INDEX IF NOT EXISTS note_paths ON notes (path);
CREATE INDEX IF NOT EXISTS note_dates ON notes (date);
CREATE TABLE IF NOT EXISTS moments (version INT, time REAL);
"""

decode_memory = msgpack.Decoder(Memory).decode


class RowWriter:
    def __init__(
        self,
        db: Database,
        root: Path,
        patterns: Sequence[str],
        added_dates: Callable[[], dict[str, datetime]],
    ) -> None:
        self.db = db
        self._root = root
        self._patterns = patterns
        self._added_dates = added_dates

    def store(self, paths: list[str], edited: bool, redacted: Collection[str] = ()) -> None:
        """Read `paths` again. Call it inside a transaction."""
        from vaultmem.vault.reading import read_note

        version = self.db.advance()
        added_dates = cache(self._added_dates) if version == 1 else dict

        def first_seen(path: str, old: Memory | None) -> datetime | None:
            return old.created if old else added_dates().get(path)

        stamps, claims = scan(self._root, paths), set()
        for path in filter(lambda path: path.lower().endswith(".md"), paths):
            row = self.db.rows("SELECT claim, memory, before FROM files WHERE path = ?", path)
            old_claim, old_data, before = row[0] if row else (None, None, None)
            old = decode_memory(old_data) if old_data else None
            reading = Reading(None)
            if path in stamps:
                patterns = None if path in redacted else self._patterns
                reading = read_note(self._root, path, patterns, partial(first_seen, path, old))
            self._put(path, stamps.get(path), version, reading, old)
            if edited:
                query = "UPDATE files SET edited = 1, before = ? WHERE path = ?"
                self.db.rows(query, before or old_data, path)
            claims |= {old_claim, getattr(reading.content, "id", None)}
        self._resolve_copies(claims - {None}, version)
        self._resolve_links(version)

    def _put(
        self, path: str, stamp: int | None, version: int, reading: Reading, old: Memory | None
    ) -> None:
        memory = reading.content if isinstance(reading.content, Memory) else None
        notes = reading.content if isinstance(reading.content, list) else []
        columns: tuple[object, ...] = (None,) * 15
        if memory:
            # A link by file name alone is looked up again whenever a file changes.
            links = (memory.supersedes, memory.superseded_by, memory.may_replace)
            targets = [*memory.supersedes, *memory.may_replace, memory.superseded_by]
            by_name = any(target and not names.id_ending(target) for target in targets)
            memory = _relinked(memory, links, lambda name: names.id_ending(name) or name)
            columns = (
                *(memory.id, memory.id, memory.status, memory.type, memory.pinned, memory.session),
                *(memory.turn, memory.origin, memory.created.timestamp(), memory.superseded_by),
                *(memory.closed and memory.closed.timestamp(), tag_column(memory.tags)),
                title_column(memory.title),
                *(msgpack.encode(links) if by_name else None, msgpack.encode(memory)),
            )
        self.db.rows(
            f"INSERT OR REPLACE INTO files VALUES (?,?,?, 0, ?,?,?, {'?,' * len(columns)} NULL)",
            *(
                path,
                stamp,
                version,
                reading.flaw,
                reading.cause,
                names.stem(path).lower(),
                *columns,
            ),
        )
        times = {
            row[0] for row in self.db.rows("DELETE FROM notes WHERE path = ? RETURNING date", path)
        }
        for note in notes:
            row = (note.session_id, path, note.date.timestamp(), msgpack.encode(note))
            self.db.rows("INSERT INTO notes VALUES (?, ?, ?, ?)", *row)
            times.add(note.date.timestamp())
        times |= {one.created.timestamp() for one in (old, memory) if one}
        self.db.many("INSERT INTO moments VALUES (?, ?)", [(version, time) for time in times])

    def _resolve_copies(self, claims: set[Any], version: int) -> None:
        """Of the files that claim one id, the original keeps it and each copy gets its own."""
        for claim in claims:
            rows = self.db.rows("SELECT path, id, memory FROM files WHERE claim = ?", claim)
            rows.sort(key=lambda r: (not r[0].endswith(f"{claim}.md"), len(r[0]), r[0]))
            for rank, (path, current, data) in enumerate(rows):
                wanted = names.derived_id(path) if rank else claim
                if wanted != current:
                    self._rewrite(replace(decode_memory(data), id=wanted), version)

    def _resolve_links(self, version: int) -> None:
        def resolve(name: str) -> str:
            query = "SELECT id FROM files WHERE name = ? AND id IS NOT NULL"
            named: list[tuple[str]] = self.db.rows(query, name.lower())
            return named[0][0] if named else names.id_ending(name) or names.derived_id(name)

        for links, data in self.db.rows("SELECT links, memory FROM files WHERE links IS NOT NULL"):
            memory = decode_memory(data)
            if (resolved := _relinked(memory, msgpack.decode(links), resolve)) != memory:
                self._rewrite(resolved, version)

    def _rewrite(self, memory: Memory, version: int) -> None:
        query = "UPDATE files SET id = ?, successor = ?, memory = ?, version = ? WHERE path = ?"
        data = msgpack.encode(memory)
        self.db.rows(query, memory.id, memory.superseded_by, data, version, memory.path)


def title_column(title: str) -> int:
    return crc32(title.encode(errors="replace"))


def _relinked(memory: Memory, links: Sequence[Any], resolve: Callable[[str], str]) -> Memory:
    supersedes, successor, may_replace = links
    return replace(
        memory,
        supersedes=tuple(map(resolve, supersedes)),
        superseded_by=resolve(successor) if successor else None,
        may_replace=tuple(map(resolve, may_replace)),
    )
