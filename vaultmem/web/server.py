"""Serve the viewer on loopback until the process is told to stop."""

from __future__ import annotations

import errno
import logging
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress

from waitress import create_server

from vaultmem.errors import VaultmemError
from vaultmem.web.app import MOST_BYTES, create_app
from vaultmem.web.guard import Guard
from vaultmem.workflows.viewing.library import Library
from vaultmem.workflows.workspace import Workspace

LOOPBACK = "127.0.0.1"


def serve(space: Workspace, port: int, browse: bool, announce: Callable[[str], None]) -> None:
    """Port 0 takes a free one. `announce` gets the URL once it can be opened."""
    for number in (signal.SIGINT, signal.SIGTERM):  # A shell starts a background job deaf to one.
        signal.signal(number, signal.default_int_handler)
    # Waitress warns whenever a request waits for a thread, as those of a fast typist do.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with suppress(KeyboardInterrupt), _listen(port) as listener, closing(Library(space)) as library:
        port = listener.getsockname()[1]
        guard = Guard(port)
        app = create_app(library, guard)
        library.start()
        server = create_server(
            app, sockets=[listener], ident="vaultmem", max_request_body_size=MOST_BYTES
        )
        url = f"http://{LOOPBACK}:{port}/?token={guard.token}"
        announce(url)
        if browse:  # With some browsers the call returns only when they close.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened by this user"
        raise VaultmemError(
            f"Port {port} {cause}.", "Choose another, or leave out --port to take a free one."
        ) from None
