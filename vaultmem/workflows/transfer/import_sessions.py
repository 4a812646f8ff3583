"""Read past sessions. Each step is saved, so an interrupted import goes on where it stopped."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from vaultmem import agents, queue
from vaultmem.errors import VaultmemError, explain
from vaultmem.workflows.admit import Admission
from vaultmem.workflows.capturing import distil, intake
from vaultmem.workflows.capturing.sweep import work_trees
from vaultmem.workflows.changing import changing
from vaultmem.workflows.worker import work
from vaultmem.workflows.workspace import Workspace

#: `progress(step, done, total)`
Progress = Callable[[str, int, int], None]

#: Up to this many sessions get a commit for each memory. More get one for each batch, after which
#: the lock is let go so that live sessions are not kept waiting.
FEW, BATCH = 25, 250
#: Of many sessions, this many share one write to the journal, which waits for the disk.
GROUP, GROUP_BYTES = 25, 30_000_000
#: More new turns than this are indexed in the background, and fewer by the next search.
MANY_TURNS = 5000


class Imported(Struct):
    sessions: list[str] = []
    turns: int = 0
    memories: int = 0
    #: From other tools' files: memories whose source has changed, and session notes.
    updated: int = 0
    notes: int = 0
    #: What was passed over inside a source, and the sources that could not be read at all.
    unreadable: list[str] = []
    failed: list[str] = []


def past_sessions(space: Workspace, unread: bool = True) -> list[Path]:
    """This project's transcripts: those that have something unread, or all."""
    cursors = space.project_vault.journal.cursors()
    found = [path.resolve() for path in agents.find_transcripts(work_trees(space))]
    read = {path: cursor.size for path, cursor in cursors.items()}
    return [path for path in found if not unread or read.get(str(path)) != path.stat().st_size]


def import_sessions(
    space: Workspace,
    transcripts: Sequence[Path],
    progress: Progress = lambda *_: None,
    dry_run: bool = False,
) -> Imported:
    done = Imported()
    if not dry_run:  # A hook may have queued the news that some turns were said with capture off.
        work(space.project.id, (queue.CAPTURE,), patience=60)
    position = 0
    for group in _groups(transcripts):
        is_shared = len(group) > 1 and not dry_run
        with space.project_vault.journal.db.transaction() if is_shared else nullcontext():
            for transcript in group:
                _read(space, transcript, done, dry_run)
        position += len(group)
        progress("Reading", position, len(transcripts))
    if not dry_run:
        _distil_all(space, done, progress)
        if done.turns > MANY_TURNS:
            space.enqueue(queue.INDEX)
            queue.start_worker(space.project.id)
    return done


def _groups(transcripts: Sequence[Path]) -> Iterator[list[Path]]:
    group: list[Path] = []
    size = 0
    for transcript in transcripts:
        own = transcript.stat().st_size if transcript.exists() else 0
        if group and (len(transcripts) <= FEW or len(group) >= GROUP or size + own > GROUP_BYTES):
            yield group
            group, size = [], 0
        group.append(transcript)
        size += own
    if group:
        yield group


def _read(space: Workspace, transcript: Path, done: Imported, dry_run: bool) -> None:
    try:
        read = (intake.preview if dry_run else intake.read_new)(space, transcript)
    except (VaultmemError, OSError) as error:
        done.failed.append(explain(error).message)
        return
    done.turns += read.turns
    done.unreadable += read.unreadable
    done.sessions += read.sessions if dry_run else []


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
                for first in range(0, len(batch), GROUP):
                    with vault.journal.db.transaction() if is_many else nullcontext():
                        for session in batch[first : first + GROUP]:
                            _distil(admission, session, done, commit=not is_many)
                    progress("Summarizing", len(done.sessions), len(sessions))
        done.memories += len(admission.added)


def _distil(admission: Admission, session: str, done: Imported, commit: bool) -> None:
    try:
        distil.distil(admission, session)
    except (OSError, sqlite3.Error):
        raise
    except Exception as error:  # It stays unread, and holds up no other.
        done.failed.append(f"Session {session}: {explain(error).message}")
        return
    if commit:
        distil.commit_note(admission.vault, session)
    done.sessions.append(session)
