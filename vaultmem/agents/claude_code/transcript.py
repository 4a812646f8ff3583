"""Claude Code's transcripts, from version 1.0 on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from vaultmem.agents.claude_code import config_folder, main_checkout
from vaultmem.agents.claude_code.prompts import typed_words
from vaultmem.agents.reader import Reader, as_text, is_folder_name, made_id
from vaultmem.files import list_folder
from vaultmem.session import Role, Turn

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
#: Longer folder names are cut here and given a hash.
_SLUG_LENGTH = 200
_REFUSAL = "Error: The user doesn't want to proceed with this tool use."
_REASON = "the user said:\n"
#: The oldest version known to keep a refusal's reason in a field of its own.
_HAS_FEEDBACK_FIELD = [2, 1, 358]


# Only the fields named here are decoded: tool output, most of a transcript, is passed over.
class _Block(Struct):
    type: Any = None
    text: Any = None
    name: Any = None
    input: Raw = Raw()


class _Message(Struct):
    content: str | list[_Block | str | None] | None = None
    model: Any = None


class _Kind(Struct):
    type: Any = None


class _Record(_Kind, rename="camel"):
    uuid: Any = None
    session_id: Any = None
    timestamp: Any = None
    cwd: Any = None
    git_branch: Any = None
    version: Any = None
    message: _Message | None = None
    attachment: Raw = Raw()
    tool_use_result: Raw = Raw()
    user_feedback: Any = None
    origin: Any = None
    prompt_source: Any = None
    is_sidechain: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    is_api_error_message: Any = None
    ai_title: Any = None
    custom_title: Any = None
    summary: Any = None
    leaf_uuid: Any = None


class _Attachment(_Kind, rename="camel"):
    prompt: str | list[_Block | str | None] | None = None
    origin: Any = None
    command_mode: Any = None
    is_meta: Any = None


class _Input(Struct):
    file_path: Any = None
    notebook_path: Any = None
    plan: Any = None


class _Answers(Struct):
    answers: dict[str, str | list[str]] = {}
    annotations: Any = None


_RECORD = msgspec.json.Decoder(_Record)
Part = TypeVar("Part", _Attachment, _Input, _Answers)


class ClaudeCodeReader(Reader):
    def __init__(self, session: str, time: datetime) -> None:
        super().__init__(session, time)
        self._is_named = False
        #: Older versions put titles at the head, some of other sessions, keyed by a last record.
        self._summaries: dict[str, str] = {}

    @staticmethod
    def files(roots: Sequence[str] | None) -> Iterable[Path]:
        slugs = ("",) if roots is None else tuple(map(slug, roots))
        for folder in map(Path, list_folder(config_folder() / "projects")):
            if folder.name.startswith(slugs):
                paths = map(Path, list_folder(folder, ".jsonl"))
                # Some versions keep a subagent's file beside its parent's.
                yield from (path for path in paths if not path.name.startswith("agent-"))

    @staticmethod
    def instruction_files(root: Path) -> list[Path]:
        named = [root / "CLAUDE.md", root / ".claude" / "CLAUDE.md"]
        # AGENTS.md is a fallback, unless one of those imports it.
        texts = [path.read_bytes() for path in named if path.is_file()]
        if not texts or any(re.search(rb"@[./]*AGENTS\.md", text) for text in texts):
            named.append(root / "AGENTS.md")
        named += [root / "CLAUDE.local.md", config_folder() / "CLAUDE.md"]
        # The folders are listed too, so that a new file in one shows as a change.
        for folder in (root / ".claude" / "rules", config_folder() / "rules", memory_folder(root)):
            named += [folder, *sorted(folder.rglob("*.md"))]
        return named

    def read(self, line: bytes) -> Sequence[Turn]:
        try:
            record = _RECORD.decode(line)
        except msgspec.ValidationError:
            if msgspec.json.decode(line, type=_Kind).type in ("user", "assistant"):
                raise
            return ()
        self._take_context(record)
        self._take_title(record)
        if record.is_sidechain or record.type not in ("user", "assistant", "attachment"):
            return ()
        turn_id = as_text(record.uuid) or made_id(self.session.encode(), line.strip())
        if record.type == "attachment":
            return self.turn(turn_id, Role.USER, _typed_mid_turn(record.attachment))
        if record.is_meta or record.is_compact_summary or not record.message:
            return ()
        if record.type == "assistant":
            return self._reply(turn_id, record, record.message)
        blocks = _blocks(record.message.content)
        if "tool_result" in [block.type for block in blocks]:
            return self._beside_result(turn_id, record)
        if record.prompt_source == "system":
            return ()
        return self.turn(turn_id, Role.USER, _prompt(blocks, record.origin))

    def _take_context(self, record: _Record) -> None:
        if not self.recognised and isinstance(record.type, str):
            is_message = record.type in ("user", "assistant") and record.message is not None
            has_ids = record.session_id or record.leaf_uuid
            self.recognised = bool(is_message or has_ids or record.type == "file-history-snapshot")
        if record.cwd or record.type in ("user", "assistant"):
            self.set_time(record.timestamp)
            self.session = as_text(record.session_id) or self.session
            self.branch = as_text(record.git_branch) or None
            if not self.cwd and is_folder_name(as_text(record.cwd)):
                self.cwd = record.cwd

    def _take_title(self, record: _Record) -> None:
        if record.custom_title:
            self.title, self._is_named = as_text(record.custom_title), True
        elif record.ai_title and not self._is_named:
            self.title = as_text(record.ai_title)
        elif record.leaf_uuid and record.type == "summary":
            self._summaries[as_text(record.leaf_uuid)] = as_text(record.summary)
        elif self._summaries and not self._is_named:
            self.title = self._summaries.pop(as_text(record.uuid), self.title)

    def _reply(self, turn_id: str, record: _Record, message: _Message) -> list[Turn]:
        if record.is_api_error_message or message.model == "<synthetic>":
            return []
        texts, paths = [], []
        for block in _blocks(message.content):
            if block.type == "text":
                texts.append(as_text(block.text))
            elif block.name in EDITING_TOOLS:
                given = _part(block.input, _Input)
                paths.append(as_text(given.file_path or given.notebook_path))
            elif block.name == "ExitPlanMode":
                texts.append(as_text(_part(block.input, _Input).plan))
        if paths:
            cwd = record.cwd if is_folder_name(as_text(record.cwd)) else self.cwd
            paths = self.inside(paths, cwd)
        return self.turn(turn_id, Role.ASSISTANT, "\n\n".join(texts), paths)

    def _beside_result(self, turn_id: str, record: _Record) -> list[Turn]:
        """A tool result holds the person's words if they refused the call, or were asked."""
        if reason := as_text(record.user_feedback) or _older_reason(record):
            return self.turn(turn_id, Role.USER, reason)
        result = _part(record.tool_use_result, _Answers)
        turns = []
        for number, (question, answer) in enumerate(result.answers.items(), 1):
            chosen = answer if isinstance(answer, str) else ", ".join(answer)
            note = as_text(_field(_field(result.annotations, question), "notes"))
            said = chosen if note == chosen else f"{chosen}\n{note}"
            turns += self.turn(f"{turn_id}-q{number}", Role.ASSISTANT, question)
            turns += self.turn(f"{turn_id}-a{number}", Role.USER, said)
        return turns


