"""What every agent's installer has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from vaultmem.agents import program
from vaultmem.agents.edits import Document, Edits, read_document
from vaultmem.errors import VaultmemError

#: Seconds. Without one, Claude Code allows a hook ten minutes, and SessionEnd 1.5 seconds.
#: Codex allows SessionEnd no more than 3.
TIMEOUTS = {
    "SessionStart": 30,
    "UserPromptSubmit": 15,
    "PostToolUse": 10,
    "Stop": 10,
    "PreCompact": 10,
    "SessionEnd": 3,
}


class Scope(StrEnum):
    LOCAL = "local"
    PROJECT = "project"
    USER = "user"


class Check(NamedTuple):
    check: str
    ok: bool
    detail: str
    fix: str = ""


class Installer(ABC):
    """Adds the hooks and the MCP server to one agent's settings. `root` is a work tree's top."""

    #: What the agent adds to `vaultmem hook`, and the pattern of its tools that touch files.
    hook_flags: tuple[str, ...] = ()
    file_tools: str
    #: What the user has to do after `init`.
    next_step = ""

    @abstractmethod
    def hooks_file(self, scope: Scope, root: Path) -> Path: ...

    @abstractmethod
    def servers(self, scope: Scope, root: Path) -> tuple[Path, tuple[str, ...]]:
        """The file that lists MCP servers, and the keys that lead to the list."""

    def server(self, scope: Scope) -> dict[str, Any]:
        return program.mcp_server(committed=scope is Scope.PROJECT)

    def checks(self, scope: Scope, root: Path) -> Iterator[Check]:
        """Whatever else can keep this agent from running the installed hooks."""
        return iter(())

    def has_plugin(self, root: Path) -> bool:
        return False

    def install(self, edits: Edits, scope: Scope, root: Path) -> None:
        with edits.document(self.hooks_file(scope, root)) as document:
            for event, timeout in TIMEOUTS.items():
                command = program.hook_command(event, [*self.hook_flags], scope is Scope.PROJECT)
                handler = {"type": "command", "command": command, "timeout": timeout}
                if present := next(our_hooks(document, event), None):
                    present.handler["command"] = command
                else:
                    matcher = {"matcher": self.file_tools} if event == "PostToolUse" else {}
                    document.make("hooks", event, kind=list).append(matcher | {"hooks": [handler]})
        path, keys = self.servers(scope, root)
        with edits.document(path) as document:
            present = document.get(*keys).get(program.NAME)
            if present is None:
                document.make(*keys)[program.NAME] = self.server(scope)
            elif program.is_our_server(present):
                present.update(self.server(scope))
            else:
                raise VaultmemError(
                    f"{path} has another MCP server named vaultmem. Nothing was changed.",
                    hint="Rename or remove that entry, then run `vaultmem init` again.",
                )

    def remove(self, edits: Edits, scope: Scope, root: Path) -> None:
        with edits.document(self.hooks_file(scope, root)) as document:
            for event in TIMEOUTS:
                while hook := next(our_hooks(document, event), None):
                    del hook.group["hooks"][hook.place[1]]
                    if not hook.group["hooks"]:
                        del document.get("hooks", event, kind=list)[hook.place[0]]
                        document.prune("hooks", event)
        path, keys = self.servers(scope, root)
        with edits.document(path) as document:
            if program.is_our_server(document.get(*keys).get(program.NAME)):
                del document.get(*keys)[program.NAME]
                document.prune(*keys)

    def is_mentioned(self, root: Path) -> bool:
        """Whether any of the agent's settings files, valid or not, names vaultmem."""
        files = {self.hooks_file(scope, root) for scope in Scope}
        files |= {self.servers(scope, root)[0] for scope in Scope}
        return any(program.NAME.encode() in path.read_bytes() for path in files if path.is_file())

    def commands(self, scope: Scope, root: Path) -> dict[str, str]:
        """The installed hook command of each event."""
        document = read_document(self.hooks_file(scope, root))
        hooks = ((event, hook) for event in TIMEOUTS for hook in our_hooks(document, event))
        return {event: hook.handler["command"] for event, hook in hooks}

    def registered_server(self, scope: Scope, root: Path) -> str | None:
        """The program that the agent starts as our MCP server."""
        path, keys = self.servers(scope, root)
        entry = read_document(path).get(*keys).get(program.NAME)
        return str(entry.get("command")) if program.is_our_server(entry) else None


class Hook(NamedTuple):
    #: The number of its group in the event's list, and its own number in that group.
    place: tuple[int, int]
    group: Mapping[str, Any]
    handler: dict[str, Any]


def our_hooks(document: Document, event: str) -> Iterator[Hook]:
    for group_number, group in enumerate(document.get("hooks", event, kind=list)):
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for number, handler in enumerate(handlers if isinstance(handlers, list) else ()):
            if program.is_our_hook(handler):
                yield Hook((group_number, number), group, handler)
