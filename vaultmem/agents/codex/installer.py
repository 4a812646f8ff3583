"""Codex's settings files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from vaultmem import config, snapshot
from vaultmem.agents.codex import config_folder
from vaultmem.agents.edits import read_document
from vaultmem.agents.installer import TIMEOUTS, Check, Hook, Installer, Scope, our_hooks

#: Codex hands an MCP server only the variables that its entry names.
_VARIABLES = [
    *(f"{snapshot.PREFIX}{key.upper()}" for key in ("home", *config.FIELDS)),
    *snapshot.ALIASES,
]


class CodexInstaller(Installer):
    """Codex has no settings for one user in one project that reach its work trees.

    So the local scope uses the user's files too, and the hook acts only in projects that chose it.
    """

    hook_flags = ("--agent", "codex")
    file_tools = "apply_patch"
    next_step = "Start `codex` and trust the vaultmem hooks there (`/hooks`)."

    def hooks_file(self, scope: Scope, root: Path) -> Path:
        return (root / ".codex" if scope is Scope.PROJECT else config_folder()) / "hooks.json"

    def servers(self, scope: Scope, root: Path) -> tuple[Path, tuple[str, ...]]:
        return self.hooks_file(scope, root).with_name("config.toml"), ("mcp_servers",)

    def server(self, scope: Scope) -> dict[str, Any]:
        return super().server(scope) | {"env_vars": _VARIABLES}

    def checks(self, scope: Scope, root: Path) -> Iterator[Check]:
        """Trust is the user's to give, so it is only read here."""
        path = self.hooks_file(scope, root)
        document = read_document(path)
        states = read_document(config_folder() / "config.toml").get("hooks", "state")
        waiting = [
            event
            for event in TIMEOUTS
            for hook in our_hooks(document, event)
            if not _is_trusted(states, path, event, hook)
        ]
        if waiting:
            detail = f"Codex skips these until you trust them: {', '.join(waiting)}"
            yield Check("hook trust", False, detail, self.next_step)
        else:
            yield Check("hook trust", True, "all hooks are trusted")


def _is_trusted(states: dict[str, Any], path: Path, event: str, hook: Hook) -> bool:
    """Codex keeps, under each hook's place in its file, a hash of the hook as it was trusted."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
    matcher = {"matcher": hook.group["matcher"]} if "matcher" in hook.group else {}
    identity = {"event_name": name, **matcher, "hooks": [{"async": False, **hook.handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"
    keys = (f"{file}:{name}:{hook.place[0]}:{hook.place[1]}" for file in (path, path.resolve()))
    return any(
        isinstance(state, dict)
        and state.get("trusted_hash") == digest
        and state.get("enabled", True)
        for state in map(states.get, keys)
    )
