"""`init`, `uninstall`, and what `doctor` says of the agents."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.fixtures.box import EXECUTABLE
from vaultmem import __version__
from vaultmem.agents import program
from vaultmem.agents.installer import TIMEOUTS, Scope
from vaultmem.agents.registry import AGENTS
from vaultmem.cli import setup
from vaultmem.workflows.setup.agent_checks import agent_checks

BOTH = ("--agent", "claude-code", "--agent", "codex")
LOCAL = ".claude/settings.local.json"
THEIRS = """{
\t"permissions": {"allow": ["Bash(ls)", "mcp__vaultmem__show"]},
\t"env": {"NAME": "caf\\u00e9"},
\t"hooks": {
\t\t"Stop": [{"hooks": [{"type": "command", "command": "notify-send vaultmem done"}]}],
\t\t"PreCompact": []
\t}
}"""
TOML = '# Mine.\nmodel = "m"  # why\n\n[mcp_servers.docs]\ncommand = "docs"\n\n[tui]\nx = 1\n'


def everything(box):
    """Each file and folder of the user's, less our own home and the project's link."""
    found = [p for p in box.home.rglob("*") if box.data not in (p, *p.parents)]
    kept = [p for p in found if ".git" not in p.parts or p.name == "exclude"]
    return {p: (p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in kept}


def status(box):
    return box.git("status", "--porcelain", "--untracked-files=all", cwd=box.root)


def failures(box):
    return {check.check: check for check in agent_checks(box.root) if not check.ok}


def in_sh(box, command, **env):
    payload = '{"hook_event_name": "Doctor"}'
    options = {"env": box.env | env, "input": payload, "capture_output": True, "text": True}
    return subprocess.run(["/bin/sh", "-c", command], **options)


def test_the_command_lines_choices_are_the_real_ones():
    assert (tuple(AGENTS), tuple(Scope)) == (setup.AGENT_NAMES, setup.SCOPES)


@pytest.mark.pitfall(16)
@pytest.mark.parametrize("lived_in", [False, True])
@pytest.mark.parametrize("scope", Scope)
def test_init_can_be_repeated_and_uninstall_gives_back_every_byte(box, scope, lived_in):
    if lived_in:
        dotfiles = box.write(box.home / "dotfiles/settings.json", THEIRS)
        dotfiles.chmod(0o640)
        box.write(box.home / ".codex/config.toml", TOML)
        box.write(box.home / ".claude.json", '{\r\n  "projects": {},\r\n  "n": 1.10\r\n}\r\n')
        box.write(".claude/settings.json", "\ufeff" + THEIRS)
        box.write(LOCAL, THEIRS)
        box.write(".mcp.json", "{}\n")
        box.write("CLAUDE.local.md", "Mine.")
        box.write(".gitignore", "CLAUDE.local.md\n")
        (box.root / ".codex").mkdir()
        (box.home / ".claude").mkdir()
        (box.home / ".claude/settings.json").symlink_to(dotfiles)
    before, git_before = everything(box), status(box)

    box.init("--scope", scope, *BOTH).remember("Prices are stored in cents")
    installed = everything(box)
    box.init("--scope", scope, *BOTH)

    assert everything(box) == installed != before
    assert set(AGENTS["claude-code"].installer.commands(scope, box.root)) == set(TIMEOUTS)
    assert list(failures(box)) == ["Codex hook trust"]
    assert scope is Scope.PROJECT or status(box) == git_before
    box.run("uninstall")
    assert everything(box) == before
    assert box.texts() == ["Prices are stored in cents"]
    assert everything(box) == before


@pytest.mark.pitfall(16)
def test_what_was_added_since_init_stays(box):
    box.init(*BOTH)
    settings = json.loads((box.root / LOCAL).read_bytes())
    theirs = {"type": "command", "command": "say done"}
    settings["hooks"]["Stop"][0]["hooks"].append(theirs)
    box.write(LOCAL, json.dumps(settings))
    toml = box.home / ".codex/config.toml"
    toml.write_text(
        toml.read_text() + '[mcp_servers.vaultmem.env]\nA = "b"\n# Mine.\n[tui]\nx = 1\n'
    )

    box.run("uninstall")

    assert json.loads((box.root / LOCAL).read_bytes()) == {"hooks": {"Stop": [{"hooks": [theirs]}]}}
    assert toml.read_text() == "# Mine.\n[tui]\nx = 1\n"
    assert status(box) == ""


@pytest.mark.pitfall(16)
@pytest.mark.parametrize(
    ("name", "content"),
    [
        (f"shop/{LOCAL}", '{"hooks": {},}'),
        (f"shop/{LOCAL}", "[]"),
        (f"shop/{LOCAL}", '{"hooks": {"Stop": {}}}'),
        (f"shop/{LOCAL}", '{"a": NaN}'),
        (f"shop/{LOCAL}", b"\xff\xfe{\0}\0"),
        ("shop/.claude", "a file"),
        ("shop/.claude/settings.json", "{"),
        (".claude.json", '{"projects": 3}'),
        (".codex/config.toml", "model = "),
        (".codex/config.toml", 'mcp_servers = { docs = { command = "d" } }\n'),
        (".codex/config.toml", '[mcp_servers.vaultmem]\ncommand = "another"\n'),
    ],
)
def test_a_bad_settings_file_is_refused_before_anything_is_written(box, name, content):
    path = box.write(box.home / name, content)
    before = everything(box)

    message = box.refused("init", *BOTH)

    assert str(path) in message and "Nothing was changed" in message
    assert everything(box) == before
    assert not (box.data / "vaults").exists()


@pytest.mark.parametrize(
    "toml",
    [
        'mcp_servers.docs.command = "d"\nmodel = "m"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "b"\n',
        '[mcp_servers.a]\ncommand = "a"\n\n# The screen.\n[tui]\nx = 1\n',
        '[mcp_servers.a]\r\ncommand = "a"\r\n# The end.',
        "[mcp_servers]\n",
        "# Only a comment.\n",
    ],
)
def test_any_way_of_writing_codex_settings_survives(box, toml):
    path = box.write(box.home / ".codex/config.toml", toml)

    box.init("--agent", "codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["vaultmem"]["args"] == ["mcp"]
    box.run("uninstall")

    assert path.read_bytes() == toml.encode()


def test_committed_files_name_no_path_and_a_colleagues_uninstall_leaves_them(box):
    box.init("--scope", "project", "--shared", *BOTH).remember("Prices are stored in cents")
    box.git("add", ".", cwd=box.root)
    box.git("commit", "-qm", "Add vaultmem", cwd=box.root)
    committed = box.git("show", cwd=box.root)
    box.git("clone", "-q", box.root, box.home / "clone", cwd=box.home)
    colleague = box.neighbour("clone").init()

    assert "Prices are stored in cents" in committed and "vaultmem hook --shared" in committed
    assert str(box.home) not in committed and sys.prefix not in committed
    assert "committed hooks" in colleague.run("uninstall")
    assert status(colleague) == ""


def test_a_committed_local_settings_file_gets_no_machine_path(box):
    box.write(LOCAL, "{}")
    box.git("add", ".", cwd=box.root)

    assert "git rm --cached" in box.refused("init")


def test_codex_hooks_stay_while_another_project_uses_them(box):
    blog = box.neighbour("blog").init("--agent", "codex")
    box.init("--agent", "codex").run("uninstall")
    assert (box.home / ".codex/hooks.json").exists()

    blog.run("uninstall")

    assert not (box.home / ".codex").exists()


@pytest.mark.pitfall(16)
def test_uninstall_refuses_a_broken_file_only_of_an_agent_in_use(shop):
    shop.write(shop.home / ".codex/config.toml", "model = ")
    good = (shop.root / LOCAL).read_bytes()
    shop.write(LOCAL, good + b",")
    before = everything(shop)
    assert LOCAL in shop.refused("uninstall") and everything(shop) == before

    shop.write(LOCAL, good)
    shop.run("uninstall")

    assert not (shop.root / ".claude").exists()


def test_one_scope_can_be_removed_alone(box):
    box.init().init("--scope", "user")

    assert "every project" in box.run("uninstall", "--scope", "local")

    assert not (box.root / ".claude").exists()
    assert failures(box) == {}


@pytest.mark.pitfall(5)
def test_init_in_a_worktree_or_subfolder_sets_up_the_whole_project(box):
    box.git("commit", "--allow-empty", "-qm", "Start", cwd=box.root)
    box.git("worktree", "add", "-q", "../feature", cwd=box.root)
    folder = box.write(box.home / "feature/web/a.txt", "").parent

    box.init(cwd=folder)

    assert failures(box) == {} and status(box) == ""
    assert box.run("path") == box.run("path", cwd=folder)


@pytest.mark.pitfall(17)
@pytest.mark.pitfall(25)
def test_the_hook_starts_from_any_path_and_outlives_its_install(box, monkeypatch):
    script = box.home / "Test Üser's $HOME" / "vaultmem"
    script.parent.mkdir()
    script.symlink_to(EXECUTABLE)
    monkeypatch.setattr(sys, "argv", [str(script)])
    start, stop = (program.hook_command(event, [], False) for event in ("SessionStart", "Stop"))
    on_path = f"{Path(EXECUTABLE).parent}{os.pathsep}{box.env['PATH']}"
    assert shlex.split(stop)[0] == str(script)
    assert in_sh(box, stop, PATH="/nowhere").stdout == f"vaultmem {__version__}\n"

    script.unlink()
    assert in_sh(box, stop, PATH=on_path).stdout == f"vaultmem {__version__}\n"

    box.write(script, "#!/bin/sh\necho usage >&2; exit 2\n").chmod(0o755)
    done = in_sh(box, stop, PATH=str(script.parent))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "could not start" in json.loads(in_sh(box, start, PATH="").stdout)["systemMessage"]


@pytest.mark.pitfall(25)
def test_doctor_finds_a_removed_install_and_init_repairs_it(box):
    assert list(failures(box)) == ["hooks"]
    before = everything(box.init(*BOTH))
    for name in (f"shop/{LOCAL}", ".claude.json", ".codex/config.toml"):
        box.write(box.home / name, (box.home / name).read_text().replace(EXECUTABLE, "/gone"))
    broken = {"Claude Code hook command", "Claude Code MCP server", "Codex MCP server"}
    assert set(failures(box)) == broken | {"Codex hook trust"}

    box.init()

    assert everything(box) == before


def test_doctor_finds_hooks_that_are_missing_unreadable_or_turned_off(shop):
    shop.write(".claude/settings.json", '{"disableAllHooks": true}')
    assert list(failures(shop)) == ["Claude Code hooks allowed"]
    shop.write(".claude/settings.json", "{")
    assert list(failures(shop)) == ["Claude Code settings"]
    shop.write(".claude/settings.json", "{}")
    shop.write(LOCAL, "{}")
    assert "vaultmem init" in failures(shop)["Claude Code hooks"].fix


def test_init_counts_past_sessions_and_leaves_them_to_import(box):
    for _ in range(2):
        box.transcript("Remember: prices are stored in cents.")

    said = box.run("init")
    box.run("capture")

    assert "2 past sessions" in said and "Summarizer:" in said and box.texts() == []
    entry = json.loads(said.splitlines()[-1])["mcpServers"]["vaultmem"]
    assert entry == {"command": EXECUTABLE, "args": ["mcp", "--project", str(box.root)]}


@pytest.mark.parametrize("how", ["flag", "variable"])
def test_a_vault_inside_the_project_is_its_own_repository(box, how):
    if how == "flag":
        box.init("--vault", "my [notes]")
    else:
        box.init(env={"CLAUDE_MEM_MEMORY_DIR": "my [notes]"})

    box.init().remember("Prices are stored in cents")

    assert box.vault == box.root / "my [notes]" and status(box) == ""
    assert len(box.subjects()) == 2


@pytest.mark.parametrize("folder", [".", "..", "file", "file/below", ".git/vault"])
def test_a_place_that_cannot_be_a_vault_is_refused(box, folder):
    box.write("file", "")

    assert "--vault" in box.refused("init", "--vault", folder)
    assert not (box.root / ".claude").exists()


def test_a_new_vault_takes_over_the_brief_and_the_old_one_stays(shop):
    old = Path(shop.remember("Prices are stored in cents")["path"])

    shop.init("--vault", shop.home / "new").remember("Invoices are numbered per year")

    brief = (shop.root / "CLAUDE.local.md").read_text()
    assert "Invoices" in brief and "Prices" not in brief and old.exists()


def test_language_and_privacy_are_kept_by_a_later_init(shop):
    shop.init("--lang", "zh", "--local-only")

    assert "local only" in shop.run("init")
    assert "language: zh" in shop.git("show", "HEAD:vault.yaml")


@pytest.mark.parametrize(
    ("present", "flags", "holder"),
    [
        ((), (), "CLAUDE.md"),
        (("AGENTS.md",), (), "AGENTS.md"),
        (("AGENTS.md", "CLAUDE.md"), (), "CLAUDE.md"),
        (("CLAUDE.md",), ("AGENTS.md",), "AGENTS.md"),
    ],
)
def test_a_shared_brief_goes_where_the_project_keeps_instructions(box, present, flags, holder):
    for name in present:
        box.write(name, "Ours.\n")

    box.init().init("--shared", *flags).remember("Prices are stored in cents")

    assert [p.name for p in box.root.glob("*.md") if "cents" in p.read_text()] == [holder]
    assert not (box.root / "CLAUDE.local.md").exists()


def test_the_user_scope_works_outside_a_project_and_can_be_private(box):
    box.init("--scope", "user", "--local-only", cwd=box.home)

    assert "true" in box.neighbour("blog").run("config", "local_only")
    assert (box.home / ".claude.json").stat().st_mode & 0o077 == 0
