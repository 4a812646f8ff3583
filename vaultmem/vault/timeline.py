"""What each commit did to each memory: a cache of the git log, extended as HEAD moves.

Asking git for a file's history compares every commit's tree, which takes seconds in a large vault.
"""

from __future__ import annotations

import hashlib
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from msgspec import Struct, msgpack
from msgspec.structs import replace

from vaultmem import dates
from vaultmem.files import remove_file
from vaultmem.memory import Memory, Status
from vaultmem.vault import commits, names
from vaultmem.vault.commits import Commit
from vaultmem.vault.content import MAX_NOTE_BYTES
from vaultmem.vault.database import Database
from vaultmem.vault.repo import GitError

if TYPE_CHECKING:
    from vaultmem.vault.store import Vault

#: Change the number along with the schema or the stored types.
FILE_NAME = "timeline-1.db"
SCHEMA = """
CREATE TABLE IF NOT EXISTS steps (
  id TEXT, blob TEXT, path TEXT, change TEXT, date REAL, step BLOB);
CREATE INDEX IF NOT EXISTS by_id ON steps (id);
CREATE INDEX IF NOT EXISTS by_path ON steps (path);
CREATE INDEX IF NOT EXISTS losses ON steps (change) WHERE change = 'forgotten';
"""
ADDED, FORGOTTEN = "added", "forgotten"
#: The mode that git gives a symbolic link.
_LINK = "120000"
_NO_MEMORIES = (
    *(f"{folder}/" for folder in (names.SESSIONS, names.SUMMARIES, names.REPORTS, names.ARCHIVE)),
    *(names.DECISIONS_PAGE, names.HOME_PAGE),
)
_BY_STATUS = {Status.SUPERSEDED: "superseded", Status.DONE: "done", Status.PENDING: "held"}


class Step(Struct, frozen=True, array_like=True):
    commit: str
    date: datetime
    author: str
    subject: str
    change: str
    #: As the commit left it or, if it was forgotten, as it last was.
    memory: Memory
    #: The object ids of its file, before and after.
    old: str = ""
    new: str = ""
    #: A note with no id of its own gets another when it is renamed.
    former_id: str = ""
    #: Grows with each step.
    number: int = 0


_step, _packed = msgpack.Decoder(Step).decode, msgpack.Encoder().encode


