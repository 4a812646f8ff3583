"""Capture: a session's new turns go into the journal, and from there into the vault."""

from __future__ import annotations

import time
from pathlib import Path

from vaultmem import problems, queue
from vaultmem.errors import VaultmemError
from vaultmem.queue import Job
from vaultmem.workflows.admit import Admission
from vaultmem.workflows.capturing import distil, intake
from vaultmem.workflows.changing import changing
from vaultmem.workflows.workspace import Workspace

#: Seconds after Stop by which the last reply has reached the transcript.
LAST_REPLY_LAG = 0.3
ENDINGS = ("SessionEnd", "PreCompact")


def capture(space: Workspace, job: Job, until: int | None = None) -> None:
    """Do one hook's job. `until` is where a later job with other settings takes over."""
    if job.event == "Stop":
        time.sleep(min(LAST_REPLY_LAG, max(0, job.time + LAST_REPLY_LAG - time.time())))
    if not space.settings.capture and job.event != "UserPromptSubmit":
        until = job.size  # What came after the hook may have been said with capture on again.
    sessions = {job.session}
    if job.transcript:
        _skip_what_was_off(space, job)
        read = intake.read_new(space, Path(job.transcript), until, hooked=True)
        report_unreadable(space, read.unreadable)
        sessions |= read.sessions
    ended = sessions if job.event in ENDINGS else set()
    if space.settings.capture:
        settle(space, ended)
        if space.settings.summarizer != "rules" and space.project.initialised:
            for session in filter(space.vault.journal.session, ended):
                space.enqueue(queue.SUMMARIZE, session)
    if job.event == "SessionStart":
        space.enqueue(queue.SWEEP)
    elif job.event in ("Stop", "SessionEnd"):
        problems.clear(space.project.id, "hook")
        problems.clear(problems.MACHINE, "hook")


def settle(space: Workspace, ended: set[str]) -> None:
    """Distil every session that has unread turns, and commit the notes of those that `ended`."""
    vault = space.vault
    behind = vault.journal.behind()
    if not behind and not (ended and vault.ledger.entries()):
        return
    with changing(space, vault):
        admission = Admission(space, vault)
        failures = []
        for record in behind:
            try:
                distil.distil(admission, record.id)
            except Exception as error:  # One session's trouble must not hold up the others.
                failures.append(error)
        for session in sorted(ended):
            distil.commit_note(vault, session)
    space.enqueue(queue.INDEX)
    if failures:
        raise failures[0]


def _skip_what_was_off(space: Workspace, job: Job) -> None:
    """A session that ran with capture off may have been killed, and is now resumed with it on."""
    if job.event == "SessionStart" and space.settings.capture:
        kept = space.project_vault.journal.cursor(job.transcript).settings
        if kept and kept != space.values:
            earlier = Workspace(space.project, kept)
            settle(earlier, intake.read_new(earlier, Path(job.transcript), job.size).sessions)


def report_unreadable(space: Workspace, unreadable: list[str]) -> None:
    if unreadable:
        message = f"{len(unreadable)} transcript line(s) could not be read. First: {unreadable[0]}"
        hint = "The rest was captured. `vaultmem capture` clears this notice."
        problems.record(space.project.id, "transcript", VaultmemError(message, hint))
