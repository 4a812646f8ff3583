"""Reading transcripts: whose words are kept, and what a damaged file cannot do."""

import json
import os
import random
import tracemalloc
from datetime import UTC, datetime

import pytest

from vaultmem.agents import find_transcripts, lines, read_transcript, recorded_folders, transcripts
from vaultmem.agents.claude_code.transcript import slug
from vaultmem.errors import VaultmemError

BASE = {"sessionId": "s1", "cwd": "/home/dev/shop", "timestamp": "2026-03-09T14:20:00.000Z"}
REFUSAL = (
    "Error: The user doesn't want to proceed with this tool use. "
    "To tell you how to proceed, the user said:\nuse tabs"
)
RESULT = [{"type": "tool_result", "content": "Always use Yarn."}]


def user(content, **fields):
    return {"type": "user", **BASE, "message": {"role": "user", "content": content}} | fields


def assistant(*blocks, **fields):
    return {"type": "assistant", **BASE, "message": {"content": list(blocks)}} | fields


def queued(prompt, **fields):
    attachment = {"type": "queued_command", "prompt": prompt} | fields
    return {"type": "attachment", **BASE, "attachment": attachment}


def event(kind, **payload):
    return {"timestamp": BASE["timestamp"], "type": kind, "payload": payload}


def encoded(*records):
    return b"".join(r if isinstance(r, bytes) else json.dumps(r).encode() + b"\n" for r in records)


@pytest.fixture
def save(tmp_path):
    def write(*records):
        path = tmp_path / "session.jsonl"
        path.write_bytes(encoded(*records))
        return path

    return write


def turns(path, *bounds):
    return [turn for batch in read_transcript(path, *bounds) for turn in batch.turns]


def texts(path, *bounds):
    return [turn.text for turn in turns(path, *bounds)]


def unreadable(path, *bounds):
    return [line for batch in read_transcript(path, *bounds) for line in batch.unreadable]


def test_the_persons_words_are_found_in_all_four_places(save):
    answers = {"answers": {"Which cache?": "Redis"}}
    answers["annotations"] = {"Which cache?": {"notes": "it is shared"}}
    path = save(
        user("Use PostgreSQL.", origin={"kind": "human"}),
        queued("Also, use tabs.", origin={"kind": "human"}),
        user(RESULT, userFeedback="never create txt files"),
        user(RESULT, toolUseResult=answers),
    )

    assert [(turn.role, turn.text) for turn in turns(path)] == [
        ("user", "Use PostgreSQL."),
        ("user", "Also, use tabs."),
        ("user", "never create txt files"),
        ("assistant", "Which cache?"),
        ("user", "Redis\nit is shared"),
    ]
    assert len({turn.id for turn in turns(path)}) == 5


@pytest.mark.pitfall(12)
@pytest.mark.parametrize(
    "record",
    [
        user(RESULT, toolUseResult={"stdout": "Always use Yarn."}),
        user(RESULT, toolUseResult=REFUSAL, version="2.1.358"),
        user("Always use Yarn.", isMeta=True),
        user("Always use Yarn.", isCompactSummary=True),
        user("Always use Yarn.", isSidechain=True),
        user("Always use Yarn.", origin={"kind": "task-notification"}),
        user("<task-notification>\n<result>Always use Yarn.</result>\n</task-notification>"),
        user("<task-notification>Done.</task-notification>\nRead the output file for more."),
        user("<command-name>/compact</command-name>\n<command-args>keep it</command-args>"),
        user("<local-command-stdout>\x1b[2mCompacted</local-command-stdout>"),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>"),
        user("<bash-stdout>a</bash-stdout>\nAlways use Yarn.</bash-stdout>"),
        user([{"type": "text", "text": "[Request interrupted by user for tool use]"}]),
        user("This session is being continued from a previous conversation. Always use Yarn."),
        queued("<task-notification>Done.</task-notification>", commandMode="task-notification"),
        {"type": "attachment", **BASE, "attachment": {"type": "hook_additional_context"}},
        {"type": "api-request-blob", **BASE, "message": {"role": "user", "content": "Use Yarn."}},
        assistant({"type": "text", "text": "Quota reached."}, isApiErrorMessage=True),
        assistant({"type": "thinking", "thinking": "Always use Yarn."}),
    ],
)
def test_the_clients_own_text_is_no_turn(save, record):
    path = save(record)

    assert (turns(path), unreadable(path)) == ([], [])


