"""Fold session notes into a month's archive, in the form that `session_file` reads."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from vaultmem.dates import iso
from vaultmem.errors import VaultmemError
from vaultmem.session import SessionNote
from vaultmem.vault import markdown, names
from vaultmem.vault.content import MAX_NOTE_BYTES
from vaultmem.vault.session_file import ARCHIVE_MARKER

#: A month past this size goes on in a second file, so that each stays a note that can be read.
MOST_BYTES = MAX_NOTE_BYTES - 1024

_HEADING_OR_CODE = re.compile(r"^(```.*?^```)|^(#{1,5} )", re.M | re.S)


def month_of(note: SessionNote) -> str:
    return f"{note.date.astimezone():%Y-%m}"


def entry(note: SessionNote, text: str) -> str:
    """The note whose file holds `text` as a part of an archive, with what its owner added."""
    keys, body = markdown.split(text)
    keys = {key: value for key, value in keys.items() if key not in ("day", "memories")}
    keys |= {"session_id": note.session_id, "date": iso(note.date)}
    marker = json.dumps(keys, ensure_ascii=False).replace(">", "\\u003e")
    body = _HEADING_OR_CODE.sub(lambda found: found[1] or f"#{found[2]}", body.strip())
    return f"<!-- session {marker} -->\n" + ARCHIVE_MARKER.sub(r"\\\g<0>", body) + "\n\n"


def add(root: Path, month: str, entries: Mapping[str, str]) -> dict[str, str]:
    """The month's files that change, by path. An entry takes the place of its session's last."""
    before: dict[str, str] = {}
    paths = (f"{names.ARCHIVE}/{month}{f'-part-{n}' if n > 1 else ''}.md" for n in count(1))
    while (root / (path := next(paths))).exists():
        before[path] = _read(root / path)
    texts = {name: _without(text, entries) for name, text in before.items()}
    last = next(reversed(texts), "")
    parts = {last: [texts[last].rstrip() + "\n\n"]} if last else {}
    room = MOST_BYTES - len(texts[last].encode()) if last else 0
    for text in entries.values():
        size = len(text.encode())
        if size > room:
            last, path, room = path, next(paths), MOST_BYTES
            parts[last] = [f"# {names.stem(last)}\n\n"]
        parts[last].append(text)
        room -= size
    texts |= {name: "".join(texts).rstrip() + "\n" for name, texts in parts.items()}
    return {name: text for name, text in texts.items() if text != before.get(name)}


def _read(file: Path) -> str:
    try:
        if file.is_symlink():
            raise markdown.UnreadableNote("it is a link")
        return markdown.decode(file.read_bytes()).replace("\r\n", "\n")
    except markdown.UnreadableNote as error:
        raise VaultmemError(
            f"Could not read {file}: {error.message}. Nothing was removed.", "Correct that file."
        ) from None


def _without(text: str, sessions: Mapping[str, str]) -> str:
    head, *rest = ARCHIVE_MARKER.split(text)
    kept = [
        f"<!-- session {marker} -->{body}"
        for marker, body in zip(rest[::2], rest[1::2], strict=True)
        if _session_of(marker) not in sessions
    ]
    return head + "".join(kept)


def _session_of(marker: str) -> str:
    try:
        return str(json.loads(marker).get("session_id"))
    except (ValueError, RecursionError):
        return ""
