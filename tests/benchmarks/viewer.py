"""Time each page of the viewer against a warm search, in a vault of 10,000 memories.

    python -m tests.benchmarks.viewer FOLDER [--days 365] [--model FOLDER]

FOLDER is a scratch home, filled on the first run. Searches and pages take turns, so that a busy
machine slows both alike.
"""

import argparse
import os
import random
import re
import statistics
import time
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

from tests.fixtures.box import Box
from tests.fixtures.viewer import Viewer
from vaultmem.memory import MemoryType
from vaultmem.workflows.search import Searcher
from vaultmem.workflows.workspace import Workspace

MEMORIES, SESSIONS, ROUNDS = 10_000, 40, 21
PROSE = " ".join(
    map(Path.read_text, sorted(Path(__file__).parents[1].glob("data/projects/*.json")))
)
WORDS = re.findall(r"(?<= )[a-z]{2,12}(?= )", PROSE)


def sentence(chance, length):
    return " ".join(chance.choices(WORDS, k=length))


def fill(box, days):
    chance, now = random.Random(8), datetime.now(UTC)
    folder = box.init().vault / "memories"
    for number in range(SESSIONS):
        turns = [sentence(chance, 60) for _ in range(40)]
        box.transcript(*turns, start=now - timedelta(days=days * number / SESSIONS))
    box.run("import")
    for number in range(MEMORIES):
        link = {0: f"superseded_by: m-{number + 1:010}", 1: f"supersedes: m-{number - 1:010}"}
        box.write(
            folder / f"note-m-{number:010}.md",
            f"---\ntype: {chance.choice(list(MemoryType))}\ntags: [{sentence(chance, 1)}, shop]\n"
            f"created: {now - timedelta(days=days * (1 - number / MEMORIES))}\n"
            f"{link.get(number % 20, '')}\n---\n"
            f"# {sentence(chance, 10)}\n\n{sentence(chance, 30)}\n",
        )
    box.remember("Answer in British English", "--collection", "personal")
    box.run("reindex")


def pages(box, days):
    middle, memory = date.today() - timedelta(days=days // 2), f"/memories/m-{5001:010}"
    return [
        *("/", "/search?q={q}", "/memories", "/memories?page=300", "/memories?tag=shop&type=fact"),
        *("/memories?status=forgotten", memory, f"{memory}/changes", f"{memory}/edit"),
        *("/decisions", f"/decisions?on={middle}&page=50", f"/days/{middle}", "/review"),
        *("/agent", "/agent?prompt={q}", "/sessions", "/reports", f"/reports/{middle}"),
        f"/sessions/{box.rows('list')[0]['session_id']}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--days", type=int, default=365, help="the span of the memories' dates")
    parser.add_argument("--model", default="none", help="an embedding model's folder")
    options = parser.parse_args()
    box = Box(options.folder)
    box.env["VAULTMEM_EMBEDDING_MODEL"] = options.model
    os.environ.clear()
    os.environ.update(box.env)
    if not box.data.exists():
        fill(box, options.days)
    paths, chance, times = pages(box, options.days), random.Random(9), defaultdict(list)

    def timed(name, call, argument):
        began = time.perf_counter()
        call(argument)
        times[name].append(1000 * (time.perf_counter() - began))

    viewer = Viewer(box, "ui", "--no-open")
    try:
        with Searcher(Workspace.open(box.root), watch=True) as searcher:
            for path in paths * ROUNDS:
                timed("warm search", searcher.search, sentence(chance, 6))
                timed(path, viewer.page, path.format(q=quote(sentence(chance, 6))))
    finally:
        viewer.stop()
    search = statistics.median(times["warm search"])
    print(f"{'':52}{'median ms':>10}{'searches':>10}{'first ms':>10}")
    for name, taken in times.items():
        median = statistics.median(taken)
        print(f"{name[:50]:52}{median:10.1f}{median / search:10.1f}{taken[0]:10.1f}")


if __name__ == "__main__":
    main()
