"""A sync of ten changes against plain git, and how far one repository goes.

python -m tests.benchmarks.sync [SIZE...]
"""

import resource
import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from tests.benchmarks import corpus
from tests.benchmarks.measure import megabytes, row, seconds, shown, table
from tests.fixtures.devices import Device, make_bare
from vaultmem import queue
from vaultmem.workflows.exchange import collections
from vaultmem.workflows.exchange.sync import sync

SIZES, RUNS = (10_000, 100_000), 5


def processor_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(work):
    """Seconds on the clock, and on the processor."""
    before = processor_seconds()
    return seconds(work), processor_seconds() - before


def write(device, folder, notes):
    """One commit of new memories. They have an author, as those that are shared do."""
    for name, _, _, text in notes:
        signed = text.replace("\ntype:", "\nauthor: Mei\ntype:", 1)
        (folder / "memories" / name).write_text(signed, encoding="utf-8")
    device.enter()


def ten_changes(top, desk, laptop, collection, runs):
    """Five changes come and five go. Plain git does the same with those commits, in copies."""
    remote, plain, copy = top / "remote.git", top / "plain", top / "copy.git"
    there, here = (
        one.enter().collection("team").root if collection else one.folder for one in (desk, laptop)
    )
    desk.git("clone", "-q", "--bare", "--no-local", remote, copy)
    desk.git("clone", "-q", copy, plain)
    pairs, notes = [], corpus.notes("en", 10 * runs, seed=1)
    for _ in range(runs):
        desk.sync(collection=collection)
        write(desk, there, islice(notes, 5))
        desk.sync(collection=collection)
        write(laptop, here, islice(notes, 5))
        desk.git("push", "-qf", copy, "main", cwd=remote)
        desk.git("pull", "-q", "--no-rebase", "-Xours", here, "main", cwd=plain)
        desk.git("status", cwd=plain)

        def pull_and_push():
            desk.git("pull", "-q", "--no-rebase", "--no-edit", "-Xours", cwd=plain)
            desk.git("push", "-q", cwd=plain)

        theirs, space, outcomes = timed(pull_and_push), laptop.enter(), []
        ours = timed(lambda space=space, kept=outcomes: kept.extend(sync(space, collection)))
        assert outcomes[0].received >= 5 and outcomes[0].sent, outcomes
        pairs.append((*ours, *theirs))
        desk.git("fetch", "-q", remote, "main", cwd=plain)
        desk.git("reset", "-q", "--hard", "FETCH_HEAD", cwd=plain)
    medians = [median(column) for column in zip(*pairs, strict=True)]
    return medians[:2], medians[2:]


def measure(top, size, collection):
    remote, desk, laptop = (
        make_bare(top / "remote.git"),
        Device(top / "desk"),
        Device(top / "laptop"),
    )
    for one in (laptop, desk) if collection else ():
        vault = collections.add(one.enter(), collection)
        collections.attach(one.enter(), collection)
    write(desk, vault.root if collection else desk.folder, corpus.notes("en", size))
    first = timed(lambda: desk.sync(remote, collection))
    join = timed(lambda: laptop.sync(remote, collection))
    on_host = megabytes(remote)
    ours, theirs = ten_changes(top, desk, laptop, collection, RUNS if size <= SIZES[0] else 1)
    laptop.sync(collection=collection)
    idle = timed(partial(sync, laptop.enter(), collection))
    row(
        *(f"{size:,}", "team" if collection else "own devices", f"{on_host:.0f} MB"),
        *(f"{shown(clock)} ({shown(work)})" for clock, work in (first, join, idle, ours, theirs)),
        f"{ours[0] / theirs[0]:.1f} ({ours[1] / theirs[1]:.1f})",
    )


def main(sizes):
    queue.start_worker = lambda _: None  # Each sync is started, and timed, here.
    table(
        "Sync, start-up aside; processor time in brackets (target: 3 times git at 10,000)",
        *("Memories", "Vault", "Remote", "First push", "Join", "No change", "Ten changes"),
        *("git pull and push", "Ratio"),
    )
    for size in sizes:
        for collection in ("", "team"):
            with tempfile.TemporaryDirectory(prefix="vaultmem-benchmark-") as top:
                measure(Path(top).resolve(), size, collection)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or SIZES)
