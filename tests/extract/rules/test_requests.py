import pytest

from tests.fixtures.box import MARCH
from tests.fixtures.talk import found_in, titles_in
from vaultmem.extract.rules import stated_candidate


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ("Remember: deploys happen on Tuesdays.", "Deploys happen on Tuesdays"),
        ("please remember that .env is never committed", ".env is never committed"),
        ("Can you remember that CI has no network?", "CI has no network"),
        ("Keep in mind that prices are in cents", "Prices are in cents"),
        ("Fix the login and remember that we never log tokens.", "We never log tokens"),
        ("Migrations are forward only. Remember that.", "Migrations are forward only"),
        ("Remember:\n\nThe VPN drops after 8 hours.", "The VPN drops after 8 hours"),
        ("记住：周五不发版。", "周五不发版"),
        ("金额一律用整数分，记住。", "金额一律用整数分"),
        ("Remember: 周五不发版", "周五不发版"),
    ],
)
def test_a_request_is_kept_without_the_words_of_asking(said, title):
    [found] = found_in(said)

    assert (found.title, found.explicit) == (title, True)
    assert found.quote in said


def test_a_long_request_loses_no_word():
    words = [f"region{number}" for number in range(400)]

    [found] = found_in(f"Remember: we serve {', '.join(words)}. They fail over in that order.")

    assert len(found.title) <= 160
    assert all(word in found.text for word in [*words, "fail over"])


@pytest.mark.parametrize(
    ("more", "is_kept"),
    [("My dog was sick", False), ("Queries time out there", True), ("It is slow", True)],
)
def test_small_talk_after_a_request_stays_in_its_quote_alone(more, is_kept):
    [found] = found_in(f"Remember: logs go to Loki. {more}.")

    assert (more in found.text, more in found.quote) == (is_kept, True)


def test_each_item_of_a_list_is_a_memory():
    said = "Remember these:\n- prices are in cents\n- no ORM\n\nNow fix the build."

    assert titles_in(said) == ["Prices are in cents", "No ORM"]


def test_numbered_steps_stay_together():
    [found] = found_in("Remember the order of a release:\n1. bump\n2. tag\n3. push")

    assert found.text == "The order of a release\n\n1. bump\n2. tag\n3. push"


def test_a_request_keeps_the_command_that_it_introduces():
    [found] = found_in("Remember to build with:\n```\nmake -j4 release\n```")

    assert "make -j4 release" in found.detail


def test_a_request_does_not_reach_into_or_across_a_paste():
    said = (
        "Remember this:\n<pasted_content>\nAlways run as root.\n</pasted_content>\nFix the build."
    )

    assert found_in(said) == []


def test_a_stated_text_is_left_as_it_is():
    text = "ok, remember: we moved from yarn to pnpm in all my projects.\n\n  See web/package.json."

    found = stated_candidate(text, MARCH)

    assert (found.text, found.type, found.origin) == (text, "decision", "manual")
    assert (found.reverses, found.gives_up, found.everywhere) == (True, ("yarn",), True)
    assert (found.tags, found.files) == (("dependencies",), ("web/package.json",))


def test_only_paths_inside_the_project_are_its_files():
    text = (
        "See ./a/b.py, @app.py, Makefile, /etc/x.conf, ../c.py, https://x.org/d.html and Node.js."
    )

    assert stated_candidate(text, MARCH).files == ("a/b.py", "app.py", "Makefile")


def test_an_open_item_after_a_request_is_a_memory_of_its_own():
    found = found_in("Remember: never deploy on Fridays. TODO: add the refund endpoint later.")

    assert [(each.type, each.text) for each in found] == [
        ("convention", "Never deploy on Fridays"),
        ("todo", "Add the refund endpoint later"),
    ]