def slug(folder: str) -> str:
    """How the name of the transcript folder for `folder` begins. Many folders share one."""
    # The client replaces each UTF-16 unit, so an emoji gives two dashes.
    dashed = re.sub(r"[^A-Za-z0-9]", lambda char: "--" if char[0] > "\uffff" else "-", folder)
    return dashed[:_SLUG_LENGTH]


def memory_folder(root: Path) -> Path:
    """Claude Code's own auto memory for the project at `root`."""
    name, projects = slug(str(main_checkout(root))), config_folder() / "projects"
    hashed = projects.glob(f"{name}-*/memory") if len(name) == _SLUG_LENGTH else iter(())
    return next(hashed, projects / name / "memory")


def _blocks(content: str | list[_Block | str | None] | None) -> list[_Block]:
    items = content if isinstance(content, list) else [content]
    return [_Block("text", item) if isinstance(item, str) else item for item in items if item]


def _prompt(blocks: list[_Block], origin: object) -> str:
    kind = _field(origin, "kind")
    if kind not in (None, "human"):
        return ""
    texts = [typed_words(as_text(b.text), kind == "human") for b in blocks if b.type == "text"]
    return "\n\n".join(filter(None, texts))


def _typed_mid_turn(raw: Raw) -> str:
    queued = _part(raw, _Attachment)
    if queued.type != "queued_command" or queued.is_meta:
        return ""
    is_prompt = queued.command_mode in (None, "prompt")
    return _prompt(_blocks(queued.prompt), queued.origin) if is_prompt else ""


def _older_reason(record: _Record) -> str:
    if not bytes(memoryview(record.tool_use_result)[1:100]).startswith(_REFUSAL.encode()):
        return ""
    # Where the client has a field for the reason, this wording can only be a tool's own output.
    version = [int(part) for part in re.findall(r"\d{1,6}", as_text(record.version))]
    if version >= _HAS_FEEDBACK_FIELD:
        return ""
    return as_text(msgspec.json.decode(record.tool_use_result)).partition(_REASON)[2]


def _field(value: object, key: str) -> object:
    return value.get(key) if isinstance(value, dict) else None


def _part(raw: Raw, shape: type[Part]) -> Part:
    """Decode a field whose shape is up to each tool. Any other shape holds nothing of ours."""
    if not len(raw):
        return shape()
    try:
        return msgspec.json.decode(raw, type=shape)
    except msgspec.ValidationError:
        return shape()
