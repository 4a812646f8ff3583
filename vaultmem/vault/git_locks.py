"""Git's lock files: clear those that our own killed git left, and wait for anyone else's.

While our git writes there is a marker file, with an OS lock that each git process inherits. So a
marker that is still there means that we were killed, and one that is still locked means that our
git has outlived us and is at work.
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from vaultmem.errors import VaultBusy, VaultmemError

#: Seconds that we wait for a lock, and the age at which an empty one has no owner any more.
PATIENCE, LIFETIME = 2, 600
_IN_THE_WAY = ("*.lock", "refs/**/*.lock", "reftable/*.lock", "packed-refs.new")
#: These stop only a repacking, so a commit does not wait for them.
_BESIDE = ("logs/**/*.lock", "objects/info/**/*.lock", "objects/pack/*.lock")


class GitLocks(threading.local):
    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir
        self.marker = git_dir / "vaultmem-writing"
        #: The descriptors that a git which this thread starts is to keep open.
        self.inherited: tuple[int, ...] = ()
        #: Set when such a git is killed and we are not.
        self.git_died = False

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Wait until git is free, or refuse. Hold the vault's lock around this."""
        if self.inherited:
            yield
            return
        self.recover(LIFETIME)
        self._wait_for_others()
        self.git_died = False
        try:
            with self.marker.open("wb") as marker:
                self.inherited = (marker.fileno(),) if _take(marker) else ()
                yield
        except KeyboardInterrupt:  # Git has a session of its own, so it has not been interrupted.
            self.git_died = True
            raise
        finally:
            self.inherited = ()
            if not self.git_died:
                self.marker.unlink(missing_ok=True)

    def recover(self, patience: float) -> None:
        """After a kill, wait for our git to end, and remove what it left."""
        if not self.marker.exists():
            return
        deadline = time.monotonic() + patience
        with self.marker.open("rb") as marker:
            while _take(marker) is False:
                if time.monotonic() >= deadline:
                    raise VaultBusy(f"Git is still at work in {self._git_dir}.", "Try again.")
                time.sleep(0.01)
        since = self.marker.stat().st_mtime
        for lock, _ in self._lasting(*_IN_THE_WAY, *_BESIDE):
            if _status(lock)[0] >= since:
                lock.unlink(missing_ok=True)
        self.marker.unlink()

    def clear_ref(self, ref: str) -> None:
        """For a remote in a folder: a push that was killed here has died there too, lock in hand.

        A push holds that lock for a moment only, and no editor ever does.
        """
        for lock, _ in self._lasting(f"{ref}.lock", "HEAD.lock"):
            seen = _status(lock)
            time.sleep(PATIENCE)  # Its age may be by another machine's clock.
            if _status(lock) == seen:
                lock.unlink(missing_ok=True)

    def _wait_for_others(self) -> None:
        for lock, is_abandoned in self._lasting(*_IN_THE_WAY):
            if not is_abandoned:
                raise VaultmemError(
                    f"Another git program holds {lock}.",
                    hint="Memories are saved, and are committed once it is gone. "
                    "If no git is running, delete that file.",
                )
            lock.unlink(missing_ok=True)

    def _lasting(self, *patterns: str) -> Iterator[tuple[Path, bool]]:
        """Each lock that does not go by itself, and whether it is surely abandoned."""
        deadline = time.monotonic() + PATIENCE
        for lock in [lock for pattern in patterns for lock in self._git_dir.glob(pattern)]:
            while (status := _status(lock))[0]:
                age = abs(time.time() - status[0])
                if age > PATIENCE or time.monotonic() > deadline:
                    # A commit that waits for its editor holds a lock for long, but no empty one.
                    yield lock, not status[1] and age > LIFETIME
                    break
                time.sleep(0.02)


def _status(lock: Path) -> tuple[float, int]:
    """Its time and size, or zeros if it has gone."""
    try:
        status = lock.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_mtime or 1, status.st_size


def _take(marker: IO[bytes]) -> bool | None:
    """Lock it if it is free. None where there is no lock that a child can inherit."""
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return False if isinstance(error, BlockingIOError) else None
    return True
