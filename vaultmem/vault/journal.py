"""Redacted raw turns, and how far each transcript and session has been read. Never in git."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from vaultmem.files import list_folder
from vaultmem.session import Digest, Turn
from vaultmem.vault.journal_file import JournalFile, Skipped

#: `known` outlives the turns' text, so that nothing pruned, purged or skipped is read again.
SCHEMA = """
CREATE TABLE IF NOT EXISTS turns (
  version INTEGER PRIMARY KEY, session TEXT, position INT, time REAL, turn TEXT);
CREATE INDEX IF NOT EXISTS positions ON turns (session, position);
CREATE TABLE IF NOT EXISTS known (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sessions (
  id TEXT PRIMARY KEY, behind INT, rewritten INT DEFAULT 0, record TEXT);
CREATE INDEX IF NOT EXISTS unread ON sessions (behind) WHERE behind;
CREATE INDEX IF NOT EXISTS rewrites ON sessions (rewritten);
CREATE TABLE IF NOT EXISTS cursors (path TEXT PRIMARY KEY, cursor TEXT);
"""

_turn = json.Decoder(Turn).decode


class Cursor(Struct, frozen=True, omit_defaults=True):
    """How far a transcript has been read."""

    offset: int = 0
    #: A checksum of the bytes before the offset: a transcript that was replaced is read afresh.
    check: int = 0
    #: The file's size then. It differs from the offset if the last line was unfinished.
    size: int = 0
    #: The settings at the session's last hook. They hold for whatever it left unread.
    settings: dict[str, Any] = {}
    #: The person's last turn was skipped, so the replies to it are too.
    skipping: bool = False


class SessionRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    agent: str
    began: datetime
    #: The title that the agent or the user gave it.
    title: str = ""
    #: How many turns it has, and how many of them the rules and a model have read.
    count: int = 0
    extracted: int = 0
    summarized: int = 0
    #: How many characters a model has read of the next turn, if that is longer than a window.
    summarized_offset: int = 0
    digest: Digest = Digest()
    #: The note as it was before the first turn that no model has read.
    model_digest: Digest = Digest()


class Journal:
    def __init__(self, vault_id: str) -> None:
        self.db = JournalFile(vault_id, SCHEMA)
        self.skipped = Skipped(vault_id)

    @property
    def identity(self) -> str:
        return self.db.identity

    @property
    def version(self) -> int:
        return self.db.version

    def turns(self, session: str, start: int = 0, stop: int | None = None) -> list[Turn]:
        return self.db.decoded(
            _turn,
            "SELECT turn FROM turns WHERE session = ? AND position >= ? AND position < ?"
            " ORDER BY position",
            *(session, start, 2**62 if stop is None else stop),
        )

    def latest(self, count: int) -> list[tuple[str, Turn]]:
        """The turns that were captured last, newest first, each with its session."""
        rows = self.db.rows("SELECT session, turn FROM turns ORDER BY version DESC LIMIT ?", count)
        return [(session, _turn(turn)) for session, turn in rows]

    def changed_since(self, version: int) -> list[tuple[str, int]]:
        """Each session that changed, with the first position that did."""
        return self.db.rows(
            """SELECT session, min(position) FROM (
                 SELECT session, position FROM turns WHERE version > ?1
                 UNION ALL SELECT id, 0 FROM sessions WHERE rewritten > ?1)
               GROUP BY session""",
            version,
        )

    def session(self, session: str) -> SessionRecord | None:
        return next(iter(self._sessions("id = ?", session)), None)

    def sessions(self) -> list[SessionRecord]:
        return self._sessions("1")

    def behind(self) -> list[SessionRecord]:
        """The sessions with turns that the rules have not read, oldest first."""
        return sorted(self._sessions("behind"), key=lambda record: record.began)

    def update(self, session: str, **fields: object) -> None:
        with self.db.transaction():
            if record := self.session(session):
                self._save(replace(record, **fields))

    def cursor(self, transcript: str) -> Cursor:
        query = "SELECT cursor FROM cursors WHERE path = ?"
        return next(iter(self.db.decoded(json.Decoder(Cursor).decode, query, transcript)), Cursor())

    def cursors(self) -> dict[str, Cursor]:
        query = "SELECT '{' || json_quote(path) || ':' || cursor || '}' FROM cursors"
        pairs = self.db.decoded(json.Decoder(dict[str, Cursor]).decode, query)
        return {path: cursor for pair in pairs for path, cursor in pair.items()}

    def move(self, transcript: str, cursor: Cursor) -> None:
        self.db.rows("INSERT OR REPLACE INTO cursors VALUES (?, ?)", transcript, _text(cursor))

    def unknown(self, turns: Sequence[Turn]) -> list[Turn]:
        return [
            turn for turn in turns if not self.db.rows("SELECT 1 FROM known WHERE id = ?", turn.id)
        ]

    def claim(self, turns: Sequence[Turn]) -> list[Turn]:
        """Mark the turns as known, and return those that were not. Call it in a transaction."""
        query = "INSERT OR IGNORE INTO known VALUES (?) RETURNING id"
        return [turn for turn in turns if self.db.rows(query, turn.id)]

    def append(self, session: str, agent: str, title: str, turns: Sequence[Turn]) -> None:
        """Add redacted turns to the end of a session. Call it in a transaction."""
        record = self.session(session)
        if not record and not turns:
            return
        record = record or SessionRecord(id=session, agent=agent, began=turns[0].time)
        self._insert(session, record.count, turns)
        self._save(replace(record, count=record.count + len(turns), title=title or record.title))

    def rewrite(self, session: str, change: Callable[[Turn], Turn | None]) -> None:
        """Change or drop (None) a session's turns. Those that stay close ranks."""
        with self.db.transaction():
            record = self.session(session)
            if not record:
                return
            changed = [change(turn) for turn in self.turns(session)]
            self.db.rows("DELETE FROM turns WHERE session = ?", session)
            self._insert(session, 0, [turn for turn in changed if turn])
            count, extracted, summarized = (
                sum(turn is not None for turn in changed[:position])
                for position in (record.count, record.extracted, record.summarized)
            )
            record = replace(record, summarized=summarized, summarized_offset=0)
            self._save(replace(record, count=count, extracted=extracted))
            self.db.rows(
                "UPDATE sessions SET rewritten = ? WHERE id = ?", self.db.advance(), session
            )

    def sessions_with_turns_before(self, moment: datetime) -> dict[str, int]:
        query = "SELECT session, count(*) FROM turns WHERE time < ? GROUP BY session"
        return dict(self.db.rows(query, moment.timestamp()))

    def turn_count(self) -> int:
        return int(self.db.rows("SELECT count(*) FROM turns")[0][0])

    def size(self) -> int:
        """In bytes."""
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self.db.rows(query)[0][0])

    def set_aside(self) -> list[str]:
        """The files of earlier journals that were damaged."""
        files = list_folder(os.path.dirname(self.db.path))
        return [file for file in files if file.startswith(f"{self.db.path}.damaged")]

    def compact(self) -> None:
        """Give the room of deleted turns back to the disk."""
        self.db.rows("VACUUM")

    def _insert(self, session: str, start: int, turns: Collection[Turn]) -> None:
        if turns:
            first = self.db.advance(len(turns)) - len(turns) + 1
            rows = [
                (first + step, session, start + step, turn.time.timestamp(), _text(turn))
                for step, turn in enumerate(turns)
            ]
            self.db.many("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", rows)

    def _sessions(self, where: str, *values: object) -> list[SessionRecord]:
        query = f"SELECT record FROM sessions WHERE {where}"
        return self.db.decoded(json.Decoder(SessionRecord).decode, query, *values)

    def _save(self, record: SessionRecord) -> None:
        self.db.rows(
            "INSERT INTO sessions (id, behind, record) VALUES (?1, ?2, ?3)"
            " ON CONFLICT (id) DO UPDATE SET behind = ?2, record = ?3",
            *(record.id, record.extracted < record.count, _text(record)),
        )


def _text(value: Struct) -> str:
    return json.encode(value).decode()
