"""vaultmem beside its peers, on the same notes: python -m tests.benchmarks.peers [NOTES]

Needs uv on PATH. The peers need Python 3.12 or later, with a sqlite3 that can load extensions:
uv looks for an interpreter, or UV_PYTHON names one.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from tests.benchmarks import corpus, measure
from tests.benchmarks.products import HITS, PEERS, Vaultmem
from tests.fixtures.mcp import Server

#: Each measure's name, and how many times better than the best peer vaultmem should be.
TARGETS = {
    "index": ("Indexing from nothing", 20),
    "cold": ("Cold search", 4),
    "mcp": ("Hybrid search through MCP", 10),
    "api": ("Hybrid search through the Python API", 5),
    "Stop": ("Stop hook", 3),
    "SessionStart": ("SessionStart hook", 2),
    "memory": ("The server's memory", 2),
}
#: Under 15, so that MemPalace's Stop hook only counts turns and starts no process to save them.
RUNS = 5
ROUNDS, QUERIES_A_ROUND = 5, 10
#: Every product names the file or the id of a hit, and a file's name ends with the id.
NOTE_ID = re.compile(r"\bm-[0-9a-z]{10}\b")
#: Follows a product's `api`. The clock runs in that process, so the pipe is not counted.
ANSWER_QUERIES = """
import json, sys, time
for line in sys.stdin:
    query = json.loads(line)
    start = time.perf_counter()
    hits = search(query)
    print(json.dumps([time.perf_counter() - start, repr(hits)]), flush=True)
"""


class AnyServer(Server):
    def receive(self):
        """basic-memory sends log notifications before its reply."""
        while "id" not in (message := super().receive()):
            pass
        return message


class Comparison:
    def __init__(self, products):
        self.products = products
        #: Both hold a list for each measure and product: the figures, and the notes found.
        self.figures, self.found = defaultdict(list), defaultdict(list)

    def having(self, key):
        print(f"{time.strftime('%X')} {TARGETS[key][0]}", file=sys.stderr)
        return [product for product in self.products if key not in product.absent]

    def index(self):
        for product in self.having("index"):
            self.figures["index", product].append(product.index()[0])

    def searches(self, key, routes, rounds):
        """The products take turns, so that all meet the same noise. No query is asked twice."""
        for search in routes.values():
            search("What did they plan for the weekend?")
        for queries in rounds:
            for product, search in routes.items():
                for query in queries:
                    taken, output = search(query)
                    self.figures[key, product].append(taken)
                    self.found[key, product].append(min(HITS, len(set(NOTE_ID.findall(output)))))
        for product in routes:
            hits = self.found[key, product]
            assert median(hits), f"{product.name} found nothing for most queries ({key})"

    def cold(self):
        routes = {product: product.search for product in self.having("cold")}
        self.searches("cold", routes, [[query] for query in corpus.queries("en", RUNS, seed=2)])

    def warm(self, key, start):
        queries = corpus.queries("en", ROUNDS * QUERIES_A_ROUND)
        with ExitStack() as stack:
            routes = {product: start(product, stack) for product in self.having(key)}
            self.searches(key, routes, [queries[first::ROUNDS] for first in range(ROUNDS)])

    def start_server(self, product, stack):
        server = AnyServer(product.box, program=product.server)
        stack.callback(server.close)
        held = self.figures["memory", product]
        stack.callback(lambda: held.append(measure.resident(server.process.pid)))
        tool, arguments = product.tool

        def search(query):
            start = time.perf_counter()
            text = server.call(tool, query=query, **arguments)
            return time.perf_counter() - start, text

        return search

    def hooks(self, event, **fields):
        """Each Stop follows one new exchange. The first run of each hook is not counted."""
        transcripts = dict.fromkeys(self.having(event))
        for run, question in enumerate(corpus.queries("en", 1 + RUNS, seed=3)):
            for product, path in transcripts.items():
                if event == "Stop":
                    path = product.box.transcript(question, "The notes do not say.", path=path)
                    transcripts[product] = path
                taken = product.hook(event, path, **fields)
                self.figures[event, product] += [taken] if run else []

    def print_speed(self, notes):
        names = [product.name for product in self.products]
        measure.table(f"Peers, {notes:,} notes", "What", *names, "Best peer / vaultmem", "Target")
        for key, (name, target) in TARGETS.items():
            shown = "{:.0f} MB".format if key == "memory" else measure.shown
            medians = {
                p: median(self.figures[key, p]) for p in self.products if key not in p.absent
            }
            ours, *theirs = medians.values()
            ratio = min(theirs) / ours
            cells = [p.absent.get(key) or shown(medians[p]) for p in self.products]
            measure.row(name, *cells, f"{ratio:.1f}{' (missed)' if ratio < target else ''}", target)

    def print_hits(self):
        names = [product.name for product in self.products]
        measure.table("Searches that had hits, and the mean number of notes found", "What", *names)
        for key in ("cold", "mcp", "api"):
            found = [self.found[key, product] for product in self.products]
            cells = [f"{sum(map(bool, n))} of {len(n)}, {mean(n):.1f}" if n else "" for n in found]
            measure.row(TARGETS[key][0], *cells)


def start_api(product, stack):
    process = subprocess.Popen(
        [product.python, "-c", product.api + ANSWER_QUERIES],
        cwd=product.box.root,
        env=product.box.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    stack.enter_context(process)

    def search(query):
        print(json.dumps(query), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return search


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", nargs="?", type=int, default=1000)
    count = parser.parse_args().notes
    with (
        measure.project("en", count) as box,
        tempfile.TemporaryDirectory(prefix="vaultmem-peers-") as homes,
    ):
        peers = [peer(Path(homes, peer.__name__), box.vault / "memories") for peer in PEERS]
        comparison = Comparison([Vaultmem(box), *peers])
        comparison.index()
        comparison.cold()
        comparison.warm("mcp", comparison.start_server)
        comparison.warm("api", start_api)
        comparison.hooks("SessionStart", source="startup")
        comparison.hooks("Stop", stop_hook_active=False)
    comparison.print_speed(count)
    comparison.print_hits()


if __name__ == "__main__":
    main()
