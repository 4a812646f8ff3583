"""`vaultmem mcp`: answer the handshake first, warm up after it, and exit with the client."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NoReturn

from vaultmem import __version__
from vaultmem.mcp.host import Host
from vaultmem.workflows.setup import serving


def serve(folder: str | None, shared: bool) -> NoReturn:
    """With `shared`, offer nothing if the server that `init` registered is running too."""
    folder = serving.settle_in(folder, shared)
    host = Host(folder)
    threading.Thread(target=host.follow, args=[os.getppid()], daemon=True).start()
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, host.stop)
    with _stdout_to_stderr(), _quick_imports():
        from mcp.server import MCPServer

        from vaultmem.mcp.tools import INSTRUCTIONS, add_tools

    @asynccontextmanager
    async def lifespan(_: MCPServer) -> AsyncIterator[None]:
        host.start()  # From here on the SDK keeps stray output off the wire.
        yield

    if shared and serving.has_own_server(folder):
        server = MCPServer("vaultmem", version=__version__, log_level="ERROR")
    else:
        server = MCPServer(
            "vaultmem",
            instructions=INSTRUCTIONS,
            version=__version__,
            log_level="ERROR",
            lifespan=lifespan,
        )
        add_tools(server, host.desk_for_tool)
    with suppress(BrokenPipeError, ExceptionGroup):  # The client went in the middle of an answer.
        server.run()
    host.stop()


@contextmanager
def _quick_imports() -> Iterator[None]:
    """A client goes on without a server that is slow to start. This saves a third of that time."""
    gc.disable()
    from pydantic import BaseModel

    # The SDK defines hundreds of message types, of which a session uses a dozen.
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        gc.freeze()
        gc.enable()


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """An import may print a banner, and stdout is for JSON-RPC alone."""
    wire = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(wire, 1)
        os.close(wire)
