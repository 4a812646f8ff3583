"""The block that `init --shell` keeps in a shell's start-up file."""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path

from vaultmem.agents import program
from vaultmem.agents.edits import Edits
from vaultmem.errors import VaultmemError

_BEGIN, _END = "# >>> vaultmem >>>", "# <<< vaultmem <<<"
_BLOCK = re.compile(rf"(?:\n|\A){_BEGIN}\r?\n.*?\n{_END}\r?(?:\n|\Z)", re.DOTALL)
#: `function NAME` is safe from an alias of that name, and the user's own function is left alone.
_CAPTURE = """\
function _vaultmem_run {{ {program} "$@"; }}
if ! typeset -f claude >/dev/null; then
  function claude {{
    local code=0
    command claude "$@" || code=$?
    (_vaultmem_run capture --quiet </dev/null >/dev/null 2>&1 &)
    return $code
  }}
fi
"""
#: Completion is loaded at its first use, so that a new shell starts no Python.
_COMPLETION = {
    "bash": """\
function _vaultmem_load { eval "$(_VAULTMEM_COMPLETE=bash_source _vaultmem_run)" && return 124; }
complete -F _vaultmem_load vaultmem
""",
    "zsh": """\
function _vaultmem_load {
  eval "$(_VAULTMEM_COMPLETE=zsh_source _vaultmem_run)" && _vaultmem_completion "$@"
}
typeset -f compdef >/dev/null || { autoload -Uz compinit && compinit -i; }
compdef _vaultmem_load vaultmem
""",
}
SHELLS = tuple(_COMPLETION)


def install(edits: Edits, shell: str) -> Path:
    """Add the block for `shell`, or for the user's own shell if that is "auto"."""
    if shell == "auto":
        shell = Path(os.environ.get("SHELL") or "bash").stem
    if shell not in SHELLS:
        raise VaultmemError(
            f"--shell knows bash and zsh, and your shell is {shell}. Nothing was changed.",
            hint="Use `--shell bash` or `--shell zsh`, or leave it out: the hooks work without it.",
        )
    path = _start_files()[shell][0]
    text = _checked_text(edits, path)
    body = _CAPTURE.format(program=f"command {shlex.join(program.argv())}") + _COMPLETION[shell]
    block = f"\n{_BEGIN}\n{body}{_END}\n"
    edits.put(path, _BLOCK.sub(lambda _: block, text) if _BEGIN in text else text + block)
    return path


def remove(edits: Edits) -> None:
    for paths in _start_files().values():
        for path in filter(Path.is_file, paths):
            text = _checked_text(edits, path)
            if block := _BLOCK.search(text):
                before, after = text[: block.start()], text[block.end() :]
                gap = "\n" if before and after and not before.endswith("\n") else ""
                edits.put(path, before + gap + after)


def _checked_text(edits: Edits, path: Path) -> str:
    text = edits.text(path) or ""
    expected = 1 if _BLOCK.search(text) else 0
    if text.count(_BEGIN) != expected or text.count(_END) != expected:
        raise VaultmemError(
            f"The vaultmem markers in {path} do not pair up. Nothing was changed.",
            hint=f"Remove the lines from `{_BEGIN}` to `{_END}`, then run the command again.",
        )
    return text


def _start_files() -> dict[str, list[Path]]:
    """For each shell the file to write, and then any other that may hold the block."""
    bash = [Path.home() / ".bashrc", Path.home() / ".bash_profile"]
    if sys.platform == "darwin" and bash[1].exists():  # Its terminals start login shells.
        bash.reverse()
    return {"bash": bash, "zsh": [Path(os.environ.get("ZDOTDIR") or Path.home()) / ".zshrc"]}
