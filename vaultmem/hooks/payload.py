"""Read the event from stdin, without trusting the client to close it."""

from __future__ import annotations

import json
import os
from _thread import allocate_lock, start_new_thread

from vaultmem.errors import VaultmemError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")

#: Seconds. Claude Code gives SessionEnd 1.5 in all.
PATIENCE = 1.0


def read_payload() -> dict[str, Any]:
    try:
        payload = within(PATIENCE, _read_json)
    except TimeoutError:
        payload = None
    if not isinstance(payload, dict):
        raise VaultmemError(
            "It was not sent a JSON object.", "Run `vaultmem init` again to repair the hooks."
        )
    return payload


def within(seconds: float, work: Callable[[], T]) -> T:
    """Run `work`, or raise TimeoutError and leave it running. The hook's exit ends it."""
    results: list[T] = []
    errors: list[BaseException] = []
    finished = allocate_lock()  # The threading module takes a tenth of a hook's time to import.
    finished.acquire()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        finished.release()

    start_new_thread(run, ())
    if not finished.acquire(timeout=seconds):
        raise TimeoutError
    if errors:
        raise errors[0]
    return results[0]


def _read_json() -> object:
    chunks = []
    while chunk := os.read(0, 1 << 20):
        chunks.append(chunk)
        if chunk.rstrip().endswith(b"}"):
            try:
                return json.loads(b"".join(chunks).decode("utf-8-sig", errors="replace"))
            except (ValueError, RecursionError):  # More is to come.
                continue
    return None
