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
    from vaultmem.workflows.transfer import import_sessions, importing

    if all_projects and (paths or from_project):
        raise click.UsageError("--all-projects takes no PATH and no --from-project.")
    for root in importing.unregistered() if all_projects and dry_run else []:
        say(f"{root}: would get a vault, and its past sessions.")
    failed = False
    for space in importing.every_project(not dry_run) if all_projects else [open_space()]:
        space = importing.with_summarizer(space, summarizer) if summarizer else space
        if paths:
            sources = importing.named(space, paths, from_project)
        else:
            sources = importing.usual(space, from_project)
        with progress_bar() as progress:
            done = importing.run(space, sources, dry_run, progress)
        _report(done, dry_run, f"{space.project.name}: " if all_projects else "")
        failed |= bool(done.failed)
        if space.settings.summarizer != "rules" and not dry_run:
            everything = (
                sources.transcripts if paths else import_sessions.past_sessions(space, False)
            )
            # The rules have read the sessions, so only a model that was asked for here can fail it.
            failed |= not _summarize(space, everything, yes) and bool(summarizer)
    if failed:
        sys.exit(1)


def _report(done: Imported, dry_run: bool, prefix: str) -> None:
    for problem in [*done.unreadable[:MOST_NAMED], *done.failed]:
        tell(problem)
    parts = [count(len(done.sessions) + done.notes, "session"), count(done.memories, "memory")]
    if dry_run and done.sessions:
        parts[1] = f"the memories in {count(done.turns, 'turn')}" + f", {parts[1]} more" * bool(
            done.memories
        )
    extras = [(done.updated, "updated"), (len(done.unreadable) + len(done.failed), "unreadable")]
    note = ", ".join(f"{number:,} {word}" for number, word in extras if number)
    verb = "Would import" if dry_run else "Imported"
    say(f"{prefix}{verb} {' and '.join(parts)}{f' ({note})' if note else ''}.")


def _summarize(space: Workspace, transcripts: list[Path], yes: bool) -> bool:
    from vaultmem import problems, queue
    from vaultmem.workflows.capturing import summarize, summarizers
    from vaultmem.workflows.transfer import import_sessions

    chosen = summarizers.choice(space, live=False)
    if not chosen.backend:
        if space.settings.summarizer != "auto":
            tell(f"Summarizer: {chosen.line}.")
        return True
    sessions = import_sessions.for_the_model(space, transcripts)
    if not sessions:
        return True
    say(summarize.estimate(space, sessions).line)
    if sys.stdin.isatty() and not yes and not click.confirm("Go on?", err=True):
        return True
    with progress_bar() as progress:
        import_sessions.summarize(space, sessions, progress)
    failures = [one for one in problems.current(space.project.id) if one.topic == queue.SUMMARIZE]
    for failure in failures:
        tell(f"{failure.message} {failure.hint}")
    if left := import_sessions.for_the_model(space, transcripts):
        tell(f"{count(len(left), 'session')} stay queued for the model. The rules have read them.")
    return not failures
