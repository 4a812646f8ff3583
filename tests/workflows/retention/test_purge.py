import json
import shutil
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.fixtures.box import Box
from vaultmem.vault import rewrite
from vaultmem.vault.eraser import Eraser, Target
from vaultmem.vault.phrases import Phrase
from vaultmem.workflows.changing import open_current
from vaultmem.workflows.retention import erasing
from vaultmem.workflows.retention.purge import purge

SAID = "Remember that the launch partner is Blue Falcon, because they pay up front."
REPLY = "Noted: blue falcon is the launch partner, and I will keep that in mind."


def objects(box, repository):
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repository, env=box.env, capture_output=True).stdout


def traces(box, word):
    """Every place under the scratch home that holds `word`, the agent's transcripts aside."""
    paths = [path for path in box.home.rglob("*") if ".claude" not in path.parts]
    wanted = word.lower().encode()
    found = [path for path in paths if word.lower() in path.name.lower()]
    found += [path for path in paths if path.is_file() and wanted in path.read_bytes().lower()]
    vaults = [path.parent for path in paths if path.name == "vault.yaml"]
    return found + [vault for vault in vaults if wanted in objects(box, vault).lower()]


def erase(box, phrase):
    return box.run("purge", "--stdin", "--yes", stdin=phrase + "\n")


def with_new_ids(transcript):
    session = str(uuid.uuid4())
    records = map(json.loads, transcript.read_text().splitlines())
    lines = [json.dumps(r | {"uuid": str(uuid.uuid4()), "sessionId": session}) for r in records]
    copy = transcript.with_name(f"{session}.jsonl")
    copy.write_text("\n".join(lines) + "\n")
    return copy


def test_a_phrase_goes_from_every_file_cache_and_commit(shop):
    shop.git("commit", "--allow-empty", "-qm", "Start", cwd=shop.root)
    shop.git("worktree", "add", "-q", shop.home / "other", cwd=shop.root)
    shop.say(SAID, REPLY)
    kept = shop.remember("Prices are stored in cents")
    shop.remember("BLUE-FALCON invoices are in euros", "--collection", "personal")
    shop.remember("Every one of the monthly invoices for the account of Blue Falconry needs a PO")
    shop.hook("SessionStart", cwd=shop.home / "other")
    vault = shop.vault
    shop.write(vault / "Blue Falcon/notes on blue_falcon.md", 'x: "Blue\n> Falcon"\n')
    shop.write(vault / ".obsidian/workspace.json", '{"last": "Blue Falcon.md"}')
    shop.run("search", "falcon")
    shop.git("tag", "-am", "For Blue Falcon", "blue-falcon-1", cwd=vault)
    shop.git("branch", "before", "HEAD~1", cwd=vault)
    shop.git("hash-object", "-w", shop.write(shop.home / ".claude/loose", SAID), cwd=vault)
    assert "Falcon" in (shop.home / "other/CLAUDE.local.md").read_text()

    output = erase(shop, "blue falcon")

    assert traces(shop, "falcon") == []
    assert "cannot reach" in output and "falcon" not in output.lower()
    assert "epoch: 1" in (vault / "vault.yaml").read_text()
    assert kept in shop.rows("memories")
    assert any("launch partner is PURGED" in text for text in shop.texts())
    assert shop.git("tag").split() == ["PURGED-1"] and "before" in shop.git("branch")
    assert shop.git("status", "--porcelain") == "" == shop.git("fsck", "--no-progress")
    assert [row["change"] for row in shop.rows("history", kept["id"])] == ["added"]
    assert shop.rows("search", "falcon") == [] != shop.rows("search", "cents")


def test_no_import_brings_it_back_but_saying_it_again_does(shop):
    transcript = shop.say(SAID, REPLY)
    erase(shop, "Blue Falcon")

    shop.run("import", transcript, with_new_ids(transcript))
    assert traces(shop, "falcon") == []

    shutil.rmtree(shop.data / "journal")
    shutil.rmtree(shop.data / "state")
    shop.run("import", transcript)
    assert traces(shop, "falcon") == []

    shop.say(SAID, REPLY, start=datetime.now(UTC) + timedelta(minutes=1))
    assert any("Blue Falcon" in text for text in shop.texts())


