"""Run a model's process to its end, and leave nothing of it behind."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from threading import current_thread, main_thread
from typing import NamedTuple

from vaultmem.extract.model.backend import Unavailable, timed_out

MOST_OUTPUT = 4_000_000


class Done(NamedTuple):
    status: int
    output: str
    errors: str


def run(
    who: str,
    argv: Sequence[str],
    stdin: str,
    seconds: float,
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
) -> Done:
    # Files, not pipes: a grandchild that kept a pipe open would hold us past the child's end.
    with TemporaryFile() as output, TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                argv,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                cwd=folder,
                env=environment,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            message = f"Could not start {who} ({argv[0]}): {error.strerror}."
            raise Unavailable(message, "Install it again.") from None
        with process, _unwinding_on_termination():
            try:
                process.communicate(stdin.encode(errors="replace"), timeout=seconds)
            except subprocess.TimeoutExpired:
                raise timed_out(who, seconds) from None
            finally:
                _kill_group(process.pid)
        output.seek(0)
        errors.seek(0)
        texts = (file.read(MOST_OUTPUT).decode(errors="replace") for file in (output, errors))
        return Done(process.returncode, *texts)


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """The child has a session of its own, so a signal that ends us would not reach it."""
    if current_thread() is not main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _kill_group(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):  # It has ended already.
            os.killpg(pid, signal.SIGKILL)
