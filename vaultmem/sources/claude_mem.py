"""A claude-mem database. What it learned becomes memories, and its log of work session notes."""

from __future__ import annotations

import json
import os
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, MemoryType, Origin
from vaultmem.session import Digest, SessionNote
from vaultmem.sources.found import Found
from vaultmem.vault import names

Row = dict[str, Any]

FILE_NAME = "claude-mem.db"
TABLES = ("observations", "session_summaries", "sdk_sessions")
#: The other kinds (feature, refactor, change) say what was done, and git has that.
TYPES = {
    "decision": MemoryType.DECISION,
    "bugfix": MemoryType.GOTCHA,
    "security_alert": MemoryType.GOTCHA,
    "security_note": MemoryType.FACT,
    "discovery": MemoryType.FACT,
}
#: The lines in one section of a session note, and the characters in one line.
MOST_LINES, LONGEST = 200, 2000


def usual_place() -> Path:
    return Path(os.environ.get("CLAUDE_MEM_DATA_DIR") or "~/.claude-mem", FILE_NAME).expanduser()


def is_database(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(16) == b"SQLite format 3\0"


def read(file: Path, project: str, named: bool) -> Found:
    """The rows of `project`. A database that the user `named` may have one project of any name."""
    # Even a reader makes files beside a database in WAL mode, unless told that it cannot change.
    mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?{mode}", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            wanted = _chosen_project(database, project, file) if named else project
            observations, summaries, sessions = (_rows(database, name, wanted) for name in TABLES)
    except sqlite3.Error as error:
        raise VaultmemError(f"Could not read {file} as a claude-mem database: {error}.") from None
    found = Found()
    agent_ids = {row.get("memory_session_id"): row.get("content_session_id") for row in sessions}
    by_session: dict[str, list[Row]] = defaultdict(list)
    for row in [*summaries, *observations]:
        key = row.get("memory_session_id") or row.get("sdk_session_id")
        try:
            row["session"], row["time"] = str(agent_ids.get(key) or key), _time(row)
        except (TypeError, ValueError, OverflowError, OSError):
            found.unreadable.append(f"{file}, row {row.get('id')}: it has no date")
            continue
        if row.get("type") == "sensitive":
            continue
        by_session[row["session"]].append(row)
        if "type" in row and (memory := _memory(row)):  # A summary has no type.
            found.memories.append(memory)
    notes = (_note(session, rows, project) for session, rows in by_session.items())
    found.notes = [note for note in notes if note.digest.title]
    return found


def _chosen_project(database: sqlite3.Connection, project: str, file: Path) -> str:
    """`project` if the database has it, and else its only one."""
    known = sorted(row[0] for row in database.execute("SELECT DISTINCT project FROM observations"))
    if not known or any(project in (name, name.partition("/")[0]) for name in known):
        return project
    if len(known) > 1:
        raise VaultmemError(
            f"{file} has no project named {project}. It has: {', '.join(known[:30])}.",
            hint="Choose one with --from-project NAME.",
        )
    return str(known[0])


def _rows(database: sqlite3.Connection, table: str, project: str) -> list[Row]:
    """Older versions lack some tables. A work tree's project is named "main checkout/work tree"."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        return []
    mine = "project = ?1 OR substr(project, 1, length(?1) + 1) = ?1 || '/'"
    return list(map(dict, database.execute(f"SELECT * FROM {table} WHERE {mine}", [project])))


def _memory(row: Row) -> Memory | None:
    kind = TYPES.get(row["type"])
    if not kind and "gotcha" in _list(row, "concepts"):
        kind = MemoryType.GOTCHA
    story = _story(row)
    title = _text(row, "title") or story.partition("\n")[0]
    if not kind or not title:
        return None
    facts = "\n".join(f"- {fact}" for fact in _list(row, "facts"))
    parts = [_text(row, "subtitle"), "" if story == title else story, facts]
    source = f"claude-mem:{row.get('id')}"
    return Memory(
        id=names.derived_id(f"{source} {row['time']}"),
        title=title,
        detail="\n\n".join(filter(None, parts)),
        type=kind,
        origin=Origin.IMPORT,
        created=row["time"],
        session=row["session"],
        files=tuple(path for path in _list(row, "files_modified") if not os.path.isabs(path)),
        source=source,
    )


def _note(session: str, rows: list[Row], project: str) -> SessionNote:
    rows.sort(key=lambda row: row["time"])

    def lines(*columns: str) -> tuple[str, ...]:
        texts = (_text(row, column)[:LONGEST] for row in rows for column in columns)
        return tuple(dict.fromkeys(filter(None, texts)))[-MOST_LINES:]

    work = (": ".join(filter(None, (_text(row, "title"), _story(row))))[:LONGEST] for row in rows)
    digest = Digest(
        title=next(iter(lines("request") or lines("title")), "")[:120],
        background="\n".join(lines("request")),
        discussion=(*lines("investigated", "notes"), *filter(None, work))[-MOST_LINES:],
        conclusions=lines("learned", "completed"),
        open_items=lines("next_steps")[-1:],
    )
    return SessionNote(
        session_id=session, project=project, date=rows[0]["time"], agent="claude-mem", digest=digest
    )


def _time(row: Row) -> datetime:
    return datetime.fromtimestamp(int(row["created_at_epoch"]) // 1000, UTC)


def _story(row: Row) -> str:
    return _text(row, "narrative") or _text(row, "text")


def _text(row: Row, column: str) -> str:
    return str(row.get(column) or "").strip()


def _list(row: Row, column: str) -> list[str]:
    try:
        items = json.loads(row.get(column) or "[]")
    except (TypeError, ValueError):
        return []
    return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []
