"""After an import, a named model may read the sessions too. What that costs is said first."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultmem import agents, problems, queue
from vaultmem.errors import VaultmemError
from vaultmem.problems import Problem
from vaultmem.workflows.transfer.import_sessions import Progress, past_sessions
from vaultmem.workflows.worker import work
from vaultmem.workflows.workspace import Workspace


class Offer(NamedTuple):
    #: Those that no model has read, oldest first. None at all if no model is to run.
    sessions: Sequence[str] = ()
    estimate: str = ""
    #: Why the model that was named does not run.
    notice: str = ""


class Outcome(NamedTuple):
    failures: list[Problem]
    #: How many sessions failed or were over today's cap. They stay queued.
    left: int


def offer(space: Workspace, transcripts: Sequence[Path] | None) -> Offer:
    """For the sessions in these imported transcripts, or with None in all of the project's."""
    if space.settings.summarizer in ("auto", "rules"):  # History gets a model only if one is named.
        return Offer()
    from vaultmem.workflows.capturing import summarize, summarizers

    chosen = summarizers.choice(space, live=False)
    if not chosen.backend:
        return Offer(notice=f"Summarizer: {chosen.line}.")
    ids = set()
    for transcript in past_sessions(space, unread=False) if transcripts is None else transcripts:
        with suppress(VaultmemError, OSError):  # The import has named it already.
            ids |= {batch.session for batch in agents.read_transcript(transcript)}
    sessions = _unread(space, list(ids))
    return Offer(sessions, summarize.estimate(space, sessions).line) if sessions else Offer()


def run(space: Workspace, sessions: Sequence[str], progress: Progress) -> Outcome:
    for position, session in enumerate(sessions, 1):
        space.enqueue(queue.SUMMARIZE, session)
        work(space.project.id, (queue.SUMMARIZE,), patience=600)
        progress("Asking the model", position, len(sessions))
    failures = [one for one in problems.current(space.project.id) if one.topic == queue.SUMMARIZE]
    return Outcome(failures, len(_unread(space, sessions)))


def _unread(space: Workspace, sessions: Sequence[str]) -> list[str]:
    records = filter(None, map(space.vault.journal.session, sessions))
    unread = [record for record in records if record.summarized < record.extracted]
    return [record.id for record in sorted(unread, key=lambda record: record.began)]
