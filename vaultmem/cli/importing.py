"""import."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import choice, open_space
from vaultmem.cli.output import count, progress_bar, say, tell

if TYPE_CHECKING:
    from vaultmem.workflows.transfer.import_sessions import Imported
    from vaultmem.workflows.workspace import Workspace

#: Unreadable lines that are named one by one.
MOST_NAMED = 20


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Say what would be added, and change nothing.")
@click.option("--all-projects", is_flag=True, help="Each repository that has past sessions.")
@click.option(
    "--summarizer",
    type=choice("rules", "claude-code", "anthropic", "llama"),
    help="Have a model read the sessions after the rules. An estimate comes first.",
)
@click.option("--from-project", metavar="NAME", help="The project's name in claude-mem.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask after the estimate.")
def import_(
    paths: tuple[Path, ...],
    dry_run: bool,
    all_projects: bool,
    summarizer: str | None,
    from_project: str | None,
    yes: bool,
) -> None:
    """Read past sessions, and other tools' memories.

    A PATH is a transcript of Claude Code or Codex, a folder of them, Claude Code's auto memory
    folder, a folder of decision records, a claude-mem database, or a vaultmem export. With no
    PATH, those of this project are found. A source is never changed, and a second import adds
    nothing twice.
    """
    from vaultmem.workflows.transfer import importing

    if all_projects and (paths or from_project):
        raise click.UsageError("--all-projects takes no PATH and no --from-project.")
    if all_projects and dry_run:
        for root in importing.unregistered():
            say(f"{root}: would get a vault, and its past sessions.")
    spaces = importing.every_project(register=not dry_run) if all_projects else [open_space()]
    failed = False
    for space in spaces:
        if summarizer:
            space = importing.with_summarizer(space, summarizer)
        if paths:
            sources = importing.named(space, paths, from_project)
        else:
            sources = importing.usual(space, from_project)
        with progress_bar() as progress:
            done = importing.run(space, sources, dry_run, progress)
        _report(done, dry_run, f"{space.project.name}: " if all_projects else "")
        is_summarized = dry_run or _summarize(space, sources.transcripts if paths else None, yes)
        # The rules have read the sessions, so only a model that was asked for here can fail it.
        if done.failed or (summarizer and not is_summarized):
            failed = True
    if failed:
        sys.exit(1)


def _report(done: Imported, dry_run: bool, prefix: str) -> None:
    for problem in [*done.unreadable[:MOST_NAMED], *done.failed]:
        tell(problem)
    sessions = count(len(done.sessions) + done.notes, "session")
    memories = count(done.memories, "memory")
    if dry_run and done.sessions:  # Those in transcripts are not known until they are read.
        more = f", {memories} more" if done.memories else ""
        memories = f"the memories in {count(done.turns, 'turn')}{more}"
    extras = {"updated": done.updated, "unreadable": len(done.unreadable) + len(done.failed)}
    note = ", ".join(f"{number:,} {word}" for word, number in extras.items() if number)
    line = f"{prefix}{'Would import' if dry_run else 'Imported'} {sessions} and {memories}"
    say(f"{line} ({note})." if note else f"{line}.")


def _summarize(space: Workspace, transcripts: list[Path] | None, yes: bool) -> bool:
    """False if the model failed."""
    from vaultmem.workflows.transfer import import_summaries

    offer = import_summaries.offer(space, transcripts)
    if offer.notice:
        tell(offer.notice)
    if not offer.sessions:
        return True
    say(offer.estimate)
    if sys.stdin.isatty() and not yes and not click.confirm("Go on?", err=True):
        return True
    with progress_bar() as progress:
        failures, left = import_summaries.run(space, offer.sessions, progress)
    for failure in failures:
        tell(failure.text)
    if left:
        tell(f"Still queued for the model: {count(left, 'session')}. The rules have read them.")
    return not failures
