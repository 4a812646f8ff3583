import sys
from pathlib import Path

#: Loaded by every Python process of the test. It notes each start, each use of an internet socket
#: or a name server, and each program that is run; the last two never get further than that.
WATCHER = """
import os, socket, sys

def note(line):
    with open(os.environ["WATCH_LOG"], "a") as log:
        log.write(line + "\\n")

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        if arguments[0].family == socket.AF_UNIX:
            return
    elif event == "subprocess.Popen":
        program, *rest = map(str, arguments[1])
        return note(f"run {os.path.basename(program)} {' '.join(rest)!r}")
    elif not event.startswith(("socket.getaddrinfo", "socket.gethostby")):
        return
    note(f"network {event}")
    raise OSError("no network in this test")

note(f"start {' '.join(sys.orig_argv[1:])!r}")
sys.addaudithook(watch)
"""


def test_privacy_mode_goes_from_init_to_search_with_no_network(box, gguf, mock_api, english_model):
    log = box.home / "watch.log"
    watcher = box.write(box.home / "watcher/sitecustomize.py", WATCHER)
    del box.env["VAULTMEM_SUMMARIZER"]
    box.env |= {
        "PYTHONPATH": str(watcher.parent),
        "WATCH_LOG": str(log),
        "VAULTMEM_LLAMA_MODEL": gguf,
        "VAULTMEM_SUMMARIZER_TIMEOUT": "18",
        # Everything that could tempt a fallback is at hand.
        "ANTHROPIC_API_KEY": "dummy-key",
        "ANTHROPIC_BASE_URL": mock_api.url,
        "HF_ENDPOINT": mock_api.url,
        "HF_HOME": str(box.home / "empty-cache"),
    }

    assert "llama" in box.run("init", "--local-only", env={"VAULTMEM_EMBEDDING_MODEL": None})
    box.env["VAULTMEM_EMBEDDING_MODEL"] = str(english_model)
    box.hook("SessionEnd", box.transcript("Remember that orders live in PostgreSQL."), wait=False)
    box.wait()
    hits = box.rows("search", "where do orders live")

    assert any("PostgreSQL" in hit["text"] and hit["layer"] == "memory" for hit in hits), hits
    # The tiny model may talk nonsense, or be slow on a busy machine, but it must not crash.
    status = box.run("status")
    assert "job failed" not in status or "nonsense" in status or "timed out" in status, status
    lines = log.read_text().splitlines()
    assert any(line.startswith("start") and "llama_process" in line for line in lines)
    assert [line for line in lines if line.startswith("network")] == []
    ran = [line.split() for line in lines if line.startswith("run")]
    assert {line[1] for line in ran} <= {"git", "sh", "vaultmem", Path(sys.executable).name}
    assert not {"fetch", "push", "clone", "ls-remote"} & {word for line in ran for word in line}

    # The watcher does see a connection: outside privacy mode, `init` asks for a model.
    box.neighbour("blog").init(env=box.env | {"VAULTMEM_EMBEDDING_MODEL": None})
    assert "network" in log.read_text()
