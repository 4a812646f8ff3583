"""Sweep: pick up the sessions since `init` that ended without a hook."""

from __future__ import annotations

import time
from pathlib import Path

from vaultmem import agents, config, places, queue
from vaultmem.errors import VaultmemError
from vaultmem.queue import Job
from vaultmem.vault.store import Vault
from vaultmem.workflows.capturing import intake
from vaultmem.workflows.capturing.capture import report_unreadable, settle
from vaultmem.workflows.exchange import syncing
from vaultmem.workflows.workspace import Workspace


def sweep(space: Workspace, job: Job) -> None:
    project = space.project
    if project.since > time.time():  # The clock has been put back.
        project.change(since=job.time)
    usual = Workspace(project, config.layered(project, environment=False))
    ended = _read_missed(space, usual) | _uncommitted(usual.vault)
    settle(usual, ended - {job.session})
    syncing.at_session_start(space)
    space.enqueue(queue.UPKEEP)


def _read_missed(space: Workspace, usual: Workspace) -> set[str]:
    """Read what no hook has. Return the sessions that are left to settle with `usual` settings."""
    project = space.project
    found = agents.find_transcripts(work_trees(space), project.since)
    # A hook's own job knows its session's settings, which may be that capture is off.
    queued = {one.transcript for one in queue.jobs(project.id)}
    cursors = usual.project_vault.journal.cursors()
    ended: set[str] = set()
    for transcript in map(Path.resolve, found):
        cursor = cursors.get(str(transcript))
        if str(transcript) in queued:
            continue
        # What a session left unread is read with that session's settings, not with this one's.
        kept = cursor.settings if cursor and usual.settings.capture else None
        reader = Workspace(project, kept) if kept else usual
        try:
            if cursor and cursor.size == transcript.stat().st_size:
                continue
            read = intake.read_new(reader, transcript, hooked=not reader.settings.capture)
        except VaultmemError as error:
            report_unreadable(space, [error.message])
            continue
        except FileNotFoundError:  # The agent deletes its old transcripts as it starts.
            continue
        report_unreadable(space, read.unreadable)
        if reader.values != usual.values:
            settle(reader, read.sessions)
        else:
            ended |= read.sessions
    return ended


def _uncommitted(vault: Vault) -> set[str]:
    """The sessions that were killed, whose notes are still waiting for a commit."""
    waiting = (vault.catalog.at(path) for entry in vault.ledger.entries() for path in entry.paths)
    return {notes[0].session_id for notes in waiting if isinstance(notes, list)}


def work_trees(space: Workspace) -> list[Path]:
    """The tops of all the project's work trees."""
    return [Path(root) for root in places.work_trees(space.project.root)]
