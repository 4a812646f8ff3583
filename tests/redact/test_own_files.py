"""What vaultmem wrote is read again on each new device, and must not look like a secret there."""

import shutil
from datetime import timedelta

from tests.fixtures.box import MARCH
from tests.redact.test_redact import PHRASES, TALK

TITLES = ["测试环境禁止使用默认密码", "密码 v2 方案已经上线"]


def test_nothing_that_capture_writes_is_held_back_when_it_is_read_afresh(shop):
    texts = [*TITLES, *TALK, *(phrase.replace("{}", secret) for phrase, secret in PHRASES)]
    for hour, text in enumerate(texts):
        shop.transcript(f"Remember: {text}", f"Noted: {text}", start=MARCH + timedelta(hours=hour))
    shop.run("import")
    shop.wait()
    before = shop.rows("memories"), shop.rows("list")

    shutil.rmtree(shop.data / "state")

    assert (shop.rows("memories"), shop.rows("list")) == before
    assert set(TITLES) <= {row["title"] for row in before[0]}
    assert [check for check in shop.rows("doctor") if not check["ok"]] == []


def test_a_pattern_that_is_set_in_mid_session_reaches_no_new_note_commit_or_export(shop):
    path = shop.transcript(
        "Where do backups go?", "I suggest we use the bucket ACME-445566 for backups."
    )
    shop.hook("Stop", path)
    shop.run("config", "redact_patterns", r"ACME-\d{6}")

    shop.transcript("Yes, go with that", "Done.", start=MARCH + timedelta(minutes=1), path=path)
    shop.hook("SessionEnd", path)
    shop.hook("SessionStart")

    assert "bucket" in shop.texts()[0]
    assert "445566" not in shop.run("export", "--raw") + shop.git("log", "--format=%B")
    assert [file.name for file in shop.files_holding("445566")] == ["journal.db"]
    assert [check for check in shop.rows("doctor") if not check["ok"]] == []


def test_a_memory_whose_name_matches_a_new_pattern_is_said_to_be_left_out(shop):
    shop.remember("The billing account is ACME-445566 there")
    shop.run("config", "redact_patterns", r"(?i)ACME-\d{6}")

    told = shop.call("memories").stderr
    assert "the-billing-account-is-[REDACTED]" in told and "left out" in told

    shop.run("purge", "--stdin", "--yes", stdin="ACME-445566")
    assert shop.texts() == ["The billing account is PURGED there"]
    assert not shop.call("memories").stderr
