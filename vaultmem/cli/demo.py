"""demo."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import Moment
from vaultmem.cli.output import count, print_entries, progress_bar, say
from vaultmem.cli.ui import no_open_option, port_option, view

if TYPE_CHECKING:
    from datetime import datetime

    from vaultmem.workflows.setup.demo import Demo


@click.command()
@click.option("--dir", "folder", type=click.Path(path_type=Path), help="Default: a temporary one.")
@click.option("--start", type=Moment(), help="The day of the first session. Default: weeks ago.")
@click.option("--ui", is_flag=True, help="Open the sample vault in the viewer.")
@port_option
@no_open_option
def demo(folder: Path | None, start: datetime | None, ui: bool, port: int, no_open: bool) -> None:
    """See it work on bundled sessions.

    It needs no key and no agent, and changes none of your settings.
    """
    import tempfile

    from vaultmem.workflows.setup.demo import build

    folder = folder or Path(tempfile.mkdtemp(prefix="vaultmem-demo-"))
    with progress_bar() as progress:
        made = build(folder, start and start.astimezone().date(), progress)
    if ui:
        view(made.space, port, no_open)
    else:
        _tour(made)


def _tour(made: Demo) -> None:
    from vaultmem.cli.search import hit_lines

    _heading(f"vaultmem read {count(made.sessions, 'session')} of an invented shop, and kept:")
    print_entries(made.memories, as_json=False)
    _heading(f"Each is a Markdown file. This one reversed a decision: {made.reversal.memory.path}")
    say(made.reversal.file.read_text("utf-8").strip())
    _heading("The vault's git log reads as a log of decisions:")
    say(made.log)
    _heading("The next session starts with this brief, in CLAUDE.local.md:")
    say(made.brief)
    _heading(f'vaultmem search "{made.query}"')
    say("\n".join(hit_lines(hit, made.space.vault.name) for hit in made.hits))
    say(f"\nEmbedding model: {made.model}")
    _heading("Open the vault in any editor or in Obsidian, or run `vaultmem demo --ui`:")
    say(f"{made.space.vault.root}\n\nFor your own project, run `vaultmem init` in it.")


def _heading(text: str) -> None:
    say(click.style(f"\n{text}\n", bold=True))
