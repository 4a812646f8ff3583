"""The weekly report: plain Markdown with no wiki links, so that it can be pasted anywhere."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from vaultmem import dates
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, MemoryType, Status
from vaultmem.render.pages import STANDING
from vaultmem.render.templates import line

TEMPLATE = "weekly.md.j2"
#: Open items that are listed. The rest are counted.
MOST_OPEN = 30
LONGEST = 300

_NAME = re.compile(r"(\d{4})[-/ ]?w(\d\d?)", re.I)


class Week(NamedTuple):
    """An ISO week, in local time."""

    monday: date

    @classmethod
    def of(cls, moment: datetime) -> Week:
        day = dates.local_day(moment)
        return cls(day - timedelta(days=day.weekday()))

    @classmethod
    def parse(cls, text: str) -> Week:
        """Read 2026-W11, `this`, `last`, or any date in the week."""
        text = text.strip()
        if text.lower() == "this":
            return cls.of(dates.now())
        if text.lower() == "last":
            return cls(cls.of(dates.now()).monday - timedelta(weeks=1))
        try:
            named = _NAME.fullmatch(text)
            if named and 1900 < int(named[1]) < 9000:
                return cls(date.fromisocalendar(int(named[1]), int(named[2]), 1))
            if named or re.fullmatch(r"w?\d{1,4}|\d{4}-\d\d?", text, re.I):
                raise ValueError
            return cls.of(dates.parse_moment(text))
        except (ValueError, VaultmemError):
            raise VaultmemError(
                f"{text[:40]!r} is not a week.", "Try 2026-W11, last, or a date such as 2026-03-09."
            ) from None

    @property
    def name(self) -> str:
        year, number, _ = self.monday.isocalendar()
        return f"{year}-W{number:02}"

    @property
    def sunday(self) -> date:
        return self.monday + timedelta(days=6)

    @property
    def period(self) -> tuple[datetime, datetime]:
        return dates.start_of(self.monday), dates.start_of(self.monday + timedelta(weeks=1))


class Row(NamedTuple):
    """One line, ready to print: the sandbox is slow over thousands."""

    title: str
    reason: str
    #: The titles of what it replaced.
    replaced: list[str]


class Part(NamedTuple):
    """One project's week."""

    name: str
    #: By heading. A heading with no rows is left out.
    sections: dict[str, list[Row]]
    more_open: int

    @property
    def has_news(self) -> bool:
        return bool(self.sections.keys() - {"Still open"})


def part(
    name: str,
    week: Week,
    said: Sequence[Memory],
    replaced: Mapping[str, Sequence[Memory]],
    todos: Sequence[Memory],
) -> Part:
    """`said` is the week's memories and `todos` every item ever open, both newest first.

    `replaced` has what each memory replaced, by its id.
    """
    start, end = week.period
    settled = [m for m in reversed(said) if m.origin.is_person and m.status is not Status.PENDING]
    short_lived = {old.id for memory in settled for old in replaced.get(memory.id, ())}
    news = [m for m in settled if m.id not in short_lived and m.id not in replaced]
    news = [m for m in news if m.status is not Status.SUPERSEDED or (m.closed or end) >= end]
    opened = [memory for memory in todos if memory.created < end]
    still_open = [m for m in opened if m.is_active or (m.closed and m.closed >= end)]
    sections = {
        "Decided": [memory for memory in news if memory.type in STANDING],
        "Reversed": [memory for memory in settled if memory.id in replaced],
        "Learned": [m for m in news if m.type in (MemoryType.GOTCHA, MemoryType.FACT)],
        "Finished": [
            m for m in opened if m.status is Status.DONE and m.closed and start <= m.closed < end
        ],
        "Still open": still_open[:MOST_OPEN],
    }
    rows = {
        heading: [_row(memory, replaced.get(memory.id, ())) for memory in memories]
        for heading, memories in sections.items()
        if memories
    }
    return Part(line(name), rows, max(0, len(still_open) - MOST_OPEN))


def _row(memory: Memory, replaced: Sequence[Memory]) -> Row:
    title, reason = line(memory.title, LONGEST), line(memory.detail, LONGEST)
    olds = [line(old.title, LONGEST) for old in replaced]
    return Row(title.rstrip(".。:：") if reason else title, reason, olds)
