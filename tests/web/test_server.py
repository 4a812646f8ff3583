import signal
import socket
import time

import pytest


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_prints_its_url_alone_and_stops_cleanly(viewer, stop):
    assert viewer.ask(f"/?token={viewer.token}", cookie=False).status == 200

    viewer.process.send_signal(stop)
    rest, errors = viewer.process.communicate(timeout=60)

    assert (viewer.process.returncode, rest) == (0, "")
    assert "Traceback" not in errors


def test_a_port_in_use_is_a_clear_error_and_a_free_one_is_taken(shop, start_viewer):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in shop.refused("ui", "--no-open", "--port", port)

    assert start_viewer(shop, "ui", "--no-open", "--port", port).port == port
    assert "--port" in shop.refused("ui", "--port", 70000)


def test_outside_a_project_it_says_how_to_set_one_up(box):
    assert "vaultmem init" in box.refused("ui", "--no-open")


def test_it_opens_the_browser_and_does_not_wait_for_it(shop, start_viewer):
    opened, closed = shop.home / "opened", shop.home / "closed"
    script = f'echo "$1" > {opened}.new; mv {opened}.new {opened}\n'
    script += f"for i in $(seq 600); do [ -e {closed} ] || sleep 0.1; done\n"
    program = shop.write(shop.home / "browser", f"#!/bin/sh\nexec >/dev/null 2>&1\n{script}")
    program.chmod(0o755)

    viewer = start_viewer(shop, "ui", env={"BROWSER": str(program)})

    assert viewer.ask("/").status == 200
    deadline = time.monotonic() + 60
    while not opened.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    closed.touch()
    assert opened.read_text().strip() == viewer.url


def test_the_demo_opens_the_sample_vault(box, start_viewer):
    viewer = start_viewer(box, "demo", "--dir", box.home / "demo", "--ui", "--no-open")

    assert "MongoDB" in viewer.page("/memories?status=superseded")
    assert "PostgreSQL" in viewer.page("/decisions")
