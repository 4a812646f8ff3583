"""Every command, hook, MCP tool and page at 100, 10,000 and 100,000 notes, with peak memory.

Commands are in processor time, and the rest in clock time.
"""

import sys
from datetime import UTC, datetime, timedelta
from statistics import median
from urllib.parse import quote

from tests.benchmarks import corpus, measure
from tests.benchmarks.measure import seconds, shown
from tests.benchmarks.targets import PAGES
from tests.fixtures.mcp import Server
from tests.fixtures.viewer import Viewer

SIZES = (100, 10_000, 100_000)
#: How much more ten times the notes may cost.
MOST_GROWTH = {"`reindex`": 12, "`purge ID`": 12}
USUAL_GROWTH = 8
RUNS = 3


def commands(box, language, ids):
    """Yields a name and, for each run, its arguments."""
    queries, day = (
        corpus.queries(language, RUNS),
        f"{datetime.now() - timedelta(days=200):%Y-%m-%d}",
    )
    texts = [title for _, title, _, _ in corpus.notes(language, RUNS, seed=7)]
    now = datetime.now(UTC)
    sessions = [
        corpus.write_session(box.home / f"{n}.jsonl", box.root, now, 1e5, n) for n in range(RUNS)
    ]
    box.git("init", "-q", "--bare", box.home / "remote.git", cwd=box.home)
    for name in (
        "--version",
        "init",
        "status",
        "config",
        "path",
        "capture",
        "list",
        "brief",
        "memories",
        "history",
        "report",
        "review",
        "export",
        "prune",
        "collection list",
    ):
        yield name, [name.split()] * RUNS
    yield "memories --as-of DATE", [["memories", "--as-of", day]] * RUNS
    yield "diff DATE", [["diff", day]] * RUNS
    for name in ("search", "recall"):
        yield f"{name} TEXT", [[name, query] for query in queries]
    yield "remember TEXT", [["remember", text] for text in texts]
    yield "import PATH", [["import", path] for path in sessions]
    for name in ("show", "history", "pin", "forget", "restore"):
        yield f"{name} ID", [[name, one] for one in ids[:RUNS]]
    yield "tag ID TAG", [["tag", one, "checked"] for one in ids[:RUNS]]
    yield "doctor", [["doctor"]]
    yield "reindex", [["reindex"]]


def measure_size(language, size):
    """Seconds, and megabytes where they are known, by name."""
    found = {}
    with measure.project(language, size) as box:
        ids = [path.stem[-12:] for path in sorted((box.vault / "memories").iterdir())[:20]]
        for name, runs in commands(box, language, ids):
            runs = runs[:1] if size == SIZES[-1] else runs  # Those take seconds, and vary little.
            results = [(measure.peak(box, *args), box.wait(3600))[0] for args in runs]
            found[f"`{name}`"] = median(r[0] for r in results), max(r[1] for r in results)
        queries = corpus.queries(language, 9, seed=3)
        transcript = box.transcript("Why is the cart page slow?", "It loads each product twice.")
        fields = {"prompt": queries[0], "tool_name": "Read", "tool_input": {"file_path": "a.py"}}
        for event in (
            "SessionStart",
            "UserPromptSubmit",
            "PostToolUse",
            "Stop",
            "PreCompact",
            "SessionEnd",
        ):
            taken = median(measure.hook(box, event, transcript, **fields) for _ in range(RUNS))
            used = measure.peak(
                box, "hook", stdin=measure.payload(box, event, transcript, **fields)
            )[1]
            found[f"{event} hook"] = taken, used
            box.wait(3600)
        found |= tools(box, language, queries, ids[RUNS:]) | pages(box, queries, ids[0])
        box.run("sync", "--remote", box.home / "remote.git", timeout=3600)
        found["`sync`"] = measure.peak(box, "sync")
        found["`purge ID`"] = measure.peak(box, "purge", ids[-1], "--yes")
    return found


def tools(box, language, queries, ids):
    server = Server(box)
    server.call("search", query="warm up")
    calls = {
        "search": [{"query": query} for query in queries],
        "recall": [{"prompt": query} for query in queries],
        "show": [{"id": one} for one in ids[:RUNS]],
        "history": [{"id": one} for one in ids[:RUNS]],
        "sessions": [{}] * RUNS,
        "remember": [{"text": title} for _, title, _, _ in corpus.notes(language, RUNS, seed=8)],
        "forget": [{"id": one} for one in ids[:RUNS]],
    }
    found = {}
    for tool, runs in calls.items():
        taken = median(
            seconds(lambda t=tool, a=arguments: server.call(t, **a)) for arguments in runs
        )
        found[f"MCP `{tool}`"] = taken, measure.resident(server.process.pid)
    server.close()
    return found


def pages(box, queries, memory_id):
    viewer, found = Viewer(box, "ui", "--no-open"), {}
    day = f"{datetime.now() - timedelta(days=200):%Y-%m-%d}"
    for page in PAGES:
        paths = [page.format(query=quote(query), id=memory_id, day=day) for query in queries]
        taken = median(seconds(lambda path=path: viewer.page(path)) for path in paths)
        found[f"Page `{page}`"] = taken, measure.resident(viewer.process.pid)
    viewer.stop()
    return found


def main(languages=("en", "zh"), sizes=SIZES):
    for language in languages:
        results = [measure_size(language, size) for size in sizes]
        measure.table(f"Scale, {language}", "What", *(f"{size:,}" for size in sizes), "Last step")
        for name in results[0]:
            growth = results[-1][name][0] / results[-2][name][0]
            verdict = " (missed)" * (growth > MOST_GROWTH.get(name, USUAL_GROWTH))
            cells = [f"{shown(result[name][0])}, {result[name][1]:.0f} MB" for result in results]
            measure.row(name, *cells, f"{growth:.1f}{verdict}")


if __name__ == "__main__":
    main(sys.argv[1:2] or ("en", "zh"), tuple(map(int, sys.argv[2:])) or SIZES)
