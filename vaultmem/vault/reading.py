"""Find out what one file of the vault is. Nothing here writes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from stat import S_ISREG

from vaultmem import redact
from vaultmem.files import read_file
from vaultmem.vault import markdown, memory_file, names, session_file
from vaultmem.vault.content import MAX_NOTE_BYTES, Content, Flaw, Reading

#: The owner may have had a `sessions` folder before, and `prune` must not fold those notes away.
_SESSION_PATH = re.compile(rf"{names.SESSIONS}/\d{{4}}-\d\d-\d\d/")


def read_note(
    root: Path, path: str, patterns: Sequence[str] | None, first_seen: Callable[[], datetime | None]
) -> Reading:
    """`patterns` are the user's own secret patterns, or None for text that is redacted already."""
    file = f"{root}/{path}"

    def undated() -> datetime:
        return first_seen() or datetime.fromtimestamp(int(status.st_mtime), UTC)

    try:
        status = os.lstat(file)
        if not S_ISREG(status.st_mode):
            return Reading(None, Flaw.UNREADABLE, "it is a link or a device, which is not followed")
        if status.st_size > MAX_NOTE_BYTES:
            return Reading(None, Flaw.UNREADABLE, "it is over the limit of 2 MB a note")
        text = markdown.decode(read_file(file))
        if patterns is not None and redact.find(path, patterns):
            return Reading(None, Flaw.SECRET, "its name looks like a secret, so it is left out")
        secrets = [] if patterns is None else redact.find(text, patterns)
        # A secret stays in its file, and reaches no cache, index, page or brief.
        content, doubts = parse(
            path,
            text,
            undated,
            partial(redact.redact, patterns=patterns or ()) if secrets else None,
        )
    except markdown.UnreadableNote as error:
        return Reading(None, Flaw.UNREADABLE, error.message)
    except OSError as error:
        return Reading(None, Flaw.UNREADABLE, error.strerror or "it cannot be opened")
    if secrets:
        return Reading(content, Flaw.SECRET, f"line {secrets[0].line} looks like {secrets[0].kind}")
    return Reading(content, Flaw.DOUBTFUL if doubts else None, "; ".join(doubts))


def parse(
    path: str,
    text: str,
    undated: Callable[[], datetime],
    clean: Callable[[str], str] | None = None,
) -> tuple[Content, list[str]]:
    """What `text` holds if it is the file at `path`, and its doubtful values."""
    keys, body = markdown.split(text)
    if clean:
        keys, body = {key: _cleaned(value, clean) for key, value in keys.items()}, clean(body)
    folder = path.partition("/")[0]
    if folder == names.MEMORIES or memory_file.own_id(path, keys):
        return memory_file.read(path, keys, body, undated)
    if "session_id" in keys or _SESSION_PATH.match(path):
        return [session_file.read(path, keys, body, undated)], []
    if folder == names.ARCHIVE:
        return session_file.read_archive(path, body, undated), []
    return None, []


def _cleaned(value: object, clean: Callable[[str], str]) -> object:
    if isinstance(value, list):
        return [_cleaned(item, clean) for item in value]
    return clean(value) if isinstance(value, str) else None
