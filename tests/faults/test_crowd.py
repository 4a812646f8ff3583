"""Many sessions at once, and very many one after another."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fixtures.faults import Fork, Kill, Rig
from vaultmem import queue

SERVICES = ("billing", "search", "mailer", "gateway", "ledger", "catalog", "courier", "portal")


def session(box, number):
    """Three hooks and one `remember`, each with something of its own to keep."""
    name = SERVICES[number]
    transcript = box.transcript(f"Remember: {name} listens on port {8000 + number}.", "Noted.")
    box.hook("SessionStart", transcript, wait=isinstance(box, Rig))
    box.hook("Stop", transcript, wait=isinstance(box, Rig))
    kept = box.remember(f"Dashboard {70 + number} belongs to {name}")
    box.transcript(f"Remember: {name} reads queue number {number + 20}.", "Noted.", path=transcript)
    box.hook("SessionEnd", transcript, wait=isinstance(box, Rig))
    return kept["text"]


def test_eight_real_sessions_at_once_lose_and_double_nothing(shop):
    with ThreadPoolExecutor(8) as pool:
        kept = list(pool.map(lambda number: session(shop, number), range(8)))
    shop.wait()
    brief = (shop.root / "CLAUDE.local.md").read_text()
    texts = shop.texts("--status", "all")
    assert len(texts) == len(set(texts)) == 24 and set(kept) <= set(texts)
    assert all(text in brief for text in shop.texts())
    assert len(shop.rows("list")) == 8
    Rig(shop.home).assert_sound()


@pytest.mark.pitfall(9)
def test_eight_writers_take_turns_while_one_is_killed_and_the_caches_are_deleted(rig):
    Rig(rig.home, "warm-up").init().say("Remember: this loads the modules.", "Noted.")
    forks = [Fork(lambda n=number: session(rig, n)) for number in range(7)]
    victim = Fork(lambda: rig.remember("The killed one"), Kill("step", 60))
    assert victim.was_killed()
    shutil.rmtree(rig.data / "state", ignore_errors=True)
    kept = [fork.result for fork in forks]
    victim.drain()
    rig.hook("SessionStart")
    texts = [text for text in rig.texts("--status", "all") if text != "The killed one"]
    assert len(texts) == len(set(texts)) == 21 and set(kept) <= set(texts)
    assert rig.rows("search", "courier", "--layer", "memory")
    rig.assert_sound()


def test_a_slow_writer_does_not_leave_its_older_brief(rig, monkeypatch):
    from vaultmem.workflows.briefs import brief_files

    put, others = brief_files.put, ["Deploys happen on Tuesdays"]

    def overtaken(*args):
        if others:
            rig.remember(others.pop())
        return put(*args)

    monkeypatch.setattr(brief_files, "put", overtaken)
    rig.remember("Logs go to Loki")
    assert "Tuesdays" in (rig.root / "CLAUDE.local.md").read_text()


@pytest.mark.pitfall(26)
def test_a_thousand_captures_of_which_half_fail_leave_no_litter(rig):
    good, bad = rig.transcript("ok", "Done."), rig.write("notes.jsonl", "Not a transcript.\n")

    def files():
        found = [
            file for file in rig.data.rglob("*") if file.is_file() and ".git" not in file.parts
        ]
        return len(found), sum(os.path.getsize(f) for f in found if "state" in f.parts)

    for number in range(1000):
        rig.hook("Stop", bad if number % 2 else good, wait=number % 10 == 9)
        if number == 99:
            early = files()
    count, size = files()
    assert count <= early[0] and size <= early[1] + 100
    assert [job.transcript for job in queue.jobs(rig.project.id)] == [str(bad)]
