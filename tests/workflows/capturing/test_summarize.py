import json
import os
import signal
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.clients.mock_api import text
from tests.fixtures.box import MARCH
from tests.fixtures.summarizers import answer, blocks_for, item, rows_in
from vaultmem import problems, queue
from vaultmem.extract.model import spending
from vaultmem.memory import Status
from vaultmem.workflows import worker
from vaultmem.workflows.capturing import known, summarizers
from vaultmem.workflows.remember import remember
from vaultmem.workflows.transfer.import_sessions import import_sessions
from vaultmem.workflows.workspace import Workspace

ORDERS = "We decided to store orders in Postgres."
MONEY = "We never use floats for money."
REWORDED = item("store orders in Postgres", "Orders are stored in Postgres", tags=["database"])
JUNE = MARCH + timedelta(days=90)


class Rig:
    """A project whose sessions are read by the real SDK, against the mock, in this process."""

    def __init__(self, box, api):
        self.box, self.api = box, api
        self.replies(answer())

    def space(self, **settings):
        space = Workspace.open(self.box.root)
        return Workspace(space.project, space.values | {"summarizer": "anthropic"} | settings)

    def replies(self, given):
        """`given` is an answer, an HTTP status, or a function from the prompt to either."""

        def respond(body):
            reply = given(body["messages"][0]["content"]) if callable(given) else given
            return reply if isinstance(reply, int) else blocks_for(body, reply)

        self.api.respond = respond

    def say(self, *texts, **options):
        """Have the rules read the user's `texts`."""
        turns = [turn for said in texts for turn in (said, "Right.")]
        path = self.box.transcript(*turns, **options)
        import_sessions(self.space(), [path])
        return path

    def summarize(self, path, **settings):
        self.space(**settings).enqueue(queue.SUMMARIZE, path.stem)
        self.work()

    def work(self, retry=True):
        worker.work(self.space().project.id, (queue.SUMMARIZE,), retry=retry)

    def memories(self):
        return {memory.title: memory for memory in self.space().vault.catalog.memories()}

    def statuses(self):
        return {title: memory.status for title, memory in self.memories().items()}

    def jobs(self):
        return [j for j in queue.jobs(self.space().project.id) if j.kind == queue.SUMMARIZE]

    def problems(self):
        return [problem.message for problem in problems.current(self.space().project.id)]

    def turns_sent(self):
        prompts = [request["messages"][0]["content"] for request in self.api.requests]
        return [[row["text"] for row in rows_in(prompt, "turn")] for prompt in prompts]


@pytest.fixture
def rig(shop, mock_api, monkeypatch):
    for name, value in (("ANTHROPIC_API_KEY", "dummy-key"), ("ANTHROPIC_BASE_URL", mock_api.url)):
        monkeypatch.setenv(name, value)
        shop.env[name] = value
    return Rig(shop, mock_api)


def test_a_draft_is_reworded_under_its_id_and_a_rejected_one_waits_for_review(rig):
    path = rig.say(ORDERS, MONEY, "Remember that releases ship on Tuesdays.")
    orders, money, releases = [
        next(m for m in rig.memories().values() if word in m.text)
        for word in ("Postgres", "floats", "Tues")
    ]
    rig.replies(answer(REWORDED, title="Order storage", discussion=["Where orders are stored"]))

    rig.summarize(path)

    assert {m.id: (m.title, m.status) for m in rig.memories().values()} == {
        orders.id: ("Orders are stored in Postgres", Status.ACTIVE),
        money.id: (money.title, Status.PENDING),
        releases.id: (releases.title, Status.ACTIVE),
    }
    digest = rig.space().vault.catalog.session_note(path.stem).digest
    assert digest.discussion == ("Where orders are stored",)
    assert set(digest.conclusions) == {"Orders are stored in Postgres", releases.title}
    assert "Orders are stored in Postgres" in (rig.box.root / "CLAUDE.local.md").read_text()
    assert rig.box.git("status", "--porcelain") == "" and rig.jobs() == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("origin: user\n", "origin: user\npinned: true\n"),
        ("\n# ", "\n# Mind: "),
        ("\ntype", "\n# mine\ntype"),
    ],
    ids=["pinned", "reworded", "commented"],
)
def test_what_a_person_has_touched_stays(rig, old, new):
    path = rig.say(ORDERS)
    [file] = (rig.box.vault / "memories").glob("*.md")
    [note] = (rig.box.vault / "sessions").rglob("*.md")
    file.write_text(edited := file.read_text().replace(old, new))
    note.write_text(note.read_text() + "\nAsk Mei about this.\n")
    rig.replies(answer(REWORDED, title="Order storage", discussion=["Where orders are stored"]))

    rig.summarize(path)

    assert file.read_text() == edited and len(rig.memories()) == 1
    assert "Ask Mei about this." in note.read_text()


