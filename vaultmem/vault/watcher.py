"""Learn from the system which of a vault's files change, so that a server need not look at all."""

from __future__ import annotations

import atexit
import logging
import os
import threading
from pathlib import Path

#: In milliseconds: how often events are collected, and the longest that a burst holds them back.
_STEP, _DEBOUNCE = 20, 60
#: Past this many changed paths, looking at every file is as quick.
_MOST_PATHS = 500


class Watcher:
    def __init__(self, root: Path) -> None:
        self._root = os.path.realpath(root)
        self._first_identity = self._identity()
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._is_watching = False
        self._changed: set[str] | None = None
        self._thread = threading.Thread(target=self._watch, name="vaultmem-watch", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # A thread that is inside Rust when Python ends aborts it.

    def take(self) -> set[str] | None:
        """The paths that changed since the last call. None means that any may have."""
        with self._lock:
            changed = self._changed
            self._changed = set() if self._is_watching else None
        return changed

    def close(self) -> None:
        atexit.unregister(self.close)
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        try:
            from watchfiles import watch

            logging.getLogger("watchfiles").setLevel(logging.WARNING)  # It logs every change.
            for events in watch(
                self._root,
                watch_filter=None,
                debounce=_DEBOUNCE,
                step=_STEP,
                stop_event=self._stop,
                # The first empty batch is how we know that watching has begun.
                rust_timeout=5 * _STEP,
                yield_on_timeout=True,
                raise_interrupt=False,
            ):
                if not self._note({os.path.relpath(path, self._root) for _, path in events}):
                    return
        except (OSError, RuntimeError):  # No watches are left, or the folder has gone.
            return
        finally:
            with self._lock:
                self._is_watching, self._changed = False, None

    def _note(self, paths: set[str]) -> bool:
        """Keep `paths`, and say whether watching can go on: it cannot if the root was replaced."""
        visible = {path.replace(os.sep, "/") for path in paths if not path.startswith(".")}
        with self._lock:
            self._is_watching = True
            if self._changed is not None:
                self._changed |= visible
                if len(self._changed) > _MOST_PATHS or "." in paths:
                    self._changed = None
        return "." not in paths or self._identity() == self._first_identity

    def _identity(self) -> int:
        return os.stat(self._root).st_ino
