"""`claude -p` as a back end: the user's own login, with no tools, hooks, files or transcript."""

from __future__ import annotations

import os
import shutil
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from vaultmem import places
from vaultmem.config import Settings
from vaultmem.extract.model import child
from vaultmem.extract.model.backend import (
    CallFailed,
    Nonsense,
    Prompt,
    Reply,
    Unavailable,
    quoted,
    refused,
)
from vaultmem.files import write_file

FLAGS = (
    *("-p", "--safe-mode", "--no-session-persistence", "--tools", ""),
    *("--strict-mcp-config", "--disable-slash-commands", "--output-format", "json"),
)
VARIABLES = {
    # Without it, `@path` in a turn sends that file, even with no tools.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "ENABLE_TOOL_SEARCH": "false",
    # The client's own retries would outlast the time-out, and hide the cause.
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "MAX_STRUCTURED_OUTPUT_RETRIES": "2",
}
#: What ties a process to the session whose hook started the worker.
SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID")
#: The logins that the client prefers to a subscription, in its order.
PAYERS = {
    "CLAUDE_CODE_USE_BEDROCK": "your Amazon Bedrock account",
    "CLAUDE_CODE_USE_VERTEX": "your Google Vertex account",
    "CLAUDE_CODE_USE_FOUNDRY": "your Microsoft Foundry account",
    "ANTHROPIC_AUTH_TOKEN": "the token in ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_API_KEY": "the API key in ANTHROPIC_API_KEY, not a subscription",
}
LOGIN_HINT = "Log in with `claude`, or correct ANTHROPIC_API_KEY; then run `vaultmem capture`."


class _Result(msgspec.Struct):
    is_error: bool = False
    subtype: str = ""
    result: str | None = None
    errors: list[str] = []
    api_error_status: int | None = None
    structured_output: Any = None
    usage: dict[str, Any] = {}


def find_client() -> str | None:
    """`claude` on PATH or, since editors bring their own, the client that fired the hook."""
    fired = os.environ.get("CLAUDE_CODE_EXECPATH", "")
    # An older client runs inside Node, which would take our flags for its own.
    is_runtime = os.path.basename(fired).startswith(("node", "bun"))
    is_client = "claude" in fired.lower() and not is_runtime
    return shutil.which("claude") or (shutil.which(fired) if is_client else None)


class ClaudeCode:
    name = "claude-code"
    is_cloud = True
    room = 16_000

    def __init__(self, settings: Settings) -> None:
        self.model = settings.summarizer_model or "haiku"
        self._seconds = settings.summarizer_timeout

    @property
    def payer(self) -> str:
        chosen = (payer for variable, payer in PAYERS.items() if os.environ.get(variable))
        return next(chosen, "your Claude Code login")

    def prepare(self) -> None:
        self._client()

    def ask(self, prompt: Prompt) -> Reply:
        # Always the same folder, outside every project: the client keeps a record for each one.
        folder = places.home("state", "summarizer")
        os.makedirs(folder, exist_ok=True)
        argv = [self._client(), *FLAGS, "--model", self.model]
        argv += ["--json-schema", msgspec.json.encode(prompt.schema).decode()]
        inherited = {k: v for k, v in os.environ.items() if k not in SESSION_VARIABLES}
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            instructions = os.path.join(scratch, "instructions.md")
            write_file(instructions, prompt.instructions)
            argv += ["--system-prompt-file", instructions]
            # The client leaves a folder in its temporary one at each start.
            variables = inherited | VARIABLES | {"CLAUDE_CODE_TMPDIR": scratch}
            done = child.run("`claude -p`", argv, prompt.material, self._seconds, folder, variables)
        return _reply(done)

    def _client(self) -> str:
        if client := find_client():
            return os.path.abspath(client)
        raise Unavailable(
            "The summarizer is claude-code, but `claude` is not on PATH.",
            hint="Install Claude Code, or run `vaultmem config summarizer rules`.",
        )


def _reply(done: child.Done) -> Reply:
    try:
        result = msgspec.json.decode(done.output, type=_Result)
    except (msgspec.DecodeError, RecursionError):
        if not done.status:
            raise CallFailed("`claude -p` printed invalid JSON.", "Update Claude Code.") from None
        raise Unavailable(
            f"`claude -p` exited with status {done.status}: {quoted(done.errors or done.output)}",
            hint="Check that `claude -p hello` works, and update Claude Code.",
        ) from None
    counts = (count for key, count in result.usage.items() if key.endswith("_tokens"))
    tokens = sum(count for count in counts if isinstance(count, int))
    detail = result.result or " ".join(result.errors) or done.errors
    if result.api_error_status:
        raise refused(result.api_error_status, detail, LOGIN_HINT)
    if "structured_output" in result.subtype:
        raise Nonsense("The model's answer does not fit the schema.", tokens)
    if result.is_error or done.status:
        raise CallFailed(f"`claude -p` failed: {quoted(detail)}", LOGIN_HINT, tokens)
    if not result.structured_output:
        raise Nonsense("`claude -p` gave no answer: its structured_output is empty.", tokens)
    return Reply(msgspec.json.encode(result.structured_output).decode(), tokens)
