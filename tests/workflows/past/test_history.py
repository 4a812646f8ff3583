import shutil
import subprocess
import sys
from pathlib import Path

from vaultmem.dates import parse_end
from vaultmem.vault.names import derived_id
from vaultmem.workflows import browse
from vaultmem.workflows.curating import labels
from vaultmem.workflows.curating.forget import forget
from vaultmem.workflows.past import history
from vaultmem.workflows.remember import remember


def story(rows):
    return [(row["change"], row["text"].partition("\n")[0]) for row in reversed(rows)]


def test_any_link_of_a_chain_tells_the_whole_story(shop, space):
    first = remember(space, "Orders live in MongoDB\nSchemas change often.").memory
    second = remember(space, "Orders live in MySQL", supersedes=[first.id]).memory
    third = remember(space, "Orders live in Postgres\nRefunds need it.", supersedes=[second.id])
    remember(space, "Prices are in cents")
    third.file.write_text(third.file.read_text().replace("Postgres", "PostgreSQL"))
    shop.run("memories")
    third.file.rename(space.vault.root / "orders.md")
    shop.run("forget", second.id)

    rows = shop.rows("history", first.id)

    assert story(rows) == [
        ("added", "Orders live in MongoDB"),
        ("superseded", "Orders live in MongoDB"),
        ("added", "Orders live in MySQL"),
        ("superseded", "Orders live in MySQL"),
        ("added", "Orders live in Postgres"),
        ("edited", "Orders live in PostgreSQL"),
        ("moved", "Orders live in PostgreSQL"),
        ("forgotten", "Orders live in MySQL"),
    ]
    assert rows[0]["commit"] == shop.git("rev-parse", "HEAD").strip()
    assert rows == shop.rows("history", second.id) == shop.rows("history", third.memory.id)
    text = shop.run("history", first.id)
    assert "Schemas change often." in text and "edited by hand" in text
    shutil.rmtree(shop.data / "state")
    assert story(shop.rows("history", first.id)) == story(rows)


def test_a_note_with_no_id_is_followed_through_a_rename(shop):
    file = shop.write(shop.vault / "memories/a.md", "Deploys are on Tuesdays\n")
    shop.run("memories")
    file.rename(file.with_name("b.md"))

    assert [change for change, _ in story(shop.rows("history", "b"))] == ["added", "moved"]
    assert shop.rows("history", "--forgotten") == []


def test_history_follows_commits_and_resets_by_other_programs(shop, space):
    entry, vault = remember(space, "Deploys are on Tuesdays"), space.vault.root
    entry.file.write_text(entry.file.read_text() + "\nmysql://app:" + "s3cr3t@db/x\n")
    shop.git("commit", "-qam", "vault backup", cwd=vault)

    rows = shop.rows("history")
    assert rows[0]["subject"] == "vault backup" and "s3cr3t" not in str(rows)
    assert "s3cr3t" not in shop.run("history", entry.memory.id, "--patch")

    shop.git("reset", "-q", "--hard", "HEAD~1", cwd=vault)
    assert [row["change"] for row in shop.rows("history")] == ["added"]


def test_history_needs_no_git_once_any_command_has_seen_the_commits(shop, space):
    shop.write(space.vault.root / "memories/a.md", "Deploys are on Tuesdays\n")
    shop.git("add", "-A")
    shop.git("commit", "-qm", "By a script")
    shop.run("memories")
    code = "import sys; from vaultmem.workflows import changing"
    code += "; from vaultmem.workflows.past import history"
    code += "; print(len(history.history(changing.open_current(), 'a')), 'git' in sys.modules)"

    done = subprocess.run([sys.executable, "-c", code], env=shop.env, capture_output=True)

    assert done.stdout.split() == [b"1", b"False"], done.stderr


def test_each_commit_of_a_memory_has_its_diff(space):
    memory = remember(space, "Deploys are on Tuesdays").memory
    labels.pin(space, memory.id)
    forget(space, memory.id)

    gone, pinned, added = (patch for _, patch in history.diffs(space, memory.id))

    assert "-# Deploys" in gone and "+pinned: true" in pinned and "+# Deploys" in added


def test_diff_goes_by_when_things_were_said(shop, note):
    new = derived_id("Orders live in PostgreSQL")
    note("Orders live in MongoDB", "2026-02-01", status="superseded", superseded_by=new)
    note("Orders live in PostgreSQL", "2026-03-09")
    note("Write the docs", "2026-02-02", type="todo", status="done", closed="2026-03-31T20:00Z")
    edited = note("Prices are in cents", "2026-02-03")
    dropped = note("Deploys are on Tuesdays", "2026-04-01")

    assert story(shop.rows("diff", "2026-03-01", "2026-03-31"))[::-1] == [
        ("superseded", "Orders live in MongoDB"),
        ("added", "Orders live in PostgreSQL"),
        ("done", "Write the docs"),
    ]
    assert "after" in shop.refused("diff", "2026-04-01", "2026-03-01")

    file = Path(next(row["path"] for row in shop.rows("memories") if row["id"] == edited))
    file.write_text(file.read_text().replace("cents", "euros"))
    shop.run("forget", dropped)
    assert set(story(shop.rows("diff", "--since", "yesterday"))) == {
        ("edited", "Prices are in euros"),
        ("forgotten", "Deploys are on Tuesdays"),
    }


def test_what_stood_is_still_known_once_its_successor_is_forgotten(space, note):
    new = derived_id("Use pnpm")
    old = note("Use Yarn", status="superseded", superseded_by=new)
    note("Use pnpm", created="2026-06-01T12:00:00Z", supersedes=f"[{old}]")

    forget(space, new)

    assert [e.memory.id for e in browse.memories(space, as_of=parse_end("2026-05-31"))] == [old]
    assert browse.memories(space, as_of=parse_end("2026-06-01")) == []


def test_as_of_a_month_is_its_end():
    for month in ("February 2026", "2026-02", "2026年2月"):
        assert parse_end(month) == parse_end("2026-02-28")
    assert parse_end("1 February 2026") == parse_end("2026-02-01") < parse_end("2026-02-02")


def test_a_committed_link_is_no_memory(shop):
    vault = shop.vault
    (vault / "memories").mkdir(exist_ok=True)
    (vault / "memories/link.md").symlink_to(shop.write("outside.md", "Not ours"))
    shop.git("add", "memories", cwd=vault)
    shop.git("commit", "-qm", "Link", cwd=vault)

    assert shop.rows("history") == []


def test_a_memory_moved_among_the_archives_is_not_forgotten(shop, space):
    entry = remember(space, "Prices are in cents")
    (space.vault.root / "archive").mkdir(exist_ok=True)
    entry.file.rename(space.vault.root / "archive" / entry.file.name)

    assert [row["change"] for row in shop.rows("history")] == ["moved", "added"]
