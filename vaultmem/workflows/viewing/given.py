"""What the agent is given: at the start of a session, and what recent sessions got."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from vaultmem import injections, places
from vaultmem.files import stamp
from vaultmem.memory import Memory
from vaultmem.render.brief import Brief, units
from vaultmem.session import SessionNote
from vaultmem.workflows.briefs import briefing
from vaultmem.workflows.briefs.recap import recap
from vaultmem.workflows.briefs.stated import Stated
from vaultmem.workflows.setup.status import CHARACTERS_PER_TOKEN
from vaultmem.workflows.viewing import overview, paging
from vaultmem.workflows.viewing.paging import Page
from vaultmem.workflows.workspace import Workspace

SESSIONS = 5
#: Of one session's recalls, the last so many are shown.
MOST_RECALLS = 8


class Opening(NamedTuple):
    brief: Brief
    #: The last session's outcome, which follows the brief.
    recap: str

    @property
    def size(self) -> int:
        return units(self.brief.text)

    @property
    def tokens(self) -> int:
        return self.size // CHARACTERS_PER_TOKEN


class Recall(NamedTuple):
    kind: str
    time: datetime
    #: None for one that has been forgotten since.
    memories: list[Memory | None]


class SessionGifts(NamedTuple):
    session: str
    note: SessionNote | None
    began: datetime
    #: How many memories its latest brief held.
    briefed: int
    prompts: int
    silences: int
    tokens: int
    recalls: list[Recall]


def opening(space: Workspace) -> Opening:
    """It is composed again only when something that it is made from has changed."""
    templates = [places.home("templates", name) for name in ("brief.md.j2", "recap.md.j2")]
    stamps = map(stamp, [*map(str, Stated(space.root).files), *templates])
    return _opening(space, overview.state_of(space), *stamps)


def by_session(space: Workspace, number: int = 1) -> Page[SessionGifts]:
    """The sessions that were given something last come first."""
    logs = sorted(injections.logs(space.project.id), key=os.path.getmtime, reverse=True)
    listed = paging.page_of(logs, number, SESSIONS)
    rows = [_gifts(space, given) for given in map(injections.read, listed.rows) if given]
    return Page(rows, listed.number, listed.total, listed.size)


@lru_cache(8)
def _opening(space: Workspace, *_state: object) -> Opening:
    return Opening(briefing.brief(space), recap(space))


def _gifts(space: Workspace, given: list[injections.Injection]) -> SessionGifts:
    catalogs = [vault.catalog for vault in space.vaults]

    def memory(memory_id: str) -> Memory | None:
        return next(filter(None, (catalog.memory(memory_id) for catalog in catalogs)), None)

    briefs = [one for one in given if one.kind == injections.BRIEF]
    prompts = [one for one in given if one.kind == injections.PROMPT]
    spoken = [one for one in given if one.ids and one.kind != injections.BRIEF]
    return SessionGifts(
        session=given[0].session,
        note=space.vault.catalog.session_note(given[0].session),
        began=datetime.fromtimestamp(given[0].time, UTC),
        briefed=len(briefs[-1].ids) if briefs else 0,
        prompts=len(prompts),
        silences=sum(not one.ids for one in prompts),
        tokens=sum(one.chars for one in given) // CHARACTERS_PER_TOKEN,
        recalls=[
            Recall(one.kind, datetime.fromtimestamp(one.time, UTC), list(map(memory, one.ids)))
            for one in spoken[-MOST_RECALLS:]
        ],
    )
