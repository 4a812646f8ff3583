"""A server lives as long as its session, while the vault changes under it."""

import shutil
import time

import pytest

from vaultmem import sockets

ORDERS = "Orders live in PostgreSQL because refunds need transactions."
STORE = "Never cache wombat totals in orders/store.py."
PROMPT = "add a refunds table to the orders database"


def eventually(check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def served(box, event="UserPromptSubmit", **fields):
    """What a hook gives that cannot search by itself, in a new session."""
    eventually(lambda: list(box.data.rglob("*.sock")))
    bare = box.write(box.home / "bare/numpy.py", "raise ImportError").parent
    return box.context(event, session_id=str(time.time()), env={"PYTHONPATH": bare}, **fields)


pytestmark = pytest.mark.skipif(not sockets.AVAILABLE, reason="no Unix sockets here")


def test_a_hand_edit_and_a_purge_reach_the_tools_and_the_hooks(shop, serve):
    kept, other = shop.remember(STORE), shop.remember(ORDERS)
    server = serve()
    read = {"tool_name": "Read", "tool_input": {"file_path": "orders/store.py"}}
    assert "wombat" in server.call("search", query="cache totals")
    assert "wombat" in served(shop, "PostToolUse", **read)

    file = shop.root / other["path"]
    file.write_text(file.read_text().replace("PostgreSQL", "MariaDB"))
    eventually(lambda: "MariaDB" in served(shop, prompt=PROMPT))
    shop.run("purge", kept["id"], "--yes")

    assert "wombat" not in server.call("search", query="cache totals") + server.call("history")
    assert "wombat" not in served(shop, prompt="can we cache the totals in orders/store.py?")
    assert served(shop, "PostToolUse", **read) == ""
    assert server.refused("show", id=kept["id"])
    server.call("remember", text="Invoices are numbered without gaps.")
    assert not shop.files_holding("wombat")


def test_the_server_goes_on_after_the_state_folder_is_deleted(shop, serve):
    kept = shop.remember(ORDERS)["id"]
    server = serve()
    assert kept in server.call("search", query="refunds")

    shutil.rmtree(shop.data / "state")

    assert kept in server.call("search", query="refunds")
    assert kept in served(shop, prompt=PROMPT)
    later = shop.remember("Invoices are numbered without gaps.")["id"]
    assert later in server.call("search", query="invoices")
    server.call("remember", text="The kiosk opens at nine.")
    assert len(shop.texts()) == 3


def test_a_project_that_is_set_up_later_gets_its_hooks_answered(box, serve):
    serve()

    kept = box.init().remember(ORDERS)["id"]

    assert kept in served(box, prompt=PROMPT)
