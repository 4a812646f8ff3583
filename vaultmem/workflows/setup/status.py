"""How a project's memory is doing."""

from __future__ import annotations

import time
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from vaultmem import injections, problems, queue
from vaultmem.memory import Status
from vaultmem.problems import Problem
from vaultmem.workflows.workspace import Workspace

RECALL_DAYS = 30
CHARACTERS_PER_TOKEN = 4


class Health(NamedTuple):
    """Whether capture works. Cheap enough for every page of the viewer."""

    #: "on", "paused" or "off".
    capture: str
    #: When the last captured turn was said.
    last_capture: datetime | None
    queued: int
    failed: int
    problems: list[Problem]


class RecallUse(NamedTuple):
    """Over the last RECALL_DAYS. Tokens are estimated from characters."""

    prompts: int
    spoke: int
    by_file: int
    recall_tokens: int
    briefs: int
    brief_tokens: int


class Overview(NamedTuple):
    vault: Path
    #: A line for each collection, with its remote and last sync.
    collections: list[str]
    counts: dict[Status, int]
    sessions: int
    health: Health
    summarizer: str
    usage: str
    model: str
    #: A better embedding model for this vault, if there is one.
    model_offer: str
    recall: RecallUse
    #: Notes that cannot be read or committed.
    flawed: int

    def row(self) -> dict[str, Any]:
        told = [
            {"topic": p.topic, "message": p.message, "fix": p.hint} for p in self.health.problems
        ]
        row = self._asdict() | self.health._asdict()
        del row["health"]
        return row | {"vault": str(self.vault), "recall": self.recall._asdict(), "problems": told}


def health(space: Workspace) -> Health:
    jobs = queue.jobs(space.project.id)
    latest = space.vault.journal.latest(1)
    return Health(
        capture="paused" if space.project.paused else "on" if space.settings.capture else "off",
        last_capture=latest[0][1].time if latest else None,
        queued=len(jobs),
        failed=sum(bool(job.tries) for job in jobs),
        problems=problems.current(space.project.id, *(vault.id for vault in space.vaults)),
    )


def overview(space: Workspace) -> Overview:
    from vaultmem.workflows.capturing import summarizers
    from vaultmem.workflows.exchange import syncing
    from vaultmem.workflows.setup import models

    catalog = space.vault.catalog
    sample = [memory.text for memory in catalog.memories(limit=200)]
    sample += [note.digest.title for note in catalog.session_notes(limit=50)]
    model = models.describe(space.settings, space.vault.language, sample)
    return Overview(
        vault=space.vault.root,
        collections=[state.line for state in syncing.states(space)],
        counts=catalog.counts(),
        sessions=catalog.session_count(),
        health=health(space),
        summarizer=summarizers.choice(space).line,
        usage=summarizers.usage(space.settings),
        model=model.line,
        model_offer=model.offer,
        recall=recall_use(space),
        flawed=sum(note.flaw != "doubtful" for note in catalog.flawed()),
    )


def recall_use(space: Workspace) -> RecallUse:
    given = injections.since(space.project.id, time.time() - RECALL_DAYS * 86400)
    briefs, prompts, files = (
        [one for one in given if one.kind == kind]
        for kind in (injections.BRIEF, injections.PROMPT, injections.FILE)
    )
    return RecallUse(
        prompts=len(prompts),
        spoke=sum(bool(one.ids) for one in prompts),
        by_file=sum(bool(one.ids) for one in files),
        recall_tokens=sum(one.chars for one in prompts + files) // CHARACTERS_PER_TOKEN,
        briefs=len(briefs),
        brief_tokens=sum(one.chars for one in briefs) // CHARACTERS_PER_TOKEN,
    )
