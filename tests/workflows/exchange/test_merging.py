"""Two devices change a vault apart, and then sync."""

import itertools
import os
import time

import pytest

from tests.fixtures.devices import everything_in, was_killed
from vaultmem.vault.exchange.remote import Remote
from vaultmem.workflows.curating.forget import forget, forget_missing
from vaultmem.workflows.curating.labels import pin, tag
from vaultmem.workflows.curating.restore import restore
from vaultmem.workflows.past.report import write_finished


def meet(desk, laptop):
    for one in (desk, laptop, desk):
        one.sync()
    assert desk.tree() == laptop.tree()


def test_vaults_started_apart_become_one_and_keep_their_raw_turns(device, bare):
    desk, laptop = device("desk"), device("laptop")
    desk.note("Invoices are numbered per year")
    session = laptop.say("Remember that the staging cluster is called walrus.", "Noted.").stem
    desk.sync(bare)
    laptop.sync(bare)
    meet(desk, laptop)

    assert len(desk.titles()) == 2
    assert "walrus" in laptop.run("show", session, "--raw")


def test_devices_that_are_in_step_make_no_commit(pair):
    desk, laptop, _ = pair
    head = desk.git("rev-parse", "HEAD")

    assert not any(one.sync().sent for one in (laptop, desk, laptop))
    assert laptop.git("rev-parse", "HEAD") == head


def test_front_matter_merges_key_by_key(pair):
    desk, laptop, memory = pair
    pin(desk.enter(), memory.id)
    tag(desk.enter(), memory.id, ["money"])
    tag(laptop.enter(), memory.id, ["storage"])
    laptop.edit(memory, "origin: manual\n", "origin: manual\nowner:\n  - Mei\n")
    laptop.edit(memory, "need transactions", "need real transactions")
    meet(desk, laptop)

    [merged] = desk.memories()
    assert merged.pinned and {"money", "storage"} <= set(merged.tags)
    assert merged.detail == "Refunds need real transactions."
    assert "- Mei" in desk.file(memory).read_text()


@pytest.mark.pitfall(18)
def test_two_rewrites_both_survive_and_layout_files_stay_home(pair, bare):
    desk, laptop, memory = pair
    for one in (desk, laptop):
        one.edit(memory, "Refunds need transactions.", f"As written on the {one.home.name}.")
        one.write(one.folder / ".obsidian/workspace.json", one.home.name)
    meet(desk, laptop)

    [active], [pending] = laptop.memories("active"), laptop.memories("pending")
    assert (active.id, active.detail) == (memory.id, "As written on the desk.")
    assert (pending.may_replace, pending.detail) == ((memory.id,), "As written on the laptop.")
    assert (laptop.folder / ".obsidian/workspace.json").read_text() == "laptop"
    assert "<<<<<<<" not in everything_in(bare) and "workspace.json" not in everything_in(bare)


def test_an_edit_follows_a_rename(pair):
    desk, laptop, memory = pair
    desk.file(memory).rename(desk.folder / "memories/orders.md")
    laptop.edit(memory, "need transactions", "need locks")
    meet(desk, laptop)

    assert [(m.path, m.detail) for m in desk.memories()] == [
        ("memories/orders.md", "Refunds need locks.")
    ]


def test_the_same_decision_ends_as_one(pair):
    desk, laptop, _ = pair
    first = desk.note("Use pnpm for the front end", type="decision")
    laptop.note("We use pnpm for the front end", type="decision", tags=["tooling"])
    meet(desk, laptop)

    [kept] = [memory for memory in desk.memories("active") if "pnpm" in memory.title]
    assert kept.id == first.id and "tooling" in kept.tags
    assert desk.memories("pending") == []


@pytest.mark.parametrize(
    ("one", "other", "replacing"),
    [
        ("Use pnpm as the package manager", "Use Yarn as the package manager", False),
        ("The cache TTL is 60 seconds", "The cache TTL is 300 seconds", False),
        ("Finance wants a ledger", "Keep a flat file", True),
    ],
)
def test_decisions_that_disagree_go_to_review(pair, one, other, replacing):
    desk, laptop, memory = pair
    replaced = [memory.id] if replacing else []
    first = desk.note(one, type="decision", supersedes=replaced)
    second = laptop.note(other, type="decision", supersedes=replaced)
    meet(desk, laptop)

    assert [(m.id, m.may_replace) for m in desk.memories("pending")] == [(second.id, (first.id,))]
    assert one in desk.titles()


def test_forgetting_travels_past_an_edit_and_a_rename_and_so_does_restoring(pair):
    desk, laptop, memory = pair
    forget(desk.enter(), memory.id)
    laptop.edit(memory, "need transactions", "need locks")
    laptop.file(memory).rename(laptop.folder / "memories/orders.md")
    meet(desk, laptop)
    assert laptop.memories() == []
    assert "PostgreSQL" not in (laptop.folder / "long_term/decisions.md").read_text()

    restore(laptop.enter(), memory.id)
    meet(desk, laptop)
    assert desk.titles() == [memory.title]


