"""How the server starts, answers hooks and ends."""

import json
import signal
import stat
import subprocess
import sys

import pytest

from tests.fixtures.box import EXECUTABLE
from vaultmem import __version__, sockets

ORDERS = "Orders live in PostgreSQL because refunds need transactions."
PROMPT = "add a refunds table to the orders database"
needs_sockets = pytest.mark.skipif(not sockets.AVAILABLE, reason="no Unix sockets here")


def socket_files(box):
    return list(box.data.rglob("*.sock"))


def ask(box, **changes):
    request = {"prompt": PROMPT, "session": "s", "agent": "claude-code", "values": {}}
    request["values"] = {"embedding_model": "none"}
    return sockets.ask(str(box.root), request | {"version": __version__} | changes, 60)


@pytest.mark.pitfall(24)
def test_with_no_model_and_noisy_imports_stdout_is_only_json_rpc(shop, serve, mock_api):
    shop.remember(ORDERS)
    banners = """
import sys
class Noisy:
    def find_spec(self, name, path=None, target=None):
        if name in ("mcp", "numpy"):
            print("Welcome to", name, flush=True)
sys.meta_path.insert(0, Noisy())
"""
    folder = shop.write(shop.home / "noisy/sitecustomize.py", banners).parent
    env = {"PYTHONPATH": str(folder), "VAULTMEM_EMBEDDING_MODEL": "", "HF_ENDPOINT": mock_api.url}
    server = serve(env=env)

    found = server.call("search", query="refunds")

    assert "PostgreSQL" in found
    assert "keywords only" in found
    assert server.close() == 0
    assert not (shop.data / "models").exists()


@pytest.mark.pitfall(24)
def test_the_handshake_needs_nothing_heavy():
    code = "import sys, vaultmem.mcp.server, vaultmem.mcp.tools; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"numpy", "whoosh", "git", "huggingface_hub", "sqlite3"} & set(loaded)


@needs_sockets
@pytest.mark.pitfall(1)
@pytest.mark.parametrize("ending", [None, signal.SIGTERM])
def test_the_server_exits_with_its_client_and_takes_its_socket_along(shop, serve, ending):
    server = serve()
    server.call("search", query="anything")
    [socket] = socket_files(shop)
    assert stat.S_IMODE(socket.stat().st_mode) == 0o600

    if ending:
        server.process.send_signal(ending)
        server.process.wait(60)

    assert server.close() == 0
    assert not socket_files(shop)


@needs_sockets
@pytest.mark.pitfall(1)
def test_the_server_exits_when_its_client_dies_with_stdin_held_open(shop):
    client = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", client, EXECUTABLE, "mcp"], **pipes) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["id"] == 1

        process.kill()

        assert process.stdout.read() == b""
    assert not socket_files(shop)


@needs_sockets
def test_a_hook_is_answered_by_the_server_however_long_the_path(box, serve):
    box.env["VAULTMEM_HOME"] = str(box.home / ("deep" * 40))
    kept = box.init().remember(ORDERS)["id"]
    serve()
    no_numpy = box.write(box.home / "bare/numpy.py", "raise ImportError").parent

    first, again = (
        box.context("UserPromptSubmit", prompt=PROMPT, env={"PYTHONPATH": no_numpy}) for _ in "12"
    )

    assert kept in first
    assert again == ""


@needs_sockets
def test_the_server_leaves_other_settings_and_versions_to_the_hook(shop, serve):
    kept = shop.remember(ORDERS)["id"]
    serve()

    assert ask(shop, version="0.0.0") is None
    assert ask(shop, values={"embedding_model": "none", "collection": "other"}) is None
    assert ask(shop, prompt=None) is None
    assert ask(shop, values={"embedding_model": "none", "recall_threshold": "1"})["ids"] == []
    assert ask(shop)["ids"] == [kept]


@needs_sockets
@pytest.mark.parametrize("fault", ["SIGKILL", "SIGSTOP"])
def test_a_dead_or_frozen_server_does_not_stop_recall(shop, serve, fault):
    kept = shop.remember(ORDERS)["id"]
    server = serve()
    server.process.send_signal(getattr(signal, fault))

    context = shop.context("UserPromptSubmit", prompt=PROMPT)

    server.process.kill()
    assert kept in context
    assert len(socket_files(shop)) == (fault == "SIGSTOP")


def test_a_git_project_with_no_init_gets_a_vault_and_no_file(box, serve):
    server = serve("--project", box.root, cwd=box.home)

    server.call("remember", text=ORDERS)

    assert len(box.texts()) == 1
    assert [path.name for path in box.root.iterdir()] == [".git"]


def test_outside_a_project_the_tools_say_so_until_init(box, serve):
    folder = box.write(box.home / "plain/readme.txt", "").parent
    server = serve(cwd=folder)

    assert "vaultmem init" in server.refused("search", query="orders")
    assert not box.data.exists()

    box.run("init", cwd=folder)
    assert server.call("search", query="orders").startswith("Nothing matches.")


def test_the_plugins_server_steps_aside_for_the_one_from_init(shop, serve):
    server = serve("--shared")

    assert server.request("tools/list")["tools"] == []
    assert not server.greeting.get("instructions")
    assert not socket_files(shop)


def test_a_large_backlog_is_indexed_before_the_first_search(shop, serve):
    vault = shop.vault
    for number in range(320):
        shop.write(vault / f"memories/note-{number}.md", f"Locker code{number} is blue.\n")

    assert "code317" in serve().call("search", query="code317", limit=1)
