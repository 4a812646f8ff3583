"""Hand Claude Code the AGENTS.md files that it would have loaded if it were not for the brief.

Claude Code reads AGENTS.md only where there is no CLAUDE.md or CLAUDE.local.md. The brief's file
imports the one beside it, but the client follows that import only when started in that folder.
"""

from __future__ import annotations

import os

from vaultmem import places
from vaultmem.files import read_json, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vaultmem.projects import Project

NAME = "AGENTS.md"
_CLAUDE_FILES = ("CLAUDE.local.md", "CLAUDE.md", os.path.join(".claude", "CLAUDE.md"))
_SESSIONS_KEPT = 50


def hidden_instructions(payload: dict[str, Any], project: Project, launched: str, room: int) -> str:
    """At a start, those of the launch folder and above; after a Read, those above that file.

    A file that does not fit in `room` UTF-16 units is named, for the model to read.
    """
    is_start = payload.get("hook_event_name") == "SessionStart"
    at_launch = places.ancestors(launched)
    if is_start and payload.get("source") != "resume":
        # The root's own is imported, and the client follows that import from the root alone.
        folders = at_launch[1:] if at_launch[0] == project.root else at_launch
    elif read := _file_read(payload):
        above = places.ancestors(os.path.dirname(read))
        folders = above[: above.index(at_launch[0])] if at_launch[0] in above else []
    else:
        return ""
    files = [path for folder in reversed(folders) if (path := _instructions_in(folder, project))]
    if not (files or is_start) or not _is_hidden({*at_launch, *folders}):
        return ""
    parts = []
    for path in _not_yet_given(project, str(payload.get("session_id")), files, afresh=is_start):
        with open(path, "rb") as file:
            text = file.read(4 * max(room, 0)).decode(errors="replace")
        part = f"Contents of {path} (project instructions):\n\n{text.strip()}"
        # Space is left to name the files that follow.
        if units(part) > room - 300 * len(files):
            part = f"Read {path} before you go on: it holds this project's instructions."
        parts.append(part)
        room -= units(part) + 2
    return "\n\n".join(parts)


def _file_read(payload: dict[str, Any]) -> str:
    given = payload.get("tool_input") if payload.get("tool_name") == "Read" else None
    path = given.get("file_path") if isinstance(given, dict) else None
    return path if isinstance(path, str) and "\0" not in path else ""


def _instructions_in(folder: str, project: Project) -> str | None:
    path = os.path.join(folder, NAME)
    if not os.path.isfile(path):
        return None
    # A link that came with a clone must not send a file from elsewhere on this machine.
    return path if {folder, project.root} & set(places.ancestors(path)) else None


def _is_hidden(folders: set[str]) -> bool:
    """Whether a file that holds only our block is all that keeps AGENTS.md from loading."""
    users_own = os.path.realpath(os.path.expanduser(os.path.join("~", _CLAUDE_FILES[-1])))
    paths = (os.path.join(folder, name) for folder in folders for name in _CLAUDE_FILES)
    found = [path for path in paths if os.path.isfile(path) and os.path.realpath(path) != users_own]
    return bool(found) and all(map(_holds_only_our_block, found))


def _holds_only_our_block(path: str) -> bool:
    with open(path, "rb") as file:
        text = file.read().strip()
    return text.startswith(b"<!-- vaultmem:begin") and text.endswith(b"<!-- vaultmem:end -->")


def _not_yet_given(project: Project, session: str, files: list[str], afresh: bool) -> list[str]:
    path = places.state(project.id, "agents-md.json")
    sessions = read_json(path)
    before = sessions.pop(session, [])
    given = [] if afresh else before
    new = [file for file in files if file not in given]
    if given + new != before:
        sessions[session] = given + new
        write_json(path, dict(list(sessions.items())[-_SESSIONS_KEPT:]))
    return new


def units(text: str) -> int:
    """Its length as Claude Code counts it."""
    return len(text.encode("utf-16-le", errors="replace")) // 2
