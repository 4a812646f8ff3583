import json
import shutil
import sqlite3
from contextlib import closing

import pytest

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
NYGARD = (
    "# {number}. {title}\n\nDate: 2025-0{number}-01\n\n## Status\n\n{status}\n\n"
    "## Context\n\nWhy.\n\n## Decision\n\n{decision}\n"
)


def record(box, number, title, status, decision="We will do so."):
    text = NYGARD.format(number=number, title=title, status=status, decision=decision)
    return box.write(f"doc/adr/000{number}-{title.lower().replace(' ', '-')}.md", text)


def by_title(box):
    return {row["title"]: row for row in box.rows("memories", "--status", "all")}


def test_madr_records_import_without_the_template_and_the_index(shop, shared):
    folder = shared / "data/vaults/madr"
    assert "Would import 0 sessions and 19 memories" in shop.run("import", folder, "--dry-run")
    assert shop.texts() == []
    done = shop.call("import", folder)
    rows = by_title(shop)
    assert (done.returncode, done.stderr, len(rows)) == (0, "", 19)
    assert [title for title, row in rows.items() if row["status"] != "active"] == [
        "Write Own MADR Tooling"
    ]
    assert "MIT and CC0" in rows["Dual License the Work"]["text"]
    assert all(
        row["origin"] == "import" and row["source"].startswith("adr:") for row in rows.values()
    )
    assert "0 memories." in shop.run("import", folder / "docs/decisions")


def test_nygard_records_are_found_with_their_status_and_follow_their_source(shop):
    record(shop, 1, "Use MongoDB", "Accepted", f"The token is {TOKEN}")
    record(shop, 2, "Use Kafka", "Proposed")
    shop.run("import")
    record(shop, 1, "Use MongoDB", "Superseded by [3. Use PostgreSQL](0003-use-postgresql.md)")
    record(
        shop, 3, "Use PostgreSQL", "Accepted\n\nSupersedes [1. Use MongoDB](0001-use-mongodb.md)"
    )
    assert "1 memory (1 updated)" in shop.run("import")
    rows = by_title(shop)
    assert [rows[f"Use {name}"]["status"] for name in ("MongoDB", "Kafka", "PostgreSQL")] == [
        "superseded",
        "pending",
        "active",
    ]
    assert rows["Use MongoDB"]["superseded_by"] == rows["Use PostgreSQL"]["id"]
    assert rows["Use MongoDB"]["created"] == "2025-01-01T00:00:00Z"
    assert shop.files_holding(TOKEN) == [] and TOKEN not in shop.git("log", "-p")
    shop.run("forget", rows["Use Kafka"]["id"])
    shop.run("import")
    assert len(by_title(shop)) == 2


def test_auto_memory_is_found_and_not_given_to_claude_code_twice(shop):
    folder = shop.transcript().parent / "memory"
    shop.write(folder / "MEMORY.md", "- [Tests](tests.md) — no mocks\n- The API port is 8443\n")
    front = "---\ndescription: Tests use a real database\nmetadata:\n  type: feedback\n---\n"
    shop.write(folder / "tests.md", front + "Mocks once hid a broken migration.\n")
    shop.run("import")
    rows = by_title(shop)
    assert rows.keys() == {"Tests use a real database", "The API port is 8443"}
    assert rows["Tests use a real database"]["type"] == "preference"
    assert shop.run("brief") == "" and "real database" in shop.run("brief", "--agent", "codex")


