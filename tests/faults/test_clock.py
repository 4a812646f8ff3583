"""The clock jumps back or forward between two commands."""

import time
from datetime import timedelta

import pytest

from vaultmem import dates

YEAR = timedelta(days=365)
YARN = ("We decided to use Yarn as the package manager.", "Noted.")
PNPM = ("Change of plan: we use pnpm instead of Yarn as the package manager.", "Switched.")
both_ways = pytest.mark.parametrize("by", [-YEAR, timedelta(minutes=-1), YEAR], ids=str)


@pytest.fixture
def jump(monkeypatch):
    """Move this process's clock. Files keep the times of the real one."""

    def move(by):
        now, seconds, nanoseconds, step = dates.now, time.time, time.time_ns, by.total_seconds()
        monkeypatch.setattr(dates, "now", lambda: now() + by)
        monkeypatch.setattr(time, "time", lambda: seconds() + step)
        monkeypatch.setattr(time, "time_ns", lambda: nanoseconds() + int(step * 1e9))

    return move


@both_ways
def test_naming_what_a_memory_replaces_works_whatever_the_clock_says(rig, jump, by):
    old = rig.remember("Thumbnails are PNG")
    jump(by)
    new = rig.remember("Thumbnails are WebP", "--supersedes", old["id"])
    assert rig.texts() == ["Thumbnails are WebP"]
    assert rig.texts("--as-of", dates.iso(dates.now() + 3 * YEAR)) == ["Thumbnails are WebP"]
    rig.remember("Thumbnails are PNG", "--supersedes", new["id"])
    assert rig.texts() == ["Thumbnails are PNG"]
    for command in ("history", "report", "status", "review", "prune"):
        rig.run(command)
    rig.assert_sound()


@pytest.mark.pitfall(27)
@both_ways
def test_what_is_said_now_replaces_what_was_said_before_the_jump(rig, jump, by):
    rig.hook("SessionEnd", rig.transcript(*YARN, start=dates.now()))
    jump(by)
    rig.hook("SessionEnd", rig.transcript(*PNPM, start=dates.now()))
    (standing,) = rig.texts()
    assert "pnpm" in standing
    rig.assert_sound()


def test_a_session_dated_in_the_future_is_not_the_last_one_for_ever(rig):
    rig.say("Remember: logs go to Loki.", "Noted.", start=dates.now() + 70 * YEAR)
    rig.say("Remember: deploys happen on Tuesdays.", "Noted.", start=dates.now())
    recap = rig.context("SessionStart")
    assert "Tuesdays" in recap and "Loki" not in recap
    assert len(rig.texts()) == 2


@pytest.mark.pitfall(29)
def test_jobs_keep_their_order_when_the_clock_goes_back(rig, jump):
    transcript = rig.transcript("Remember: the partner is Falcon.", "Noted.")
    rig.hook("Stop", transcript, env={"VAULTMEM_CAPTURE": "0"}, wait=False)
    jump(-YEAR)
    rig.hook("Stop", rig.transcript("Remember: logs go to Loki.", "Noted.", path=transcript))
    assert rig.texts() == ["Logs go to Loki"] and not rig.files_holding("Falcon")


@pytest.mark.pitfall(10)
def test_sessions_are_swept_up_after_an_init_under_a_fast_clock(bare_rig, jump):
    jump(YEAR)
    rig = bare_rig.init()
    jump(-YEAR)
    rig.hook("SessionStart")
    time.sleep(0.02)
    rig.transcript("Remember: logs go to Loki.", "Noted.")
    rig.hook("SessionStart")
    assert rig.texts() == ["Logs go to Loki"]
