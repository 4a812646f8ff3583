"""A full disk and a read-only vault give a plain error, and work goes on once that is over."""

import errno
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.fixtures.faults import Fork, Rig
from vaultmem import queue

RULE = "Remember: logs go to Loki."
NOBODY = 65534


def with_files_under(size, action):
    """No file can grow past `size`, which stops git and SQLite too."""

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        return action()

    return Fork(limited).result


def with_no_room_after(writes, action):
    """From one write of a file on, each fails. Also say whether that point was reached."""

    def limited():
        left = [writes]

        def refuse(event, args):
            is_write = event == "open" and isinstance(args[1], str) and args[1][0] in "wa"
            if is_write and not isinstance(args[0], int) and str(args[0]) != os.devnull:
                left[0] -= 1
                if left[0] < 0:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(args[0]))

        sys.addaudithook(refuse)
        return action(), left[0] < 0

    return Fork(limited).result


def told(done):
    assert done.returncode in (0, 1) and "Unexpected" not in done.stderr, done.stderr
    return done.returncode == 0


def assert_whole_or_nothing(rig, old, new, acknowledged):
    standing = rig.rows("memories")
    assert [row["text"] for row in standing] in ([[new]] + [[old["text"]]] * (not acknowledged))
    assert [row["text"] for row in standing] == [new] or new not in rig.texts("--status", "all")
    return standing[0]


def test_a_reversal_is_whole_or_nothing_wherever_the_disk_fills(rig):
    old, writes, is_reached = rig.remember("Thumbnails are format 0"), 0, True
    while is_reached:
        new = f"Thumbnails are format {writes + 1}"
        command = ("remember", new, "--supersedes", old["id"])
        said, is_reached = with_no_room_after(writes, lambda c=command: told(rig.call(*c)))
        old, writes = assert_whole_or_nothing(rig, old, new, said), writes + 1
    assert writes > 5
    rig.assert_sound()


def test_a_change_that_fails_half_way_is_finished_before_the_next(rig):
    old = rig.remember("Thumbnails are PNG")

    def fail_once():
        failures = [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))]

        def refuse(event, args):
            if event == "os.rename" and os.fspath(args[1]) == old["path"] and failures:
                raise failures.pop()

        sys.addaudithook(refuse)
        return told(rig.call("remember", "Thumbnails are WebP", "--supersedes", old["id"]))

    assert_whole_or_nothing(rig, old, "Thumbnails are WebP", Fork(fail_once).result)
    rig.assert_sound()


@pytest.mark.parametrize("size", [0, 200, 700, 5000, 50_000])
def test_nothing_is_lost_when_git_and_sqlite_cannot_write_either(rig, size):
    old, transcript = rig.remember("Thumbnails are PNG"), rig.transcript(RULE, "Noted.")
    command = ("remember", "Thumbnails are WebP", "--supersedes", old["id"])
    said = with_files_under(size, lambda: told(rig.call(*command)))
    assert_whole_or_nothing(rig, old, "Thumbnails are WebP", said)
    with_files_under(size, lambda: told(rig.call("capture")))
    assert with_files_under(size, lambda: len(rig.texts()))
    rig.hook("SessionStart")
    assert rig.texts().count("Logs go to Loki") == 1
    assert rig.holdings()["turns"] == [(transcript.stem, [RULE, "Noted."])]
    rig.assert_sound()


@pytest.mark.pitfall(10)
@pytest.mark.pitfall(29)
def test_jobs_that_have_used_up_their_tries_go_on_by_themselves_and_in_order(rig):
    kept, off = rig.transcript(RULE, "Noted."), rig.transcript("Remember: it is Falcon.", "Noted.")
    manifest = rig.vault / "vault.yaml"
    hidden = manifest.rename(rig.home / "vault.yaml")
    rig.hook("Stop", kept)
    rig.hook("Stop", off, env={"VAULTMEM_CAPTURE": "0"})
    for _ in range(3):
        rig.work()
    assert [job.tries for job in queue.jobs(rig.project.id)] == [3, 3]
    hidden.rename(manifest)
    rig.hook("Stop", rig.transcript("Thanks.", "Welcome.", path=off))
    rig.hook("SessionStart")
    assert rig.texts() == ["Logs go to Loki"] and not rig.files_holding("Falcon")
    rig.assert_sound()


@pytest.fixture
def plain(bare_rig):
    """A rig, and a way to act in it as a user whom permissions bind. They do not bind root."""
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder)).init()
        rig.say(RULE, "Noted.")
        for command in ("status", "doctor", "capture", "history", "brief"):
            rig.call(command)  # That user may not be able to read the modules that these import.
        rig.run("search", "Loki")
        rig.remember("Thumbnails are PNG")

        def as_user(action):
            def dropped():
                if not os.getuid():
                    for path in (rig.home, *rig.home.rglob("*")):
                        shutil.chown(path, NOBODY, NOBODY)
                    os.setgid(NOBODY)
                    os.setuid(NOBODY)
                return action()

            return Fork(dropped).result

        yield rig, as_user
        os.chdir(bare_rig.root)


def set_writable(folder, writable):
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200 if writable else path.stat().st_mode & ~0o222)


@pytest.mark.pitfall(15)
@pytest.mark.parametrize("whole_home", [False, True], ids=["vault", "home"])
def test_a_read_only_vault_is_read_and_catches_up_later(plain, whole_home):
    rig, as_user = plain
    folder = rig.data if whole_home else rig.vault
    transcript = rig.transcript("Remember: deploys happen on Tuesdays.", "Noted.")

    def use():
        set_writable(folder, False)
        assert len(rig.texts()) == 2 and rig.rows("search", "Loki") and rig.rows("history")
        assert "Loki" in rig.run("brief") and rig.run("status") and rig.rows("list")
        assert "Permission denied" in rig.refused("remember", "Invoices are numbered by year")
        assert "Permission denied" in rig.call("doctor").stdout
        if not whole_home:
            rig.hook("SessionEnd", transcript)
            assert "Permission denied" in rig.hook("SessionStart")["systemMessage"]
        set_writable(folder, True)
        rig.hook("SessionStart")
        rig.assert_sound()
        return sorted(rig.texts())

    assert as_user(use) == ["Deploys happen on Tuesdays", "Logs go to Loki", "Thumbnails are PNG"]
