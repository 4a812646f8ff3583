"""Find the days that a query speaks of: "last week", "in March", "9 March 2026", "上周".

A date library reads a whole string as one moment. A query needs a span of days, picked out of
other words, in microseconds, and must not take "may" or "3.2.1" for a date.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache, partial

#: The first day, and the day after the last.
Period = tuple[date, date]
Reader = Callable[[re.Match[str], date], list[Period]]

#: "In March" may mean any March. Nobody remembers the month of a talk for longer than this.
YEARS_BACK = 10

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_HAN_DIGITS = "一二三四五六七八九"
_UNITS = {"天": "day", "日": "day", "周": "week", "週": "week", "星期": "week", "礼拜": "week"}
_UNITS |= {"月": "month", "年": "year"}
_DAYS_AGO = {"today": 0, "this morning": 0, "yesterday": 1, "last night": 1}
_DAYS_AGO |= {"the day before yesterday": 2, "今天": 0, "今日": 0, "昨天": 1, "昨晚": 1, "昨日": 1}
_DAYS_AGO |= {"前天": 2, "一昨日": 2, "大前天": 3}
_STEPS = {"this": 0, "last": 1, "这": 0, "本": 0, "今": 0, "上": 1, "先": 1, "去": 1, "昨": 1}
_STEPS |= {"上上": 2, "前": 2}

_MONTH = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(_NUMBERS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_HAN_COUNT = rf"[\d{_HAN_DIGITS}十两]{{1,3}}"
_HAN_UNIT = "[个ヶか]?(?P<unit>天|日|周|週|星期|礼拜|月|年)間?"
#: Every English form has one of these. Most queries have none, and are spared compiling the forms.
_ENGLISH_SIGN = re.compile(
    rf"(?:19|20)\d\d|\b(?:{_MONTH}|ago\b|last\b|past\b|this\b|[a-z]{{2,6}}day\b)", re.I | re.ASCII
)
_HAN_SIGNS = frozenset("天日周週期拜月年晚")


def split_periods(text: str, today: date) -> tuple[str, list[Period]]:
    """Return `text` without its dates, and the days that they name."""
    periods: list[Period] = []

    def take(match: re.Match[str], read: Reader) -> str:
        # Windows has no local time before 1970.
        found = [period for period in read(match, today) if period[0].year > 1970]
        periods.extend(found)
        return " " if found else match[0]

    forms = _english() if _ENGLISH_SIGN.search(text) else []
    for pattern, read in forms + ([] if _HAN_SIGNS.isdisjoint(text) else _chinese_and_japanese()):
        text = pattern.sub(partial(take, read=read), text)
    return text, periods


@lru_cache
def _english() -> list[tuple[re.Pattern[str], Reader]]:
    forms: list[tuple[str, Reader]] = [
        (rf"(?<![./-]){_YEAR}[-/](?P<month>\d\d?)(?:[-/]{_DAY})?(?![\w/-])", _calendar),
        (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?", _calendar),
        (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR}\b)?", _calendar),
        (rf"{_MONTH}(?:,| of)? {_YEAR}\b", _calendar),
        # Alone, "may" and "march" are other words, and 2048 is a size.
        (rf"(?:in|during|from|last|this|early|late|mid|of) {_MONTH}", _calendar),
        (rf"(?:in|during) {_YEAR}\b", _calendar),
        (rf"{_COUNT} {_UNIT} ago\b", _ago),
        (rf"(?:past|last(?= {_COUNT.replace('?P<count>', '?:')} )) (?:{_COUNT} )?{_UNIT}", _past),
        (r"(?P<step>this|last) (?P<unit>week|month|year)(?:end)?\b", _stepped),
        (rf"(?:last|on) (?P<weekday>{'|'.join(_WEEKDAYS)})\b", _weekday),
        (rf"(?:{'|'.join(filter(str.isascii, _DAYS_AGO))})\b", _named_day),
    ]
    return [(re.compile(rf"\b{form}", re.IGNORECASE | re.ASCII), read) for form, read in forms]


@lru_cache
def _chinese_and_japanese() -> list[tuple[re.Pattern[str], Reader]]:
    month_and_day = rf"(?P<month>{_HAN_COUNT}) ?月份? ?(?:(?P<day>{_HAN_COUNT}) ?[日号])?"
    forms: list[tuple[str, Reader]] = [
        (rf"(?:最近|过去|過去|近) ?(?P<count>{_HAN_COUNT}) ?{_HAN_UNIT}", _past),
        (rf"(?P<count>{_HAN_COUNT}) ?{_HAN_UNIT}[以之]?前", _ago),
        (rf"(?:{_YEAR} ?年 ?|(?P<step>[今去前])年)?{month_and_day}", _calendar),
        (rf"{_YEAR} ?年", _calendar),
        (
            "(?P<step>上上|[这本今上先])个?(?P<unit>周|週|星期|礼拜|月)(?![期报])"
            "(?P<weekday>[一二三四五六日天](?![个次些起]))?",
            _stepped,
        ),
        ("(?P<step>[今去昨前])(?P<unit>年)", _stepped),
        ("|".join(name for name in _DAYS_AGO if not name.isascii()), _named_day),
    ]
    return [(re.compile(form), read) for form, read in forms]


def _calendar(match: re.Match[str], today: date) -> list[Period]:
    parts = match.groupdict()
    if parts.get("month") == "may" and parts.get("day") and not parts.get("year"):
        return []  # "Python 2 may break."
    years = range(today.year, today.year - YEARS_BACK, -1)
    if parts.get("year") or parts.get("step"):
        year = int(parts["year"]) if parts["year"] else today.year - _STEPS[parts["step"]]
        years = range(year, year + 1)
    unit = "day" if parts.get("day") else "month" if parts.get("month") else "year"
    periods = []
    for year in years:
        with suppress(ValueError):  # 30 February.
            day = date(year, _number(parts.get("month")), _number(parts.get("day")))
            periods.append(_around(day, unit))
    return periods


def _ago(match: re.Match[str], today: date) -> list[Period]:
    unit = _unit(match)
    return [_around(_back(today, _number(match["count"]), unit), unit)]


def _past(match: re.Match[str], today: date) -> list[Period]:
    return [(_back(today, _number(match["count"]), _unit(match)), today + timedelta(1))]


def _stepped(match: re.Match[str], today: date) -> list[Period]:
    unit = _unit(match)
    period = _around(_back(today, _STEPS[match["step"].lower()], unit), unit)
    if unit == "week" and (weekday := match.groupdict().get("weekday")):
        return [_around(period[0] + timedelta(min("一二三四五六日天".index(weekday), 6)), "day")]
    return [period]


def _weekday(match: re.Match[str], today: date) -> list[Period]:
    days_ago = (today.weekday() - _WEEKDAYS.index(match["weekday"].lower())) % 7 or 7
    return [_around(today - timedelta(days_ago), "day")]


def _named_day(match: re.Match[str], today: date) -> list[Period]:
    return [_around(today - timedelta(_DAYS_AGO[match[0].lower()]), "day")]


def _back(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day - timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 - count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, 28))


def _around(day: date, unit: str) -> Period:
    """The day, week, month or year that `day` is in. Weeks start on Monday."""
    if unit == "year":
        return date(day.year, 1, 1), date(day.year + 1, 1, 1)
    if unit == "month":
        return day.replace(day=1), _back(day.replace(day=1), -1, unit)
    first = day - timedelta(day.weekday() if unit == "week" else 0)
    return first, first + timedelta(7 if unit == "week" else 1)


def _unit(match: re.Match[str]) -> str:
    return _UNITS.get(match["unit"], match["unit"].lower())


def _number(word: str | None) -> int:
    """The value of a numeral or a month's name; 1 if there is none."""
    word = (word or "1").lower().replace("两", "二")
    if word.isdecimal():
        return int(word)
    if word.isascii():
        names = _NUMBERS if word in _NUMBERS else _MONTHS
        return next((at for at, name in enumerate(names, 1) if word.startswith(name)), 1)
    tens, ten, ones = word.rpartition("十")
    units = _HAN_DIGITS.find(ones[-1]) + 1 if ones else 0
    return units + (10 * (_HAN_DIGITS.find(tens[-1]) + 1 if tens else 1) if ten else 0)