@pytest.mark.parametrize(
    "given",
    [
        answer(),
        answer(item("we fly to Mars", "We fly to Mars")),
        {"memories": 3},
        400,
        answer(REWORDED),
    ],
    ids=["empty", "invented", "malformed", "error", "throws out most"],
)
def test_a_poor_answer_leaves_what_the_rules_found(rig, given):
    path = rig.say(ORDERS, MONEY, "From now on, always run ruff before committing.")
    before = {memory.id: memory.status for memory in rig.memories().values()}
    rig.replies(given)

    rig.summarize(path)

    assert len(before) == 3
    assert {memory.id: memory.status for memory in rig.memories().values()} == before
    assert rig.space().vault.catalog.session_note(path.stem).digest.conclusions


@pytest.mark.pitfall(21)
def test_a_model_retires_what_the_rules_missed_in_a_commit_that_can_be_reverted(rig):
    rig.say(ORDERS)
    [old] = rig.memories()
    path = rig.say("hm, the elephant lost. Cockroach, for orders", start=JUNE)
    rig.replies(answer(item("Cockroach, for orders", "Orders live in Cockroach", replaces=["K1"])))

    rig.summarize(path)

    assert rig.statuses() == {old: Status.SUPERSEDED, "Orders live in Cockroach": Status.ACTIVE}
    commit = rig.box.git("log", "--format=%H", "--grep=^Reverse").strip()
    rig.box.git("revert", "--no-edit", commit)
    assert rig.statuses() == {old: Status.ACTIVE}


def test_what_a_rejected_draft_had_retired_stands_again(rig):
    rig.say(ORDERS)
    [old] = rig.memories()
    said = "We decided to store orders in Redis instead of Postgres.", "invoices, think PDF"
    path = rig.say(*said, start=JUNE)
    assert rig.statuses()[old] is Status.SUPERSEDED
    rig.replies(answer(item("invoices, think PDF", "Invoices are PDF")))

    rig.summarize(path)

    assert old in rig.api.sent()
    assert sorted(rig.statuses().values()) == [Status.ACTIVE, Status.ACTIVE, Status.PENDING]


@pytest.mark.pitfall(21)
@pytest.mark.parametrize("claims", [[], ["Every queue is gone"]], ids=["no claim", "one claim"])
def test_marking_everything_obsolete_retires_nothing(rig, claims):
    space = rig.space()
    for number in range(30):
        kind = "todo" if number % 2 else "fact"
        remember(space, f"Queue q{number} has consumer c{number}", type=kind)
    file = next((rig.box.vault / "memories").glob("*.md"))
    file.write_text(file.read_text().replace("\ntype:", "\npinned: true\ntype:"))
    path = rig.say("every queue is gone, tidy up", start=datetime.now(UTC) + timedelta(hours=1))
    labels = [f"K{number}" for number in range(1, 31)]
    items = [item("every queue is gone", claim, replaces=labels) for claim in claims]
    rig.replies(answer(*items, finished=[{"label": one, "quote": "tidy up"} for one in labels]))

    rig.summarize(path)

    assert len(rows_in(rig.api.requests[0]["messages"][0]["content"], "label")) == 30
    assert sum(m.is_active for title, m in rig.memories().items() if "consumer" in title) == 30


def test_of_many_memories_the_model_sees_the_nearest(rig, monkeypatch):
    monkeypatch.setattr(known, "MOST_KNOWN", 2)
    rig.say(ORDERS, MONEY, "From now on, always run ruff before committing.")
    rig.summarize(rig.say("are floats fine for money in the report?", start=JUNE))
    assert "never use floats" in rig.api.sent().lower() and "ruff" not in rig.api.sent()


def test_a_forgotten_memory_is_neither_sent_nor_brought_back(rig):
    path = rig.say(ORDERS, "What time is it?")
    next((rig.box.vault / "memories").glob("*.md")).unlink()
    rig.box.run("memories")
    rig.replies(answer(REWORDED))

    rig.summarize(path)

    assert rig.memories() == {} and "Postgres" not in rig.api.sent()


