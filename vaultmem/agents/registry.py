"""The agents that vaultmem knows."""

from __future__ import annotations

from msgspec import Struct

from vaultmem.agents.claude_code.transcript import ClaudeCodeReader
from vaultmem.agents.codex.rollout import CodexReader
from vaultmem.agents.reader import Reader


class Agent(Struct, frozen=True):
    #: As in `--agent`, and in session notes.
    name: str
    title: str
    reader: type[Reader]


AGENTS = {
    agent.name: agent
    for agent in (
        Agent("claude-code", "Claude Code", ClaudeCodeReader),
        Agent("codex", "Codex", CodexReader),
    )
}
