"""Moments are stored in UTC. Days and weeks are the user's local ones."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta

from vaultmem.errors import VaultmemError

_AGO = re.compile(r"(\d{1,4}) ?(h|hour|d|day|w|week)s?(?: ago)?")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d\d(?:\d\d)?\b")
_TIME_OF_DAY = re.compile(r"\d:\d|\d ?[ap]m\b|hour|minute|second|\bnow\b|\dh\b|点|小时|分钟", re.I)


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def local_day(moment: datetime) -> date:
    return moment.astimezone().date()


def start_of(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone(UTC)


def parse_moment(text: str) -> datetime:
    """Read a date as people write it: 2026-03-09, 9 March 2026, 7 days ago, 上周.

    With no zone it is local time. A date that could be day-first or month-first is refused.
    """
    text = text.strip()
    if ago := _AGO.fullmatch(text.lower()):
        unit = {"h": "hours", "d": "days", "w": "weeks"}[ago[2][0]]
        return now() - timedelta(**{unit: int(ago[1])})
    if numbers := _DAY_OR_MONTH_FIRST.match(text):
        first, second = int(numbers[1]), int(numbers[2])
        if first != second and max(first, second) <= 12:
            raise VaultmemError(
                f"The date {text!r} could be day-first or month-first.",
                hint="Write it as year-month-day, such as 2026-03-09.",
            )
    moment = _from_iso(text) or _from_words(text[:100])
    if moment is None or not 1900 < moment.year < 9000:
        raise VaultmemError(
            f"Could not read {text[:100]!r} as a date.", hint='Try 2026-03-09 or "7 days ago".'
        )
    return moment.astimezone(UTC)


def parse_start(text: str) -> datetime:
    """The first moment of the day that `text` names, or the very moment if it has a time."""
    moment = parse_moment(text)
    return moment if _TIME_OF_DAY.search(text) else start_of(local_day(moment))


def parse_end(text: str) -> datetime:
    """The last moment of the day or month that `text` names, or the moment if it has a time."""
    moment = parse_moment(text)
    if _TIME_OF_DAY.search(text):
        return moment
    day = local_day(moment)
    # A text that names no day gets the first or the last, whichever is asked for.
    last = day.day == 1 and not _from_iso(text.strip()) and _from_words(text[:100], "last")
    is_month = last and last.day > 27
    after = (day + timedelta(days=31)).replace(day=1) if is_month else day + timedelta(days=1)
    return start_of(after) - timedelta(microseconds=1)


def _from_iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _from_words(text: str, day: str = "first") -> datetime | None:
    import dateparser

    settings = {"PREFER_DATES_FROM": "past", "PREFER_DAY_OF_MONTH": day}
    moment: datetime | None = dateparser.parse(text, languages=["en", "zh"], settings=settings)
    return moment
