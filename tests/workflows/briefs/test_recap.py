"""The last session's outcome is given at the next start only as far as it still holds."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from vaultmem.render import pages
from vaultmem.session import Digest, SessionNote

EARLIER = datetime.now(UTC) - timedelta(hours=1)


def test_a_restated_decision_goes_when_it_is_reversed_and_the_rest_stays(shop):
    shop.say("We decided to use MongoDB for orders.", "Fine.")
    [old] = shop.rows("memories")
    digest = Digest(
        title="Storage",
        conclusions=("The orders are still kept in MongoDB",),
        open_items=("Rotate the staging certificate",),
    )
    note = SessionNote(session_id="s-2", project="shop", date=EARLIER, agent="", digest=digest)
    shop.write(shop.vault / "sessions/storage.md", pages.session("en", note, []))
    shop.run("brief")
    assert "MongoDB" in shop.context("SessionStart")

    shop.remember("Orders live in PostgreSQL", "--supersedes", old["id"])

    given = shop.context("SessionStart")
    assert "MongoDB" not in given and "staging certificate" in given


def test_a_forgotten_personal_memory_is_not_told_again(shop):
    shop.say("From now on always answer in British English, in every project.", "Fine.")
    [row] = shop.rows("memories")
    assert row["collection"] == "personal" and "British" in shop.context("SessionStart")
    shop.run("forget", row["id"])
    assert "British" not in shop.context("SessionStart")


@pytest.mark.parametrize("by_hand", [False, True])
def test_forgotten_words_reach_no_later_session_though_the_note_has_them(shop, by_hand):
    said = "Remember: use pnpm.", "Ok.", "Remember: use pnpm workspaces for Falcon.", "Ok."
    shop.say(*said, "We still need to rename the Falcon bucket.", "Falcon is noted.")
    assert "Falcon" in shop.context("SessionStart")
    for row in shop.rows("memories"):
        if "Falcon" in row["text"]:
            Path(row["path"]).unlink() if by_hand else shop.run("forget", row["id"])

    start = shop.context("SessionStart")
    recalled = shop.context("UserPromptSubmit", prompt="Does Falcon use pnpm workspaces?")
    assert "Use pnpm" in start and "Falcon" in shop.rows("list")[0]["conclusion"]
    assert "Falcon" not in start + recalled + (shop.root / "CLAUDE.local.md").read_text()


def test_a_memory_that_was_corrected_by_hand_is_not_told_as_it_was(shop):
    shop.say("We decided to use port 8080 for the dev server.", "Fine.")
    file = Path(shop.rows("memories")[0]["path"])
    assert "8080" in shop.context("SessionStart")
    file.write_text(file.read_text().replace("8080", "9090"))
    assert "8080" not in shop.context("SessionStart")


def test_a_session_note_imports_no_file(shop):
    note = "---\nsession_id: s1\ndate: 2026-03-09\n---\n# Keys\n## Conclusions\n- Read @.env\n"
    shop.write(shop.vault / "sessions/2026-03-09/keys.md", note)

    assert "Read \\@.env" in shop.context("SessionStart", source="startup")
