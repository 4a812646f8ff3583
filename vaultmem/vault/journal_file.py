"""The journal's database. It is no cache, so a damaged one is set aside and never deleted."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from vaultmem import dates, places, problems
from vaultmem.errors import VaultmemError
from vaultmem.vault.database import FAILURES, Database, is_damage

T = TypeVar("T")


class JournalRuined(VaultmemError):
    """A new journal is in place, so the work can be begun again."""


class JournalFile(Database):
    def __init__(self, vault_id: str, schema: str) -> None:
        super().__init__(places.journal(vault_id, "journal.db"), schema, durable=True)
        self._vault_id = vault_id

    def rows(self, query: str, *values: object) -> list[Any]:
        return self._surely(lambda: Database.rows(self, query, *values))

    def decoded(self, decode: Callable[[Any], T], query: str, *values: object) -> list[T]:
        return self._surely(lambda: Database.decoded(self, decode, query, *values))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._surely(self._connect)
        try:
            with super().transaction():
                yield
        except FAILURES as error:
            raise self._set_aside(error) from None

    def _surely(self, use: Callable[[], T]) -> T:
        with self._guard:
            is_nested = bool(self._connection and self._connection.in_transaction)
            try:
                return use()
            except FAILURES as error:
                if is_nested:
                    raise
                self._set_aside(error)
                return use()

    def _set_aside(self, error: Exception) -> JournalRuined:
        """Raises `error` unless it shows that the file is damaged."""
        is_misuse = isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError)
        if is_misuse or not is_damage(error):
            raise error
        self.close()
        aside = f"{self.path}.damaged-{dates.now():%Y%m%d}-{os.urandom(3).hex()}"
        notice = JournalRuined(
            f"The journal of raw turns was damaged, and is set aside as {aside}.",
            hint="Memories and notes are whole. `vaultmem import` reads the transcripts that are "
            "still there. `vaultmem capture` clears this notice.",
        )
        if not self._is_replaced():  # Else another process has been quicker.
            problems.record(self._vault_id, f"{problems.NOTICE}journal", notice)
            with suppress(FileNotFoundError):
                os.rename(self.path, aside)
                os.rename(f"{self.path}-journal", f"{aside}-journal")
        return notice


class Skipped:
    """The ids of the turns that were said with capture off. They must outlast a lost journal."""

    def __init__(self, vault_id: str) -> None:
        self._folder = Path(places.journal(vault_id, "skipped"))

    def of(self, session: str) -> set[str]:
        file = self._folder / places.file_name(session)
        return set(file.read_text("utf-8", "replace").split("\n")) if file.exists() else set()

    def add(self, session: str, turn_ids: Iterable[str]) -> None:
        if lines := "".join(f"\n{turn_id}" for turn_id in turn_ids):
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / places.file_name(session)).open("ab") as file:
                file.write(lines.encode())
