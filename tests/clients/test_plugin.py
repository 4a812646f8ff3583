"""The plugin, installed from this repository into the real client."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.fixtures.box import EXECUTABLE
from vaultmem import __version__
from vaultmem.agents.installer import TIMEOUTS
from vaultmem.agents.registry import AGENTS

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def plugged(box, claude):
    """The client with the plugin, but with no vaultmem on PATH."""
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(REPOSITORY / name, box.home / "market" / name)
    for arguments in (
        ("marketplace", "add", box.home / "market"),
        ("install", "vaultmem@vaultmem"),
    ):
        done = claude.run("plugin", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
    box.env["PATH"] = os.pathsep.join(
        folder
        for folder in box.env["PATH"].split(os.pathsep)
        if not Path(folder, "vaultmem").exists()
    )
    return claude


def put_program_on_path(box):
    (box.home / "bin").mkdir()
    (box.home / "bin/vaultmem").symlink_to(EXECUTABLE)
    box.env["PATH"] = f"{box.home / 'bin'}{os.pathsep}{box.env['PATH']}"


@pytest.mark.parametrize("folder", [".", "plugin"])
def test_the_marketplace_and_the_plugin_are_valid(claude, folder):
    done = claude.run("plugin", "validate", "--strict", REPOSITORY / folder)

    assert done.returncode == 0, done.stdout + done.stderr


def test_the_plugin_keeps_in_step_with_the_program():
    manifest = json.loads((REPOSITORY / "plugin/.claude-plugin/plugin.json").read_bytes())
    hooks = json.loads((REPOSITORY / "plugin/hooks/hooks.json").read_bytes())["hooks"]

    assert manifest["version"] == __version__
    assert {event: groups[0]["hooks"][0]["timeout"] for event, groups in hooks.items()} == TIMEOUTS
    assert hooks["PostToolUse"][0]["matcher"] == AGENTS["claude-code"].installer.file_tools


def test_the_plugin_alone_captures_briefs_and_recalls(box, plugged):
    put_program_on_path(box)
    plugged.ask("Remember: refunds go through the retry queue, never straight to the gateway.")
    plugged.ask("Hello.")
    assert plugged.model_saw("never straight to the gateway")
    assert plugged.model_saw("mcp__plugin_vaultmem_vaultmem__search")

    box.run("config", "brief_budget", "500")
    box.remember("The ledger export runs nightly. " + "It is slow on the replica. " * 30)
    plugged.ask("When does the ledger export run?")

    assert plugged.model_saw("The ledger export runs nightly")
    assert [path.name for path in box.root.iterdir()] == [".git"]


@pytest.mark.parametrize("scopes", [["local"], ["user"], ["project", "user"], ["colleague"]])
def test_with_init_as_well_nothing_runs_twice(box, plugged, scopes):
    put_program_on_path(box)
    if scopes == ["colleague"]:
        colleague = box.neighbour("theirs").init("--scope", "project")
        box.write(".claude/settings.json", (colleague.root / ".claude/settings.json").read_bytes())
        box.write(".mcp.json", (colleague.root / ".mcp.json").read_bytes())
    else:
        for scope in scopes:
            box.init("--scope", scope)

    plugged.ask("Hello.")

    box.wait()
    [log] = box.data.glob("state/*/injections/*.jsonl")
    kinds = [json.loads(line)["kind"] for line in log.read_text().splitlines()]
    assert kinds.count("brief") == 1 and kinds.count("prompt") <= 1
    names = ("mcp__vaultmem__sessions", "mcp__plugin_vaultmem_vaultmem__sessions")
    assert sum(map(plugged.model_saw, names)) == 1


def test_without_the_program_it_says_once_how_to_install_it(plugged):
    results = [plugged.ask("Hello.") for _ in range(2)]

    told = ["pipx install ." in path.read_text() for path in plugged.transcripts()]
    assert sorted(told) == [False, True]
    assert [result["result"] for result in results] == ["ok", "ok"]
    assert not any("hook_non_blocking_error" in path.read_text() for path in plugged.transcripts())


def test_the_text_of_a_command_stays_text(box, plugged):
    put_program_on_path(box)
    said = 'Builds run with !`touch made` and $(touch made) in "CI"'

    plugged.ask(f"/vaultmem:remember {said}", "--allowedTools", "Bash")
    assert plugged.model_saw("word for word")
    plugged.ask("/vaultmem:forget Remember: we always use Yarn")

    box.wait()
    assert not (box.root / "made").exists()
    assert box.texts() == [said]


def test_the_pause_command_stops_capture_until_resume(box, plugged):
    put_program_on_path(box)

    plugged.ask("/vaultmem:pause")
    plugged.ask("Remember: prices are always stored in integer cents.")
    plugged.ask("/vaultmem:resume")
    plugged.ask("Remember: invoices are numbered per calendar year.")

    box.wait()
    [kept] = box.texts()
    assert "calendar year" in kept
