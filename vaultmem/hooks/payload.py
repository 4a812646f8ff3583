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

#: Seconds of silence after which no more is waited for. Claude Code gives SessionEnd 1.5 in all.
PATIENCE = 1.0
#: As for a line of a transcript.
MOST_BYTES = 64 * 1024 * 1024
#: Past this size, trying to parse each time that more arrives would take too long.
PARSED_EARLY = 4 * 1024 * 1024


def read_payload() -> dict[str, Any]:
    data, payload = bytearray(), None
    while payload is None and len(data) < MOST_BYTES and (piece := _more()):
        data += piece
        # Once the event is whole, nothing waits for the end of stdin.
        if len(data) < PARSED_EARLY and piece.rstrip().endswith(b"}"):
            payload = _parsed(data)
    payload = _parsed(data) if payload is None else payload
    if not isinstance(payload, dict):
        raise VaultmemError(
            "It was not sent a JSON object of at most 64 MB.",
            hint="Run `vaultmem init` again to repair the hooks.",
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


def _more() -> bytes:
    try:
        return within(PATIENCE, lambda: os.read(0, 1 << 20))
    except TimeoutError:
        return b""


def _parsed(data: bytearray) -> object:
    try:
        return json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
