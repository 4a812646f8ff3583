"""The viewer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import open_space
from vaultmem.cli.output import say, tell

if TYPE_CHECKING:
    from vaultmem.workflows.workspace import Workspace

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="By default, a free one."
)
no_open_option = click.option("--no-open", is_flag=True, help="Do not start a browser.")


@click.command()
@port_option
@no_open_option
def ui(port: int, no_open: bool) -> None:
    """See what the agent knows, and why, in a browser.

    Prints the viewer's address, and serves it on this machine alone until Ctrl-C.
    """
    view(open_space(), port, no_open)


def view(space: Workspace, port: int, no_open: bool) -> None:
    from vaultmem.web.server import serve

    def announce(url: str) -> None:
        say(url)
        tell("The viewer is running. Press Ctrl-C to stop it.")

    serve(space, port, not no_open, announce)
