"""`init` and `uninstall`."""

from __future__ import annotations

from typing import Any

import click

from vaultmem.cli.options import AGENT_NAMES, choice
from vaultmem.cli.output import progress_bar, say

#: Spelled out here, since importing the installers would slow `--help`. A test keeps them in step.
SCOPES = ("local", "project", "user")


@click.command()
@click.option(
    "--scope",
    type=choice(*SCOPES),
    default="local",
    help="local: you, in this project (the default). project: committed, for everyone. "
    "user: you, in every git project.",
)
@click.option(
    "--agent",
    "agents",
    type=choice(*AGENT_NAMES),
    multiple=True,
    help="The agent to set up: Claude Code unless you say. May be repeated.",
)
@click.option("--vault", type=click.Path(), default="", metavar="DIR", help="Keep the vault here.")
@click.option("--from", "remote", metavar="URL", help="Start from the vault at this git remote.")
@click.option("--lang", "language", type=choice("en", "zh"), help="The language of its pages.")
@click.option("--local-only", is_flag=True, help="Privacy mode: send and download nothing.")
@click.option(
    "--shared",
    type=choice("auto", "CLAUDE.md", "AGENTS.md"),
    is_flag=False,
    flag_value="auto",
    metavar="[CLAUDE.md|AGENTS.md]",
    help="Keep the brief in a committed file.",
)
@click.option(
    "--shell",
    type=choice("auto", "bash", "zsh"),
    is_flag=False,
    flag_value="auto",
    metavar="[bash|zsh]",
    help="Add completion, and a capture after `claude` exits, to your shell.",
)
def init(scope: str, **given: Any) -> None:
    """Give this project a vault, and install the hooks.

    It is safe to repeat, and leaves everything else in your settings as it is.
    """
    import json

    from vaultmem.agents.installer import Scope
    from vaultmem.workflows.setup import init as workflow

    options = workflow.Options(Scope(scope), **{key: one for key, one in given.items() if one})
    with progress_bar() as progress:
        report = workflow.init(options, progress)
    say("vaultmem is set up. It starts with your next session.\n")
    for label, fact in report.facts:
        say(f"{label + ':':13}{fact}")
    for notice in report.notices:
        say(f"\n{notice}")
    say('\nFor Cursor, Claude Desktop or Gemini CLI, add this entry (VS Code calls it "servers"):')
    say(json.dumps(report.mcp_entry, ensure_ascii=False))


@click.command()
@click.option("--scope", type=choice(*SCOPES), help="Remove only this scope.")
@click.option(
    "--agent", "agents", type=choice(*AGENT_NAMES), multiple=True, help="Only from this agent."
)
def uninstall(scope: str | None, agents: tuple[str, ...]) -> None:
    """Remove what `init` added. The vaults stay."""
    from vaultmem.agents.installer import Scope
    from vaultmem.workflows.setup import uninstall as workflow

    removed = workflow.uninstall(Scope(scope) if scope else None, agents)
    for file in removed.files:
        say(f"Removed vaultmem from {file}")
    if not removed.files:
        say("No settings had to change.")
    for notice in removed.notices:
        say(notice)
