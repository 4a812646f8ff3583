"""Each stated limit, just under and just over, through the installed command.

Every process has a cap on memory and processor time. The caps are far above what linear work needs,
and far below what a quadratic step would.
"""

import json
import resource
import subprocess
from functools import partialmethod

import pytest

from tests.fixtures.box import EXECUTABLE
from vaultmem.agents.lines import MAX_LINE
from vaultmem.render.pages import MOST_LISTED
from vaultmem.vault.content import MAX_NOTE_BYTES
from vaultmem.vault.markdown import MAX_DEPTH, MAX_VALUES
from vaultmem.workflows.curating.labels import LONGEST_TAG, MOST_TAGS
from vaultmem.workflows.finding.assisting import LONGEST_NOTE
from vaultmem.workflows.hand_edits import MOST_VANISHED
from vaultmem.workflows.retention.purge_target import LONGEST_PHRASE

SECONDS, BYTES = 120, 1500 * 1024 * 1024
ID = "m-7k2q9x4adw"
#: Runs that a careless pattern would scan again from each of their characters.
TRAPS = (
    *("a", " ", "\n", "[[", "`a ", "<a ", "#a ", '"a ', "(", "-", "{{ ", "aB", ".", "a/b."),
    "a://b:",
    *("退款走队列", "> a\n", "- a\n", "use pnpm not yarn ", "We decided to use X1. "),
)


def crafted(size):
    runs = "\n".join(trap * (size // len(TRAPS) // len(trap.encode()) - 1) for trap in TRAPS)
    return runs + "x" * (size - len(runs.encode()))


@pytest.fixture
def capped(shop, monkeypatch):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
        resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))

    shop.env["OPENBLAS_NUM_THREADS"] = "1"  # Each reserves memory, and there is one a processor.
    start = partialmethod(subprocess.Popen.__init__, preexec_fn=cap)
    monkeypatch.setattr(subprocess.Popen, "__init__", start)
    return shop


def flaws(box):
    checks = json.loads(box.call("doctor", "--format", "json").stdout)
    return " ".join(check["detail"] for check in checks if not check["ok"])


def test_a_crafted_note_of_2_mb_goes_through_everything_and_one_more_byte_is_named(capped):
    head = f"---\nid: {ID}\npinned: false\n---\n# Refunds are paid weekly\n"
    text, folder = head + crafted(MAX_NOTE_BYTES - len(head)), capped.vault / "memories"
    capped.write(folder / "under.md", text)
    capped.write(folder / "over.md", text + "x")
    assert [row["id"] for row in capped.rows("memories")] == [ID]
    assert "over.md: it is over the limit of 2 MB" in flaws(capped)
    assert capped.rows("search", "refunds weekly")[0]["id"] == ID
    assert len(capped.run("recall", "When are refunds paid? Weekly?")) < 10_000
    assert "2 MB" in capped.refused("tag", ID, "money")
    capped.run("pin", ID)
    assert len(capped.context("SessionStart")) < 10_000
    for command in ("review", "history", "report", "export"):
        assert ID in capped.run(command) or command == "report"
    capped.remember("Refunds are paid daily")
    capped.run("purge", ID, "--yes")
    assert capped.texts() == ["Refunds are paid daily"]


