import os
import shutil
import time
from pathlib import Path

import pytest

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def clean(box):
    return box.git("status", "--porcelain") == ""


@pytest.mark.pitfall(8)
def test_edits_moves_and_deletions_are_seen_committed_and_briefed(shop, english_model):
    shop.env["VAULTMEM_EMBEDDING_MODEL"] = str(english_model)
    texts = ["Invoices are numbered by year", "Logs go to Loki", "Images are served as WebP"]
    edited, moved, deleted = map(shop.remember, texts)
    shop.run("search", "invoices")
    temporary = shop.write(
        shop.vault / "memories/draft.tmp",
        Path(edited["path"]).read_bytes().replace(b"by year", b"by customer"),
    )
    os.replace(temporary, edited["path"])
    (shop.vault / "ops").mkdir()
    os.replace(moved["path"], shop.vault / "ops/Logging.md")
    os.remove(deleted["path"])

    for mode in ("keyword", "semantic"):
        found = {
            hit["id"]: hit["text"]
            for hit in shop.rows("search", "customer invoices, Loki logs, WebP", "--mode", mode)
        }
        assert (
            "by customer" in found[edited["id"]]
            and moved["id"] in found
            and deleted["id"] not in found
        )
    brief = (shop.root / "CLAUDE.local.md").read_text()
    assert "by customer" in brief and "Loki" in brief and "WebP" not in brief
    assert [path.name for path in (shop.vault / "forgotten").iterdir()] == [deleted["id"]]
    assert clean(shop)


@pytest.mark.pitfall(8)
def test_an_edit_made_while_a_change_is_prepared_is_kept(shop, space):
    from vaultmem.vault.change import Change
    from vaultmem.workflows.changing import changing

    row = shop.remember("Logs go to Loki")
    with changing(space, space.vault):
        entry = space.find(row["id"])
        shop.write(entry.file, entry.file.read_text() + "\nKept for 14 days.\n")
        space.vault.apply(Change("Pin").patch(entry.memory.path, pinned=True))
    [now] = shop.rows("memories")
    assert now["pinned"] and "14 days" in now["text"]


def test_the_next_session_is_briefed_on_an_edit_with_no_command_between(shop):
    row = shop.remember("Invoices are numbered by year")
    shop.hook("SessionStart")
    shop.write(row["path"], "Invoices are numbered by customer\n")
    shop.hook("SessionStart", wait=False)
    assert "by customer" in (shop.root / "CLAUDE.local.md").read_text()


def test_a_copy_is_a_memory_of_its_own_and_the_original_keeps_its_id(shop):
    row = shop.remember("Logs go to Loki")
    shutil.copy(row["path"], shop.vault / "memories/A copy.md")
    ids = {one["path"]: one["id"] for one in shop.rows("memories")}
    assert ids[row["path"]] == row["id"] and len(set(ids.values())) == 2


def test_a_link_resolves_by_file_name_after_a_rename(shop):
    old = shop.remember("Use Yarn")
    os.replace(old["path"], shop.vault / "memories/Package manager.md")
    shop.write(shop.vault / "memories/new.md", "---\nsupersedes: [[Package manager]]\n---\nBun\n")
    assert [row["supersedes"] for row in shop.rows("memories") if row["text"] == "Bun"] == [
        [old["id"]]
    ]


def test_renaming_a_note_with_no_id_forgets_nothing(shop):
    note = shop.write(shop.vault / "memories/a.md", "Deploy on Tuesdays\n")
    shop.run("memories")
    note.rename(note.with_name("b.md"))
    assert shop.texts() == ["Deploy on Tuesdays"]
    assert not (shop.vault / "forgotten").exists() and clean(shop)


@pytest.mark.pitfall(8)
@pytest.mark.parametrize("name", ["a.md", "Releases.md"])
def test_a_note_with_no_id_that_leaves_memories_is_untouched_and_its_owner_is_told(rig, name):
    note = rig.write(rig.vault / "memories/a.md", "Deploy on Tuesdays\n")
    [row] = rig.rows("memories")
    note = note.rename(rig.vault / name)

    told = rig.call("memories").stderr

    assert f"{name} is no longer a memory" in told and f"`id: {row['id']}`" in told
    assert "no longer a memory" in rig.hook("SessionStart")["systemMessage"]
    assert note.read_text() == "Deploy on Tuesdays\n" and not (rig.vault / "forgotten").exists()
    rig.write(note, f"---\nid: {row['id']}\n---\nDeploy on Tuesdays\n")
    assert [one["id"] for one in rig.rows("memories")] == [row["id"]] and clean(rig)


@pytest.mark.parametrize("state_survives", [True, False])
def test_when_many_vanish_nothing_is_forgotten_until_the_user_says(shop, state_survives):
    notes = [shop.write(shop.vault / f"memories/{n}.md", f"Fact {n}\n") for n in range(11)]
    shop.run("memories")
    for note in notes:
        note.unlink()
    if not state_survives:
        shutil.rmtree(shop.data / "state")
    assert "11 memories vanished" in shop.call("memories").stderr
    shop.remember("Logs go to Loki")
    assert not (shop.vault / "forgotten").exists()
    assert shop.git("ls-tree", "HEAD", "memories/").count("\n") == 12