class Timeline:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._db = Database(vault.state(FILE_NAME), SCHEMA, durable=False)
        weakref.finalize(self, self._db.close)

    @classmethod
    def current(cls, vault: Vault) -> Timeline:
        """The timeline up to HEAD. It runs git only if HEAD has moved."""
        timeline = cls(vault)
        try:
            timeline._update()
        except (sqlite3.DatabaseError, OSError):
            timeline._db.close()
            try:
                remove_file(timeline._db.path)
                timeline._update()
            except (sqlite3.DatabaseError, OSError):  # The cache cannot be written.
                timeline._db = Database(":memory:", SCHEMA, durable=False)
                timeline._update()
        return timeline

    def of(self, memory_id: str) -> list[Step]:
        """One memory's steps, newest first, those under its former ids included."""
        found: list[Step] = []
        waiting = [memory_id]
        for one in waiting:
            steps = self._steps("id = ? ORDER BY rowid DESC", one)
            found += steps
            waiting += {step.former_id for step in steps} - {"", *waiting}
        return found

    def latest(self, limit: int) -> list[Step]:
        return self._steps("1 ORDER BY rowid DESC LIMIT ?", limit)

    def forgotten(self, id_start: str = "", limit: int = -1) -> list[Step]:
        """The last step of each memory that was forgotten and is not back, newest first."""
        return self._steps(
            "change = 'forgotten' AND +id >= ? AND +id < ?"
            " AND rowid = (SELECT max(rowid) FROM steps AS later WHERE later.id = steps.id)"
            " ORDER BY rowid DESC LIMIT ?",
            *(id_start, id_start + "~", limit),
        )

    def edited_between(self, since: datetime, until: datetime) -> set[str]:
        query = "SELECT id FROM steps WHERE change = 'edited' AND date > ? AND date <= ?"
        return {row[0] for row in self._db.rows(query, since.timestamp(), until.timestamp())}

    def _steps(self, where: str, *values: Any) -> list[Step]:
        rows = self._db.rows(f"SELECT rowid, step FROM steps WHERE {where}", *values)
        return [replace(_step(data), number=number) for number, data in rows]

    def _update(self) -> None:
        if self._db.recall("sign") == (sign := commits.head_sign(self._vault.repo)):
            return
        with self._db.transaction():
            added = self._new_commits()
            versions = self._versions(added)
            for commit in added:
                rows = [
                    (s.memory.id, s.new, s.memory.path, s.change, s.date.timestamp(), _packed(s))
                    for s in self._steps_of(commit, versions)
                ]
                self._db.many("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)", rows)
            if added:
                self._db.keep("head", added[-1].id)
            self._db.keep("sign", sign)

    def _new_commits(self) -> list[Commit]:
        repo, known = self._vault.repo, self._db.recall("head")
        if known:
            try:
                added = commits.log(repo, "HEAD", f"^{known}")
            except GitError:
                added = []
            is_same = not added and self._head() == known
            if is_same or any(known in commit.parents for commit in added):
                return added
            self._db.rows("DELETE FROM steps")  # History was rewritten.
            self._db.keep("head", "")
        return commits.log(repo, "HEAD") if self._head() else []

    def _head(self) -> str:
        return self._vault.repo.text("rev-parse", "--revs-only", "HEAD")

    def _versions(self, added: Sequence[Commit]) -> dict[tuple[str, str], Memory]:
        """The memory in each new version of a file, by path and object id."""
        vault = self._vault
        versions: dict[tuple[str, str], Memory] = {}
        unread: dict[str, set[str]] = {}
        for path, blob in {(c.path, c.new) for commit in added for c in commit.changes}:
            if blob and may_be_memory(path):
                now = vault.catalog.at(path)
                if isinstance(now, Memory) and _is_content(vault, path, blob):
                    versions[path, blob] = now
                else:
                    unread.setdefault(blob, set()).add(path)
        for blob, data in commits.contents(vault.repo, unread, MAX_NOTE_BYTES):
            from vaultmem.vault.exchange.notes import memory_in  # Most commits leave none unread.

            for path in unread[blob]:
                if memory := memory_in(path, data, dates.now):
                    versions[path, blob] = self._as_catalogued(memory)
        return versions

    def _as_catalogued(self, memory: Memory) -> Memory:
        from vaultmem.redact import redact

        now, patterns = self._vault.catalog.at(memory.path), self._vault.patterns
        is_copy = isinstance(now, Memory) and now.id == names.derived_id(memory.path)
        if isinstance(now, Memory) and (now.text, now.quote) == (memory.text, memory.quote):
            texts = {}
        else:  # Another git program may have committed a secret.
            texts = {k: redact(getattr(memory, k), patterns) for k in ("title", "detail", "quote")}
        return replace(
            memory,
            id=names.derived_id(memory.path) if is_copy else memory.id,
            supersedes=tuple(map(_id_of, memory.supersedes)),
            superseded_by=memory.superseded_by and _id_of(memory.superseded_by),
            may_replace=tuple(map(_id_of, memory.may_replace)),
            **texts,
        )

    def _steps_of(self, commit: Commit, versions: dict[tuple[str, str], Memory]) -> Iterator[Step]:
        before: dict[str, tuple[Memory, str]] = {}
        after: dict[str, tuple[Memory, str]] = {}
        for path, mode, old, new in commit.changes:
            memory = versions.get((path, new)) if mode != _LINK else None
            if not may_be_memory(path) or (new and not memory):
                continue
            # A merge is a step only where it made a version that neither side had.
            seen = "path = ? AND blob = ? LIMIT 1"
            if len(commit.parents) > 1 and (not new or self._steps(seen, path, new)):
                continue
            last = "path = ? ORDER BY blob = ? DESC, rowid DESC LIMIT 1"
            for step in self._steps(last, path, old) if old else ():
                before[step.memory.id] = step.memory, old
            if memory:
                after[memory.id] = memory, new
        gone = {memory.text: key for key, (memory, _) in before.items() if key not in after}
        author, _, rest = _printable(commit.author).partition(" <")
        date = datetime.fromtimestamp(int(rest.split()[-2]), UTC)
        about = commit.id, date, author, _printable(commit.message.partition("\n")[0])
        steps = []
        for key, (memory, new) in after.items():
            former_id = "" if key in before else gone.pop(memory.text, "")
            if earlier := before.pop(former_id or key, None):
                if memory.closed and replace(memory, closed=None) == earlier[0]:
                    continue  # Its successor was forgotten, and left it the date.
                change = _change(earlier[0], memory)
                steps.append(Step(*about, change, memory, earlier[1], new, former_id))
            else:
                is_back = self._db.rows("SELECT 1 FROM steps WHERE id = ? LIMIT 1", key)
                steps.append(Step(*about, "restored" if is_back else ADDED, memory, "", new))
        yield from (Step(*about, FORGOTTEN, memory, old) for memory, old in before.values())
        yield from sorted(steps, key=lambda step: step.memory.created)


def may_be_memory(path: str) -> bool:
    is_note = path.lower().endswith(".md") and "/." not in f"/{path}" and path == _printable(path)
    return is_note and (not path.startswith(_NO_MEMORIES) or bool(names.id_ending(path[:-3])))


def _change(old: Memory, new: Memory) -> str:
    if new.status is not old.status:
        return _BY_STATUS.get(new.status) or (
            "confirmed" if old.status is Status.PENDING else "restored"
        )
    differences = {
        "edited": (old.text, old.quote, old.type) != (new.text, new.quote, new.type),
        "confirmed": new.origin.is_person and not old.origin.is_person,
        "pinned" if new.pinned else "unpinned": old.pinned != new.pinned,
        "moved": old.path != new.path,
        "linked": old.supersedes != new.supersedes,
        "tagged": old.tags != new.tags,
        "reviewed": old.reviewed != new.reviewed,
        "followed": old.files != new.files,
    }
    return next((change for change, differs in differences.items() if differs), "edited")


def _is_content(vault: Vault, path: str, blob: str) -> bool:
    """Whether the file is still that object, so that the catalog's reading of it will do."""
    try:
        with open(f"{vault.root}/{path}", "rb") as file:
            data = file.read(MAX_NOTE_BYTES)
    except OSError:
        return False
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(data), data)).hexdigest() == blob


def _id_of(link: str) -> str:
    return names.id_ending(link) or names.derived_id(link)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
