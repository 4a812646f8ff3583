"""The command table, and the one place where an error becomes a message and an exit code."""

from __future__ import annotations

import io
import os
import sys
from importlib import import_module

import click

from vaultmem import __version__
from vaultmem.cli.output import tell
from vaultmem.errors import explain

#: Each command, by section of the help, with the module that defines it.
SECTIONS = {
    "Set up": {
        "init": "setup",
        "doctor": "health",
        "status": "health",
        "config": "settings",
        "path": "settings",
        "models": "models",
        "demo": "demo",
        "uninstall": "setup",
    },
    "Capture": {
        "remember": "capture",
        "import": "importing",
        "capture": "capture",
        "pause": "capture",
        "resume": "capture",
        "hook": "capture",
    },
    "Read": {
        "search": "search",
        "recall": "recall",
        "memories": "browse",
        "list": "browse",
        "show": "browse",
        "brief": "browse",
        "history": "history",
        "diff": "history",
        "report": "history",
        "mcp": "mcp",
        "ui": "ui",
    },
    "Maintain": {
        "review": "review",
        "edit": "maintain",
        "tag": "maintain",
        "pin": "maintain",
        "forget": "maintain",
        "restore": "maintain",
        "prune": "retention",
        "purge": "retention",
        "export": "export",
        "reindex": "search",
    },
    "Share": {
        "sync": "sharing",
        "collection": "sharing",
        "share": "sharing",
    },
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(click.Group):
    """Imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        defined = vars(import_module(f"vaultmem.cli.{MODULES[cmd_name]}")).values()
        return next(
            one for one in defined if isinstance(one, click.Command) and one.name == cmd_name
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, names in SECTIONS.items():
            commands = [self.get_command(ctx, name) for name in names]
            with formatter.section(section):
                formatter.write_dl(
                    [(f"{c.name:10}", c.get_short_help_str(66)) for c in commands if c]
                )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="vaultmem", message="%(prog)s %(version)s")
def cli() -> None:
    """Memory for coding agents, kept as Markdown files in git.

    Run `vaultmem init` in a project, or `vaultmem demo` to see it work.
    """


def main() -> int:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # An argument that is not valid text could be neither stored nor printed.
    arguments = [argument.encode(errors="replace").decode() for argument in sys.argv[1:]]
    try:
        cli.main(arguments, prog_name="vaultmem")
    except Exception as error:
        if os.environ.get("VAULTMEM_DEBUG"):
            raise
        cause = explain(error)
        tell(f"Error: {cause.message}\n{cause.hint}".strip())
        return 1
    return 0
