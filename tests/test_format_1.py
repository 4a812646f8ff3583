"""A home that format 1 wrote opens whole in this release."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

pytestmark = pytest.mark.pitfall(25)

FROZEN = Path(__file__).parent / "data/format-1"
YARN, PNPM, FORGOTTEN, PURGED = "m-r7zgb1yysk", "m-64bpnccp9c", "m-b79zct95rn", "m-3b9ss36wr4"


@pytest.fixture
def old(bare_rig):
    rig = bare_rig
    shutil.copytree(FROZEN / "home", rig.data)
    shutil.copy(FROZEN / "queued.jsonl", rig.home)
    for file in [
        file for file in rig.home.rglob("*") if file.suffix in (".json", ".jsonl", ".sql")
    ]:
        text = file.read_text("utf-8").replace("@HOME@", rig.home.as_posix())
        file.write_text(text, "utf-8")
        if file.suffix == ".sql":
            with closing(sqlite3.connect(file.with_suffix(".db"))) as journal:
                journal.executescript(text)
    rig.write(".git/vaultmem-project", "p-c3rs1m3nx3\n")
    rig.git("init", "-qb", "main")
    rig.git("fetch", "-q", FROZEN / "history.bundle", "main")
    rig.git("reset", "-q", "FETCH_HEAD")
    return rig


def test_every_memory_is_read_and_no_file_changes(old):
    head = old.git("rev-parse", "HEAD")
    rows = {row["id"]: row for row in old.rows("memories", "--status", "all")}
    assert sorted((r["status"], r["type"], r["collection"], r["title"]) for r in rows.values()) == [
        ("active", "convention", "shop", "退款走 retry_queue 重试"),
        ("active", "decision", "shop", "We use pnpm instead of Yarn"),
        ("active", "fact", "shop", "The cache keeps pages for 90 seconds."),
        ("active", "preference", "personal", "Answer briefly"),
        ("done", "todo", "shop", "Add an index on orders.created"),
        ("pending", "fact", "shop", "Invoices are numbered by year"),
        ("superseded", "decision", "shop", "Use Yarn as the package manager"),
    ]
    assert (rows[YARN]["superseded_by"], rows[PNPM]["supersedes"]) == (PNPM, [YARN])
    assert rows[PNPM]["created"] == "2026-06-15T10:00:00Z" and "pnpm" in rows[PNPM]["quote"]
    assert rows["m-b3y1egxy83"]["pinned"] and rows["m-ap3aze2brq"]["tags"] == ["cache"]
    assert old.git("status", "--porcelain", "memories", "sessions", "archive", "forgotten") == ""
    assert old.git("diff", head.strip(), "--", "memories", "vault.yaml") == ""


def test_sessions_raw_turns_history_and_settings_are_there(old):
    sessions = old.rows("list")
    assert [row["date"][:10] for row in sessions] == ["2026-06-16", "2026-06-15", "2026-01-12"]
    assert "archive" in sessions[-1]["path"] and "Yarn" in sessions[-1]["conclusion"]
    assert "Switched." in old.run("show", sessions[1]["session_id"], "--raw")
    assert {row["id"] for row in old.rows("history", PNPM)} == {YARN, PNPM}
    assert old.rows("search", "退款")[0]["id"] == "m-b3y1egxy83"
    assert "pnpm" in old.run("brief") and old.project.settings == {"level": "balanced"}


def test_work_goes_on_where_it_stopped(old):
    old.run("capture")
    assert "Logs go to Loki" in old.texts()
    old.run("restore", FORGOTTEN)
    assert "Staging restarts on Mondays" in old.texts()
    assert "purged" in old.refused("restore", PURGED)
    old.remember("We use Bun", "--supersedes", PNPM)
    old.assert_sound("starts afresh")  # The history of `personal` is not kept here.