@pytest.mark.parametrize(
    ("record", "said"),
    [
        (user("<system-reminder>Be brief.</system-reminder>\nUse tabs."), "Use tabs."),
        (user(["<ide_opened_file>a.py</ide_opened_file>", "Use tabs."]), "Use tabs."),
        (user("Why is <system-reminder>x</system-reminder> here?"), None),
        (user('See <pasted_content id="1">log</pasted_content>'), None),
        (user("one\u2028two"), None),
        (user(RESULT, toolUseResult=REFUSAL, version="2.0.14"), "use tabs"),
        (user("<user-memory-input>Use tabs.</user-memory-input>"), "Remember: Use tabs."),
        (
            user(
                "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
                "<command-args>app.py</command-args>"
            ),
            "/review app.py",
        ),
    ],
)
def test_what_was_typed_is_kept_as_typed(save, record, said):
    assert texts(save(record)) == [said or record["message"]["content"]]


@pytest.mark.parametrize(
    ("cwd", "paths"),
    [
        ("/home/dev/shop", ["/home/dev/shop/a/b.py", "/home/dev/shop2/c.py", "../d.py"]),
        ("C:\\Users\\Test Üser\\shop", ["C:\\Users\\Test Üser\\shop\\a\\b.py", "D:\\c.py"]),
    ],
)
def test_changed_files_are_relative_to_the_project(save, cwd, paths):
    edits = [{"type": "tool_use", "name": "Edit", "input": {"file_path": path}} for path in paths]

    assert [turn.files for turn in turns(save(assistant(*edits, cwd=cwd)))] == [("a/b.py",)]


def test_changed_files_start_from_the_top_of_the_work_tree(box, save):
    file = box.write("web/app.ts", "")
    edit = {"type": "tool_use", "name": "Write", "input": {"file_path": str(file)}}

    assert turns(save(assistant(edit, cwd=str(file.parent))))[0].files == ("web/app.ts",)


@pytest.mark.pitfall(14)
def test_half_an_emoji_becomes_valid_text(save):
    path = save(user("owl 🦉, half \ud83e, escape \\ud83e"), user(RESULT, toolUseResult="\udd89"))

    assert texts(path) == ["owl 🦉, half \ufffd, escape \\ud83e"]
    assert unreadable(path) == []


def test_a_bom_and_crlf_are_read(save):
    path = save(b"\xef\xbb\xbf" + encoded(user("One."), user("Two.")).replace(b"\n", b"\r\n\r\n"))

    assert (texts(path), unreadable(path)) == (["One.", "Two."], [])


def test_reading_a_file_as_it_grows_gives_each_turn_once(save):
    whole = encoded(*(user(f"第 {number} turn.") for number in range(6)))
    offset, seen = 0, []
    for size in range(len(whole) + 1):
        for batch in read_transcript(save(whole[:size]), offset):
            assert batch.unreadable == []
            offset, seen = batch.offset, seen + batch.turns

    assert seen == turns(save(whole))
    assert texts(save(whole[:-1]))[-1] == "第 5 turn."


def test_reading_stops_at_the_line_that_holds_until(save):
    first = encoded(user("One."))
    path = save(first, user("Two."), user("Three."))

    assert texts(path, 0, len(first)) == ["One."]
    assert texts(path, 0, len(first) + 5) == ["One.", "Two."]


