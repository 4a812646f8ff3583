"""The last session's outcome is given at the next start only as far as it still holds."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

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
