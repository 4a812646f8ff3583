import json
import shutil
import time
from datetime import UTC, datetime

import pytest

RULE = "Remember: prices are stored as integer cents."
OTHER = "Remember: deploys happen on Tuesdays."


def now():
    return datetime.now(UTC)


def test_a_rule_becomes_a_committed_file_and_reaches_the_next_session(shop):
    transcript = shop.transcript(RULE, "Noted.")
    shop.hook("Stop", transcript, wait=False)
    shop.hook("SessionStart", wait=False)  # It waits for the capture before it.
    assert "integer cents" in (shop.root / "CLAUDE.local.md").read_text()
    shop.wait()
    [row] = shop.rows("memories")
    assert (row["session"], row["origin"]) == (transcript.stem, "user") and row["quote"] in RULE
    assert any("integer cents" in subject for subject in shop.subjects())
    assert shop.git("status", "--porcelain", cwd=shop.root) == ""


def test_a_note_is_committed_when_its_session_ends_and_not_on_every_turn(shop):
    transcript = shop.transcript("Why is the cart page slow?", "It loads every product twice.")
    before = shop.subjects()
    shop.hook("Stop", transcript)
    assert shop.subjects() == before and len(shop.rows("list")) == 1
    shop.hook("SessionEnd", transcript)
    assert shop.subjects()[0].startswith("Session: ") and shop.git("status", "--porcelain") == ""


@pytest.mark.pitfall(10)
def test_a_reply_that_lands_after_stop_is_captured_once(shop):
    transcript = shop.transcript(RULE, "The last reply.")
    question, reply = transcript.read_bytes().splitlines(keepends=True)
    transcript.write_bytes(question + reply[:40])
    shop.hook("Stop", transcript)
    transcript.write_bytes(question + reply)
    shop.hook("SessionEnd", transcript)
    turns = shop.rows("show", transcript.stem, "--raw")[0]["turns"]
    assert [turn["text"] for turn in turns] == [RULE, "The last reply."]
    assert len(shop.texts()) == 1


@pytest.mark.pitfall(10)
def test_a_session_that_was_killed_is_picked_up_at_the_next_start(shop):
    shop.transcript(RULE, "Noted.", start=now())
    shop.hook("SessionStart")
    assert len(shop.texts()) == 1


def test_sessions_from_before_init_wait_for_import(box):
    box.transcript(RULE, "Noted.")
    time.sleep(0.05)
    assert "1 past session" in box.run("init")
    box.run("capture")
    assert box.texts() == []
    box.run("import")
    assert len(box.texts()) == 1


@pytest.mark.pitfall(10)
@pytest.mark.pitfall(11)
def test_a_job_stays_and_its_cause_is_shown_until_its_memories_are_written(shop):
    manifest = shop.vault / "vault.yaml"
    hidden = manifest.rename(shop.home / "vault.yaml")
    shop.hook("Stop", shop.transcript(RULE, "Noted."))
    assert "There is no vault" in shop.hook("SessionStart")["systemMessage"]
    assert "There is no vault" in shop.call("doctor").stdout
    hidden.rename(manifest)
    assert "capture job failed" in shop.run("status")
    shop.run("capture")
    assert len(shop.texts()) == 1 and "Problem" not in shop.run("status")


@pytest.mark.pitfall(12)
def test_a_fork_adds_nothing_twice(shop):
    original = shop.say(RULE, "Noted.")
    fork = original.with_name("fork.jsonl")
    fork.write_text(original.read_text().replace(original.stem, "fork"))
    shop.transcript(OTHER, "Noted.", path=fork)
    shop.hook("Stop", fork)
    assert len(shop.texts("--status", "all")) == 2
    assert [turn["text"] for turn in shop.rows("show", "fork", "--raw")[0]["turns"]] == [
        OTHER,
        "Noted.",
    ]


@pytest.mark.pitfall(22)
def test_empty_transcripts_at_the_head_of_the_queue_hold_up_nothing(shop):
    for number in range(10):
        shop.hook("Stop", shop.write(shop.home / f"empty-{number}.jsonl", ""), wait=False)
    shop.hook("Stop", shop.transcript(RULE, "Noted."))
    assert len(shop.texts()) == 1 and shop.rows("status")[0]["queued"] == 0


@pytest.mark.pitfall(27)
def test_dates_are_the_turns_own_and_march_does_not_replace_june(shop):
    shop.env["TZ"] = "Asia/Tokyo"
    shop.say("We moved from Yarn to pnpm.", "Done.", start=datetime(2026, 6, 1, 23, 30, tzinfo=UTC))
    shop.say(
        "We use Yarn as the package manager.", "Noted.", start=datetime(2026, 3, 1, 8, tzinfo=UTC)
    )
    other = shop.neighbour("clone")
    shop.git("clone", "-q", shop.vault, shop.home / "cloned", cwd=shop.home)
    other.init("--vault", shop.home / "cloned")
    for box in (shop, other):
        rows = box.rows("memories", "--status", "all")
        assert [(row["created"], row["status"]) for row in rows] == [
            ("2026-06-01T23:30:00Z", "active"),
            ("2026-03-01T08:00:00Z", "superseded"),
        ]
    assert (shop.vault / "sessions/2026-06-02").is_dir()