def test_a_memory_goes_with_its_earlier_wordings_and_its_conversation(shop):
    transcript = shop.say(
        "Remember that payroll runs on the Zanzibar cluster.",
        "Understood, the Zanzibar machines handle payroll from now on.",
        "Remember that prices are stored in cents.",
        "I will store every price in cents.",
    )
    memory = next(row for row in shop.rows("memories") if "Zanzibar" in row["text"])
    file = Path(memory["path"])
    file.write_text(file.read_text().replace("# ", "# Quokka says: "))
    shop.run("memories")
    file.rename(file.with_name("quokka plans.md"))
    shop.remember("Salaries moved to the new provider", "--supersedes", memory["id"])
    shop.hook("SessionStart")
    assert list((shop.vault / "reports").iterdir())

    shop.run("purge", memory["id"], "--yes")
    shop.run("import", transcript)

    assert traces(shop, "zanzibar") == traces(shop, "quokka") == []
    assert len(shop.texts("--status", "all")) == 2
    assert "purged" in shop.refused("restore", memory["id"])
    assert "cents" in shop.run("show", transcript.stem, "--raw")
    assert shop.git("status", "--porcelain") == ""


def test_a_reply_goes_even_where_tool_calls_split_it(shop):
    said = "Remember that payroll runs on the Zanzibar cluster."
    parts = ("Let me look.", "Payroll now points at Zanzibar.", "The linter is happy.")
    transcript = shop.transcript(said, parts[0], "", parts[1], "", parts[2])
    lines = transcript.read_text().splitlines(keepends=True)
    transcript.write_text("".join([lines[0], *lines[1::2]]))
    shop.run("import", transcript)

    output = shop.run("purge", shop.rows("memories")[0]["id"], "--yes")

    assert traces(shop, "zanzibar") == [] and "in other words" in output
    assert "linter" in shop.run("show", transcript.stem, "--raw")


def test_it_names_the_remote_and_a_detached_collection_and_clears_a_folder_remote(shop, bare):
    shop.remember(SAID)
    shop.run("sync", "--remote", bare)
    shop.git("repack", "-adq", cwd=bare)
    shop.remember("Blue Falcon pays in euros")
    shop.run("sync")
    shop.remember(SAID, env={"VAULTMEM_COLLECTION": "scratch"})

    output = erase(shop, "Blue Falcon")
    shop.run("sync")
    shop.wait()

    assert "The remote of shop" in output and "collection attach scratch" in output
    assert b"falcon" not in objects(shop, bare).lower()
    assert shop.git("fsck", "--no-progress", cwd=bare) == ""


def test_a_forgotten_memory_can_be_purged(shop):
    memory = shop.remember("The vendor code is 青鸟计划 until June")
    shop.run("forget", memory["id"])

    shop.run("purge", memory["id"], "--yes")

    assert traces(shop, "青鸟") == []


def test_another_memory_that_says_the_same_is_named_and_left_alone(shop):
    first = shop.remember("Orders live in PostgreSQL")
    other = shop.write(shop.vault / "memories/replicas.md", "Orders live in PostgreSQL replicas\n")
    copy = Path(first["path"]).read_text().replace("Orders live in PostgreSQL", "Use pnpm")
    shop.write(shop.vault / "memories/copy.md", copy)

    output = shop.run("purge", first["id"], "--yes")

    assert other.read_text() == "Orders live in PostgreSQL replicas\n"
    assert sorted(shop.texts()) == ["Orders live in PostgreSQL replicas", "Use pnpm"]
    assert "Other memories that say the same" in output


@pytest.mark.parametrize("phrase", ["", "ab", "?!?!?!", "decision", "x" * 10_001])
def test_a_phrase_that_would_ruin_the_vault_is_refused(shop, phrase):
    head = shop.git("rev-parse", "HEAD")
    assert "phrase" in shop.refused("purge", "--stdin", "--yes", stdin=phrase)
    assert shop.git("rev-parse", "HEAD") == head


def test_nothing_changes_without_yes_or_without_a_find_or_while_git_is_busy(shop):
    memory, vault = shop.remember(SAID), shop.vault
    head = shop.git("rev-parse", "HEAD")

    assert "--yes" in shop.refused("purge", memory["id"])
    assert "Would purge" in shop.run("purge", "--stdin", "--dry-run", stdin="blue falcon")
    assert "Nothing was changed" in erase(shop, "red kestrel")
    (vault / ".git/MERGE_HEAD").write_text(head)
    assert "Nothing was purged" in shop.refused("purge", memory["id"], "--yes")

    assert shop.git("rev-parse", "HEAD") == head and shop.rows("memories") == [memory]


def test_a_stash_survives_and_an_attachment_is_named(shop):
    vault, file = shop.vault, Path(shop.remember(SAID)["path"])
    file.write_text(file.read_text() + "\nA stashed thought.\n")
    shop.git("stash", cwd=vault)
    shop.write(vault / "scan.pdf", b"\0\1Blue Falcon\0")

    output = erase(shop, "blue falcon")

    assert "scan.pdf" in output and traces(shop, "falcon") == [vault / "scan.pdf"]
    assert "A stashed thought" in shop.git("log", "-p", "-m", "--branches=stash-*")


