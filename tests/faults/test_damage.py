"""Whatever in the home is ruined or deleted, the next command goes on and loses nothing."""

import os
import random
import shutil
import sys
import time

import pytest

from tests.fixtures.faults import Fork
from vaultmem import queue
from vaultmem.vault import git_locks

RULE, LATER = "Remember: logs go to Loki.", "Remember: deploys happen on Tuesdays."


def scramble(file):
    """Spoil a few bytes here and there, and leave the start, by which the kind is known."""
    data, chance = bytearray(file.read_bytes()), random.Random(file.name)
    for at in range(min(100, len(data) // 2), len(data), 37):
        data[at] = chance.randrange(128, 256)
    file.write_bytes(data)


RUINS = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "halved": lambda file: os.truncate(file, file.stat().st_size // 2),
    "garbage": lambda file: file.write_bytes(random.Random(0).randbytes(5000)),
    "other json": lambda file: file.write_text('{"id": 5}'),
    "scrambled": scramble,
}
each_ruin = pytest.mark.parametrize("ruin", RUINS.values(), ids=RUINS)


@pytest.fixture
def used(rig):
    """A project that has had a session, and that session's transcript."""
    transcript = rig.transcript(RULE, "Noted.")
    rig.hook("SessionStart", transcript)
    rig.hook("SessionEnd", transcript)
    return rig, transcript


def assert_goes_on(rig, transcript, *notices):
    assert [hit["layer"] for hit in rig.rows("search", "Loki")][:1] == ["memory"]
    rig.hook("SessionStart", transcript)
    rig.hook("SessionEnd", rig.transcript(LATER, "Noted.", path=transcript))
    holdings = rig.holdings()
    assert [memory[0] for memory in holdings["memories"]] == [
        "Deploys happen on Tuesdays",
        "Logs go to Loki",
    ]
    assert holdings["turns"] == [(transcript.stem, [RULE, "Noted.", LATER, "Noted."])]
    assert len(holdings["notes"]) == 1
    assert "Tuesdays" in (rig.root / "CLAUDE.local.md").read_text()
    rig.run("status")
    rig.assert_sound(*notices)


@pytest.mark.pitfall(9)
@each_ruin
def test_every_cache_is_rebuilt(used, ruin):
    rig, _ = used
    for file in filter(os.path.isfile, list(rig.data.glob("state/**/*"))):
        ruin(file)
    assert_goes_on(*used)


@pytest.mark.pitfall(9)
def test_the_state_folder_can_be_deleted(used):
    shutil.rmtree(used[0].data / "state")
    assert_goes_on(*used)


def test_no_damaged_page_of_the_catalog_fails_a_command(used):
    rig, _ = used
    rig.texts()
    catalog = next(rig.data.glob("state/*/*/catalog*.db"))
    for page in range(catalog.stat().st_size // 4096):
        with catalog.open("r+b") as file:
            file.seek(page * 4096)
            file.write(b"\xc1" * 4096)
        assert rig.texts() == ["Logs go to Loki"]
        if page % 6 == 0:
            rig.run("remember", "Logs go to Loki")
    assert_goes_on(*used)


@each_ruin
def test_a_ruined_journal_is_set_aside_and_named(used, ruin):
    rig, _ = used
    journal = rig.journal
    ruin(journal)
    left = journal.exists() and journal.read_bytes()
    assert_goes_on(*used, "set aside")
    if left:
        (aside,) = journal.parent.glob("journal.db.damaged*")
        assert aside.read_bytes() == left
        assert aside.name in rig.run("status") and aside.name in rig.call("doctor").stdout
        assert aside.name in rig.hook("SessionStart")["systemMessage"]
        assert aside.name in rig.run("purge", "--stdin", "--yes", stdin="Loki")
        rig.run("capture")
        rig.assert_sound()


@pytest.mark.pitfall(29)
def test_a_lost_journal_brings_back_nothing_unwanted(rig):
    off = rig.transcript("Remember: the partner is Falcon.", "Noted.")
    rig.hook("SessionEnd", off, env={"VAULTMEM_CAPTURE": "0"})
    rig.say(RULE, "Noted.", LATER, "Noted.")
    rows = {row["title"]: row for row in rig.rows("memories")}
    rig.run("forget", rows["Deploys happen on Tuesdays"]["id"])
    file = rig.vault / rows["Logs go to Loki"]["path"]
    file.write_text(file.read_text().replace("# Logs go to Loki", "# Ship all output centrally"))
    rig.journal.unlink()
    rig.run("import")
    assert rig.texts() == ["Ship all output centrally"] and not rig.files_holding("Falcon")


@each_ruin
def test_a_ruined_job_is_dropped_and_its_turns_are_swept_up(rig, ruin):
    transcript = rig.transcript(RULE, "Noted.")
    rig.hook("Stop", transcript, wait=False)
    ruin(next(rig.data.glob("journal/*/queue/*")))
    rig.hook("SessionStart")
    assert rig.texts() == ["Logs go to Loki"] and not list(rig.data.glob("journal/*/queue/*"))


@each_ruin
def test_a_ruined_project_record_costs_neither_capture_nor_privacy(used, ruin):
    rig, _ = used
    rig.run("config", "local_only", "true")
    record = next(rig.data.glob("projects/*.json"))
    before = record.read_bytes()
    ruin(record)
    assert_goes_on(*used)
    assert record.read_bytes() == before


def test_init_finds_the_vault_again_when_all_but_the_vaults_is_gone(used):
    rig, transcript = used
    for folder in ("projects", "journal", "state"):
        shutil.rmtree(rig.data / folder)
    assert "vaultmem init" in rig.refused("memories")
    assert_goes_on(rig.init(), transcript)


@each_ruin
def test_a_ruined_git_index_is_made_again(used, ruin):
    rig, _ = used
    rig.write(rig.vault / "diagram.png", b"\x89PNG")
    rig.git("add", "diagram.png")
    rig.git("commit", "-qm", "Add a diagram")
    ruin(rig.vault / ".git/index")
    assert_goes_on(*used)
    assert "diagram.png" in rig.git("ls-tree", "HEAD")


def test_a_missing_repository_is_started_afresh_and_that_is_said(used):
    rig, _ = used
    shutil.rmtree(rig.vault / ".git")
    assert "starts afresh" in rig.run("status")
    assert_goes_on(*used, "starts afresh")


@pytest.mark.pitfall(9)
@pytest.mark.parametrize("lock", ["index.lock", "HEAD.lock", "refs/heads/main.lock"])
def test_an_old_empty_lock_blocks_nobody(used, lock):
    rig, _ = used
    os.utime(rig.write(rig.vault / ".git" / lock, ""), (time.time() - 3600,) * 2)
    assert_goes_on(*used)


@pytest.mark.pitfall(9)
def test_the_lock_of_our_git_is_cleared_when_git_alone_was_killed(rig):
    real = shutil.which("git", path=rig.env["PATH"])
    dying = f"""#!/bin/sh
    case "$*" in *" commit "*) echo half >"$GIT_DIR/index.lock"; kill -9 $$;; esac
    exec {real} "$@"
    """
    rig.write(rig.home / "bin/git", dying).chmod(0o755)
    rig.remember("Logs go to Loki", env={"PATH": f"{rig.home}/bin:{rig.env['PATH']}"})
    assert (rig.vault / ".git/index.lock").exists()
    rig.texts()
    rig.assert_sound()


@pytest.mark.pitfall(9)
def test_a_git_that_outlives_us_is_waited_for_and_keeps_its_lock(rig):
    from vaultmem.vault.repo import Repo

    lock, verdict = rig.vault / ".git/index.lock", rig.home / "kept"
    pause = 5 * git_locks.PATIENCE
    slow = f"!echo half >'{lock}'; kill -9 {{}}; sleep {pause}; mv '{lock}' '{verdict}'"

    def write():
        repo = Repo(rig.vault)
        with repo.writing():
            repo.run("-c", f"alias.slow={slow.format(os.getpid())}", "slow")

    victim = Fork(write)
    assert victim.was_killed()
    rig.remember("Logs go to Loki")
    victim.drain()
    assert verdict.exists()
    rig.assert_sound()


def test_a_push_to_a_folder_that_was_killed_blocks_no_later_one(rig, bare):
    rig.run("sync", "--remote", bare)
    rig.remember("Logs go to Loki")
    hook = rig.write(bare / "hooks/reference-transaction", "#!/bin/sh\nkill -9 0\n")
    hook.chmod(0o755)  # It runs in the group of our git, while the branch is locked.
    rig.refused("sync")
    hook.unlink()
    rig.run("sync")
    assert rig.git("rev-parse", "main", cwd=bare) == rig.git("rev-parse", "HEAD")


@pytest.mark.pitfall(8)
def test_finishing_a_killed_change_keeps_what_the_owner_wrote_since(rig):
    old = rig.remember("Thumbnails are PNG")

    def die_before_retiring():
        def watch(event, args):
            if event == "os.rename" and args[1] and os.fspath(args[1]) == old["path"]:
                os.kill(os.getpid(), 9)

        sys.addaudithook(watch)
        rig.remember("Thumbnails are WebP", "--supersedes", old["id"])

    assert Fork(die_before_retiring).was_killed()
    time.sleep(0.02)
    with next(rig.vault.glob("memories/*webp*")).open("a") as file:
        file.write("\nThey are a third smaller.\n")
    assert rig.texts() == ["Thumbnails are WebP\n\nThey are a third smaller."]


def test_what_killed_writes_left_is_cleared_away(rig):
    folders = (rig.root, rig.vault, rig.vault / "memories", rig.journal.parent)
    left = [rig.write(folder / ".0a1b.vaultmem-tmp", "half") for folder in folders]
    for file in left:
        os.utime(file, (time.time() - 120,) * 2)
    rig.hook("SessionStart")
    assert not any(file.exists() for file in left)


@pytest.mark.pitfall(22)
def test_a_session_that_breaks_the_rules_holds_up_no_other(rig, monkeypatch):
    from vaultmem.extract.rules import Rules

    bad, summarize = rig.transcript("Hello.", "Hello."), Rules.summarize
    monkeypatch.setattr(
        Rules, "summarize", lambda r, q: 1 / 0 if q.session == bad.stem else summarize(r, q)
    )
    rig.hook("Stop", bad)
    rig.hook("Stop", rig.transcript(RULE, "Noted."))
    rig.call("import", rig.transcript(LATER, "Noted."))
    assert len(rig.texts()) == 2 and queue.jobs(rig.project.id)
