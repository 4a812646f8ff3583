"""Each speed target, as a ratio to a yardstick that is timed in the same run."""

import json
import re
import sqlite3
import subprocess
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from tests.benchmarks import corpus, measure
from tests.benchmarks.measure import BARE, LIBRARIES, command, hook, process, seconds, shown
from tests.fixtures.mcp import Server
from tests.fixtures.viewer import Viewer

NOTES, COMMITS, RUNS = 10_000, 5_000, 15
PAGES = [
    "/",
    "/search?q={query}",
    "/memories",
    "/memories/{id}",
    "/decisions",
    "/decisions?on={day}",
    "/review",
    "/agent",
    "/sessions",
    "/reports",
]


def report(name, pair, yardstick, most):
    ours, theirs = pair
    verdict = "" if ours <= most * theirs else " (missed)"
    measure.row(
        name, shown(ours), f"{yardstick}: {shown(theirs)}", f"{ours / theirs:.2f}{verdict}", most
    )


def report_memory(name, used, most):
    measure.row(name, f"{used:.0f} MB{'' if used < most else ' (missed)'}", "", "", f"{most} MB")


def against(box, yardstick, name, work, most, inputs=range(RUNS)):
    pair = measure.paired(work, lambda _: process(box, yardstick), inputs)
    report(name, pair, "bare" if yardstick is BARE else "libraries", most)


def add_commits(box):
    """One commit for each of many notes, as years of use would leave."""
    files = sorted((box.vault / "memories").iterdir())[:COMMITS]
    stream = []
    for number, file in enumerate(files):
        content = file.read_bytes() + b"\nChecked.\n"
        when = int(time.time()) - COMMITS + number
        stream += [
            b"commit refs/heads/main\n",
            f"committer T <t@example.com> {when} +0000\ndata 4\nEdit\n".encode(),
            b"" if number else b"from refs/heads/main^0\n",
            f"M 644 inline memories/{file.name}\ndata {len(content)}\n".encode() + content,
        ]
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        input=b"".join(stream),
        cwd=box.vault,
        env=box.env,
        check=True,
    )
    box.git("reset", "-q", "--hard")
    box.git("gc", "-q")
    box.run("capture", timeout=3600)
    return files[0].stem[-12:]


def large_vault(language):
    with measure.project(language, NOTES) as box:
        queries = corpus.queries(language, 60)
        memory_id = add_commits(box)
        day = f"{datetime.now() - timedelta(days=200):%Y-%m-%d}"
        against(box, LIBRARIES, "`reindex`", lambda _: command(box, "reindex"), 100, range(3))
        against(
            box,
            LIBRARIES,
            "Cold `search`",
            lambda q: command(box, "search", q),
            2.5,
            queries[:RUNS],
        )
        for args in (
            ["memories"],
            ["memories", "--format", "json"],
            ["memories", "--as-of", day],
            ["history", memory_id],
            ["report"],
        ):
            name = " ".join(args).replace(memory_id, "ID").replace(day, "DATE")
            against(box, LIBRARIES, f"`{name}`", lambda _, args=args: command(box, *args), 3)
        hook(box, "SessionStart")
        against(box, BARE, "SessionStart hook", lambda _: hook(box, "SessionStart"), 5)
        warm = with_server(box, language, queries)
        viewer = Viewer(box, "ui", "--no-open")
        for page in PAGES:
            paths = [page.format(query=quote(q), id=memory_id, day=day) for q in queries[:RUNS]]
            taken = measure.median(seconds(lambda path=path: viewer.page(path)) for path in paths)
            report(f"Page `{page}`", (taken, warm), "warm search", 10)
        viewer.stop()


def with_server(box, language, queries):
    """Returns the time of a warm search."""
    database = sqlite3.connect(":memory:")
    tokens = "porter" if language == "en" else "trigram"
    database.execute(f"CREATE VIRTUAL TABLE notes USING fts5(title, body, tokenize={tokens})")
    database.executemany(
        "INSERT INTO notes VALUES (?, ?)", (n[1:3] for n in corpus.notes(language, NOTES))
    )

    def fts(query):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        ranked = "SELECT title FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
        return seconds(lambda: database.execute(ranked, [words]).fetchall())

    server = Server(box)
    server.call("search", query="warm up")
    time.sleep(1)
    pair = measure.paired(
        lambda q: seconds(lambda: server.call("search", query=q)), fts, queries[RUNS:]
    )
    if language == "en":  # FTS5 does not split Chinese into words, so it is no yardstick there.
        report("Hybrid search through MCP", pair, "FTS5", 0.7)
    prompts = corpus.queries(language, RUNS, seed=2)
    against(
        box,
        BARE,
        "Prompt hook, server up",
        lambda q: hook(box, "UserPromptSubmit", prompt=q),
        2.5,
        prompts,
    )
    report_memory("The server's memory", measure.resident(server.process.pid), 200)
    server.close()
    return pair[0]


def start_up_and_capture():
    with measure.project() as box:
        for flag in ("--version", "--help"):
            against(box, BARE, f"`{flag}`", lambda _, flag=flag: command(box, flag), 5)
        start = datetime.now(UTC) - timedelta(days=9)
        small = corpus.write_session(box.home / "small.jsonl", box.root, start, 1e5, 1)
        large = corpus.write_session(box.home / "large.jsonl", box.root, start, 200e6, 2)
        report_memory(
            "Import of a 200 MB transcript", measure.peak(box, "import", small, large)[1], 300
        )
        box.wait(3600)

        def stop(transcript, with_worker=False):
            box.transcript(
                "Why is the cart page slow?", "It loads each product twice.", path=transcript
            )
            if with_worker:
                return seconds(lambda: hook(box, "Stop", transcript))
            return hook(box, "Stop", transcript)

        against(box, BARE, "Stop hook", lambda _: stop(small), 2)
        for name, whole in (("Stop hook", False), ("Stop and its worker", True)):
            pair = measure.paired(lambda w: stop(large, w), lambda w: stop(small, w), [whole] * 9)
            report(f"{name}, 200 MB transcript", pair, "0.1 MB", 1.1)


def large_import():
    with measure.project() as box:
        start = datetime.now(UTC) - timedelta(days=400)
        paths = [
            corpus.write_session(
                box.home / f"past/{n}.jsonl", box.root, start + timedelta(hours=9 * n), 1e6, n
            )
            for n in range(1000)
        ]

        def parse():
            for path in paths:
                with path.open("rb") as file:
                    for line in file:
                        json.loads(line)

        parsing = seconds(parse)
        taken, used = measure.peak(box, "import", box.home / "past")
        report("Import of 1,000 sessions, 1 GB", (taken, parsing), "`json.loads`", 10)
        report_memory("Import of 1,000 sessions", used, 500)


def main():
    columns = ("What", "vaultmem", "Yardstick", "Ratio", "Target")
    measure.table("Start-up, capture and import", *columns)
    start_up_and_capture()
    large_import()
    for language in ("en", "zh"):
        measure.table(f"{NOTES:,} memories and {COMMITS:,} commits, {language}", *columns)
        large_vault(language)


if __name__ == "__main__":
    main()
