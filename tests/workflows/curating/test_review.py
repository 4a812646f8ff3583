import os
import select
import subprocess

import pytest

from tests.fixtures.box import EXECUTABLE
from vaultmem import dates, injections
from vaultmem.cli.review import REASONS
from vaultmem.errors import VaultmemError
from vaultmem.workflows.curating import review
from vaultmem.workflows.curating.merge import merge
from vaultmem.workflows.curating.restore import restore

TODAY = dates.iso(dates.now())


def reasons(space, **options):
    return [(item.reason, item.entry.memory.id) for item in review.queue(space, **options).items]


def test_the_queue_has_each_kind_once_and_the_most_pressing_first(shop, space, note):
    unused = note("Invoices are sent as PDF files by email")
    recalled = note("Service 12 listens on port 8012")
    note("Service 13 listens on port 8013", pinned="true")
    injections.record(space.project.id, "s", injections.PROMPT, [recalled], 10)
    new = note("Prices are in cents", TODAY)
    repeat = note("Send invoices by email as PDF", TODAY)
    agents = note("The build needs Node 22", TODAY, origin="assistant")
    pending = note("Deploys are on Fridays", status="pending")

    expected = [
        *[("pending", pending), ("note", agents), ("duplicate", repeat)],
        *[("new", new), ("unused", unused)],
    ]
    assert reasons(space) == expected and reasons(space, limit=2, offset=2) == expected[2:4]
    assert [(row["reason"], row["id"]) for row in shop.rows("review")] == expected
    assert [line.split()[:2] for line in shop.run("review").splitlines()] == [*map(list, expected)]
    assert tuple(review.Reason) == REASONS

    for _, memory_id in expected:
        review.keep(space, memory_id)
    assert reasons(space) == []


@pytest.mark.parametrize("keys", [{"status": "pending"}, {"origin": "assistant"}])
def test_keeping_confirms_and_retires_what_it_may_replace(shop, space, note, keys):
    old = note("Deploys are on Tuesdays")
    new = note("Deploys are on Fridays", TODAY, may_replace=old, **keys)

    shop.run("review", "--keep", new)

    assert shop.texts() == ["Deploys are on Fridays"]
    assert shop.subjects()[0] == "Reverse: Deploys are on Fridays"
    assert "Fridays" in (shop.root / "CLAUDE.local.md").read_text()


def test_a_merge_loses_no_reason_tag_or_pin(space, note):
    kept = note("Invoices are PDF files\n\n> send PDFs", tags="[billing]")
    repeat = note("Invoices are PDFs\n\nAuditors ask for it.", tags="[audit]", pinned="true")

    merged = merge(space, repeat, kept).memory

    assert (merged.detail, merged.quote) == ("Auditors ask for it.", "send PDFs")
    assert merged.tags == ("billing", "audit") and merged.pinned and not space.lookup(repeat)
    assert restore(space, repeat).memory.is_active
    with pytest.raises(VaultmemError):
        merge(space, kept, kept)


def test_a_pass_at_a_real_terminal(shop, space, note):
    pty = pytest.importorskip("pty", reason="needs a POSIX terminal")
    termios = pytest.importorskip("termios")
    old = note("Deploys are on Tuesdays", pinned="true")
    note("Deploys are on Fridays", status="pending", may_replace=old)
    note("Invoices are sent as PDF files by email", pinned="true")
    note("Send invoices by email as PDF", TODAY)
    note("Write the docs", "2026-03-04", type="todo")
    note("Prices are in cents", "2026-03-03")
    note("The mascot is a \x1b]0;title\x07 fox", "2026-03-02")
    note("Logs are JSON", "2026-03-01")
    ours, theirs = pty.openpty()
    env = shop.env | {"EDITOR": "sed -i.bak s/cents/euros/", "TMPDIR": str(shop.home)}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen([EXECUTABLE, "review"], env=env, start_new_session=True, **streams)
    screen = b""

    def answer(prompt, keys):
        nonlocal screen
        start = len(screen)
        # A key is read only once the terminal has left line mode.
        while prompt not in screen[start:] or (
            len(keys) == 1 and termios.tcgetattr(theirs)[3] & termios.ICANON
        ):
            assert process.poll() is None, screen
            screen += os.read(ours, 4096) if select.select([ours], [], [], 0.02)[0] else b""
        os.write(ours, keys)

    try:
        for key in b"kmdpet":
            answer(b"quit", bytes([key]))
        answer(b"Tags", b"money\n")
        for key in b"kfq":
            answer(b"quit", bytes([key]))
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)

    rows = {row["text"]: row for row in shop.rows("memories")}
    assert rows.keys() == {
        *("Deploys are on Fridays", "Invoices are sent as PDF files by email"),
        *("Prices are in euros", "Logs are JSON"),
    }
    assert rows["Prices are in euros"]["pinned"] and rows["Prices are in euros"]["tags"] == [
        "money"
    ]
    assert b"\x1b]" not in screen
