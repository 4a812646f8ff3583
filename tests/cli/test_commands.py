import json
from datetime import UTC, datetime, timedelta

import pytest

from vaultmem import __version__
from vaultmem.cli import options
from vaultmem.cli.main import MODULES
from vaultmem.memory import MemoryType, Status


def test_help_lists_every_command_and_version_is_printed(box):
    listed = {line.split()[0] for line in box.run("--help").splitlines() if line.startswith("  ")}
    assert listed >= MODULES.keys()
    assert box.run("--version") == f"vaultmem {__version__}\n"


def test_the_choices_are_those_of_the_types():
    assert (tuple(MemoryType), tuple(Status)) == (options.TYPES, options.STATUSES)


def test_a_failure_exits_1_with_a_fix_and_bad_usage_exits_2(box):
    done = box.call("memories")
    assert done.returncode == 1 and "vaultmem init" in done.stderr and done.stdout == ""
    box.init()
    assert box.call("list", "--since", "the day pigs fly").returncode == 2
    assert "day-first" in box.refused("list", "--since", "03/04/2026")
    assert "no memory or session" in box.refused("show", "../../vault.yaml")
    assert "nothing to remember" in box.refused("remember", "  ")
    assert "2 MB" in box.refused("remember", "-", stdin="x" * 3_000_000)


def test_list_gives_the_last_weeks_sessions_as_rows(shop):
    shop.say("We decided to use Yarn for packages.", "Done.")
    recent = datetime.now(UTC) - timedelta(days=2)
    transcript = shop.say("We decided to use Redis for the cache.", "Done.", start=recent)
    [row] = shop.rows("list", "--since", "7 days ago")
    assert (row["session_id"], row["project"]) == (transcript.stem, "shop")
    assert "Redis" in row["conclusion"] and row["open_items"] == []
    assert "## Conclusions" in shop.run("show", transcript.stem[:8])


def test_memories_filter_by_type_tag_and_date_and_go_back_in_time(shop):
    shop.say(
        "We use Yarn as the package manager.", "Noted.", start=datetime(2026, 3, 1, tzinfo=UTC)
    )
    shop.say("We moved from Yarn to pnpm.", "Done.", start=datetime(2026, 6, 1, 9, tzinfo=UTC))
    shop.remember("Logs go to Loki", "--type", "gotcha", "--tag", "#Ops")
    for narrowing in (["--type", "GOTCHA"], ["--tag", "ops"], ["--since", "yesterday"]):
        assert shop.texts(*narrowing) == ["Logs go to Loki"]
    [in_march], [in_june] = (shop.texts("--as-of", day) for day in ("31 March 2026", "2026-06-01"))
    assert "pnpm" not in in_march and "pnpm" in in_june


def test_a_reversal_is_one_commit_that_links_both_and_a_restatement_adds_no_file(shop):
    old = shop.remember("Orders live in MongoDB", "--type", "decision")
    assert shop.remember("Orders live in MongoDB.")["id"] == old["id"]
    new = shop.remember("PostgreSQL holds everything", "--supersedes", old["id"][:7])
    assert shop.rows("show", old["id"])[0]["superseded_by"] == new["id"]
    changed = shop.git("show", "--name-only", "--format=%s")
    assert changed.startswith("Reverse: ") and old["id"] in changed and new["id"] in changed
    assert "MongoDB" not in (shop.root / "CLAUDE.local.md").read_text()


def test_show_raw_gives_the_conversation_around_the_quote(shop):
    talk = [f"Step {number}" for number in range(10)]
    shop.say(*talk[:6], "Remember: deploys happen on Tuesdays.", *talk[7:])
    shown = shop.run("show", shop.rows("memories")[0]["id"], "--raw")
    assert "Step 5" in shown and "Step 7" in shown and "Step 1" not in shown


def test_a_memory_cannot_drive_the_terminal(shop):
    shop.remember("Title \x1b]0;owned\x07 and \x1b[2J text")
    assert "\x1b" not in shop.run("memories") + shop.run("brief")


def test_settings_are_layered_and_config_yaml_keeps_its_comments(shop):
    file = shop.write(
        shop.data / "config.yaml", "\ufeff# mine\r\nRecall-Limit: 3\r\nlevel: Explicit\r\n"
    )
    assert shop.run("config", "recall_limit") == "3\n"
    shop.run("config", "--global", "level", "aggressive")
    assert file.read_bytes().decode() == "\ufeff# mine\r\nRecall-Limit: 3\r\nlevel: aggressive\r\n"
    shop.run("config", "set", "level", "balanced")
    assert shop.run("config", "level") == "balanced\n"
    assert shop.run("config", "level", env={"VAULTMEM_LEVEL": "explicit"}) == "explicit\n"
    assert shop.run("config", "session_window", env={"CLAUDE_MEM_SESSION_WINDOW": "9"}) == "9\n"
    shop.run("config", "--unset", "level")
    assert shop.run("config", "level") == "aggressive\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("local_onyl: true", "local_only?"),
        ("level: loud", "choose from"),
        ("a: [", "line"),
        ("- a", "key: value"),
    ],
)
def test_a_mistake_in_config_yaml_is_named(shop, text, cause):
    shop.write(shop.data / "config.yaml", text)
    assert cause in shop.refused("memories")
    assert cause in shop.call("doctor").stdout


def test_privacy_mode_once_seen_stays_until_config_turns_it_off(shop):
    shop.hook("Stop", env={"CLAUDE_MEM_LOCAL_MODE": "1"})
    assert shop.run("config", "local_only", env={"VAULTMEM_LOCAL_ONLY": "0"}) == "true\n"
    shop.run("config", "local_only", "false")
    assert shop.run("config", "local_only") == "false\n"


def test_the_memory_dir_variable_chooses_the_vault(shop):
    env = {"CLAUDE_MEM_MEMORY_DIR": shop.home / "elsewhere"}
    assert shop.remember("Logs go to Loki", env=env)["path"].startswith(
        str(shop.home / "elsewhere")
    )
    assert shop.texts() == []


def test_a_vault_of_a_newer_format_is_refused_and_unchanged(shop):
    manifest = shop.vault / "vault.yaml"
    manifest.write_text(manifest.read_text().replace("format: 1", "format: 2"))
    assert "Upgrade vaultmem" in shop.refused("remember", "Logs go to Loki")
    assert list((manifest.parent / "memories").iterdir()) == []


def test_doctor_passes_after_init_and_gives_a_fix_for_what_fails(shop):
    assert all(row["ok"] for row in shop.rows("doctor"))
    (shop.root / ".claude/settings.local.json").unlink()
    done = shop.call("doctor", "--format", "json")
    failed = [row for row in json.loads(done.stdout) if not row["ok"]]
    assert done.returncode == 1 and failed and all("vaultmem init" in row["fix"] for row in failed)