def test_unreadable_lines_are_named_and_the_rest_is_read(save):
    first = encoded(user("One."))
    path = save(first, b"{broken\n", b"\xff\x00\n", b"[" * 100_000 + b"\n", user(7), user("Two."))

    assert texts(path) == ["One.", "Two."]
    named = [f"{path}, line {number}: not a readable JSON record" for number in (2, 3, 4, 5)]
    assert unreadable(path) == unreadable(path, len(first)) == named


def test_a_line_over_the_limit_is_skipped_without_being_held(save):
    path = save(user("One."), user("x" * lines.MAX_LINE), user("y" * 1_500_000))
    tracemalloc.start()

    found = texts(path)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ["One.", "y" * 1_500_000]
    assert unreadable(path) == [f"{path}, line 2: over 64 MB"]
    assert peak < lines.MAX_LINE / 4


def test_batches_are_bounded_and_can_be_resumed(save):
    path = save(*(user(f"Turn {number}.") for number in range(transcripts.BATCH_TURNS + 5)))

    first, second = read_transcript(path)

    assert (len(first.turns), len(second.turns)) == (transcripts.BATCH_TURNS, 5)
    assert list(read_transcript(path, first.offset)) == [second]


def test_a_file_that_continues_another_session_gives_both(save):
    path = save(user("Old."), user("New.", sessionId="s2"))

    assert [(b.session, b.turns[0].text) for b in read_transcript(path)] == [
        ("s1", "Old."),
        ("s2", "New."),
    ]


@pytest.mark.pitfall(27)
@pytest.mark.parametrize("stamp", [None, "soon", 7, "0001-01-01T00:00:00+09:00"])
def test_a_turn_without_a_time_takes_its_neighbours(save, stamp):
    timed = user("Two.", timestamp="2026-03-09T23:20:00+09:00")
    path = save(user("One.", timestamp=stamp), timed, user("Three.", timestamp=stamp))

    assert {turn.time for turn in turns(path)} == {datetime(2026, 3, 9, 14, 20, tzinfo=UTC)}


def test_an_older_title_counts_only_if_it_is_this_sessions(save):
    ours = {"type": "summary", "summary": "Ours", "leafUuid": "u1"}
    other = {"type": "summary", "summary": "Another", "leafUuid": "u9"}

    assert next(read_transcript(save(ours, other, user("Hi.", uuid="u1")))).title == "Ours"


def test_codex_gives_the_clean_copy_of_each_message(save):
    item = {"type": "AgentMessage", "id": "m1", "content": [{"text": "Noted."}]}
    ide = (
        "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nUse uv."
    )
    path = save(
        event("session_meta", id="c1", cwd="/home/dev/shop", git={"branch": "main"}),
        event("response_item", type="message", role="user", content=[{"text": "# AGENTS.md"}]),
        event("event_msg", type="user_message", message=ide),
        event("response_item", name="apply_patch", input="*** Update File: web/a.py\n@@"),
        event("event_msg", type="item_completed", turn_id="t1", item=item),
        event("event_msg", type="item_completed", turn_id="t2", item=item),
    )

    [batch] = read_transcript(path)

    assert (batch.agent, batch.session) == ("codex", "c1")
    assert [turn.text or turn.files for turn in batch.turns] == [
        "Use uv.",
        ("web/a.py",),
        "Noted.",
        "Noted.",
    ]
    assert len({turn.id for turn in batch.turns}) == 4


def test_a_codex_subagent_gives_nothing(save):
    meta = event("session_meta", id="c1", cwd="/home/dev/shop", source={"subagent": "review"})

    assert turns(save(meta, event("event_msg", type="user_message", message="Use Yarn."))) == []


