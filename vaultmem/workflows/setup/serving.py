"""Which project an MCP server is for, and whether it is needed. The handshake waits for this."""

from __future__ import annotations

import os
from contextlib import suppress

from vaultmem import projects
from vaultmem.files import read_json
from vaultmem.projects import CLAUDE_CODE


def settle_in(given: str | None, shared: bool) -> str:
    """The folder to serve. Under the plugin or the user scope, a git project gets a vault now."""
    folder = os.path.abspath(given or os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())
    # Codex starts the server in every project, so a start alone does not give one a vault.
    if shared or projects.user_agents():
        with suppress(OSError):  # The first tool call says that the project is not set up.
            projects.adopt(folder)
    return folder


def has_own_server(folder: str) -> bool:
    """Whether Claude Code starts a server here that `init` registered, beside the plugin's."""
    project = projects.find(folder)
    if projects.has_own_hooks(project, CLAUDE_CODE):
        return True
    root = project.root if project else folder
    committed = read_json(os.path.join(root, ".mcp.json")).get("mcpServers")
    choices = read_json(os.path.join(root, ".claude", "settings.local.json"))
    is_declined = "vaultmem" in str(choices.get("disabledMcpjsonServers"))
    return isinstance(committed, dict) and "vaultmem" in committed and not is_declined
