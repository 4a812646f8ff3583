"""Read past sessions. Each step is saved, so an interrupted import goes on where it stopped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from vaultmem import agents, queue
from vaultmem.errors import VaultmemError, explain
from vaultmem.workflows import distil, intake
from vaultmem.workflows.admit import Admission
from vaultmem.workflows.capture import work_trees
from vaultmem.workflows.changing import changing
from vaultmem.workflows.worker import work
from vaultmem.workflows.workspace import Workspace

#: `progress(step, done, total)`
Progress = Callable[[str, int, int], None]

#: Up to this many sessions get a commit for each memory. More get one for each batch, after which
#: the lock is let go so that live sessions are not kept waiting.
FEW, BATCH = 25, 250
#: More new turns than this are indexed in the background, and fewer by the next search.
MANY_TURNS = 5000


class Imported(Struct):
    sessions: list[str] = []
    turns: int = 0
    memories: int = 0
    #: Lines that could not be read, and whole files.
    unreadable: list[str] = []
    failed: list[str] = []


def past_sessions(space: Workspace) -> list[Path]:
    """This project's transcripts that have something unread."""
    cursors = space.project_vault.journal.cursors()
    found = [path.resolve() for path in agents.find_transcripts(work_trees(space))]
    read = {path: cursor.size for path, cursor in cursors.items()}
    return [path for path in found if read.get(str(path)) != path.stat().st_size]


def import_sessions(
    space: Workspace, transcripts: Sequence[Path], progress: Progress = lambda *_: None
) -> Imported:
    # A hook may have queued the news that some of these turns were said with capture off.
    work(space.project.id, (queue.CAPTURE,), patience=60)
    done = Imported()
    for position, transcript in enumerate(transcripts):
        progress("Reading", position, len(transcripts))
        try:
            transcript.stat()
            read = intake.read_new(space, transcript.resolve())
        except (VaultmemError, OSError) as error:
            cause = explain(error)
            done.failed.append(f"{cause.message} {cause.hint}".strip())
            continue
        done.turns += read.turns
        done.unreadable += read.unreadable
    progress("Reading", len(transcripts), len(transcripts))
    _distil_all(space, done, progress)
    if done.turns > MANY_TURNS:
        space.enqueue(queue.INDEX)
        queue.start_worker(space.project.id)
    return done


def _distil_all(space: Workspace, done: Imported, progress: Progress) -> None:
    """In the order in which they were said, so that a later decision replaces an earlier one."""
    vault = space.vault
    sessions = [record.id for record in vault.journal.behind()]
    is_many = len(sessions) > FEW
    for start in range(0, len(sessions), BATCH):
        batch = sessions[start : start + BATCH]
        with changing(space, vault):
            admission = Admission(space, vault)
            with vault.squashing(f"Import {len(batch)} sessions") if is_many else nullcontext():
                for session in batch:
                    distil.distil(admission, session)
                    if not is_many:
                        distil.commit_note(vault, session)
                    done.sessions.append(session)
                    progress("Summarizing", len(done.sessions), len(sessions))
        done.memories += len(admission.added)
