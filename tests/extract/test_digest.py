import re

from tests.fixtures.talk import summary_of, turns_of
from vaultmem.extract.digest import MOST_EXCHANGES
from vaultmem.extract.rules import Rules
from vaultmem.extract.summarizer import Request
from vaultmem.session import Digest


def test_a_note_tells_what_was_asked_settled_and_left():
    digest = summary_of(
        "Hi! The checkout page is slow. Can you look?",
        "Let me look.\n\n🎉 **Perfect!** One query ran per row, and now there is one in all.",
        "We use PostgreSQL for orders. We still need to rotate the keys.",
        "Noted.\n\nStill to do:\n- index the refunds table",
    ).digest

    assert digest.title == "The checkout page is slow"
    assert digest.background == "Hi! The checkout page is slow. Can you look?"
    assert digest.discussion[0].endswith(
        "look? → One query ran per row, and now there is one in all."
    )
    assert digest.conclusions == ("We use PostgreSQL for orders",)
    assert digest.open_items == ("Rotate the keys", "Index the refunds table")
    assert (digest.tags, digest.turns) == (("database",), 4)


def test_a_bare_yes_is_noted_with_what_it_answers():
    talk = ("Rebase on main.", "Two files conflict. Shall I take ours?", "yes", "Rebased them.")

    assert summary_of(*talk).digest.discussion[-1] == "Yes (Shall I take ours?) → Rebased them."


def test_a_session_that_settles_nothing_concludes_with_its_outcome():
    talk = (
        "設定ファイルを更新してください",
        "設定ファイルを更新しました。",
        "commit",
        "Committed.",
    )

    digest = summary_of(*talk).digest

    assert (digest.title, digest.conclusions) == (talk[0], (talk[1],))


def test_a_conclusion_that_the_session_reversed_is_dropped():
    digest = summary_of("Use Yarn.", "OK.", "We moved to pnpm.", "OK.").digest

    assert digest.conclusions == ("We moved to pnpm",)


def test_a_long_session_is_covered_from_end_to_end_however_it_is_read():
    texts = [
        text
        for step in range(1000)
        for text in (f"Fix the warning in module {step}.", f"The warning in module {step} is gone.")
    ]
    turns, digest = turns_of(*texts), Digest()
    for at in range(0, len(turns), 7):
        digest = (
            Rules().summarize(Request(session="s", turns=turns[at : at + 7], digest=digest)).digest
        )

    steps = [int(re.search(r"\d+", line)[0]) for line in digest.discussion]
    assert digest == summary_of(*texts).digest
    assert len(steps) == MOST_EXCHANGES and steps == sorted(steps)
    assert (steps[0], steps[-1]) == (0, 999)
    assert {step // 250 for step in steps[1:-3]} == {0, 1, 2, 3}
