"""Answers that take a pass over a whole vault, kept until a note changes."""

from __future__ import annotations

import re
import time
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

from vaultmem import dates, places
from vaultmem.files import stamp
from vaultmem.render.weekly import TEMPLATE, Week
from vaultmem.vault.selection import Selection
from vaultmem.vault.store import Vault
from vaultmem.workflows.curating import review
from vaultmem.workflows.past.report import report
from vaultmem.workflows.viewing import overview, paging
from vaultmem.workflows.viewing.paging import Page
from vaultmem.workflows.workspace import Workspace

#: Seconds. The queue also goes by the clock and the project's files, which nothing watches.
QUEUE_LIFETIME = 120
REPORT_LINES, LISTED_WEEKS = 60, 9


class Report(NamedTuple):
    markdown: str
    #: The Markdown under its title and dates, in parts that each begin with a heading.
    parts: list[str]

    def page(self, number: int) -> Page[str]:
        return paging.page_of(self.parts, number, size=1)


class BusyWeek(NamedTuple):
    week: Week
    said: int
    sessions: int


def waiting(space: Workspace) -> review.Queue:
    return _waiting(space, overview.state_of(space), time.monotonic() // QUEUE_LIFETIME)


def weekly(space: Workspace, week: Week) -> Report:
    own_template = stamp(places.home("templates", TEMPLATE))
    return _weekly(space, week, overview.state_of(space), own_template)


def latest_week(vault: Vault) -> Week:
    """This week or, if nothing has been said in it yet, the last in which something was."""
    this = Week.of(dates.now())
    newest = vault.catalog.select(Selection(before=this.period[1]), limit=1)
    return Week.of(newest[0].created) if newest else this


def weeks_around(vault: Vault, shown: Week) -> list[BusyWeek]:
    """Newest first, from this week at the latest back to the vault's first."""
    now = dates.now()
    last = max(shown, min(Week.of(now), Week(shown.monday + timedelta(weeks=LISTED_WEEKS // 2))))
    first = min(shown, Week.of(vault.catalog.first_said() or now))
    weeks = (Week(last.monday - timedelta(weeks=step)) for step in range(LISTED_WEEKS))
    counted = ((week, vault.catalog.activity(*week.period)) for week in weeks if week >= first)
    return [BusyWeek(week, said, sessions) for week, (said, _, sessions) in counted]


@lru_cache(8)
def _waiting(space: Workspace, *_state: object) -> review.Queue:
    return review.queue(space, only=space.vault if space.settings.collection else None)


@lru_cache(16)
def _weekly(space: Workspace, week: Week, *_state: object) -> Report:
    markdown = report(space, week.name)
    body = overview.untitled(markdown).strip().removeprefix(f"{week.monday} – {week.sunday}")
    parts: list[list[str]] = [[]]
    heading = ""
    for line in body.splitlines():
        is_heading = bool(re.match("#+ ", line))
        # A page ends before a heading or between two items, never just after a heading.
        is_full = len(parts[-1]) >= REPORT_LINES
        if is_full and (is_heading or (line.startswith("-") and parts[-1][-1])):
            parts.append([] if is_heading else [heading])
        heading = line if is_heading else heading
        parts[-1].append(line)
    return Report(markdown, ["\n".join(lines) for lines in parts])