@pytest.fixture
def claude_mem(shop):
    file = shop.home / ".claude-mem/claude-mem.db"
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE sdk_sessions (content_session_id, memory_session_id, project);
            CREATE TABLE observations (id INTEGER PRIMARY KEY, memory_session_id, project, text,
              type, title, narrative, facts, concepts, created_at_epoch);
            CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, memory_session_id, project,
              request, learned, next_steps, created_at_epoch);
            INSERT INTO sdk_sessions VALUES ('agent-1', 'own-1', 'shop');
            INSERT INTO session_summaries
              VALUES (1, 'own-1', 'shop', 'Speed up carts', 'Joins were slow', 'Add an index',
                1773066000000);"""
        )
        rows = [
            (
                "own-1",
                "shop",
                "decision",
                "Carts live in Redis",
                f"With {TOKEN}",
                '["TTL is a day"]',
            ),
            ("own-1", "shop", "refactor", "Renamed the cart module", "", "not json"),
            ("own-2", "blog", "decision", "Posts are static", "", None),
        ]
        database.executemany(
            "INSERT INTO observations VALUES (NULL, ?, ?, NULL, ?, ?, ?, ?, '[]', 1773066000000)",
            rows,
        )
    return file


def test_claude_mem_gives_this_projects_rows_and_is_not_changed(shop, claude_mem):
    before = claude_mem.read_bytes()
    assert "1 session and 1 memory" in shop.run("import")
    [memory], [session] = shop.rows("memories"), shop.rows("list")
    assert (
        "TTL is a day" in memory["text"] and memory["session"] == session["session_id"] == "agent-1"
    )
    assert (session["conclusion"], session["open_items"]) == ("Joins were slow", ["Add an index"])
    assert shop.rows("search", "renamed") and shop.files_holding(TOKEN) == []
    assert "0 sessions and 0 memories" in shop.run("import", claude_mem)
    assert list(claude_mem.parent.iterdir()) == [claude_mem] and claude_mem.read_bytes() == before


def test_claude_mem_asks_which_project_when_none_has_this_name(shop, claude_mem):
    other = shop.neighbour("renamed").init()
    assert "blog, shop" in other.refused("import", claude_mem)
    other.run("import", claude_mem, "--from-project", "blog")
    assert other.texts() == ["Posts are static"]


def test_an_export_comes_back_whole(shop):
    transcript = shop.say(
        "We use Yarn as the package manager.", "Ok.", "We moved from Yarn to pnpm.", "Done."
    )
    shop.write(
        shop.vault / "memories/own/Mine.md",
        "\ufeff---\r\ncreated: 2026-01-02\r\nmood: calm # kept\r\n---\r\n缓存\r\n",
    )
    shop.run("forget", shop.remember("Logs go to Loki")["id"])
    shop.run("export", "--raw", "-o", shop.home / "all.jsonl")
    other = shop.neighbour("other").init()
    other.run("import", shop.home / "all.jsonl")

    def files(vault):
        kept = [
            p for top in ("memories", "sessions", "forgotten") for p in (vault / top).rglob("*")
        ]
        return {path.relative_to(vault): path.read_bytes() for path in kept if path.is_file()}

    assert files(other.vault) == files(shop.vault) and len(files(shop.vault)) == 5
    assert other.run("show", transcript.stem, "--raw") == shop.run("show", transcript.stem, "--raw")
    assert "0 sessions and 0 memories" in other.run("import", shop.home / "all.jsonl")


@pytest.mark.parametrize(
    "path", ["../out.md", "/tmp/out.md", ".git/hooks/x.md", "vault.yaml", "memories/../../x.md"]
)
def test_an_export_cannot_write_elsewhere(shop, path):
    line = {
        "vaultmem": 1,
        "kind": "memory",
        "file": path,
        "content": "---\nid: m-7k2q9x4adw\n---\nText",
    }
    done = shop.call("import", shop.write("odd.jsonl", json.dumps(line)))
    assert "not one of a vault" in done.stderr and shop.texts() == []


def test_decisions_export_as_records_that_keep_their_numbers_and_read_back(shop):
    shop.write("docs/decisions/0007-theirs.md", "# Theirs\n")
    old = shop.remember("Orders live in MongoDB", "--type", "decision")
    shop.run("export", "--format", "adr")
    shop.remember("Orders live in PostgreSQL", "--type", "decision", "--supersedes", old["id"])
    shop.run("export", "--format", "adr")
    folder = shop.root / "docs/decisions"
    assert sorted(path.name[:4] for path in folder.iterdir()) == ["0007", "0008", "0009"]
    assert "superseded by ADR-0009" in (folder / "0008-orders-live-in-mongodb.md").read_text()
    assert "0 memories." in shop.run("import")
    other = shop.neighbour("other").init()
    other.run("import", shutil.copytree(folder, shop.home / "records"))
    assert [row["title"] for row in other.rows("memories")] == ["Orders live in PostgreSQL"]


def test_a_file_of_no_known_kind_is_named_with_the_kinds_and_the_rest_goes_on(shop):
    transcript = shop.transcript("Remember: deploys happen on Tuesdays.", "Noted.")
    message = shop.refused("import", shop.write("notes.csv", "a,b\n"), "missing.jsonl", transcript)
    assert all(word in message for word in ("notes.csv", "missing.jsonl", "claude-mem", "MADR"))
    assert len(shop.texts()) == 1


def test_all_projects_gives_each_repository_its_own_past(shop):
    blog = shop.neighbour("blog")
    shop.transcript("Remember: prices are integer cents.", "Noted.")
    blog.transcript("Remember: posts are static files.", "Noted.")
    assert "blog: would get a vault" in shop.run("import", "--all-projects", "--dry-run")
    assert "not set up" in blog.refused("memories")
    shop.run("import", "--all-projects")
    [ours], [theirs] = shop.texts(), blog.texts()
    assert "cents" in ours and "static" in theirs


def test_an_export_names_what_it_leaves_out_and_a_place_that_it_cannot_use(shop):
    shop.write(shop.vault / "memories/old.md", "---\rstatus: superseded\r---\rUse Yarn\r")
    shop.write(shop.vault / "memories/new.md", "#\xa0Use pnpm\n")
    assert shop.texts() == ["Use pnpm"]
    assert "old.md: line 1: its lines end in CR" in shop.call("export").stderr
    assert "nowhere/all.jsonl is not a file" in shop.refused("export", "-o", "nowhere/all.jsonl")


def test_an_export_holds_no_typed_secret_nor_a_match_of_a_later_pattern(shop):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    shop.write(shop.vault / "memories/deploy.md", f"# Deploys use the bot\n\nIts key is {token}\n")
    shop.remember("The staging host is shared\n\nIt is called falcon-77.")
    assert "falcon-77" in (exported := shop.run("export")) and token not in exported

    exported = shop.run("export", env={"VAULTMEM_REDACT_PATTERNS": r"falcon-\d+"})

    assert "falcon-77" not in exported and "The staging host" in exported
    assert "falcon-77" in shop.run("export")
