"""The ways in which memory tools have failed their users. `pitfall(N)` marks the tests of each."""

import json
import re
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from tests.fixtures.box import MARCH
from tests.fixtures.devices import everything_in

PITFALLS = {
    1: "A worker, summarizer or server is left running",
    2: "Tokens are spent without a cap",
    3: "The summarizer fires our own hooks",
    4: "The owner's instruction files are damaged",
    5: "Projects are mistaken for one another",
    6: "Chinese and identifiers are not found",
    7: "Front matter is mangled",
    8: "Hand edits are missed or overwritten",
    9: "A kill or a damaged index stops everything",
    10: "A turn is never captured",
    11: "A failure is silent",
    12: "Junk and echoes become memories",
    13: "A reversed or forgotten memory comes back",
    14: "Injected text is too long, or not valid",
    15: "A hook blocks the session",
    16: "Installing damages the agent's settings",
    17: "Spaces and legacy code pages break paths or text",
    18: "The owner's own git work is disturbed",
    19: "A secret is written",
    20: "The summarizer acts on what it reads",
    21: "Tidying loses memories",
    22: "One bad item stops the rest",
    23: "File names collide or are illegal",
    24: "The MCP server starts slowly or prints noise",
    25: "An upgrade breaks hooks, indexes or notes",
    26: "Logs and jobs litter the disk",
    27: "Dates are those of files, not of turns",
    28: "Background git prompts or strays",
    29: "What is off, or another project's, is read",
}


def test_every_pitfall_has_a_test_and_every_mark_a_pitfall():
    sources = (file.read_text("utf-8") for file in Path(__file__).parent.rglob("test_*.py"))
    marks = (re.findall(r"^@pytest\.mark\.pitfall\((\d+)\)$", text, re.M) for text in sources)
    assert {int(row) for found in marks for row in found} == PITFALLS.keys()


def add_record(transcript, **record):
    last = json.loads(transcript.read_text().splitlines()[-1])
    common = {key: last[key] for key in ("sessionId", "timestamp", "cwd")}
    with transcript.open("a") as file:
        file.write(json.dumps(common | {"uuid": f"after-{last['uuid']}"} | record) + "\n")


@pytest.mark.pitfall(10)
def test_a_rule_typed_in_the_middle_of_a_turn_is_captured_once(rig):
    transcript = rig.transcript("Please run the tests.", "Running them.")
    rig.hook("Stop", transcript)
    typed = {"type": "queued_command", "prompt": "Remember: logs go to Loki."}
    add_record(transcript, type="attachment", attachment=typed | {"commandMode": "prompt"})
    rig.hook("Stop", transcript)
    rig.run("import")
    assert rig.texts() == ["Logs go to Loki"]


@pytest.mark.pitfall(12)
def test_junk_and_an_echo_of_the_brief_make_no_memory_in_a_session_or_its_fork(rig):
    rig.remember("From now on, always squash before merging")
    brief = (rig.root / "CLAUDE.local.md").read_text()
    notice = "<task-notification><result>Always use Yarn.</result></task-notification>"
    transcript = rig.transcript("ok", rig.run("brief"), notice, "Done.", brief, brief)
    quota = {"content": [{"type": "text", "text": "Quota reached. Always retry after 5 pm."}]}
    add_record(transcript, type="assistant", message=quota, isApiErrorMessage=True)
    fork = transcript.with_name("fork.jsonl")
    fork.write_text(transcript.read_text().replace(transcript.stem, "fork"))
    for copy in (transcript, fork):
        rig.hook("SessionEnd", copy)
    assert len(rig.texts("--status", "all")) == 1 and rig.rows("search", "ok", "--layer", "raw")


@pytest.mark.pitfall(13)
def test_only_the_later_choice_is_recalled_and_neither_once_it_is_forgotten(rig):
    def recalled():
        return [row["text"] for row in rig.rows("recall", "Do we use Yarn or pnpm?")]

    later = MARCH + timedelta(days=1)
    said = [rig.say("Use Yarn", "OK."), rig.say("we moved to pnpm", "OK.", start=later)]
    assert recalled() == ["We moved to pnpm"]
    rig.run("forget", rig.rows("memories")[0]["id"])
    shutil.rmtree(rig.data / "journal")  # So that the same turns are really read again.
    rig.run("import", *said)
    assert recalled() == [] and len(rig.texts("--status", "all")) == 1


@pytest.mark.pitfall(15)
def test_a_hook_ends_and_lets_go_of_its_pipes_while_its_worker_is_held_up(shop, space):
    transcript = shop.transcript("Remember: logs go to Loki.", "Noted.")
    with space.vault.locked():
        for event in ("Stop", "PreCompact", "SessionEnd"):
            assert shop.hook(event, transcript, wait=False) == {}
        assert shop.workers() and not list(space.vault.root.glob("memories/*"))
    shop.wait()
    assert shop.texts() == ["Logs go to Loki"]


@pytest.mark.pitfall(19)
def test_a_secret_is_written_nowhere_whichever_way_it_arrives(rig):
    from vaultmem.memory import Origin
    from vaultmem.workflows.changing import open_current
    from vaultmem.workflows.remember import remember

    token, key = "q7Zk2Lm9Xw4Rt8Vb1Nc6Yd3Hf5Js0Pa7Ue2G", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSj"
    commit = "3f786850e387550fdab836ed7e6dc881de23001b"
    pem = "\n".join(["-----BEGIN PRIVATE " + "KEY-----", key, "-----END PRIVATE " + "KEY-----"])
    said = f"gh{'p'}_{token} and mysql://app:s3cr3t@db/x since {commit}\n{pem}"
    transcript = rig.transcript(f"Remember: staging uses {said}", f"Noted: {said}")
    output = [{"type": "tool_result", "tool_use_id": "t", "content": said}]
    add_record(transcript, type="user", message={"role": "user", "content": output})
    rig.hook("SessionEnd", transcript)
    rig.remember(said, "--tag", f"gh{'p'}_{token}")
    remember(open_current(rig.root), f"CI has {said}", quote=said, origin=Origin.ASSISTANT)
    rig.rows("search", said)
    rig.call("show", f"gh{'p'}_{token}")
    kept = everything_in(rig.vault) + (rig.root / "CLAUDE.local.md").read_text()
    for secret in (token, token.lower(), key, key.lower(), "s3cr3t"):
        assert not rig.files_holding(secret) and secret not in kept
    assert sum(commit in text for text in rig.texts()) == 3


@pytest.mark.pitfall(25)
def test_a_pulled_note_keeps_keys_that_this_release_does_not_know(pair):
    desk, laptop, memory = pair
    unknown = "confidence: {value: 0.90, by: a-later-release}  # new\n"
    desk.edit(memory, "type:", f"{unknown}type:")
    desk.sync()
    laptop.sync()
    laptop.note("Orders live in SQLite", supersedes=[memory.id])
    laptop.sync()
    desk.sync()
    assert desk.titles() == ["Orders live in SQLite"]
    assert unknown in desk.file(memory).read_text()
