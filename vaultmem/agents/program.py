"""How agents start vaultmem: the hook's shell line, and the MCP server's entry."""

from __future__ import annotations

import json
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any

NAME = "vaultmem"
_OURS = re.compile(r"(?:^|\|\| )vaultmem hook(?: |$)")
_NOT_FOUND = "vaultmem could not start, so this session has no memory. Install it again."


def argv() -> list[str]:
    """This very install, by a path that works whatever the agent's PATH is."""
    started = Path(sys.argv[0]).absolute()
    # Links are kept: the one that pipx or uv puts on PATH outlives an upgrade.
    folders = [str(started.parent)] if started.stem == NAME else []
    for folder in (*folders, sysconfig.get_path("scripts")):
        if script := shutil.which(NAME, path=folder):
            return [Path(script).as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", NAME]


def hook_command(event: str, flags: list[str], committed: bool) -> str:
    """A shell line that exits 0 whatever happens: exit 2 would drop a prompt or re-run the model.

    The hook itself always exits 0, so what follows `||` runs only if it could not start.
    """
    if committed:  # A colleague who does not use vaultmem sees nothing.
        return f"{shlex.join([NAME, 'hook', '--shared', *flags])} 2>/dev/null || true"
    tries = [f"{shlex.join([*start, 'hook', *flags])} 2>/dev/null" for start in (argv(), [NAME])]
    notice = f"echo {shlex.quote(json.dumps({'systemMessage': _NOT_FOUND}))}"
    return " || ".join([*tries, notice if event == "SessionStart" else "true"])


def is_our_hook(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and bool(_OURS.search(command))


def mcp_server(committed: bool = False) -> dict[str, Any]:
    command, *arguments = [NAME] if committed else argv()
    return {"command": command, "args": [*arguments, "mcp"]}


def is_our_server(entry: object) -> bool:
    arguments = entry.get("args") if isinstance(entry, dict) else None
    return isinstance(arguments, list) and "mcp" in arguments
