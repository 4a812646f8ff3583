"""The agents that vaultmem knows."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from vaultmem.agents.claude_code.installer import ClaudeCodeInstaller
from vaultmem.agents.claude_code.transcript import ClaudeCodeReader
from vaultmem.agents.codex.installer import CodexInstaller
from vaultmem.agents.codex.rollout import CodexReader
from vaultmem.agents.installer import Installer
from vaultmem.agents.reader import Reader
from vaultmem.projects import CLAUDE_CODE


class Agent(Struct, frozen=True):
    #: As in `--agent`, and in session notes.
    name: str
    title: str
    reader: type[Reader]
    installer: Installer


AGENTS = {
    agent.name: agent
    for agent in (
        Agent(CLAUDE_CODE, "Claude Code", ClaudeCodeReader, ClaudeCodeInstaller()),
        Agent("codex", "Codex", CodexReader, CodexInstaller()),
    )
}


def instruction_files(agent: str, root: Path) -> list[Path]:
    return AGENTS[agent].reader.instruction_files(root)