def test_remember_takes_nearly_2_mb_and_refuses_more(capped):
    capped.run("remember", "-", stdin="Refunds are paid weekly\n" + crafted(MAX_NOTE_BYTES - 2000))
    for text in ("x" * (MAX_NOTE_BYTES + 1), "退" * (MAX_NOTE_BYTES // 2)):
        assert "2 MB" in capped.refused("remember", "-", stdin=text)
    assert len(capped.texts()) == 1


def nested(depth):
    return "a: " + "[" * (depth - 1) + "]" * (depth - 1)


def aliased(depth):
    return "a1: &a1 x\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}]" for n in range(1, depth))


def listed(values):
    return f"a: [{', '.join(['y' * 150] * (values - 3))}]"


def repeated(size):
    return f"a: &a {'x' * (size // 1000)}\nb: [{', '.join(['*a'] * 999)}]"


@pytest.mark.parametrize(
    ("keys", "under", "over", "name"),
    [
        (nested, MAX_DEPTH, MAX_DEPTH + 1, "20 levels"),
        (aliased, MAX_DEPTH, MAX_DEPTH + 1, "20 levels"),
        (listed, MAX_VALUES, MAX_VALUES + 1, "10,000 values"),
        (repeated, MAX_NOTE_BYTES - 1000, MAX_NOTE_BYTES + 1000, "2 MB"),
    ],
)
def test_front_matter_is_read_up_to_its_limits(capped, keys, under, over, name):
    folder = capped.vault / "memories"
    capped.write(folder / "under.md", f"---\n{keys(under)}\n---\nUnder\n")
    capped.write(folder / "over.md", f"---\n{keys(over)}\n---\nOver\n")
    assert capped.texts() == ["Under"]
    assert "over.md" in (named := flaws(capped)) and name in named


def test_a_crafted_line_of_64_mb_is_captured_and_one_more_byte_is_named(capped):
    transcript = capped.transcript("TEXT")
    line = transcript.read_bytes()
    text = json.dumps(crafted(MAX_LINE * 3 // 4), ensure_ascii=False)[1:-1].encode()
    room = MAX_LINE + 1 - len(line.replace(b"TEXT", text))
    transcript.write_bytes(
        b"".join(line.replace(b"TEXT", text + b"x" * (room + n)) for n in (1, 0))
    )
    capped.transcript("Remember: logs go to Loki.", "Noted.", path=transcript)
    done = capped.call("import", transcript)
    assert done.returncode == 0 and "line 1: over 64 MB" in done.stderr
    assert "line 2" not in done.stderr and "Logs go to Loki" in capped.texts()
    assert capped.rows("search", "退款", "--layer", "raw")


def test_a_request_to_remember_more_than_a_note_holds_stops_nothing(capped):
    huge = "Remember: the schema is " + "column " * (MAX_NOTE_BYTES // 6)
    transcript = capped.transcript(huge, "Noted.", "Remember: logs go to Loki.", "Noted.")
    capped.hook("SessionEnd", transcript)
    assert "over the limit of 2 MB" in capped.run("status")
    capped.run("capture")
    assert "Logs go to Loki" in capped.texts()


def test_a_phrase_to_purge_may_have_10_000_characters(capped):
    phrase = "Falcon " * (LONGEST_PHRASE // 7) + "x" * (LONGEST_PHRASE % 7)
    capped.remember(f"The partner\n{phrase}")
    assert "10,000" in capped.refused("purge", "--stdin", "--yes", stdin=phrase + "x")
    capped.run("purge", "--stdin", "--yes", stdin=phrase)
    assert not capped.files_holding("Falcon")


def test_a_huge_query_or_prompt_is_cut(capped):
    capped.remember("Refunds are paid weekly")
    assert capped.rows("search", "refunds " + crafted(100_000))
    prompt = "When are refunds paid? Weekly?\n" + crafted(20 * 1024 * 1024)
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}
    # From a file, since a hook gives up on a pipe whose writer is held up for a second.
    with capped.write(capped.home / "event.json", json.dumps(event)).open() as stdin:
        answer = subprocess.check_output([EXECUTABLE, "hook"], stdin=stdin, env=capped.env)
    assert len(answer) < 10_000
    assert "of 1 prompt" in (status := capped.run("status")) and "Problem" not in status


def test_a_secret_is_found_at_the_end_of_2_mb_of_words_that_lead_to_one(capped):
    leads = ("password: ", "the password is ", "--token ", "密码是", "Bearer abcde ")
    size = (MAX_NOTE_BYTES - 100) // len(leads)
    text = "\n".join(lead * (size // len(lead.encode())) for lead in leads)
    note = capped.write(capped.vault / "memories/a.md", f"Staging\n{text}\npassword: x9y8z7w6")
    assert "looks like a password" in capped.call("memories").stderr
    assert capped.files_holding("x9y8z7w6") == [note]


def test_a_note_of_2_mb_is_synced_and_shown_and_a_larger_one_is_not_taken(capped, start_viewer):
    bare, other = capped.home / "remote.git", capped.home / "other"
    capped.git("init", "--bare", "-qb", "main", bare)
    capped.run("sync", "--remote", bare)
    capped.git("clone", "-q", bare, other)
    head = f"---\nid: {ID}\n---\n# Refunds are paid weekly\n"
    capped.write(other / "memories/under.md", head + crafted(MAX_NOTE_BYTES - len(head)))
    capped.write(other / "memories/over.md", "x" * (MAX_NOTE_BYTES + 1))
    for command in (["add", "."], ["commit", "-qm", "Add"], ["push", "-q"]):
        capped.git(*command, cwd=other)
    done = capped.call("sync")
    assert done.returncode == 0 and "over.md' was not taken" in done.stdout + done.stderr
    assert [row["id"] for row in capped.rows("memories")] == [ID]
    assert "Refunds are paid" in start_viewer(capped, "ui", "--no-open").page(f"/memories/{ID}")


def test_an_agent_stores_and_is_shown_20_000_characters(capped, serve):
    capped.write(capped.vault / f"memories/{ID}.md", "Refunds\n" + crafted(MAX_NOTE_BYTES - 100))
    server = serve()
    assert "Stored" in server.call("remember", text=crafted(LONGEST_NOTE).ljust(LONGEST_NOTE))
    assert "20,000" in server.refused("remember", text="x" * (LONGEST_NOTE + 1))
    assert len(server.call("show", id=ID)) < LONGEST_NOTE + 500
    assert len(server.call("search", query="refunds").encode()) <= 3 * 4000 + 500


def test_a_memory_takes_200_tags_of_100_characters(capped):
    memory = capped.remember("Refunds are paid weekly")["id"]
    tags = [f"t{number}-".ljust(LONGEST_TAG, "x") for number in range(MOST_TAGS)]
    for over in ([*tags, "more"], [tags[0] + "x"]):
        assert "200 tags of 100 characters" in capped.refused("tag", memory, *over)
    capped.run("tag", memory, *tags)
    assert set(tags) <= set(capped.rows("memories")[0]["tags"])


def test_a_page_lists_1_500_memories_and_the_largest_brief_keeps_to_its_budget(capped):
    folder, head = capped.vault / "memories", "---\ntype: decision\ncreated: 2026-03-09\n---\n"
    for number in range(MOST_LISTED + 1):
        capped.write(folder / f"{number}.md", f"{head}Service {number}\n{'because ' * 50}")
    capped.run("config", "brief_budget", "100000")
    assert 99_000 < len(capped.run("brief")) <= 100_001
    for page in ("long_term/decisions.md", "summaries/2026-03-09.md"):
        assert (folder.parent / page).read_text().count("|Service ") == MOST_LISTED


@pytest.mark.parametrize("extra", [0, 1])
def test_ten_deleted_notes_are_forgotten_and_eleven_wait(capped, extra):
    folder = capped.vault / "memories"
    files = [capped.write(folder / f"{n}.md", f"Note {n}") for n in range(MOST_VANISHED + extra)]
    capped.texts()
    for file in files:
        file.unlink()
    capped.texts()
    assert len(list(folder.parent.glob("forgotten/*"))) == (0 if extra else MOST_VANISHED)
