"""Claude Code's settings files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from vaultmem.agents import program
from vaultmem.agents.claude_code import config_folder, main_checkout
from vaultmem.agents.claude_code.transcript import EDITING_TOOLS
from vaultmem.agents.edits import Document, Edits, read_document
from vaultmem.agents.installer import Check, Installer, Scope

#: `forget` is left out, so that Claude Code asks before a memory goes.
_FREE_TOOLS = ("search", "recall", "remember", "show", "history", "sessions")
_PERMISSIONS = ("permissions", "allow"), [f"mcp__{program.NAME}__{tool}" for tool in _FREE_TOOLS]
#: Spares the dialog for the server in .mcp.json, whose default answer is no.
_APPROVAL = ("enabledMcpjsonServers",), [program.NAME]


class ClaudeCodeInstaller(Installer):
    file_tools = "|".join(("Read", *EDITING_TOOLS))

    def hooks_file(self, scope: Scope, root: Path) -> Path:
        if scope is Scope.LOCAL:
            return main_checkout(root) / ".claude" / "settings.local.json"
        return (config_folder() if scope is Scope.USER else root / ".claude") / "settings.json"

    def servers(self, scope: Scope, root: Path) -> tuple[Path, tuple[str, ...]]:
        if scope is Scope.PROJECT:
            return root / ".mcp.json", ("mcpServers",)
        folder = config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        within = ("projects", main_checkout(root).as_posix()) if scope is Scope.LOCAL else ()
        return folder / ".claude.json", (*within, "mcpServers")

    def install(self, edits: Edits, scope: Scope, root: Path) -> None:
        own_file, keys, items = self._own_list(scope, root)
        with edits.document(own_file) as document:
            for item in items:
                if item not in document.get(*keys, kind=list):
                    document.make(*keys, kind=list).append(item)
                elif not self.commands(scope, root):  # The user's own entry stays at `uninstall`.
                    edits.marks.add(document.mark(*keys, item))
        super().install(edits, scope, root)

    def remove(self, edits: Edits, scope: Scope, root: Path) -> None:
        if self.commands(scope, root) or self.registered_server(scope, root):
            own_file, keys, items = self._own_list(scope, root)
            with edits.document(own_file) as document:
                listed = document.get(*keys, kind=list)
                for item in items:
                    if item in listed and not edits.take(document.mark(*keys, item)):
                        listed.remove(item)
                        document.prune(*keys)
        super().remove(edits, scope, root)

    def checks(self, scope: Scope, root: Path) -> Iterator[Check]:
        choices = [one for one in self._settings(root) if "disableAllHooks" in one.data]
        if choices and choices[0].data["disableAllHooks"]:
            detail = f"disableAllHooks is set in {choices[0].path}"
            yield Check("hooks allowed", False, detail, "Remove that setting.")

    def has_plugin(self, root: Path) -> bool:
        for settings in self._settings(root):
            for name, is_on in settings.get("enabledPlugins").items():
                if name.startswith("vaultmem@"):
                    return bool(is_on)
        return False

    def _own_list(self, scope: Scope, root: Path) -> tuple[Path, tuple[str, ...], list[str]]:
        """Consent is each user's own, so it never goes into a committed file."""
        if scope is Scope.PROJECT:
            return self.hooks_file(Scope.LOCAL, root), *_APPROVAL
        return self.hooks_file(scope, root), *_PERMISSIONS

    def _settings(self, root: Path) -> list[Document]:
        """The strongest first."""
        return [read_document(self.hooks_file(scope, root)) for scope in Scope]
