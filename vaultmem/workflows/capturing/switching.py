"""Pause and resume capture, and finish its work on demand."""

from __future__ import annotations

import time
from pathlib import Path

from msgspec.structs import replace

from vaultmem import config, problems, queue, snapshot
from vaultmem.errors import VaultmemError
from vaultmem.workflows.capturing import intake
from vaultmem.workflows.worker import work
from vaultmem.workflows.workspace import Workspace

#: Seconds to wait for a worker that is at the same jobs.
PATIENCE = 600


def finish_work(space: Workspace) -> tuple[int, int]:
    """Do every job, failed ones too. Return how many sessions and memories were added."""
    project, catalog = space.project, space.vault.catalog
    sessions, memories = catalog.session_count(), sum(catalog.counts().values())
    problems.clear(project.id, "transcript")
    problems.clear_notices(*(vault.id for vault in space.vaults))
    space.enqueue(queue.SWEEP)
    work(project.id, patience=PATIENCE, retry=True)
    failed = {job.kind for job in queue.jobs(project.id) if job.tries}
    for problem in problems.current(project.id):
        if problem.topic in failed:
            raise VaultmemError(problem.message, problem.hint)
    return catalog.session_count() - sessions, sum(catalog.counts().values()) - memories


def pause(space: Workspace) -> None:
    project = space.project
    if not project.paused:
        project.change(pauses=[*project.pauses, [time.time(), None]])
    work(project.id, (queue.CAPTURE,), patience=PATIENCE)  # What was said before is still kept.


def resume(space: Workspace) -> bool:
    """Say whether capture is on now."""
    project, journal = space.project, space.project_vault.journal
    if project.paused:
        work(project.id, (queue.CAPTURE,), patience=PATIENCE)
        for transcript, cursor in journal.cursors().items():
            if cursor.settings.get("paused"):
                intake.read_new(space, Path(transcript))
                settings = {k: v for k, v in cursor.settings.items() if k != "paused"}
                journal.move(transcript, replace(journal.cursor(transcript), settings=settings))
        project.change(pauses=[*project.pauses[:-1], [project.pauses[-1][0], time.time()]])
    return snapshot.captures(config.layered(project))
