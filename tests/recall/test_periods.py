import random
from datetime import date, timedelta

import pytest

from vaultmem.recall.periods import split_periods

WEDNESDAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("the day before yesterday", "2026-03-09", "2026-03-09"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("This Month", "2026-03-01", "2026-03-31"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("3 days ago", "2026-03-08", "2026-03-08"),
        ("three months ago", "2025-12-01", "2025-12-31"),
        ("last 7 days", "2026-03-04", "2026-03-11"),
        ("past week", "2026-03-04", "2026-03-11"),
        ("on Monday", "2026-03-09", "2026-03-09"),
        ("last Wednesday", "2026-03-04", "2026-03-04"),
        ("2025-12-31", "2025-12-31", "2025-12-31"),
        ("2026-02", "2026-02-01", "2026-02-28"),
        ("9th of March, 2025", "2025-03-09", "2025-03-09"),
        ("Sept 3, 2024", "2024-09-03", "2024-09-03"),
        ("May 2023", "2023-05-01", "2023-05-31"),
        ("in February", "2026-02-01", "2026-02-28"),
        ("during 2024", "2024-01-01", "2024-12-31"),
        ("上周", "2026-03-02", "2026-03-08"),
        ("上上个星期", "2026-02-23", "2026-03-01"),
        ("上周五", "2026-03-06", "2026-03-06"),
        ("上个月", "2026-02-01", "2026-02-28"),
        ("前天", "2026-03-09", "2026-03-09"),
        ("两周前", "2026-02-23", "2026-03-01"),
        ("最近三天", "2026-03-08", "2026-03-11"),
        ("2025年12月3日", "2025-12-03", "2025-12-03"),
        ("去年十一月", "2025-11-01", "2025-11-30"),
        ("先週", "2026-03-02", "2026-03-08"),
    ],
)
def test_a_date_is_taken_out_of_the_query_as_a_span_of_days(phrase, first, last):
    rest, periods = split_periods(f"cache {phrase} bug", WEDNESDAY)

    assert rest.split() == ["cache", "bug"]
    assert periods[0] == (date.fromisoformat(first), date.fromisoformat(last) + timedelta(1))


@pytest.mark.parametrize(
    "text",
    [
        "it may march on",
        "react 18.2.0",
        "a 2048 bit key",
        "2026-13-45",
        "python 2 may break",
        "保留三个月",
        "每周报告",
    ],
)
def test_words_and_numbers_that_only_look_like_dates_stay(text):
    assert split_periods(text, WEDNESDAY) == (text, [])


def test_no_mix_of_date_words_fails():
    chance = random.Random(3)
    pieces = [
        *[
            "0",
            "1",
            "13",
            "31",
            "999",
            "2026",
            "-",
            "/",
            ",",
            "last",
            "past",
            "in",
            "ago",
            "day",
            "week",
            "year",
            "May",
            "a",
        ],
        " ",
        " ",
    ]
    pieces += [*"十两三年月日周天前上去个３٣", "最近", "Monday", "ſep", "İn"]
    for _ in range(5000):
        text = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randrange(1, 7)))
        assert all(start < end for start, end in split_periods(text, WEDNESDAY)[1]), text
