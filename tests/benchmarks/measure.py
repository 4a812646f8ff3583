"""Timing, memory, and a scratch project to measure in."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tests.benchmarks import corpus
from tests.fixtures.box import EXECUTABLE, Box

BARE = [sys.executable, "-c", "import json"]
LIBRARIES = [sys.executable, "-W", "ignore", "-c", "import click, numpy, whoosh.index"]

#: A child's peak memory starts from its parent's, so a small process stands in between.
_PEAK = """import os, sys, time
start = time.perf_counter()
null = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=null)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start)
print(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(os.waitstatus_to_exitcode(status))"""


@contextmanager
def project(language="en", notes=0):
    """A project after `init`, with its embedding model, and `notes` memories committed."""
    with tempfile.TemporaryDirectory(prefix="vaultmem-benchmark-") as home:
        box = Box(home)
        del box.env["VAULTMEM_EMBEDDING_MODEL"]
        box.init("--lang", language).run("models", "pull")
        if notes:
            corpus.write_notes(box.vault / "memories", language, notes)
            box.run("capture", timeout=3600)
            box.run("reindex", timeout=3600)
        yield box
        box.wait(3600)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(box, argv, stdin="", env=None):
    """Seconds for one run, from its start to its exit."""
    return timed(box, argv, stdin, env)[0]


def timed(box, argv, stdin="", env=None):
    """The seconds, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(
        argv, input=stdin.encode(), cwd=box.root, env=env or box.env, capture_output=True
    )
    taken = time.perf_counter() - start
    assert done.returncode == 0, (argv, done.stderr[-2000:], done.stdout[-2000:])
    return taken, done.stdout.decode()


def command(box, *args):
    return process(box, [EXECUTABLE, *map(str, args)])


def hook(box, event, transcript=None, **fields):
    """Seconds for the installed hook command, shell included. Its worker is not counted."""
    settings = json.loads((box.root / ".claude/settings.local.json").read_bytes())
    line = settings["hooks"][event][0]["hooks"][0]["command"]
    taken = process(box, ["/bin/sh", "-c", line], payload(box, event, transcript, **fields))
    box.wait(3600)
    return taken


def payload(box, event, transcript=None, **fields):
    transcript = transcript or box.home / "new.jsonl"
    known = {
        "session_id": transcript.stem,
        "transcript_path": str(transcript),
        "cwd": str(box.root),
    }
    return json.dumps(known | {"hook_event_name": event} | fields)


def peak(box, *args, stdin=""):
    """Seconds and peak megabytes of one command."""
    argv = [sys.executable, "-S", "-c", _PEAK, EXECUTABLE, *map(str, args)]
    done = subprocess.run(
        argv, input=stdin, cwd=box.root, env=box.env, capture_output=True, text=True
    )
    assert done.returncode == 0, args
    return tuple(map(float, done.stdout.split()))


def resident(pid):
    """Megabytes that a running process holds."""
    listed = subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, check=True)
    return int(listed.stdout) / 1024


def paired(ours, theirs, inputs):
    """Median seconds of each, taken in turns so that both meet the same noise."""
    pairs = [(ours(value), theirs(value)) for value in inputs]
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def megabytes(folder):
    return sum(path.lstat().st_blocks for path in Path(folder).rglob("*")) * 512 / 1e6


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def shown(taken):
    return f"{taken:.1f} s" if taken >= 1 else f"{1000 * taken:.{0 if taken >= 0.01 else 1}f} ms"
