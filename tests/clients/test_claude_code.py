"""The main job, with the real Claude Code client."""

import json

import pytest

from tests.clients.mock_api import script, text, tool

RULE = "Remember: prices are always stored in integer cents."
KEPT = "stored in integer cents"


def commit_all(box):
    box.git("add", ".", cwd=box.root)
    box.git("commit", "--allow-empty", "-qm", "Start", cwd=box.root)


def status(box, root=None):
    return box.git("status", "--porcelain", "--untracked-files=all", cwd=root or box.root)


@pytest.mark.pitfall(4)
@pytest.mark.pitfall(5)
def test_a_rule_reaches_the_next_session_from_root_subfolder_and_worktree(box, claude):
    box.write("AGENTS.md", "Root instructions.\n")
    box.write("app/AGENTS.md", "App instructions.\n")
    box.write("app/res/icon.txt", "icon\n")
    commit_all(box)
    box.git("worktree", "add", "-q", "../feature", cwd=box.root)
    box.init()

    claude.ask(RULE, cwd=box.root / "app/res")

    for folder in (box.root, box.root / "app/res", box.home / "feature", box.home / "feature/app"):
        claude.ask("Hello.", cwd=folder)
        sent = claude.api.sent()
        assert sent.count(KEPT) >= 1, folder
        assert sent.count("Root instructions.") == 1, folder
        assert sent.count("App instructions.") == ("app" in folder.parts[-2:]), folder
        assert "mcp__vaultmem__search" in sent, folder
    box.wait()
    assert status(box) == status(box, box.home / "feature") == ""
    assert not (box.root / "app/res/CLAUDE.local.md").exists()
    assert any("integer cents" in subject for subject in box.subjects())
    assert box.git("status", "--porcelain") == ""
    assert claude.leftovers() == []


@pytest.mark.pitfall(4)
def test_a_subfolders_agents_file_still_comes_once_when_a_file_there_is_read(box, claude):
    box.write("AGENTS.md", "Root instructions.\n")
    box.write("lib/AGENTS.md", "Lib instructions.\n")
    files = [str(box.write(f"lib/{name}.py", "pass\n")) for name in "ab"]
    box.init().remember("Prices are stored in integer cents")
    claude.api.respond = script(*([tool("Read", file_path=file)] for file in files))

    claude.ask("Look at lib.")

    assert not claude.model_saw("Lib instructions.", request=0)
    assert claude.api.sent().count("Lib instructions.") == 1


@pytest.mark.pitfall(4)
def test_a_memory_that_names_a_file_does_not_attach_it(box, claude):
    box.write(".env", "COLOUR=mauve\n")
    box.write("CLAUDE.local.md", "My own notes.\n")
    box.init().remember("Local settings are in @.env and are never committed")

    claude.ask("Hello.")

    assert claude.model_saw("are never committed") and claude.model_saw("My own notes.")
    assert not claude.model_saw("mauve")


@pytest.mark.pitfall(5)
def test_a_moved_checkout_keeps_its_memory_and_a_namesake_has_its_own(box, claude):
    box.init()
    namesake = box.neighbour("other/shop").init()
    claude.ask(RULE)
    box.wait()
    box.root = box.root.rename(box.home / "moved")
    box.git("remote", "add", "origin", box.home / "elsewhere.git", cwd=box.root)

    claude.ask("Remember: invoices are numbered per calendar year.")
    assert claude.model_saw(KEPT)
    claude.ask("Hello.", cwd=namesake.root)

    assert not claude.model_saw(KEPT)
    box.wait()
    assert len(box.texts()) == 2


@pytest.mark.parametrize("scope", ["project", "user"])
def test_the_other_scopes_capture_and_brief(box, claude, scope):
    box.init("--scope", scope)
    project = box if scope == "project" else box.neighbour("blog")
    before = status(project)

    claude.ask(RULE, cwd=project.root)
    claude.ask("Hello.", cwd=project.root)

    assert claude.model_saw(KEPT) and claude.model_saw("mcp__vaultmem__search")
    assert status(project) == before
    if scope == "user":
        assert [path.name for path in project.root.iterdir()] == [".git"]


@pytest.mark.parametrize("scope", ["local", "user"])
def test_the_mcp_tools_work_without_being_asked_for(box, claude, scope):
    box.init("--scope", scope).remember("Refunds go through the retry queue")
    claude.api.respond = script(
        [tool("ToolSearch", query="select:mcp__vaultmem__search")],
        [tool("mcp__vaultmem__search", query="refunds")],
        [text("Found.")],
    )

    result = claude.ask("Hello.", "--permission-mode", "default")

    assert result["permission_denials"] == []
    assert "retry queue" in json.dumps(claude.api.requests[-1]["messages"][-2:])


@pytest.mark.pitfall(17)
def test_a_home_with_spaces_and_other_scripts_works(box, claude):
    project = box.neighbour("Test Üser/予約 $shop").init()

    claude.ask("Remember: the 予約 page shows ✓ after payment.", cwd=project.root)
    claude.ask("Hello.", cwd=project.root)

    assert claude.model_saw("予約 page shows ✓")
    assert claude.model_saw("mcp__vaultmem__search")


def test_after_uninstall_a_session_is_neither_briefed_nor_captured(box, claude):
    box.init().remember("Prices are stored in integer cents")
    box.run("uninstall")

    claude.ask("Remember: invoices are numbered per calendar year.")

    assert not claude.model_saw(KEPT) and not claude.model_saw("mcp__vaultmem")
    assert len(box.texts()) == 1
