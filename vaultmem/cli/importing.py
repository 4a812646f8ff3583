"""import."""

from __future__ import annotations

from pathlib import Path

import click

from vaultmem.cli.options import open_space
from vaultmem.cli.output import count, progress_bar, say, tell


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
def import_(paths: tuple[Path, ...]) -> None:
    """Read past sessions into this project."""
    from vaultmem.workflows.import_sessions import import_sessions, past_sessions

    space = open_space()
    with progress_bar() as progress:
        done = import_sessions(space, paths or past_sessions(space), progress)
    for problem in done.unreadable:
        tell(problem)
    say(f"Imported {count(len(done.sessions), 'session')} and {count(done.memories, 'memory')}.")