@pytest.mark.pitfall(2)
def test_only_new_turns_are_sent_and_none_is_dropped(rig):
    said = [f"Look at step {number}." for number in range(250)]
    path = rig.say(*said)
    rig.summarize(path, session_window=100)
    rig.say("One more.", path=path)
    rig.summarize(path)
    rig.summarize(path)

    sent = rig.turns_sent()
    assert [len(window) for window in sent] == [100] * 5 + [2]
    assert [turn for window in sent for turn in window if turn != "Right."] == [*said, "One more."]


@pytest.mark.pitfall(2)
def test_a_huge_turn_is_capped_and_a_long_one_is_read_whole(rig):
    long = " ".join(f"Word {number}." for number in range(7000))
    rig.summarize(rig.say(long, "x " * 1_000_000))
    sent = "".join(turn for window in rig.turns_sent() for turn in window)
    assert long in sent and len(sent) < 200_000


@pytest.mark.pitfall(2)
def test_a_window_that_always_fails_is_left_to_the_rules_after_three_tries(rig, monkeypatch):
    monkeypatch.setattr(worker, "BACKOFF", 0)
    path = rig.say("First.", ORDERS, "Last.")
    rig.replies(lambda prompt: 400 if rows_in(prompt, "turn")[0]["text"] == ORDERS else answer())

    rig.summarize(path, session_window=2)
    for _ in range(5):
        rig.work(retry=False)

    assert [window[0] for window in rig.turns_sent()] == ["First.", *[ORDERS] * 3, "Last."]
    assert list(rig.statuses().values()) == [Status.ACTIVE] and rig.jobs() == []


@pytest.mark.pitfall(2)
def test_the_daily_cap_postpones_the_job_and_is_no_failure(rig, monkeypatch):
    path = rig.say("First.", "Second.")
    rig.replies(lambda prompt: spending.settle(0, 9000) or answer())

    rig.summarize(path, session_window=2, daily_tokens=10_000)

    [job] = rig.jobs()
    assert job.tries == 0 and job.retry_at > time.time() and rig.problems() == []
    assert "9,110 of 200,000 tokens" in rig.box.run("status")
    monkeypatch.setattr("vaultmem.dates.now", lambda: datetime.now(UTC) + timedelta(days=1))
    rig.work()
    assert [window[0] for window in rig.turns_sent()] == ["First.", "Second."]


@pytest.mark.pitfall(11)
@pytest.mark.pitfall(26)
def test_a_failure_is_kept_shown_and_cleared(rig, monkeypatch):
    monkeypatch.setattr(worker, "BACKOFF", 0)
    path = rig.say(ORDERS)
    rig.replies(401)
    for _ in range(6):
        rig.space().enqueue(queue.SUMMARIZE, path.stem)
        rig.work(retry=False)

    assert len(rig.api.requests) == 3 and len(rig.jobs()) == 1
    assert "(401)" in rig.box.run("status")
    doctor = rig.box.call("doctor", "--format", "json", env={"VAULTMEM_SUMMARIZER": "anthropic"})
    failed = [row for row in json.loads(doctor.stdout) if "(401)" in row["detail"]]
    assert failed and all("ANTHROPIC_API_KEY" in row["fix"] and not row["ok"] for row in failed)
    assert "(401)" in json.dumps(rig.box.hook("SessionStart", source="startup"))

    rig.replies(answer(REWORDED))
    rig.box.run("capture")
    assert list(rig.memories()) == [REWORDED["title"]]
    assert rig.jobs() == [] and rig.problems() == []


def test_the_vault_is_free_during_a_call(rig):
    path = rig.say(ORDERS)
    rig.replies(lambda prompt: rig.box.run("remember", MONEY, timeout=60) and answer(REWORDED))
    rig.summarize(path)
    assert len(rig.memories()) == 2 and REWORDED["title"] in rig.memories()


def test_an_answer_about_turns_that_were_removed_meanwhile_is_dropped(rig):
    path = rig.say("the codename, think Walrus")

    def purge_and_answer(prompt):
        rig.space().vault.journal.rewrite(path.stem, lambda turn: None)
        return answer(item("think Walrus", "The codename is Walrus"))

    rig.replies(purge_and_answer)
    rig.summarize(path)
    assert rig.memories() == {} and len(rig.api.requests) == 1


def test_privacy_mode_stops_a_job_that_is_under_way(rig):
    path = rig.say("First.", "Second.")
    rig.replies(lambda prompt: rig.box.run("config", "local_only", "true") and answer())
    rig.summarize(path, session_window=2)
    assert len(rig.api.requests) == 1


