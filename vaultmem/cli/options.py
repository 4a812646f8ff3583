"""Options that several commands share. Command modules import workflows only when they run."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from vaultmem.cli.output import tell
from vaultmem.errors import VaultmemError

if TYPE_CHECKING:
    from datetime import datetime

    from vaultmem.workflows.workspace import Workspace

#: Spelled out here, since importing the types would slow `--help`. A test keeps them in step.
TYPES = ("decision", "convention", "preference", "gotcha", "fact", "todo")
AGENT_NAMES = ("claude-code", "codex")
STATUSES = ("active", "superseded", "pending", "done")


class Moment(click.ParamType):  # type: ignore[type-arg]
    """A date as people write it. With no time of day it is that day's start, or its end."""

    name = "date"

    def __init__(self, end: bool = False) -> None:
        self.end = end

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime:
        from vaultmem.dates import parse_end, parse_start

        try:
            return parse_end(value) if self.end else parse_start(value)
        except VaultmemError as error:
            self.fail(error.text, param, ctx)


def choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


format_option = click.option(
    "--format",
    "as_json",
    type=choice("text", "json"),
    default="text",
    callback=lambda _context, _parameter, value: value == "json",
    help="json prints one array.",
)
since_option = click.option("--since", type=Moment(), help='Such as 2026-03-09 or "7 days ago".')


def open_space() -> Workspace:
    """The current project, with hand edits taken in, and a word on any that could not be."""
    from vaultmem.workflows.changing import catch_up
    from vaultmem.workflows.workspace import Workspace

    space = Workspace.open()
    for notice in catch_up(space):
        tell(notice)
    return space
