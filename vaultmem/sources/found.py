"""What was found in another tool's files, and the reading that their notes share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from vaultmem.memory import Memory
from vaultmem.session import SessionNote
from vaultmem.vault import markdown
from vaultmem.vault.content import MAX_NOTE_BYTES


class Found(Struct):
    """Not redacted yet. A memory's id is derived from its source, so a second import knows it."""

    memories: list[Memory] = []
    notes: list[SessionNote] = []
    #: Each file or row that could not be read, with the cause.
    unreadable: list[str] = []


def notes_in(
    files: Iterable[Path], found: Found, mend: Callable[[str], str] = str
) -> Iterator[tuple[Path, dict[str, Any], str]]:
    """The front matter and body of each file that can be read. The others are named in `found`."""
    for file in files:
        try:
            if file.stat().st_size > MAX_NOTE_BYTES:
                raise markdown.UnreadableNote("it is over the limit of 2 MB a note")
            yield file, *markdown.split(mend(markdown.decode(file.read_bytes())))
        except markdown.UnreadableNote as error:
            found.unreadable.append(f"{file}, {error.message}")
        except OSError as error:
            found.unreadable.append(f"{file}: {error.strerror}")


def modified(file: Path) -> datetime:
    return datetime.fromtimestamp(int(file.stat().st_mtime), UTC)


def shown_path(file: Path, root: Path) -> str:
    """The same on every device where it can be: relative to the project, or else to the home."""
    for base, prefix in ((root, ""), (Path.home(), "~/")):
        if file.is_relative_to(base):
            return prefix + file.relative_to(base).as_posix()
    return file.as_posix()
