"""What every agent's transcript reader has in common."""

from __future__ import annotations

import ntpath
import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

from vaultmem import projects
from vaultmem.session import Role, Turn


class Reader(ABC):
    """Turns the lines of one transcript into turns.

    It is shown the head of the file first, and then the lines from any offset. So a turn may depend
    on the head and on its own line, and on nothing in between.
    """

    def __init__(self, session: str, time: datetime) -> None:
        #: Whether any line so far was this agent's.
        self.recognised = False
        #: The arguments stand in until the records give a session and a time.
        self.session = session
        self.time = time
        self.is_timed = False
        #: The folder that the agent was started in.
        self.cwd = ""
        self.title = ""
        self.branch: str | None = None

    @staticmethod
    @abstractmethod
    def files(roots: Sequence[str] | None) -> Iterable[Path]:
        """Transcripts that may have been recorded under `roots`; with None, all of them."""

    @staticmethod
    @abstractmethod
    def instruction_files(root: Path) -> list[Path]:
        """What the agent loads by itself in the work tree at `root`. The files need not exist."""

    @abstractmethod
    def read(self, line: bytes) -> Sequence[Turn]:
        """The turns in one line. Raises msgspec's errors for a line that cannot be read."""

    def set_time(self, stamp: object) -> None:
        """A record without a usable time keeps that of the record before it."""
        try:
            moment = datetime.fromisoformat(as_text(stamp))
        except ValueError:
            return
        if 1970 < moment.year < 9000:
            self.time = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            self.is_timed = True

    def turn(self, turn_id: str, role: Role, text: str, files: Sequence[str] = ()) -> list[Turn]:
        """A list of one turn, or of none if there is nothing in it."""
        text = text.strip()
        if not text and not files:
            return []
        changed = tuple(dict.fromkeys(files)) if files else ()
        return [
            Turn(
                id=turn_id, role=role, text=text, time=self.time, branch=self.branch, files=changed
            )
        ]

    def inside(self, paths: Iterable[str], cwd: str) -> list[str]:
        """Those of `paths` that are in the project, relative to its top."""
        # The transcript may come from another system than the one that reads it.
        rules = ntpath if ntpath.splitdrive(cwd)[0] else posixpath
        found = []
        for path in filter(None, paths):
            whole = rules.normpath(rules.join(cwd, path)).replace(rules.sep, "/")
            for top in filter(None, (_work_tree(cwd), self.cwd, cwd)):
                prefix = top.replace(rules.sep, "/").rstrip("/") + "/"
                if whole.startswith(prefix):
                    found.append(whole.removeprefix(prefix))
                    break
        return found


def as_text(value: object) -> str:
    """Formats are internal and change, so a field that should be text may be anything."""
    return value if isinstance(value, str) else ""


def made_id(*parts: bytes) -> str:
    """An id for a turn that has none of its own, the same at every reading."""
    return blake2b(b"\0".join(parts), digest_size=16).hexdigest()


def is_folder_name(text: str) -> bool:
    return 0 < len(text) < 4096 and "\0" not in text


@lru_cache(maxsize=256)
def _work_tree(cwd: str) -> str | None:
    return projects.work_tree(cwd) if os.path.isabs(cwd) and os.path.isdir(cwd) else None