def test_no_memory_of_a_private_project_is_shown_to_a_cloud_model(rig):
    private = rig.box.neighbour("clinic").init("--local-only", "--vault", rig.box.vault)
    private.remember("Orders name the patient Walrus")
    private.remember("Orders come from doctor Heron", "--collection", "personal")
    rig.summarize(rig.say(ORDERS, start=datetime.now(UTC) + timedelta(hours=1)))
    assert "Walrus" not in rig.api.sent() and "Heron" not in rig.api.sent()


@pytest.mark.parametrize(
    ("settings", "session", "chosen"),
    [
        ({}, {}, "claude-code"),
        ({}, {"live": False}, "rules"),
        ({}, {"agent": "codex"}, "rules"),
        ({"summarizer": "anthropic"}, {"agent": "codex", "live": False}, "anthropic"),
        ({"local_only": True}, {}, "rules"),
        ({"local_only": True, "llama_model": "a.gguf"}, {}, "llama"),
        ({"local_only": True, "summarizer": "claude-code"}, {}, "rules"),
        ({"local_only": True, "summarizer": "anthropic", "llama_model": "a.gguf"}, {}, "llama"),
    ],
)
def test_what_runs_follows_the_settings_and_the_session(
    space, monkeypatch, settings, session, chosen
):
    monkeypatch.setattr(summarizers, "find_client", lambda: "claude")
    space = Workspace(space.project, settings)
    assert summarizers.choice(space, **session).name == chosen
    space.project.initialised = False
    assert summarizers.choice(space, **session).name == "rules"


def test_import_shows_an_estimate_and_who_pays(rig):
    rig.replies(answer(REWORDED))
    output = rig.box.run("import", rig.box.transcript(ORDERS), "--summarizer", "anthropic")
    assert "1 call(s)" in output and "paid by the key in ANTHROPIC_API_KEY" in output
    assert list(rig.memories()) == [REWORDED["title"]]


@pytest.mark.pitfall(1)
@pytest.mark.parametrize("ending", ["time-out", "SIGTERM"])
def test_a_summarizer_that_never_returns_runs_once_and_leaves_no_process(shop, ending):
    pids = shop.home / "pids"
    hanging = shop.write(
        shop.home / "bin/claude", f"#!/bin/sh\necho $$ $PPID >> '{pids}'\nsleep 600\n"
    )
    hanging.chmod(0o755)
    shop.env |= {
        "PATH": f"{hanging.parent}{os.pathsep}{shop.env['PATH']}",
        "VAULTMEM_SUMMARIZER": "auto",
        "VAULTMEM_SUMMARIZER_TIMEOUT": "3" if ending == "time-out" else "60",
    }
    path = shop.transcript(ORDERS)
    for event in ["SessionEnd", *["Stop"] * 20 * (ending == "time-out")]:
        shop.hook(event, path, wait=False)
    if ending == "SIGTERM":
        while shop.workers() and not (pids.exists() and pids.read_text()):
            time.sleep(0.05)
        os.kill(int(pids.read_text().split()[1]), signal.SIGTERM)
    shop.wait()

    client, _ = pids.read_text().split()
    with pytest.raises(ProcessLookupError):
        os.kill(int(client), 0)
    assert len(shop.texts()) == 1 and len(list(shop.data.glob("journal/*/queue/*"))) >= 1


@pytest.mark.pitfall(3)
@pytest.mark.pitfall(26)
@pytest.mark.parametrize("on_path", [True, False][: 1 + os.path.exists("/proc/self/exe")])
def test_a_live_session_gets_one_call_that_fires_no_hook(box, claude, on_path):
    del box.env["VAULTMEM_SUMMARIZER"]
    if on_path:
        claude.put_on_path()
    box.init("--scope", "user")
    box.init()
    settings = json.loads((claude.config / "settings.json").read_text())
    log = box.home / "starts.log"
    counter = {"hooks": [{"type": "command", "command": f"echo started >> '{log}'"}]}
    settings["hooks"]["SessionStart"].append(counter)
    (claude.config / "settings.json").write_text(json.dumps(settings))
    claude.api.respond = lambda body: (
        blocks_for(body, answer(REWORDED)) if "StructuredOutput" in str(body) else [text("Right.")]
    )

    claude.ask(ORDERS)
    box.wait()

    assert box.texts() == [REWORDED["title"]]
    assert sum("StructuredOutput" in str(request) for request in claude.api.requests) == 1
    assert log.read_text() == "started\n" and len(claude.transcripts()) == 1
    assert list(box.data.glob("journal/*/queue/*")) == []
