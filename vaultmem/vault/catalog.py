"""A cache of what the vault's files hold, so that a command parses only what has changed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import msgpack

from vaultmem.files import remove_file
from vaultmem.memory import Memory, MemoryType, Status
from vaultmem.session import SessionNote
from vaultmem.vault import names
from vaultmem.vault.catalog_rows import FILE_NAME, SCHEMA, RowWriter, decode_memory, title_column
from vaultmem.vault.content import Content, Flaw
from vaultmem.vault.database import FAILURES, Database, is_damage
from vaultmem.vault.scan import scan
from vaultmem.vault.selection import Selection

_note = msgpack.Decoder(SessionNote).decode
#: A session that was resumed, or whose pruning was cut short, is in the archive and in a note.
_SHOWN = f"""(path NOT GLOB '{names.ARCHIVE}/*' OR NOT EXISTS (SELECT 1 FROM notes AS own
  WHERE own.session = notes.session AND own.path NOT GLOB '{names.ARCHIVE}/*'))"""
_FOREVER = 1e12
T = TypeVar("T")


class FlawedNote(NamedTuple):
    path: str
    flaw: Flaw
    cause: str


class Catalog:
    def __init__(
        self,
        root: Path,
        folder: str,
        patterns: Sequence[str],
        added_dates: Callable[[], dict[str, datetime]],
    ) -> None:
        """`added_dates` dates the notes that name no date, when the catalog is made afresh."""
        self._root = root
        self._patterns = patterns
        self._added_dates = added_dates
        self.db = Database(str(Path(folder, FILE_NAME)), SCHEMA, durable=False)

    @property
    def identity(self) -> str:
        return self.state[0]

    @property
    def version(self) -> int:
        return self.state[1]

    @property
    def state(self) -> tuple[str, int]:
        return self._surely(lambda: self.db.state)

    def recall(self, key: str) -> Any:
        """What `keep` was given, until the catalog is made afresh."""
        return self._surely(lambda: self.db.recall(key))

    def keep(self, key: str, value: str | int) -> None:
        self._surely(lambda: self.db.keep(key, value))

    def memories(
        self,
        status: Status | None = None,
        since: datetime | None = None,
        before: datetime | None = None,
        limit: int = -1,
        offset: int = 0,
    ) -> list[Memory]:
        """Newest first."""
        where, values = ("status = ?", [status]) if status else ("id IS NOT NULL", [])
        return self._memories(
            f"{where} AND created >= ? AND created < ?"
            " ORDER BY created DESC, path LIMIT ? OFFSET ?",
            *(*values, *_period(since, before), limit, offset),
        )

    def select(self, selection: Selection, limit: int = -1, offset: int = 0) -> list[Memory]:
        """Newest first. The rows that are skipped are never read."""
        where, values = selection.where()
        rows = f"SELECT rowid FROM files WHERE {where} ORDER BY created DESC LIMIT ? OFFSET ?"
        return self._memories(f"rowid IN ({rows}) ORDER BY +created DESC", *values, limit, offset)

    def count(self, selection: Selection) -> int:
        where, values = selection.where()
        return int(self._rows(f"SELECT count(*) FROM files WHERE {where}", *values)[0][0])

    def activity(self, since: datetime, before: datetime) -> tuple[int, int, int]:
        """How many memories were said in a period, how many of them were replaced, and sessions."""
        query = """SELECT count(*), count(*) FILTER (WHERE status = 'superseded'),
            (SELECT count(*) FROM notes WHERE date >= ?1 AND date < ?2)
            FROM files WHERE created >= ?1 AND created < ?2"""
        said, replaced, sessions = self._rows(query, *_period(since, before))[0]
        return said, replaced, sessions

    def first_said(self) -> datetime | None:
        first = self._rows("SELECT min(created) FROM files")[0][0]
        return None if first is None else datetime.fromtimestamp(first, UTC)

    def memory(self, memory_id: str) -> Memory | None:
        return next(iter(self._memories("id = ?", memory_id)), None)

    def memories_like(self, id_start: str) -> list[Memory]:
        return self._memories("id >= ? AND id < ? LIMIT 10", id_start, id_start + "~")

    def memories_named(self, file_name: str) -> list[Memory]:
        return self._memories("name = ? AND id IS NOT NULL", file_name.lower())

    def memories_titled(self, title: str, limit: int) -> list[Memory]:
        """Newest first."""
        found = self._memories(
            "title = ? ORDER BY +created DESC LIMIT ?", title_column(title), limit
        )
        return [memory for memory in found if memory.title == title]

    def copies(self, memory_id: str) -> list[str]:
        """The files that were copied from that memory's, id and all, and are now other memories."""
        rows = self._rows("SELECT path FROM files WHERE claim = ? AND id != claim", memory_id)
        return [path for (path,) in rows]

    def named(self, file_name: str) -> Content:
        rows = self._rows("SELECT path FROM files WHERE name = ? AND stamp", file_name.lower())
        return next(filter(None, (self.at(path) for (path,) in rows)), None)

    def has_name(self, file_name: str) -> bool:
        return bool(self._rows("SELECT 1 FROM files WHERE name = ? AND stamp", file_name.lower()))

    def memories_from(self, session: str) -> list[Memory]:
        return self._memories("session = ? ORDER BY created, path", session)

    def memories_of_turn(self, turn: str) -> list[Memory]:
        return self._memories("turn = ?", turn)

    def unconfirmed(self) -> list[Memory]:
        """What agents stored through MCP, with a quote that no turn has been found for."""
        return self._memories("origin = 'assistant' AND +turn IS NULL")

    def pinned(self) -> list[Memory]:
        return self._memories("pinned AND +status = 'active' ORDER BY +created DESC, +path")

    def of_type(self, kind: MemoryType, limit: int = -1) -> list[Memory]:
        """The active ones, newest first."""
        where = "type = ? AND status = 'active' ORDER BY created DESC, path LIMIT ?"
        return self._memories(where, kind, limit)

    def counts(self) -> dict[Status, int]:
        query = "SELECT status, count(*) FROM files WHERE status IS NOT NULL GROUP BY status"
        return dict.fromkeys(Status, 0) | {Status(s): count for s, count in self._rows(query)}

    def session_notes(
        self,
        since: datetime | None = None,
        before: datetime | None = None,
        limit: int = -1,
        offset: int = 0,
    ) -> list[SessionNote]:
        """Newest first."""
        return self._notes(
            f"date >= ? AND date < ? AND {_SHOWN} ORDER BY date DESC, session LIMIT ? OFFSET ?",
            *(*_period(since, before), limit, offset),
        )

    def session_note(self, session: str) -> SessionNote | None:
        return next(iter(self._notes("session = ? ORDER BY path DESC", session)), None)

    def session_notes_like(self, id_start: str) -> list[SessionNote]:
        return self._notes("session >= ? AND session < ? LIMIT 10", id_start, id_start + "~")

    def session_count(self) -> int:
        return int(self._rows("SELECT count(*) FROM notes")[0][0])

    def at(self, path: str) -> Content:
        found = self._memories("path = ? AND id IS NOT NULL", path)
        return found[0] if found else self._notes("path = ?", path) or None

    def memories_at(self, paths: Collection[str]) -> list[Memory]:
        """The memories among a few files, in one query."""
        return self._memories(f"path IN ({','.join('?' * len(paths))}) AND id IS NOT NULL", *paths)

    def changed_since(self, version: int) -> Iterator[tuple[str, Content]]:
        for path, data in self._rows("SELECT path, memory FROM files WHERE version > ?", version):
            yield path, decode_memory(data) if data else self._notes("path = ?", path) or None

    def count_since(self, version: int) -> int:
        return int(self._rows("SELECT count(*) FROM files WHERE version > ?", version)[0][0])

    def moments_since(self, version: int) -> list[float]:
        """The times that the memories and notes changed since `version` bear, or bore before."""
        return [row[0] for row in self._rows("SELECT time FROM moments WHERE version > ?", version)]

    def flawed(self) -> list[FlawedNote]:
        rows = self._rows("SELECT path, flaw, cause FROM files WHERE flaw IS NOT NULL")
        return sorted(FlawedNote(path, Flaw(flaw), cause) for path, flaw, cause in rows)

    def hand_edits(self) -> dict[str, Memory | None]:
        """Files changed by others and not taken in yet, each with the memory that it held."""
        rows = self._rows("SELECT path, before FROM files WHERE edited")
        return {path: decode_memory(before) if before else None for path, before in rows}

    def has_new_edits(self) -> bool:
        return bool(self._rows("SELECT 1 FROM files WHERE edited AND edited = 1 LIMIT 1"))

    def settle(self, done: Collection[str], held: Collection[str] = ()) -> None:
        """Mark hand edits as taken in, or as seen and held back."""

        def mark() -> None:
            with self.db.transaction():
                self.db.many("UPDATE files SET edited = 2 WHERE path = ?", ([p] for p in held))
                clear = "UPDATE files SET edited = 0, before = NULL WHERE path = ?"
                self.db.many(clear, ([path] for path in done))

        self._surely(mark)

    def refresh(self, paths: Collection[str] | None = None) -> bool:
        """Read again whatever changed at or under `paths`, or anywhere. Say if anything did."""
        self.db.reopen_if_replaced()
        try:
            return self._refresh(paths)
        except FAILURES as error:
            return self._recover(error)

    def record(self, written: Collection[str], patched: Collection[str] = ()) -> None:
        """Take in our own changes. A patched file may still hold what its owner typed."""
        try:
            with self.db.transaction():
                self._store([*written, *patched], edited=False, redacted=set(written))
        except FAILURES as error:
            self._recover(error)

    def scrub(self) -> None:
        """Keep no byte of what the files held before. To its followers, the catalog is new."""
        self.refresh()
        try:
            with self.db.transaction():
                self.db.rows("DELETE FROM files WHERE stamp IS NULL")
                self.db.rows("UPDATE files SET before = NULL WHERE before IS NOT NULL")
                self.db.rows("DELETE FROM meta WHERE key != 'version'")
                self.db.rows("INSERT INTO meta VALUES ('identity', hex(randomblob(8)))")
            self.db.rows("VACUUM")
        except FAILURES:
            self._drop()
            self.refresh()

    def _drop(self) -> None:
        self.db.close()
        for suffix in ("-journal", ""):
            remove_file(self.db.path + suffix)

    def _recover(self, error: Exception) -> bool:
        """Start again from the files: on disk if the cache was ruined, else in memory."""
        if is_damage(error):
            self._drop()
        else:
            self.db = Database(":memory:", SCHEMA, durable=False)
        return self._refresh(None)

    def _surely(self, use: Callable[[], T]) -> T:
        try:
            return use()
        except FAILURES as error:
            self._recover(error)
            return use()

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._surely(lambda: self.db.rows(query, *values))

    def _memories(self, where: str, *values: object) -> list[Memory]:
        query = f"SELECT memory FROM files WHERE {where}"
        return self._surely(lambda: self.db.decoded(decode_memory, query, *values))

    def _notes(self, where: str, *values: object) -> list[SessionNote]:
        query = f"SELECT note FROM notes WHERE {where}"
        return self._surely(lambda: self.db.decoded(_note, query, *values))

    def _refresh(self, paths: Collection[str] | None) -> bool:
        if not self._differences(paths):
            return False
        with self.db.transaction():  # Another process may have done the work meanwhile.
            self._store(self._differences(paths), edited=True)
        return True

    def _differences(self, paths: Collection[str] | None) -> list[str]:
        query = "SELECT path, stamp FROM files INDEXED BY stamps WHERE stamp IS NOT NULL"
        # A catalog that was deleted must not come back knowing only these paths.
        if paths is None or "" in paths or not self.db.version:
            known, found = dict(self.db.rows(query)), scan(self._root)
        else:
            under = (
                query + " AND path >= ?1 AND path < ?1 || '0' AND (path = ?1 OR path > ?1 || '/')"
            )
            known = dict(row for path in paths for row in self.db.rows(under, path))
            found = scan(self._root, paths)
        return [] if known == found else sorted({path for path, _ in known.items() ^ found.items()})

    def _store(self, paths: list[str], edited: bool, redacted: Collection[str] = ()) -> None:
        writer = RowWriter(self.db, self._root, self._patterns, self._added_dates)
        writer.store(paths, edited, redacted)


def _period(since: datetime | None, before: datetime | None) -> tuple[float, float]:
    return since.timestamp() if since else -_FOREVER, before.timestamp() if before else _FOREVER
