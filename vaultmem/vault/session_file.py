"""Read session notes: one from its own file, or a month of them from an archive.

In an archive each note follows a marker line that holds its front matter, and its headings are one
level deeper.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from vaultmem.session import Digest, SessionNote
from vaultmem.vault import names
from vaultmem.vault.fields import Fields

SECTIONS = {
    **dict.fromkeys(["background", "背景"], "background"),
    **dict.fromkeys(["discussion", "讨论过程"], "discussion"),
    **dict.fromkeys(["conclusions", "结论"], "conclusions"),
    **dict.fromkeys(["open items", "遗留事项"], "open_items"),
}
ARCHIVE_MARKER = re.compile(r"^<!-- session (\{.*\}) -->$", re.M)

_HEADING = re.compile(r"#{1,3} +(.*)")
_BULLET = re.compile(r"^[-*+] +(?:\[ \] +)?")
_ESCAPE = re.compile(r"\\([#<>\[])")


def read(
    path: str, keys: dict[str, Any], body: str, undated: Callable[[], datetime]
) -> SessionNote:
    fields = Fields(keys)
    title, section = "", "background"
    lines: dict[str, list[str]] = {name: [] for name in SECTIONS.values()}
    for line in filter(None, map(str.strip, body.split("\n"))):
        heading = _HEADING.fullmatch(line)
        if heading and heading[1].lower() in SECTIONS:
            section = SECTIONS[heading[1].lower()]
        elif heading and not title:
            title = _ESCAPE.sub(r"\1", heading[1])
        else:
            # A ticked item stays in the note and in search, but is no longer open.
            ticked = section == "open_items" and line[1:].lower().startswith(" [x]")
            lines["discussion" if ticked else section].append(
                _ESCAPE.sub(r"\1", _BULLET.sub("", line))
            )
    digest = Digest(
        title=title or names.stem(path),
        background="\n".join(lines["background"]),
        discussion=tuple(lines["discussion"]),
        conclusions=tuple(lines["conclusions"]),
        open_items=tuple(lines["open_items"]),
        tags=fields.tags(),
    )
    return SessionNote(
        session_id=fields.text("session_id") or names.stem(path),
        project=fields.text("project") or "",
        date=fields.moment("date") or undated(),
        agent=fields.text("agent") or "",
        digest=digest,
        path=path,
    )


def read_archive(path: str, body: str, undated: Callable[[], datetime]) -> list[SessionNote]:
    _, *parts = ARCHIVE_MARKER.split(body)
    notes = []
    for marker, text in zip(parts[::2], parts[1::2], strict=True):
        try:
            keys = json.loads(marker)
        except (ValueError, RecursionError):  # An edited marker costs its keys, not its text.
            keys = {}
        notes.append(read(path, keys, text, undated))
    return notes
