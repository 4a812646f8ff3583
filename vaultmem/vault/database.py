"""An SQLite file that threads and processes share."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from vaultmem import places

#: Seconds to wait for another process. The longest writer is the first reading of a large vault.
PATIENCE = 300
#: How SQLite says that the place is at fault, and not the file.
_CANNOT_WRITE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")
#: What reading a damaged file can raise. SQLite has no checksums, so a value may be garbage too.
FAILURES = (sqlite3.DatabaseError, OSError, UnicodeDecodeError, msgspec.DecodeError)

T = TypeVar("T")


def is_damage(error: BaseException) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return not (isinstance(error, OSError) or name.startswith(_CANNOT_WRITE))


class Database:
    """Has an `identity`, new each time the file is made, and a `version` that writers advance."""

    def __init__(self, path: str, schema: str, durable: bool) -> None:
        self.path = path
        self._schema = schema
        self._durable = durable
        self._guard = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    @property
    def identity(self) -> str:
        return str(self.recall("identity"))

    @property
    def version(self) -> int:
        return int(self.recall("version") or 0)

    @property
    def state(self) -> tuple[str, int]:
        """The identity and the version, in one query."""
        meta = dict(self.rows("SELECT key, value FROM meta WHERE key IN ('identity', 'version')"))
        return str(meta.get("identity")), int(meta.get("version") or 0)

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._guard:
            return self._connect().execute(query, values).fetchall()

    def decoded(self, decode: Callable[[Any], T], query: str, *values: object) -> list[T]:
        """The first column of each row."""
        return [decode(row[0]) for row in self.rows(query, *values)]

    def many(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        with self._guard:
            self._connect().executemany(query, rows)

    def recall(self, key: str) -> Any:
        rows = self.rows("SELECT value FROM meta WHERE key = ?", key)
        return rows[0][0] if rows else None

    def keep(self, key: str, value: str | int) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def advance(self, steps: int = 1) -> int:
        """The next version. Call it inside a transaction."""
        version = self.version + steps
        self.keep("version", version)
        return version

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guard:
            connection = self._connect()
            if not connection.in_transaction:
                connection.execute("BEGIN IMMEDIATE")
                with connection:
                    yield
                return
            connection.execute("SAVEPOINT inner")
            try:
                yield
            except BaseException:
                if connection.in_transaction:  # Some failures have undone all of it already.
                    connection.execute("ROLLBACK TO inner")
                raise
            finally:
                if connection.in_transaction:
                    connection.execute("RELEASE inner")

    def close(self) -> None:
        with self._guard:
            if self._connection:
                self._connection.close()
            self._connection = None

    def reopen_if_replaced(self) -> None:
        """A server outlives a deleted state folder, and must not go on with the deleted file."""
        if self._connection and self._is_replaced():
            self.close()

    def _is_replaced(self) -> bool:
        return not os.path.exists(self.path) or os.stat(self.path).st_ino != self._inode

    def _connect(self) -> sqlite3.Connection:
        if self._connection:
            return self._connection
        if self.path != ":memory:":
            places.make_home()
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
        connection = sqlite3.connect(
            self.path, timeout=PATIENCE, isolation_level=None, check_same_thread=False
        )
        self._inode = os.stat(self.path).st_ino if self.path != ":memory:" else 0
        try:
            connection.execute(f"PRAGMA synchronous = {'NORMAL' if self._durable else 'OFF'}")
            connection.execute("PRAGMA secure_delete = ON")
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                connection.executescript(
                    f"""BEGIN IMMEDIATE; {self._schema}
                    CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value);
                    INSERT OR IGNORE INTO meta VALUES ('identity', hex(randomblob(8)));
                    PRAGMA user_version = 1; COMMIT;"""
                )
        except sqlite3.Error:
            connection.close()
            raise
        self._connection = connection
        return connection
