"""Claude Code."""

from __future__ import annotations

import os
from pathlib import Path

from vaultmem import places


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def main_checkout(root: Path) -> Path:
    """Claude Code applies the main checkout's own settings and memory in each work tree."""
    common_dir = Path(places.git_common_dir(str(root)) or root)
    return common_dir.parent if common_dir.name == ".git" else root
