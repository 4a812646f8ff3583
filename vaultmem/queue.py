"""Work for the background: one file a job, holding paths and offsets, never text."""

from __future__ import annotations

import os
import sys
import time

from vaultmem import places
from vaultmem.errors import VaultmemError
from vaultmem.files import list_folder, read_json, remove_file, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The kinds of job, in the order in which a worker takes them: what a session waits for is first.
KINDS = ("capture", "sweep", "index", "summarize", "sync", "upkeep")
CAPTURE, SWEEP, INDEX, SUMMARIZE, SYNC, UPKEEP = KINDS
#: CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP, which subprocess names only on Windows.
_NO_WINDOW_OWN_GROUP = 0x08000200


class Postponed(VaultmemError):
    """A job cannot run before `until`. It stays queued, and has not failed."""

    def __init__(self, message: str, hint: str, until: float) -> None:
        super().__init__(message, hint)
        self.until = until


class Job:
    def __init__(self, record: dict[str, Any]) -> None:
        self.project: str = record["project"]
        self.kind: str = record["kind"]
        #: The work tree, and the layered settings, of the session that queued the job.
        self.root: str = record["root"]
        self.settings: dict[str, Any] = record["settings"]
        self.session: str = record.get("session", "")
        #: For a capture: the hook's event, its transcript, and that file's size at the time.
        self.event: str = record.get("event", "")
        self.transcript: str = record.get("transcript", "")
        self.size: int = record.get("size", 0)
        self.time: float = record.get("time") or time.time()
        #: How often it has failed, and the time before which it is not tried again.
        self.tries: int = record.get("tries", 0)
        self.retry_at: float = record.get("retry_at", 0)
        self.name: str = record.get("name") or _next_name(self.project)

    @property
    def path(self) -> str:
        return places.journal(self.project, "queue", f"{self.name}.json")

    def save(self) -> None:
        write_json(self.path, vars(self))

    def finish(self) -> None:
        remove_file(self.path)


def jobs(project_id: str) -> list[Job]:
    """The project's jobs, oldest first."""
    return [job for job in map(_read, _files(project_id)) if job]


def drop_ruined(project_id: str) -> None:
    """Delete the files that hold no job. A sweep finds the turns that they were for."""
    for path in _files(project_id):
        if os.access(path, os.R_OK) and not _read(path):
            remove_file(path)


def _files(project_id: str) -> list[str]:
    return list_folder(places.journal(project_id, "queue"), ".json")


def _read(path: str) -> Job | None:
    try:
        job = Job(read_json(path) | {"name": os.path.basename(path).removesuffix(".json")})
    except KeyError:
        return None
    return job if job.kind in KINDS else None


def _next_name(project_id: str) -> str:
    """Later than every job that waits, even if the clock has been put back."""
    waiting = _files(project_id)
    last = os.path.basename(waiting[-1])[:20] if waiting else ""
    moment = max(time.time_ns(), int(last) + 1 if last.isdecimal() else 0)
    return f"{moment:020}-{os.urandom(3).hex()}"


def start_worker(project_id: str) -> None:
    """Detach a worker that holds none of our pipes. It leaves at once if another is running."""
    # -P keeps a folder named `vaultmem` in the user's project from being imported.
    argv = [sys.executable, "-P", "-m", "vaultmem", "worker", project_id]
    try:  # Importing subprocess would take half of a hook's time.
        null = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        os.posix_spawn(sys.executable, argv, os.environ, file_actions=null, setsid=True)
    except (AttributeError, NotImplementedError):  # Windows, and Pythons built for an old libc.
        from subprocess import DEVNULL, Popen

        streams: dict[str, Any] = {"stdin": DEVNULL, "stdout": DEVNULL, "stderr": DEVNULL}
        flags = _NO_WINDOW_OWN_GROUP if sys.platform == "win32" else 0
        Popen(argv, start_new_session=True, creationflags=flags, **streams)
