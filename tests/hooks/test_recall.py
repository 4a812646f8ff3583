"""Recall by prompt and by file, through the hook command."""

import json
import re

import pytest

from vaultmem import injections, projects
from vaultmem.hooks import recall as hook
from vaultmem.memory import MEMORY_ID

ORDERS = "Orders live in PostgreSQL because refunds need transactions."
STORE = "Never cache totals in orders/store.py."
PROMPT = "add a refunds table to the orders database"


def prompt(box, text, **fields):
    return box.context("UserPromptSubmit", prompt=text, **fields)


def read(box, path, **fields):
    tool_input = {"file_path": str(box.root / path)}
    return box.context("PostToolUse", tool_name="Read", tool_input=tool_input, **fields)


def test_a_memory_comes_fenced_with_id_and_date_and_only_once_a_session(shop):
    kept = shop.remember(ORDERS)

    context = prompt(shop, PROMPT)

    assert context == shop.run("recall", PROMPT).strip()
    assert re.fullmatch(r"(?s)<vaultmem-notes>\n.*\n</vaultmem-notes>", context)
    assert f"({kept['id']}, {kept['created'][:10]}" in context
    assert prompt(shop, PROMPT) == ""
    assert prompt(shop, PROMPT, session_id="another") == context


def test_a_compaction_makes_room_for_a_memory_again(shop, serve):
    serve().call("remember", text=ORDERS)  # An agent's note is in no brief.
    shop.hook("SessionStart", source="startup")
    assert "PostgreSQL" in prompt(shop, PROMPT)

    shop.hook("SessionStart", source="resume")
    assert prompt(shop, PROMPT) == ""

    shop.hook("SessionStart", source="compact")
    assert "PostgreSQL" in prompt(shop, PROMPT)


def test_what_the_brief_holds_is_not_recalled(shop):
    shop.remember(ORDERS)
    shop.hook("SessionStart", source="startup")

    assert prompt(shop, PROMPT) == ""


def test_each_typed_prompt_is_counted_and_its_text_is_not_kept(shop):
    kept = shop.remember(ORDERS)["id"]

    assert prompt(shop, f"<task-notification>{PROMPT}</task-notification>") == ""
    assert prompt(shop, "thanks, wombat") == ""
    prompt(shop, PROMPT)

    logged = injections.since(projects.find(str(shop.root)).id)
    assert [one.ids for one in logged if one.kind == injections.PROMPT] == [[], [kept]]
    assert not shop.files_holding("wombat")


def test_a_short_follow_up_leans_on_the_prompt_before(shop):
    transcript = shop.say(PROMPT, "Shall I?")
    kept = shop.remember(ORDERS)["id"]

    assert prompt(shop, "yes, go ahead") == ""
    assert prompt(shop, "thanks, bye", transcript=transcript) == ""
    assert kept in prompt(shop, "yes, go ahead", transcript=transcript)


@pytest.mark.pitfall(14)
def test_huge_memories_and_broken_text_stay_under_the_cap(shop, english_model):
    vault = shop.vault
    for number in range(300):
        about = "refunds table of the orders database" if number < 50 else "garden gate"
        emoji = "🦉" * (6000 if number == 0 else 300)
        shop.write(vault / f"memories/{number}.md", f"Rule {number} for the {about} {emoji}\n")
    env = {"VAULTMEM_RECALL_LIMIT": 50, "VAULTMEM_EMBEDDING_MODEL": english_model}
    shop.run("reindex", env=env)

    context = prompt(shop, f"{PROMPT} \ud83e", env=env)

    assert 5000 < len(context.encode("utf-16-le")) // 2 < 10_000
    assert context.endswith("</vaultmem-notes>")
    [logged] = injections.since(projects.find(str(shop.root)).id)
    assert logged.ids == MEMORY_ID.findall(context)


def test_the_request_after_a_megabyte_of_log_is_heard(shop):
    kept = shop.remember(ORDERS)["id"]
    log = "2026-03-09 12:00:01 INFO worker heartbeat ok\n" * 25_000

    assert kept in prompt(shop, f"{log}\n{'-' * 200}\nNow {PROMPT}.")


def test_past_its_deadline_the_hook_is_silent_and_leaves_the_index_to_the_worker(shop, monkeypatch):
    def too_slow(seconds, work):
        raise TimeoutError

    shop.remember(ORDERS)
    monkeypatch.setattr(hook, "within", too_slow)
    project = projects.find(str(shop.root))

    assert hook.on_prompt({"prompt": PROMPT}, project, {}, "claude-code") == ""

    shop.wait()
    assert list(shop.data.rglob("index/*"))


def test_a_file_brings_the_memories_that_name_it_once(shop):
    kept = shop.remember(STORE)["id"]

    assert read(shop, "users/store.py") == ""
    assert read(shop, shop.home / "elsewhere/orders/store.py") == ""
    assert kept in read(shop, "orders/store.py", agent_id="a subagent")
    assert kept in read(shop, "orders/store.py")
    assert read(shop, "orders/store.py") == ""
    assert prompt(shop, "can we cache the totals in orders/store.py?") == ""


def test_recall_by_file_follows_the_vault(shop):
    assert read(shop, "db/migrations/001.sql") == ""

    note = shop.write(
        shop.vault / "memories/forward.md", "---\nfiles: [db/migrations/]\n---\nForward only.\n"
    )
    shop.write(note.with_name("bare.md"), "Sort the keys of settings.toml.\n")
    assert "Forward only" in read(shop, "db/migrations/001.sql")
    assert "Sort the keys" in read(shop, "app/settings.toml")

    note.unlink()
    assert read(shop, "db/migrations/001.sql", session_id="later") == ""


def test_a_codex_patch_names_its_files(shop):
    kept = shop.remember(STORE)["id"]
    patch = "*** Begin Patch\n*** Update File: store.py\n@@\n-a\n+b\n*** End Patch"
    folder = shop.write("orders/store.py", "a\n").parent

    fields = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    assert kept in shop.context("PostToolUse", cwd=folder, **fields)


def test_a_file_that_no_memory_names_loads_no_workflow(shop):
    shop.remember(STORE)
    prompt(shop, "hello")
    payload = {"hook_event_name": "PostToolUse", "tool_input": {"file_path": "README.md"}}

    done = shop.call("hook", stdin=json.dumps(payload), env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert "vaultmem.named_files" in done.stderr
    assert "vaultmem.workflows" not in done.stderr
    assert not any("store.py" in path.read_text() for path in shop.data.rglob("named-files/*"))


@pytest.mark.parametrize("odd", [None, 7, [], {"file_path": 7}, {"file_path": "a\0b"}])
def test_an_odd_payload_gets_silence_and_is_no_failure(shop, odd):
    assert shop.hook("PostToolUse", tool_input=odd) == {}
    assert shop.hook("UserPromptSubmit", prompt=odd) == {}
    assert not list(shop.data.rglob("problems/*.json"))