def test_a_forgotten_turn_does_not_come_back_from_a_device_that_captured_it_too(pair):
    desk, laptop, memory = pair
    transcript = desk.say("Remember that the staging cluster is called walrus.", "Noted.")
    forget(desk.enter(), next(m.id for m in desk.memories() if "walrus" in m.title))
    laptop.run("import", transcript)
    meet(desk, laptop)

    assert desk.titles(None) == [memory.title]
    assert len(desk.rows("list")) == 1


def test_a_push_that_loses_a_race_is_merged_and_sent_again(pair, monkeypatch):
    desk, laptop, _ = pair
    desk.note("Invoices are numbered per year")
    laptop.note("Thumbnails are served as WebP")
    push = Remote.push

    def overtaken(*args):
        monkeypatch.setattr(Remote, "push", push)
        assert not was_killed(desk.fork(desk.sync))
        push(*args)

    monkeypatch.setattr(Remote, "push", overtaken)
    laptop.sync()
    desk.sync()

    assert desk.tree() == laptop.tree() and len(desk.titles()) == 3


def test_the_vault_is_not_locked_while_the_network_is_used(pair, monkeypatch):
    desk, laptop, _ = pair
    desk.note("Invoices are numbered per year")
    desk.sync()
    laptop.note("Thumbnails are served as WebP")
    vault, talk, commands = laptop.enter().vault, Remote._talk, []

    def checked(remote, command, *args):
        with vault.locked(patience=0):
            commands.append(command)
        return talk(remote, command, *args)

    monkeypatch.setattr(Remote, "_talk", checked)
    laptop.sync()

    assert commands == ["ls-remote", "fetch", "push"]


def test_an_edit_that_is_held_back_stays_on_disk_and_off_the_remote(pair, bare):
    desk, laptop, memory = pair
    secret = "ghp_" + "aB3dE5gH7j" * 3 + "kL9mN1"
    desk.edit(memory, "need transactions", "need locks")
    pin(desk.enter(), memory.id)
    desk.sync()
    laptop.edit(memory, "Refunds", f"The token is {secret}. Refunds")
    laptop.sync()

    text = laptop.file(memory).read_text()
    assert secret in text and "pinned: true" in text
    assert [one.detail for one in laptop.memories("pending")] == ["Refunds need locks."]
    laptop.sync()
    assert secret not in everything_in(bare)


@pytest.mark.pitfall(18)
def test_a_staged_note_stays_staged_and_a_lock_makes_the_sync_wait(pair):
    desk, laptop, _ = pair
    desk.note("Invoices are numbered per year")
    desk.sync()
    laptop.note("Thumbnails are served as WebP")
    laptop.write(laptop.folder / "draft.md", "Not ready.\n")
    laptop.git("add", "draft.md")
    lock = laptop.write(laptop.folder / ".git/index.lock", "theirs")

    assert "index.lock" in laptop.attempt().error.message
    assert lock.exists() and len(laptop.titles()) == 2
    lock.unlink()
    laptop.sync()
    assert len(laptop.titles()) == 3
    assert laptop.git("status", "--porcelain") == "A  draft.md\n"


def test_more_than_ten_vanished_notes_stop_a_sync_until_confirmed(pair):
    desk, laptop, _ = pair
    files = [desk.write(desk.folder / f"memories/{n}.md", f"Note {n}\n") for n in range(11)]
    meet(desk, laptop)
    for file in files:
        file.unlink()

    assert "vanished" in desk.attempt().error.message
    laptop.sync()
    assert len(laptop.titles()) == 12
    forget_missing(desk.enter())
    meet(desk, laptop)
    assert len(laptop.titles()) == 1


def test_a_sync_that_is_killed_at_any_step_loses_and_doubles_nothing(pair, tmp_path):
    import shutil

    desk, laptop, memory = pair
    moved = desk.note("Invoices are numbered per year")
    meet(desk, laptop)
    desk.file(moved).rename(desk.folder / "memories/invoices.md")
    desk.edit(memory, "need transactions", "need locks")
    desk.sync()
    laptop.edit(memory, "need transactions", "need queues")
    laptop.note("Thumbnails are served as WebP")
    folders = [laptop.data, tmp_path / "memory.git"]
    for folder in folders:
        shutil.copytree(folder, f"{folder}.before")

    for step in itertools.count(0, 3):
        killed = was_killed(laptop.fork(laptop.sync, killed_at=step))
        laptop.note("Logs are kept for a month")
        laptop.sync()
        laptop.tree()
        assert (len(laptop.titles()), len(laptop.titles("pending"))) == (4, 1), step
        assert not list(laptop.folder.glob("forgotten/*")), step
        if not killed:
            break
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}.before", folder)
    assert step > 20


def test_devices_in_two_time_zones_come_to_rest(device, bare):
    desk, laptop = device("desk"), device("laptop")
    desk.env["TZ"], laptop.env["TZ"] = "Asia/Tokyo", "America/Los_Angeles"
    sunday_night = "---\ntype: decision\ncreated: 2026-03-08T23:30:00Z\n---\nUse Kafka\n"
    desk.write(desk.folder / "memories/kafka.md", sunday_night)
    heads = []

    for one in (desk, laptop) * 4:
        os.environ.update(one.env)
        time.tzset()
        space = one.enter()
        write_finished(space, space.vault)
        one.sync(bare)
        heads.append(one.git("rev-parse", "main", cwd=bare))

    assert len(set(heads[3:])) == 1
