import json
import random
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.fixtures.box import MARCH
from tests.fixtures.talk import found_in, summary_of, titles_in, turns_of
from vaultmem.config import Level
from vaultmem.extract.rules import Rules
from vaultmem.extract.summarizer import Request
from vaultmem.memory import Memory, MemoryType
from vaultmem.session import Digest

PROJECTS = sorted((Path(__file__).parents[2] / "data/projects").glob("dev-*.json"))
QUIRK = "The tax API silently truncates lists at 100 items, so each request must stay below that."


def test_each_level_keeps_more_than_the_one_before():
    talk = (
        "Remember: prices are in cents. Also, we use Redis for sessions.",
        "I suggest putting search on Elasticsearch. Shall I?",
        "No.",
    )

    explicit, balanced, aggressive = (titles_in(*talk, level=level) for level in Level)

    assert explicit == ["Prices are in cents"]
    assert balanced == [*explicit, "We use Redis for sessions"]
    assert aggressive == [*balanced, "Considered and turned down: putting search on Elasticsearch"]


def test_what_the_agent_found_out_is_its_own_note():
    [found] = found_in("The totals are wrong.", f"Found it. {QUIRK} I split the request.")

    assert (found.type, found.origin, found.quote) == ("gotcha", "assistant", QUIRK)


def test_an_ordinary_fix_is_no_lesson():
    assert found_in("It crashes.", "The loop read past the end, so I fixed the bound.") == []


@pytest.mark.pitfall(27)
def test_a_candidate_has_the_time_of_its_turn():
    [found] = found_in("Hi", "Hello.", "Always use tabs.")

    assert found.created == MARCH + timedelta(minutes=1)


@pytest.mark.parametrize(
    ("item", "talk", "finished"),
    [
        (
            "Add rate limiting to the login page before launch",
            ["Go.", "I added rate limiting to the login page."],
            True,
        ),
        (
            "Add rate limiting to the login page",
            ["Add the rate limiting to the login page.", "Done."],
            True,
        ),
        ("Rotate the staging certificates", ["I rotated the staging certificates."], True),
        ("上线之前还得给登录接口加限流", ["继续", "登录接口的限流已经加好了。"], True),
        (
            "Add rate limiting to the login page",
            ["Go.", "I added rate limiting to the search page."],
            False,
        ),
        (
            "Add rate limiting to the login page",
            ["Go.", "I haven't added rate limiting to the login page."],
            False,
        ),
        ("Rotate the staging certificates", ["Have we rotated the staging certificates?"], False),
    ],
)
def test_an_open_item_is_finished_by_a_report_that_names_it(item, talk, finished):
    known = [Memory(id="m-1", title=item, type=MemoryType.TODO, created=MARCH)]

    later = summary_of(*talk, start=MARCH + timedelta(days=1), known=known)
    earlier = summary_of(*talk, start=MARCH - timedelta(days=1), known=known)

    assert (later.finished, earlier.finished) == (["m-1"] * finished, [])


def test_work_put_off_and_done_in_one_session_is_not_left_open():
    summary = summary_of(
        "TODO: rotate the signing keys", "OK.", "Go on.", "I rotated the signing keys."
    )

    assert (summary.candidates, summary.digest.open_items) == ([], ())


@pytest.mark.parametrize("path", PROJECTS, ids=lambda path: path.stem)
def test_reading_at_every_stop_equals_reading_at_once(path):
    for conversation in json.loads(path.read_text(encoding="utf-8"))["conversations"]:
        texts = [turn["text"] for turn in conversation["turns"]]
        turns = turns_of(*texts, start=datetime.fromisoformat(conversation["date"]))
        digest, candidates = Digest(), []
        for at in range(0, len(turns), 2):
            request = Request(
                session="s", turns=turns[at : at + 2], context=turns[:at], digest=digest
            )
            step = Rules().summarize(request)
            digest, candidates = step.digest, [*candidates, *step.candidates]

        whole = Rules().summarize(Request(session="s", turns=turns))

        assert (candidates, digest) == (whole.candidates, whole.digest)


def test_any_text_gives_true_quotes_and_titles_of_one_line():
    words = ["remember ", "Remember:", "that ", "always ", "we use ", "Redis ", "not ", "yes"]
    words += ["from now on", "first one", "because ", "I suggest ", "also ", "so ", "if ", "todo: "]
    pieces = [
        *words,
        *'，。:"` İ🦉吗\n',
        ", ",
        ". ",
        "? ",
        "\n- ",
        "\n1. ",
        "```",
        "记住",
        "以后",
        "不用",
    ]
    chance = random.Random(7)
    for _ in range(600):
        texts = ["".join(chance.choices(pieces, k=chance.randrange(16))) for _ in range(3)]
        turns = {turn.id: turn.text for turn in turns_of(*texts)}

        for found in found_in(*texts, level=Level.AGGRESSIVE):
            assert found.quote and found.quote in turns[found.turn]
            assert found.title.strip() and "\n" not in found.title


@pytest.mark.parametrize("unit", ["a", "a, ", "(", '"', "not ", "<a>", "记住", "says: ", "1.", " "])
def test_a_crafted_line_does_not_hide_the_rule_after_it(unit):
    # At this size, work that is quadratic in the line would not finish.
    line = "x " + unit * (300_000 // len(unit))

    assert "Never push to main" in titles_in(line, line, "Never push to main.")