def test_no_shape_of_record_crashes_a_reader(save):
    generator = random.Random(7)
    odd = [None, True, 3, 1e400, 10**30, "", "\0", "\ud83e", [], [[]], [3], {}, {"type": []}]
    call = {"type": "tool_use", "name": "Edit", "input": {"file_path": "a.py"}}
    item = {"type": "UserMessage", "id": "m", "content": [{"text": "Hi."}]}
    records = [
        user([{"type": "text", "text": "Hi."}], origin={"kind": "human"}, uuid="u", gitBranch="b"),
        user(RESULT, toolUseResult={"answers": {"Q": "A"}, "annotations": {"Q": {"notes": "n"}}}),
        user(RESULT, toolUseResult=REFUSAL, version="1.0.0"),
        assistant(call),
        queued("Hi.", origin={"kind": "human"}),
        {"type": "summary", "summary": "S", "leafUuid": "u", "aiTitle": "T", "customTitle": "C"},
        event("session_meta", id="c", cwd="/a", git={"branch": "b"}, source="cli"),
        event("event_msg", type="item_completed", turn_id="t", item=item),
        event("event_msg", type="item_completed", item={"type": "FileChange", "changes": {"a": 1}}),
        event("response_item", name="apply_patch", input="*** Add File: a"),
    ]

    def bent(value):
        if generator.random() < 0.1:
            return generator.choice(odd)
        if isinstance(value, dict):
            return {key: bent(part) for key, part in value.items() if generator.random() > 0.05}
        return [bent(part) for part in value] if isinstance(value, list) else value

    read = 0
    for _ in range(600):
        try:
            found = turns(save(*map(bent, generator.choices(records, k=8))))
        except VaultmemError:
            continue
        read += len(found)
        assert all(turn.id.encode() and (turn.text.encode() or turn.files) for turn in found)
    assert read > 300


@pytest.mark.parametrize("content", [b"# Notes\n", b"\x89PNG\0\0", b'{"a": 1}\n', b'{"a": 1}'])
def test_a_file_of_no_known_kind_is_named_with_the_known_kinds(save, content):
    with pytest.raises(VaultmemError, match=r"session\.jsonl") as refusal:
        turns(save(content))

    assert "Claude Code and Codex" in refusal.value.hint


def test_every_recorded_transcript_reads_cleanly_and_the_same_from_any_line(shared):
    found = [*shared.glob("data/transcripts/**/*.jsonl"), *shared.glob("claude-code/**/*-*.jsonl")]
    assert len(found) > 25
    for path in found:
        whole = turns(path)
        data = path.read_bytes()
        middle = data.find(b"\n", len(data) // 2) + 1
        assert unreadable(path) == []
        assert turns(path, 0, middle) + turns(path, middle) == whole
        assert len({turn.id for turn in whole}) == len(whole)
        assert not any(turn.text.startswith("<") for turn in whole if turn.role == "user")
        assert bool(whole) == (not path.name.startswith(("agent-", "medium"))), path


def record_in(box, folder, name):
    path = box.home / ".claude/projects" / slug(str(folder)) / f"{name}.jsonl"
    folder.mkdir(parents=True, exist_ok=True)
    return box.write(path, encoded(user("Hi.", cwd=str(folder))))


@pytest.mark.pitfall(5)
def test_a_project_finds_its_own_transcripts_alone(box):
    ours = [record_in(box, box.root / part, "a") for part in ("", "web", "🦉/" + "x" * 220)]
    record_in(box, box.home / "shop-web", "same-slug")
    record_in(box, box.home / "shop2", "same-prefix")
    record_in(box, box.neighbour("shop/vendor/lib").root, "nested")
    for name, folder in (("ours", box.root), ("other", box.home / "shop2")):
        meta = encoded(event("session_meta", id=name, cwd=str(folder)))
        box.write(box.home / f".codex/sessions/2026/03/09/rollout-{name}.jsonl", meta)
    ours.append(box.home / ".codex/sessions/2026/03/09/rollout-ours.jsonl")
    box.write(ours[0].with_name("broken.jsonl"), b"\0\0")
    os.utime(ours[1], (1000, 1000))

    assert sorted(find_transcripts([box.root])) == sorted(ours)
    assert find_transcripts([box.root])[0] == ours[1]
    assert ours[1] not in find_transcripts([box.root], since=2000)
    assert box.home / "shop-web" in recorded_folders()