def test_a_typed_secret_stays_in_its_file_and_the_user_is_told(shop):
    row = shop.remember("CI deploys to staging")
    shop.write(row["path"], Path(row["path"]).read_text() + f"\nUse {TOKEN} for it.\n")
    assert "looks like" in shop.call("memories").stderr
    shop.run("pin", row["id"])
    shop.run("search", "staging")
    assert [str(file) for file in shop.files_holding(TOKEN)] == [row["path"]]
    assert TOKEN not in shop.git("log", "-p") + (shop.root / "CLAUDE.local.md").read_text()

    shop.write(row["path"], Path(row["path"]).read_text().replace(TOKEN, "the CI token"))
    assert shop.call("memories").stderr == "" and clean(shop)


@pytest.mark.pitfall(22)
def test_bad_notes_are_named_and_untouched_and_the_rest_are_read(shop):
    notes = {
        "date.md": b"---\ntitle: 2031-05-04\n---\nA dated title\n",
        "alias.md": b"---\ntitle: *x\n---\nAn alias\n",
        "🦉.md": b"An owl\n",
        "binary.md": bytes(range(256)),
        "huge.md": b"x" * (2 * 1024 * 1024 + 1),
    }
    for name, content in notes.items():
        shop.write(shop.vault / "memories" / name, content)
    assert sorted(shop.texts()) == ["2031-05-04\n\nA dated title", "An owl"]
    report = shop.call("doctor").stdout
    assert "alias.md: line 2" in report and "binary.md" in report and "2 MB" in report
    assert all((shop.vault / "memories" / n).read_bytes() == c for n, c in notes.items())


def test_a_link_out_of_the_vault_is_not_followed(shop):
    outside = shop.write(shop.home / "private/diary.md", "Nobody reads this\n")
    (shop.vault / "memories/diary.md").symlink_to(outside)
    (shop.vault / "memories/folder").symlink_to(outside.parent)
    assert shop.texts() == [] and shop.rows("search", "nobody") == []


def test_someone_elses_obsidian_vault_is_searchable_with_no_file_changed(shop, shared):
    source = shared / "data/vaults/kepano"
    copy = shutil.copytree(source, shop.vault / "memories/kepano", copy_function=shutil.copyfile)
    notes = [path.relative_to(source) for path in source.rglob("*.md")]
    assert len(shop.rows("memories", "--status", "all")) == len(notes)
    assert "Blade Runner" in shop.rows("search", "Ridley Scott")[0]["path"]
    assert all((copy / note).read_bytes() == (source / note).read_bytes() for note in notes)


def test_a_hand_edit_to_a_generated_page_is_committed_before_it_is_replaced(shop):
    page = shop.vault / "long_term/decisions.md"
    shop.write(page, page.read_text() + "My own line\n")
    shop.remember("Use Yarn", "--type", "decision")
    assert "My own line" not in page.read_text() and "+My own line" in shop.git("log", "-p")


@pytest.mark.pitfall(18)
@pytest.mark.parametrize("obstacle", ["index.lock", "MERGE_HEAD"])
def test_a_memory_is_saved_while_git_is_busy_and_committed_afterwards(shop, obstacle):
    file = shop.write(shop.vault / ".git" / obstacle, "")
    os.utime(file, (time.time() - 5,) * 2)
    shop.remember("Logs go to Loki")
    assert file.exists() and shop.texts() == ["Logs go to Loki"]
    assert "A commit waits" in shop.run("status")
    file.unlink()
    assert "A commit waits" not in shop.run("status")
    assert "Logs go to Loki" in shop.subjects()[0] and clean(shop)


@pytest.mark.pitfall(18)
def test_a_staged_note_stays_staged_and_layout_files_are_ignored(shop):
    shop.write(shop.vault / "memories/mine.md", "Staged by its owner\n")
    shop.write(shop.vault / ".obsidian/workspace.json", "{}")
    shop.git("add", "-A")
    shop.remember("Logs go to Loki")
    assert shop.git("status", "--porcelain") == "A  memories/mine.md\n"
    assert "Logs go to Loki" in shop.subjects()[0]


@pytest.mark.pitfall(28)
def test_the_users_git_settings_and_variables_do_not_reach_the_vault(box):
    hook = box.write(box.home / "hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    box.write(box.home / "ignore", "*.md\n")
    settings = (
        f"[commit]\ngpgsign = true\n[core]\nhooksPath = {hook.parent}\nexcludesFile = ~/ignore\n"
    )
    box.write(
        box.home / ".gitconfig", settings + "[index]\nversion = 4\n[user]\nuseConfigOnly = true\n"
    )
    stray = {"GIT_DIR": box.root / ".git", "GIT_INDEX_FILE": box.root / ".git/index"}
    box.init(env=stray).remember("Logs go to Loki", env=stray)
    assert "Logs go to Loki" in box.subjects()[0]
    assert not (box.root / ".git/index").exists()
    assert box.git("rev-list", "--all", cwd=box.root) == ""