STEPS = ["_forget", "_erase_files", "rewrite", "_record", "collect", "_erase_briefs"]


@pytest.mark.parametrize("step", STEPS)
def test_the_next_command_finishes_a_purge_that_was_killed(shop, monkeypatch, step):
    shop.say(SAID, REPLY)
    shop.remember("Prices are stored in cents")

    def die(*args):
        # What is on disk at this very moment is what a kill would leave.
        shutil.copytree(shop.home, shop.home.with_name("killed"), symlinks=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(erasing if step.startswith("_") else rewrite, step, die)
    with pytest.raises(KeyboardInterrupt):
        purge(open_current(shop.root), phrase="blue falcon")
    shutil.rmtree(shop.home)
    shop.home.with_name("killed").rename(shop.home)

    assert len(shop.texts()) == 2
    assert traces(shop, "falcon") == []
    assert "epoch: 1" in (shop.vault / "vault.yaml").read_text()
    assert shop.git("status", "--porcelain") == ""


def clone_of(shop, tmp_path):
    """Another device, and the remote that both sync with."""
    remote = tmp_path / "remote.git"
    shop.git("init", "-q", "--bare", "-b", "main", remote, cwd=tmp_path)
    shop.run("sync", "--remote", remote)
    return Box(tmp_path / "laptop").init("--from", remote), remote


def sync(*boxes):
    for box in boxes:
        box.run("sync")
        box.wait()


@pytest.mark.parametrize("stale_is_first", [True, False])
def test_a_purge_holds_against_a_stale_clone_whose_new_work_survives(
    shop, tmp_path, stale_is_first
):
    shop.say(SAID, REPLY)
    doomed = shop.remember("The Zanzibar cluster runs payroll")
    laptop, remote = clone_of(shop, tmp_path)
    erase(shop, "blue falcon")
    shop.run("purge", doomed["id"], "--yes")
    laptop.say("Remember that refunds for BLUE FALCON take a week.", "I have noted that down.")
    laptop.remember("Prices are stored in cents")

    sync(*[laptop] * stale_is_first, shop, laptop, shop)

    for box in (shop, laptop):
        assert len(box.texts()) == 3 and "Prices are stored in cents" in box.texts()
        assert traces(box, "falcon") == traces(box, "zanzibar") == []
        assert "epoch: 2" in (box.vault / "vault.yaml").read_text()
        # Shared commits were rewritten alike on both sides, so none is there twice.
        assert box.subjects().count("Start the vault") == 1
    pushed = shop.git("log", "--all", "-p", "-m", cwd=remote).lower()
    assert "cents" in pushed and "falcon" not in pushed and "zanzibar" not in pushed


def test_two_clones_that_both_purged_meet(shop, tmp_path):
    shop.remember("Blue Falcon pays up front")
    shop.remember("Red Kestrel ships on Fridays")
    laptop, _ = clone_of(shop, tmp_path)
    erase(shop, "blue falcon")
    erase(laptop, "red kestrel")

    sync(shop, laptop, shop)

    for box in (shop, laptop):
        assert traces(box, "falcon") == traces(box, "kestrel") == []
        assert sorted(box.texts()) == ["PURGED pays up front", "PURGED ships on Fridays"]


def test_the_salt_that_could_test_a_guess_is_nowhere_in_the_vault(shop):
    shop.remember(SAID)
    salt = (shop.vault / "vault.yaml").read_text().partition("salt: ")[2].split()[0]

    erase(shop, "blue falcon")

    assert salt.encode() not in objects(shop, shop.vault)
    assert salt not in (shop.vault / "vault.yaml").read_text()


def test_a_commit_of_many_files_is_rewritten_like_a_small_one(shop, monkeypatch):
    shop.remember("The launch partner is Blue Falcon")
    shop.write(shop.vault / "memories/blue falcon/plan.md", "# Ship in May\n")
    shop.write(shop.vault / "memories/call.md", "# Call Blue Falcon on Monday\n")
    shop.remember("Logs go to Loki")
    eraser, tips = Eraser(Target([Phrase("Blue Falcon")])), {}
    repo = open_current(shop.root).vault.repo
    head = shop.git("rev-parse", "HEAD").strip()

    for most in (0, rewrite.MOST_CHANGES):
        monkeypatch.setattr(rewrite, "MOST_CHANGES", most)
        rewrite.rewrite(repo, eraser, {f"refs/heads/by-{most}": head})
        tips[most] = shop.git("rev-parse", f"by-{most}").strip()

    assert len(tips) == 2 and len({head, *tips.values()}) == 2
    assert "falcon" not in shop.git("log", "-p", "by-0").lower()
