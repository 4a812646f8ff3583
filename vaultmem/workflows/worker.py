"""The worker: do the queued jobs, then exit. Each kind of job has one worker at a time."""

from __future__ import annotations

import os
import time
from importlib import import_module

from filelock import FileLock, Timeout

from vaultmem import places, problems, queue
from vaultmem.errors import VaultmemError, explain
from vaultmem.queue import Job

#: A job that failed this often stays queued, and waits for `vaultmem capture` or for `_revive`.
MOST_TRIES = 3
#: Seconds before a model or a remote is tried again. It grows with each failure.
BACKOFF = 60

#: These cost tokens or wait for a network.
COSTLY = (queue.SUMMARIZE, queue.SYNC)

#: Each is `function(space, job)`, imported only when there is such a job.
WORKFLOWS = {
    queue.CAPTURE: "capturing.capture.capture",
    queue.SWEEP: "capturing.sweep.sweep",
    queue.INDEX: "upkeep.index",
    queue.SUMMARIZE: "capturing.summarize.run",
    queue.SYNC: "exchange.sync.run",
    queue.UPKEEP: "upkeep.run",
}


def work(
    project_id: str, kinds: tuple[str, ...] = queue.KINDS, patience: float = 0, retry: bool = False
) -> int:
    """Return how many jobs were done. With `patience`, wait for a worker that is at them."""
    tried: set[str] = set()
    busy: set[str] = set()
    done = 0

    def due(kind: str) -> list[Job]:
        waiting = [job for job in queue.jobs(project_id) if job.kind == kind]
        ready = [job for job in waiting if job.name not in tried and (retry or _is_due(job))]
        if kind != queue.CAPTURE:
            return ready
        # A failed job may be the only record that earlier turns were said with capture off.
        wanted = {job.transcript for job in ready}
        return [job for job in waiting if job.transcript in wanted]

    # The queue is read again after each lock is let go: a hook may have added a job just before,
    # and its own worker found the lock taken.
    while kind := next((kind for kind in kinds if kind not in busy and due(kind)), None):
        try:
            with FileLock(places.journal(project_id, f"{kind}.lock"), timeout=patience):
                jobs = due(kind)
                tried |= {job.name for job in jobs}
                done += (finished := _do_all(jobs))
                if finished and not any(j.tries and j.kind == kind for j in queue.jobs(project_id)):
                    problems.clear(project_id, kind)
        except Timeout:
            busy.add(kind)
    return done


def _is_due(job: Job) -> bool:
    # A wait of more than two days was set by a clock that has since been put back.
    return job.tries < MOST_TRIES and not 0 < job.retry_at - time.time() < 2 * 86400


def _revive(project_id: str) -> None:
    """A session has started well, so a full disk or the like may be over: give one more try."""
    for job in queue.jobs(project_id):
        if job.tries >= MOST_TRIES and job.kind not in COSTLY:
            job.tries = MOST_TRIES - 1
            job.save()


def _do_all(jobs: list[Job]) -> int:
    groups: dict[tuple[str, str], list[Job]] = {}
    for job in jobs:
        groups.setdefault((job.session, job.transcript), []).append(job)
    done = 0
    for group in groups.values():
        for job, later in zip(group, [*group[1:], None], strict=True):
            if later and _covers(later, job):
                later.tries = max(later.tries, job.tries)
                job.finish()
            elif _do(job, later):
                done += 1
            else:  # A later job must not read what this one was to mark as off.
                break
    return done


def _covers(later: Job, job: Job) -> bool:
    """Whether doing `later` does all that `job` would."""
    return later.settings == job.settings and job.event in (later.event, "Stop", "UserPromptSubmit")


def _do(job: Job, later: Job | None) -> bool:
    from vaultmem.redact import redact
    from vaultmem.workflows.workspace import Workspace

    module, _, function = WORKFLOWS[job.kind].rpartition(".")
    until = {"until": job.size} if job.kind == queue.CAPTURE and later else {}
    try:
        workflow = getattr(import_module(f"vaultmem.workflows.{module}"), function)
        workflow(Workspace.for_job(job), job, **until)
    except queue.Postponed as postponed:
        job.retry_at = postponed.until
        job.save()
        return False
    except Exception as error:
        if os.environ.get("VAULTMEM_DEBUG"):
            raise
        cause = explain(error)
        message = f"The {job.kind} job failed, and is kept. {redact(cause.message)}"
        problems.record(job.project, job.kind, VaultmemError(message, cause.hint))
        job.tries += 1
        if job.kind in COSTLY:
            job.retry_at = time.time() + BACKOFF * job.tries**2
        job.save()
        return False
    job.finish()
    if job.event == "SessionStart":
        _revive(job.project)
    return True
