"""Every command, hook, MCP tool and page at 100, 10,000 and 100,000 notes, with peak memory.

python -m tests.benchmarks.scale [LANGUAGE [SIZE...]]
"""

import sys
import time
from datetime import UTC, date, datetime, timedelta
from statistics import median
from urllib.parse import quote

from tests.benchmarks import corpus, measure
from tests.benchmarks.measure import seconds, shown
from tests.benchmarks.targets import PAGES
from tests.fixtures.mcp import Server
from tests.fixtures.viewer import Viewer

SIZES = (100, 10_000, 100_000)
#: How much more ten times the notes may cost.
REBUILD_GROWTH, USUAL_GROWTH = 12, 8
RUNS = 3
DAY = date.today() - timedelta(days=200)
PLAIN = (
    *("--version", "init", "status", "doctor", "config", "path", "models pull", "capture"),
    *("pause", "resume", "list", "brief", "memories", "history", "report", "review", "export"),
    *("prune", "collection list"),
)
EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreCompact", "SessionEnd")
FURTHER_PAGES = ("/memories/{id}/changes", "/memories/{id}/edit", "/days/{day}", "/sessions/{one}")


class Trial:
    """One vault. `found` holds the median seconds and the peak megabytes of each thing tried."""

    def __init__(self, box, language):
        self.box, self.language, self.found = box, language, {}
        self.queries = corpus.queries(language, 9, seed=3)
        files = sorted((box.vault / "memories").iterdir())
        self.unused = (file.stem[-12:] for file in files if b"status: active" in file.read_bytes())
        self.transcript = box.transcript("Why is the cart slow?", "It loads each product twice.")

    def ids(self):
        return [next(self.unused) for _ in range(RUNS)]

    def texts(self, seed):
        """Each joins two titles: one alone would repeat a stored memory, and write nothing."""
        titles = [title for _, title, _, _ in corpus.notes(self.language, 2 * RUNS, seed)]
        return [f"{one} {other}" for one, other in zip(titles[:RUNS], titles[RUNS:], strict=True)]

    def count(self):
        return sum(1 for _ in (self.box.vault / "memories").iterdir())

    def command(self, name, *values):
        """One run for each value, which stands for the first word in capitals."""
        words, results = name.split(), []
        blank = next((word for word in words if word.isupper()), None)
        for value in values or range(RUNS):
            results.append(measure.peak(self.box, *(value if w == blank else w for w in words)))
            self.box.wait(3600)
        times, sizes = zip(*results, strict=True)
        self.found[f"`{name}`"] = median(times), max(sizes)

    def served(self, name, process, work, inputs):
        taken = median(seconds(lambda value=value: work(value)) for value in inputs)
        self.found[name] = taken, measure.resident(process.pid)

    def commands(self):
        box, ids, now = self.box, self.ids(), datetime.now(UTC)
        for name in PLAIN:
            self.command(name)
        for name in ("memories --as-of DATE", "diff DATE"):
            self.command(name, *[DAY] * RUNS)
        for name in ("search TEXT", "recall TEXT"):
            self.command(name, *self.queries[:RUNS])
        before = self.count()
        self.command("remember TEXT", *self.texts(seed=7))
        assert self.count() == before + RUNS
        paths = [box.home / f"session-{n}.jsonl" for n in range(RUNS)]
        for seed, path in enumerate(paths):
            corpus.write_session(path, box.root, now, 1e5, seed)
        self.command("import PATH", *paths)
        box.env["EDITOR"] = """sh -c 'echo Checked. >> "$0"'"""
        for name in ("show", "history", "pin", "edit", "forget", "restore"):
            self.command(f"{name} ID", *ids)
        self.command("tag ID checked", *ids)
        self.command("reindex", None)

    def hooks(self):
        box, used = self.box, {"tool_name": "Read", "tool_input": {"file_path": "a.py"}}
        for event in EVENTS:
            runs = [used | {"prompt": query} for query in self.queries[:RUNS]]
            taken = median(measure.hook(box, event, self.transcript, **run) for run in runs)
            payload = measure.payload(box, event, self.transcript, **runs[0])
            self.found[f"{event} hook"] = taken, measure.peak(box, "hook", stdin=payload)[1]
            box.wait(3600)

    def tools(self):
        start = time.perf_counter()
        server = Server(self.box)
        server.call("search", query="warm up")
        taken = time.perf_counter() - start
        self.found["`mcp`, to its first answer"] = taken, measure.resident(server.process.pid)
        ids = [{"id": one} for one in self.ids()]
        calls = {
            "search": [{"query": query} for query in self.queries],
            "recall": [{"prompt": query} for query in self.queries],
            "show": ids,
            "history": ids,
            "sessions": [{}] * RUNS,
            "remember": [{"text": text} for text in self.texts(seed=8)],
            "forget": ids,
        }
        before = self.count()
        for tool, runs in calls.items():
            self.served(
                f"MCP `{tool}`", server.process, lambda run, t=tool: server.call(t, **run), runs
            )
        assert self.count() == before  # As many were stored as were forgotten.
        prompts = corpus.queries(self.language, 9, seed=4)
        taken = median(measure.hook(self.box, "UserPromptSubmit", prompt=one) for one in prompts)
        self.found["UserPromptSubmit hook, server up"] = taken, measure.resident(server.process.pid)
        server.close()

    def pages(self):
        start, ids = time.perf_counter(), self.ids()
        viewer = Viewer(self.box, "ui", "--no-open")
        viewer.page("/")
        taken = time.perf_counter() - start
        self.found["`ui`, to its first page"] = taken, measure.resident(viewer.process.pid)
        values = {"id": ids[0], "day": DAY, "one": self.transcript.stem}
        for page in (*PAGES, *FURTHER_PAGES):
            paths = [page.format(query=quote(query), **values) for query in self.queries]
            self.served(f"Page `{page}`", viewer.process, viewer.page, paths)

        def pin(memory_id):
            assert viewer.ask(f"/memories/{memory_id}/pin", {"pinned": "yes"}).status < 400

        self.served("A change in the viewer", viewer.process, pin, ids)
        viewer.stop()

    def sharing(self):
        box, names = self.box, ("team", "client", "guild")
        for verb in ("add", "attach", "detach"):
            self.command(f"collection {verb} NAME", *names)
        self.command("share ID --to team", *self.ids())
        box.git("init", "-q", "--bare", box.home / "remote.git", cwd=box.home)
        box.run("sync", "--remote", box.home / "remote.git", timeout=3600)
        self.command("sync")

    def endings(self):
        self.command("purge ID --yes", next(self.unused))
        self.command("uninstall", None)


def measure_size(language, size):
    with measure.project(language, size) as box:
        trial = Trial(box, language)
        trial.commands()
        trial.hooks()
        trial.tools()
        trial.pages()
        trial.sharing()
        trial.endings()
    return trial.found


def print_table(language, results):
    """`results` holds what `measure_size` gave, by size."""
    measure.table(f"Scale, {language}", "What", *(f"{size:,}" for size in results), "Last step")
    *_, smaller, largest = results.values()
    for name in largest:
        growth = largest[name][0] / smaller[name][0]
        most = REBUILD_GROWTH if name == "`reindex`" else USUAL_GROWTH
        cells = [f"{shown(one[name][0])}, {one[name][1]:.0f} MB" for one in results.values()]
        measure.row(name, *cells, f"{growth:.1f}{' (missed)' * (growth > most)}")


if __name__ == "__main__":
    for language in sys.argv[1:2] or ("en", "zh"):
        sizes = tuple(map(int, sys.argv[2:])) or SIZES
        print_table(language, {size: measure_size(language, size) for size in sizes})
