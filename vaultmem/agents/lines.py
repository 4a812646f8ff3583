"""The lines of a JSONL file that may be huge, damaged, or still being written."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import BinaryIO

MAX_LINE = 64 * 1024 * 1024
_CHUNK = 1024 * 1024
_ESCAPES = re.compile(
    rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)


def read_lines(file: BinaryIO, offset: int) -> Iterator[tuple[bytes | None, int]]:
    """Each line from `offset` on, and the offset after it. A line over MAX_LINE is None."""
    file.seek(offset)
    while line := file.readline(_CHUNK):
        start = offset
        offset += len(line)
        if len(line) == _CHUNK:
            # Measure a long line before holding it.
            while line and not line.endswith(b"\n"):
                line = file.readline(_CHUNK)
                offset += len(line)
            if offset - start > MAX_LINE + 1:
                yield None, offset
                continue
            file.seek(start)
            line = file.read(offset - start)
        yield line.removeprefix(BOM_UTF8), offset


def count_lines(file: BinaryIO, stop: int) -> int:
    """How many lines end before offset `stop`. The file's position is kept."""
    position = file.tell()
    file.seek(0)
    count = sum(file.read(min(_CHUNK, stop - at)).count(b"\n") for at in range(0, stop, _CHUNK))
    file.seek(position)
    return count


def without_lone_surrogates(line: bytes) -> bytes:
    """JavaScript cuts strings inside an emoji, and writes the half as an escape that is no text."""
    return _ESCAPES.sub(lambda escape: escape[1] or rb"\ufffd", line)
