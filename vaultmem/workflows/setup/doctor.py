"""`doctor`: try each part for real, and give the fix for any that fails."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator

from vaultmem import config, places, problems, projects, queue
from vaultmem.agents.installer import Check
from vaultmem.errors import explain
from vaultmem.files import TEMPORARY_SUFFIX, remove_file, write_file
from vaultmem.redact import redact
from vaultmem.vault.content import Flaw
from vaultmem.workflows.briefs import briefing
from vaultmem.workflows.capturing import summarizers
from vaultmem.workflows.changing import open_current
from vaultmem.workflows.setup import models
from vaultmem.workflows.setup.agent_checks import agent_checks
from vaultmem.workflows.workspace import Workspace

#: Notes that are named one by one.
MOST_NAMED = 50


def examine(folder: str) -> list[Check]:
    checks = [*_tried("git", _git), *_tried("settings", _settings, folder)]
    space = None
    if all(check.ok for check in checks):
        try:
            space = open_current(folder)
            checks.append(Check("project", True, f"{space.project.name}, at {space.root}"))
        except Exception as error:
            checks.append(_failed("project", error))
    checks += _tried("hooks", agent_checks, folder)
    if space:
        for name, part in PARTS.items():
            checks += _tried(name, part, space)
    return checks


def _tried(name: str, part: Callable[..., Iterable[Check]], *given: object) -> list[Check]:
    """A check that cannot even run has failed, and the others go on."""
    try:
        return list(part(*given))
    except Exception as error:
        return [_failed(name, error)]


def _failed(name: str, error: Exception) -> Check:
    cause = explain(error)
    return Check(name, False, redact(cause.message), cause.hint or "Run it again.")


def _git() -> Iterator[Check]:
    found = shutil.which("git")
    yield Check("git", bool(found), found or "not on PATH", "" if found else "Install git.")


def _settings(folder: str) -> Iterator[Check]:
    config.resolve(config.layered(projects.find(folder)))
    yield Check("settings", True, "valid")


def _vaults(space: Workspace) -> Iterator[Check]:
    for vault in space.vaults:
        for folder in (vault.root, places.journal(vault.id), vault.state()):
            probe = os.path.join(folder, f".doctor{TEMPORARY_SUFFIX}")
            write_file(probe, "Is there room, and may we write?")
            remove_file(probe)
        vault.repo.status()
        vault.journal.turn_count()
        yield Check("vault", True, f"{vault.name}, at {vault.root}")


def _notes(space: Workspace) -> Iterator[Check]:
    flawed = [(vault, note) for vault in space.vaults for note in vault.catalog.flawed()]
    flawed.sort(key=lambda pair: pair[1].flaw is Flaw.DOUBTFUL)
    fixes = {
        Flaw.UNREADABLE: "Correct it in an editor. It is untouched, and left out until then.",
        Flaw.SECRET: "Remove the secret. The note is not committed until then.",
        Flaw.DOUBTFUL: "The note is read with a default in its place.",
    }
    for vault, note in flawed[:MOST_NAMED]:
        detail = f"{vault.root / redact(note.path)}: {note.cause}"
        yield Check("notes", note.flaw is Flaw.DOUBTFUL, detail, fixes[note.flaw])
    if len(flawed) > MOST_NAMED:
        yield Check("notes", True, f"and {len(flawed) - MOST_NAMED:,} more")
    if not flawed:
        yield Check("notes", True, "all can be read")


def _brief(space: Workspace) -> Iterator[Check]:
    start = briefing.prepare(space)
    yield Check("brief", True, f"{start.chars:,} characters, memories: {len(start.ids):,}")


def _index(space: Workspace) -> Iterator[Check]:
    from vaultmem.workflows.finding.search import refresh_index

    refresh_index(space)
    yield Check("index", True, "up to date")


def _model(space: Workspace) -> Iterator[Check]:
    # Search works without one, so its absence is said but is no failure.
    model = models.describe(space.settings, space.vault.language)
    yield Check("model", True, model.line, model.offer)


def _summarizer(space: Workspace) -> Iterator[Check]:
    yield Check("summarizer", *summarizers.check(space))


def _background(space: Workspace) -> Iterator[Check]:
    waiting = len(queue.jobs(space.project.id))
    advice = "`vaultmem capture` does them now." if waiting else ""
    yield Check("queue", True, f"{waiting:,} waiting", advice)
    for problem in problems.current(space.project.id, *(vault.id for vault in space.vaults)):
        fix = problem.hint or "Run `vaultmem capture` to try again."
        yield Check(problem.topic, problem.topic.startswith(problems.NOTICE), problem.message, fix)


PARTS = {
    "vault": _vaults,
    "notes": _notes,
    "brief": _brief,
    "index": _index,
    "model": _model,
    "summarizer": _summarizer,
    "queue": _background,
}
