"""Which project a folder is in, where the layout is unusual."""

import shutil


def test_init_at_home_reaches_no_other_folder(box):
    box.init(cwd=box.home).remember("The cat is fed at nine", cwd=box.home)
    notes = box.write(box.home / "notes/a.txt", "").parent
    assert "not set up" in box.refused("memories", cwd=notes)
    assert not (box.home / "CLAUDE.local.md").exists()
    assert "fed at nine" in box.context("SessionStart", cwd=box.home)


def test_a_home_that_is_a_repository_does_not_take_in_the_raw_turns(box):
    box.git("init", "-q", cwd=box.home)
    box.init().say("Remember that logs go to Loki", "Fine.")
    assert ".vaultmem" not in box.git("status", "--short", cwd=box.home)


def test_without_git_a_subfolder_can_be_a_project_of_its_own(box):
    inner = box.write(box.home / "code/a/x.txt", "").parent
    box.init(cwd=inner.parent).remember("Logs go to Loki", cwd=inner)
    assert box.init(cwd=inner).texts(cwd=inner) == []
    assert (inner / ".claude/settings.local.json").exists()
    assert box.texts(cwd=inner.parent) == ["Logs go to Loki"]


def test_a_work_tree_of_a_bare_repository_is_named_for_the_repository(box):
    box.git("commit", "-qm", "Start", "--allow-empty", cwd=box.root)
    box.git("clone", "-q", "--bare", box.root, "blog.git", cwd=box.home)
    box.git("worktree", "add", "-q", "../main", cwd=box.home / "blog.git")
    tree = box.home / "main"
    assert box.init(cwd=tree).remember("Logs go to Loki", cwd=tree)["collection"] == "blog"


def test_a_vault_inside_the_checkout_moves_with_it(box):
    box.init("--vault", ".memory").remember("Logs go to Loki")
    box.root = box.root.rename(box.home / "store")
    assert box.texts() == ["Logs go to Loki"] and box.vault == box.root / ".memory"


def test_a_committed_folder_cannot_become_the_vault(box):
    box.git("add", box.write("docs/guide.md", "Ours"), cwd=box.root)
    assert "has files that are committed" in box.refused("init", "--vault", "docs")
    assert [file.name for file in (box.root / "docs").iterdir()] == ["guide.md"]


def test_a_folder_of_notes_is_taken_with_a_warning_and_its_notes_are_not_pruned(box):
    own = box.write(box.home / "Notes/sessions/piano.md", "Scales, then Bach")
    done = box.call("init", "--vault", box.home / "Notes")
    assert "has notes already" in done.stdout + done.stderr
    box.run("prune", "--days", "0")
    assert own.read_text() == "Scales, then Bach" and box.rows("list") == []


def test_a_lost_vault_and_the_block_that_it_left_are_reported(shop):
    shop.remember("Logs go to Loki")
    shutil.rmtree(shop.vault)
    done = shop.call("init")
    assert "an empty one starts" in done.stdout + done.stderr
    assert "block of another vault" in shop.call("doctor").stdout
    assert "Loki" in (shop.root / "CLAUDE.local.md").read_text()
