import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import vaultmem
from tests.fixtures.box import EXECUTABLE, Box

EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"]


@pytest.mark.pitfall(15)
@pytest.mark.parametrize(
    "stdin",
    ["", "not json", "[1]", '{"hook_event_name": 7, "cwd": []}', "[" * 100_000 + "}"],
    ids=range(5),
)
def test_bad_arguments_and_bad_json_never_fail_a_session(shop, stdin):
    done = shop.call("hook", "--no-such-option", "x", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.pitfall(15)
def test_a_hooks_failure_shows_in_status_doctor_and_the_next_session(shop):
    shop.run("hook", stdin="not json")
    assert "A hook failed" in shop.hook("SessionStart")["systemMessage"]
    assert "A hook failed" in shop.run("status") and "A hook failed" in shop.call("doctor").stdout
    shop.hook("Stop", shop.transcript("Hello", "Hi."))
    assert "A hook failed" not in shop.run("status")


@pytest.mark.pitfall(15)
@pytest.mark.parametrize("sent", [b"", b"{", b'{"hook_event_name": "SessionEnd"}'])
def test_stdin_left_open_does_not_hold_a_hook(shop, sent):
    with subprocess.Popen([EXECUTABLE, "hook"], stdin=subprocess.PIPE, env=shop.env) as hook:
        hook.stdin.write(sent)
        hook.stdin.flush()
        assert hook.wait(timeout=60) == 0


def test_a_long_event_is_answered_though_stdin_stays_open(shop):
    event = json.dumps({"hook_event_name": "Doctor", "filler": "}" * 20_000_000}).encode()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([EXECUTABLE, "hook"], env=shop.env, **pipes) as hook:
        hook.stdin.write(event)
        hook.stdin.flush()
        assert hook.stdout.read().startswith(b"vaultmem ")


def test_endless_input_is_given_up(shop):
    with open("/dev/zero", "rb") as endless:
        subprocess.run([EXECUTABLE, "hook"], stdin=endless, env=shop.env, check=True, timeout=60)
    assert "64 MB" in shop.run("status")


def test_help_is_shown_by_either_option(box):
    assert "Usage" in box.run("hook", "-h") == box.run("hook", "--help")


def can_detach_without_subprocess():
    try:
        child = os.posix_spawn(sys.executable, [sys.executable, "-Sc", ""], {}, setsid=True)
    except (AttributeError, NotImplementedError):
        return False
    os.waitpid(child, 0)
    return True


@pytest.mark.pitfall(15)
@pytest.mark.parametrize("event", ["SessionStart", "Stop", "PreCompact", "SessionEnd"])
def test_the_usual_path_needs_only_the_lightest_standard_library(shop, event):
    shop.init("--agent", "codex").remember("Logs go to Loki")
    shop.hook("SessionStart", args=["--agent", "codex"])
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(shop.root)}
    done = subprocess.run(
        [sys.executable, "-S", "-X", "importtime", "-m", "vaultmem", "hook", "--agent", "codex"],
        input=json.dumps(payload),
        env=shop.env | {"PYTHONPATH": str(Path(vaultmem.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "vaultmem.queue" in imported
    assert not imported & {"pathlib", "typing", "dataclasses", "click", "msgspec"}
    assert "subprocess" not in imported or not can_detach_without_subprocess()
    assert ("Loki" in done.stdout) if event == "SessionStart" else done.stdout == ""


def test_a_first_brief_that_misses_its_deadline_is_ready_for_the_next_session(shop):
    shop.init("--agent", "codex").remember("Logs go to Loki")
    code = "from vaultmem.hooks import entry, start; start.DEADLINE = 0; "
    code += "start._prepare = lambda *_: __import__('time').sleep(60); "
    code += "entry.main(['--agent', 'codex'])"
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s"})

    def start_slowly():
        argv = [sys.executable, "-c", code]
        answer = subprocess.check_output(argv, input=event, env=shop.env, text=True)
        shop.wait()
        return answer

    assert start_slowly() == ""
    assert "Loki" in start_slowly()


@pytest.mark.pitfall(15)
@pytest.mark.parametrize("event", EVENTS)
def test_a_home_that_cannot_be_written_fails_no_session(shop, event):
    for folder in ("journal", "state"):
        shutil.rmtree(shop.data / folder)
        shop.write(shop.data / folder, "a file in the folder's place")
    answer = shop.hook(event, prompt="Hello")
    assert ("systemMessage" in answer) == (event == "SessionStart")


@pytest.mark.pitfall(19)
def test_a_queued_job_holds_no_text(shop):
    (shop.vault / "vault.yaml").unlink()  # So that the job stays.
    shop.hook("Stop", shop.transcript("zanzibar", "zanzibar"), last_assistant_message="zanzibar")
    assert list(shop.data.glob("journal/*/queue/*.json")) and shop.files_holding("zanzibar") == []


def test_a_session_stays_in_the_project_that_it_was_launched_in(shop):
    blog = shop.neighbour("blog").init()
    transcript = shop.transcript("Remember: deploys happen on Tuesdays.", "Noted.")
    shop.hook("Stop", transcript, cwd=blog.root, env={"CLAUDE_PROJECT_DIR": shop.root})
    assert len(shop.texts()) == 1 and blog.texts() == []


def test_under_user_scope_a_project_gets_a_vault_and_no_file(box):
    box.init("--scope", "user")
    blog = box.neighbour("blog")
    blog.hook("Stop", blog.transcript("Remember: deploys happen on Tuesdays.", "Noted."))
    assert "Tuesdays" in blog.context("SessionStart")
    assert [path.name for path in blog.root.iterdir()] == [".git"] and box.texts() == []


@pytest.mark.pitfall(17)
def test_text_survives_a_home_with_spaces_and_a_legacy_code_page(box):
    odd = Box(box.home / "Test Üser")
    odd.env["PYTHONIOENCODING"] = "cp1252"
    odd.init("--agent", "codex")
    odd.hook("Stop", odd.transcript("Remember: the button says 予約 ✓", "Noted."))
    assert "予約 ✓" in odd.run("memories") and "予約 ✓" in odd.git("log")
    assert "予約 ✓" in odd.context("SessionStart", args=["--agent", "codex"])
