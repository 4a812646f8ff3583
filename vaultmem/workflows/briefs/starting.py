"""Get a session's start ready when the ready-made one will not do."""

from __future__ import annotations

from typing import Any

from vaultmem import queue, ready
from vaultmem.projects import Project
from vaultmem.workflows.briefs import briefing
from vaultmem.workflows.worker import work
from vaultmem.workflows.workspace import Workspace

#: Seconds to wait for a worker that is capturing the session before this one.
PATIENCE = 5


def prepare_start(project: Project, values: dict[str, Any], agent: str) -> ready.Start:
    if any(job.event in ("Stop", "SessionEnd") for job in queue.jobs(project.id)):
        work(project.id, (queue.CAPTURE,), patience=PATIENCE)
        start = ready.load(project, agent)
        if start and start.is_current(project, values):
            return start
    return briefing.prepare(Workspace(project, values), agent)