@pytest.mark.pitfall(29)
@pytest.mark.parametrize("way", ["pause", "variable", "setting"])
def test_what_is_said_with_capture_off_is_never_read(shop, way):
    transcript = shop.transcript(RULE, "Noted.")
    shop.hook("Stop", transcript)
    env = {"VAULTMEM_CAPTURE": "0"} if way == "variable" else {}
    if way != "variable":
        shop.run(*(["pause"] if way == "pause" else ["config", "capture", "off"]))
    shop.transcript("Remember: the codename is zanzibar.", "Noted, zanzibar.", path=transcript)
    for event in ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"):
        shop.hook(event, transcript, env=env, prompt="zanzibar", wait=False)
    if way != "variable":
        shop.run(*(["resume"] if way == "pause" else ["config", "capture", "on"]))
    shop.transcript(OTHER, "Noted.", path=transcript)
    shop.hook("Stop", transcript)
    shop.run("import", shutil.copy(transcript, shop.home / "copy.jsonl"))
    assert len(shop.texts()) == 2
    assert shop.files_holding("zanzibar") == []


@pytest.mark.pitfall(29)
def test_a_killed_session_with_capture_off_is_not_swept_up_or_read_on_resume(shop):
    transcript = shop.transcript()
    shop.hook("SessionStart", transcript, env={"VAULTMEM_CAPTURE": "0"})
    shop.transcript("Remember: the codename is zanzibar.", "Noted.", path=transcript)
    shop.hook("SessionStart", transcript, source="resume")
    shop.transcript(OTHER, "Noted.", path=transcript)
    shop.run("capture")
    assert len(shop.texts()) == 1 and shop.files_holding("zanzibar") == []


def test_a_session_that_fired_no_hook_during_a_pause_is_left_out_of_an_import(shop):
    shop.run("pause")
    transcript = shop.transcript("Remember: the codename is zanzibar.", "Noted.", start=now())
    shop.run("resume")
    shop.run("import", transcript)
    assert shop.files_holding("zanzibar") == []


def test_one_sessions_level_and_collection_do_not_leak_into_the_project(shop):
    env = {"VAULTMEM_COLLECTION": "scratch", "VAULTMEM_LEVEL": "explicit"}
    transcript = shop.transcript(RULE, "Noted.", start=now())
    shop.hook("Stop", transcript, env=env)
    shop.transcript(
        "We decided to use Redis for the cache.", "Done.", OTHER, "Ok.", path=transcript
    )
    shop.hook("SessionStart")
    assert shop.texts() == [] and shop.rows("list") == []
    assert len(shop.texts("--collection", "scratch")) == 2


def test_an_agents_note_counts_once_the_person_is_found_to_have_said_it(shop, space):
    from vaultmem.memory import Origin
    from vaultmem.workflows.remember import remember

    old = shop.remember("Sessions are kept in Memcached")
    said = "hmm, sessions belong in redis"
    _, note = remember(
        space,
        "Sessions are kept in Redis",
        quote=said,
        supersedes=[old["id"]],
        origin=Origin.ASSISTANT,
    )
    assert "Redis" not in shop.run("brief") and "Memcached" in shop.run("brief")
    shop.say(f"```\n{said}\n```\nwhat is this log?", "A log.")
    assert "Redis" not in shop.run("brief")
    shop.say(said, "Stored.", start=note.created)  # A quick agent stores it in that very second.
    assert shop.texts() == ["Sessions are kept in Redis"] and "Redis" in shop.run("brief")


def test_approve_all_holds_new_memories(shop):
    shop.run("config", "approve_all", "yes")
    shop.say(RULE, "Noted.")
    assert shop.texts() == [] and len(shop.texts("--status", "pending")) == 1


def test_a_preference_for_everywhere_goes_to_personal_unless_the_project_is_private(shop):
    shop.say("Remember: in all my projects, I want commit messages in the imperative.", "Noted.")
    private = shop.neighbour("secret").init("--local-only")
    private.say("Remember: in all my projects, I want tabs for indentation.", "Noted.")
    blog = shop.neighbour("blog").init()
    assert [row["collection"] for row in blog.rows("memories")] == ["personal"]
    assert "imperative" in blog.run("brief") and len(private.texts()) == 2


def test_unreadable_lines_are_counted_and_named_and_the_rest_is_read(shop):
    transcript = shop.transcript(RULE, "Noted.")
    transcript.write_text(transcript.read_text() + "not json\n")
    shop.transcript(OTHER, "Noted.", path=transcript)
    done = shop.call("import", transcript)
    assert done.returncode == 0 and "line 3" in done.stderr and "1 unreadable" in done.stdout
    assert len(shop.texts()) == 2


def test_every_real_transcript_imports_and_a_second_import_changes_nothing(shop, shared):
    folders = [shared / "data/transcripts", shared / "claude-code/samples"]
    done = shop.call("import", *folders)
    assert done.returncode == 0
    assert all("no known kind" in line or "%" in line for line in done.stderr.splitlines())
    head, sessions = shop.git("rev-parse", "HEAD"), shop.rows("list")
    assert len(sessions) >= 24 and all(row["title"] for row in sessions)
    assert {row["agent"] for row in sessions} == {"claude-code", "codex"}
    assert "0 sessions and 0 memories" in shop.run("import", *folders)
    assert shop.git("rev-parse", "HEAD") == head and shop.git("status", "--porcelain") == ""


@pytest.mark.pitfall(14)
def test_a_lone_surrogate_is_written_as_valid_text(shop):
    transcript = shop.transcript("Remember: the mascot is \ud83e an owl.", "Noted.")
    assert "\\ud83e" in transcript.read_text()
    shop.hook("Stop", transcript)
    assert "an owl" in json.dumps(shop.texts())
    assert all(path.read_text(encoding="utf-8") for path in shop.vault.rglob("*.md"))
