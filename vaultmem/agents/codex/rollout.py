"""Codex's rollout files.

Each message is there twice. Only the `event_msg` copy is read: a `response_item` with the user's
role may be AGENTS.md or a description of the environment.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from vaultmem.agents.codex import config_folder
from vaultmem.agents.reader import Reader, as_text, is_folder_name, made_id
from vaultmem.session import Role, Turn

_ROLES = {
    "UserMessage": Role.USER,
    "user_message": Role.USER,
    "AgentMessage": Role.ASSISTANT,
    "agent_message": Role.ASSISTANT,
}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
#: The IDE extension puts the open files first, and the person's words after this heading.
_IDE_CONTEXT, _IDE_REQUEST = "# Context from my IDE setup", "## My request for Codex:"


class _Record(Struct):
    type: Any = None
    timestamp: Any = None
    payload: Raw = Raw()


class _Git(Struct):
    branch: Any = None


class _Meta(Struct):
    id: Any = None
    cwd: Any = None
    source: Any = None
    git: _Git | None = None


class _Text(Struct):
    text: Any = None


class _Item(Struct):
    type: Any = None
    id: Any = None
    content: Raw = Raw(b"[]")
    changes: Raw = Raw(b"{}")


class _Payload(Struct):
    type: Any = None
    turn_id: Any = None
    message: Any = None
    item: _Item | None = None
    name: Any = None
    input: Any = None


_RECORD, _PAYLOAD = msgspec.json.Decoder(_Record), msgspec.json.Decoder(_Payload)


class CodexReader(Reader):
    def __init__(self, session: str, time: datetime) -> None:
        super().__init__(session, time)
        self._is_subagent = False

    @staticmethod
    def files(roots: Sequence[str] | None) -> Iterable[Path]:
        for folder in ("sessions", "archived_sessions"):
            yield from (config_folder() / folder).rglob("rollout-*.jsonl")

    @staticmethod
    def instruction_files(root: Path) -> list[Path]:
        folders = (config_folder(), root)
        return [folder / name for folder in folders for name in ("AGENTS.override.md", "AGENTS.md")]

    def read(self, line: bytes) -> Sequence[Turn]:
        record = _RECORD.decode(line)
        if record.type not in ("session_meta", "event_msg", "response_item"):
            return ()
        self.recognised = True
        self.set_time(record.timestamp)
        if record.type == "session_meta":
            self._take_meta(msgspec.json.decode(record.payload, type=_Meta))
            return ()
        if self._is_subagent:
            return ()
        payload = _PAYLOAD.decode(record.payload)
        role, text, paths = _said(payload) if record.type == "event_msg" else _patched(payload)
        if role is Role.USER and text.lstrip().startswith(_IDE_CONTEXT):
            text = text.partition(_IDE_REQUEST)[2]
        if not text and not paths:
            return ()
        # A fork copies items under a new session and time, but keeps their ids and their turn's.
        if payload.item and payload.item.id and payload.turn_id:
            parts = [payload.turn_id, payload.item.id, text]
        else:
            parts = [self.session, record.timestamp, role, text, paths]
        turn_id = made_id(msgspec.json.encode(parts))
        return self.turn(turn_id, role, text, self.inside(paths, self.cwd))

    def _take_meta(self, meta: _Meta) -> None:
        if self.cwd:  # A fork repeats its parent's record after its own.
            return
        self.session = as_text(meta.id) or self.session
        self.cwd = meta.cwd if is_folder_name(as_text(meta.cwd)) else ""
        self.branch = as_text(meta.git and meta.git.branch) or None
        self._is_subagent = isinstance(meta.source, dict) and "subagent" in meta.source


def _said(event: _Payload) -> tuple[Role, str, list[str]]:
    item = event.item if event.type == "item_completed" else None
    if item and item.type == "FileChange":
        return Role.ASSISTANT, "", list(msgspec.json.decode(item.changes, type=dict[str, Raw]))
    role = _ROLES.get(as_text(item.type if item else event.type))
    if role is None:
        return Role.ASSISTANT, "", []
    if item is None:
        return role, as_text(event.message), []
    parts = msgspec.json.decode(item.content, type=list[_Text])
    return role, "\n\n".join(filter(None, (as_text(part.text) for part in parts))), []


def _patched(call: _Payload) -> tuple[Role, str, list[str]]:
    patch = as_text(call.input) if call.name == "apply_patch" else ""
    return Role.ASSISTANT, "", [path.strip() for path in _PATCHED_FILE.findall(patch)]
