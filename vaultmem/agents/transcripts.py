"""Reading any agent's transcript, in batches."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec

from vaultmem.agents.lines import MAX_LINE, count_lines, read_lines, without_lone_surrogates
from vaultmem.agents.reader import Reader
from vaultmem.agents.registry import AGENTS
from vaultmem.errors import VaultmemError
from vaultmem.session import Turn

BATCH_TURNS = 1000
BATCH_CHARACTERS = 2_000_000
_HEAD_LINES = 2000
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Batch(msgspec.Struct, kw_only=True):
    """Consecutive turns of one session. Their text is not yet redacted."""

    agent: str
    session: str
    turns: list[Turn]
    #: Where to go on reading after this batch.
    offset: int
    #: The client's or the person's name for the session, if one has come by.
    title: str
    #: The folder that the agent was started in.
    cwd: str
    #: Each line that was skipped, with its file, its number and the reason.
    unreadable: list[str]


def read_transcript(path: str | Path, offset: int = 0, until: int | None = None) -> Iterator[Batch]:
    """Read the lines that begin from `offset` and before `until`.

    A half-written last line is left for the next reading.
    """
    with _open(Path(path)) as file:
        if head := _identify(Path(path), file):
            yield from _batches(str(path), file, *head, offset, until)


def recorded_in(path: Path) -> str:
    """The folder that the agent was started in, or nothing if the transcript does not say."""
    with _open(path) as file:
        head = _identify(path, file)
    return head[1].cwd if head else ""


def _open(path: Path) -> BinaryIO:
    if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
        raise _unknown_kind(path)
    return path.open("rb", buffering=256 * 1024)


def _identify(path: Path, file: BinaryIO) -> tuple[str, Reader] | None:
    """The agent that wrote the file, and its reader, shown the head. None for an empty file."""
    # The file's time serves only if no record has one.
    changed = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC)
    session = path.stem.encode(errors="replace").decode()
    readers = {name: agent.reader(session, changed) for name, agent in AGENTS.items()}
    is_empty = True
    for line, _ in islice(read_lines(file, 0), _HEAD_LINES):
        if line is None:
            is_empty = False
            continue
        for name, reader in readers.items():
            turns = _read(reader, line)
            is_empty &= not line.strip() or (turns is None and _is_unfinished(line))
            if reader.recognised and reader.cwd and reader.is_timed:
                return name, reader
    found = next(((name, reader) for name, reader in readers.items() if reader.recognised), None)
    if not found and not is_empty:
        raise _unknown_kind(path)
    return found


def _batches(
    path: str, file: BinaryIO, agent: str, reader: Reader, offset: int, until: int | None
) -> Iterator[Batch]:
    turns: list[Turn] = []
    unreadable: list[str] = []
    first = batch_start = offset
    session, characters, lines_before = reader.session, 0, None

    def batch() -> Batch:
        return Batch(
            agent=agent,
            session=session,
            turns=turns,
            offset=offset,
            title=reader.title,
            cwd=reader.cwd,
            unreadable=unreadable,
        )

    for number, (line, end) in enumerate(read_lines(file, offset), 1):
        if until is not None and offset >= until:
            break
        found = None if line is None else _read(reader, line)
        if found is None:
            if line and _is_unfinished(line):
                break
            if lines_before is None:
                lines_before = count_lines(file, first)
            why = f"over {MAX_LINE >> 20} MB" if line is None else "not a readable JSON record"
            unreadable.append(f"{path}, line {lines_before + number}: {why}")
        elif found:
            # Older versions of Claude Code begin a resumed session with the one that it continues.
            if turns and reader.session != session:
                yield batch()
                turns, unreadable, characters, batch_start = [], [], 0, offset
            session = reader.session
            turns += found
            for turn in found:
                characters += len(turn.text)
        offset = end
        if len(turns) + len(unreadable) >= BATCH_TURNS or characters >= BATCH_CHARACTERS:
            yield batch()
            turns, unreadable, characters, batch_start = [], [], 0, offset
    if offset > batch_start:
        yield batch()


def _read(reader: Reader, line: bytes) -> Sequence[Turn] | None:
    """The line's turns, or None if it is unreadable."""
    try:
        return reader.read(line)
    except _UNREADABLE:
        if not line.strip():
            return ()
    with suppress(*_UNREADABLE):
        return reader.read(without_lone_surrogates(line))
    return None


def _is_unfinished(unreadable_line: bytes) -> bool:
    return unreadable_line.startswith(b"{") and not unreadable_line.endswith(b"\n")


def _unknown_kind(path: Path) -> VaultmemError:
    kinds = " and ".join(agent.title for agent in AGENTS.values())
    return VaultmemError(
        f"{path} is not a transcript of a known kind.",
        hint=f"The known kinds are the .jsonl files of {kinds}.",
    )
