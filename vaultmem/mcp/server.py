"""`vaultmem mcp`: answer the handshake first, warm up after it, and exit with the client."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, NoReturn

from vaultmem import __version__, places, projects, sockets
from vaultmem.errors import VaultmemError
from vaultmem.files import list_folder, read_json
from vaultmem.mcp.listener import Listener

if TYPE_CHECKING:
    from vaultmem.workflows.finding.assisting import Desk

AGENT = "claude-code"
#: Seconds: left to the handshake before warming up, between looks at the client, and for a write.
HANDSHAKE, HEARTBEAT, LAST_WRITE = 0.3, 1, 5


class Host:
    """Owns what outlives one request."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._desk: Desk | None = None
        self._listener: Listener | None = None
        self._stopping = threading.Event()

    def desk(self) -> Desk:
        """Outside a project this raises each time, so a later `init` needs no restart."""
        with self._lock:
            if not self._desk:
                from vaultmem.workflows.finding.assisting import Desk

                self._desk = Desk(self._folder)
            return self._desk

    def desk_for_tool(self) -> Desk:
        """A call of a tool shows that memory is wanted here, so a git project gets a vault."""
        if not self._desk and projects.work_tree(self._folder):
            projects.register(self._folder)
        return self.desk()

    def start(self) -> None:
        if sockets.AVAILABLE:
            self._listen()
            threading.Thread(target=self._keep_listening, daemon=True).start()
        threading.Thread(target=self._warm_up, daemon=True).start()

    def stop(self, *_signal: object) -> NoReturn:
        self._stopping.set()
        if self._listener:
            self._listener.close()
        if self._desk:
            self._desk.close(LAST_WRITE)
        # A thread may be reading stdin or building an index, and neither can be interrupted.
        os._exit(0)

    def follow(self, client: int) -> None:
        """A killed client's other children can hold our stdin open, so its end never comes."""
        while os.getppid() == client:
            time.sleep(HEARTBEAT)
        self.stop()

    def _listen(self) -> None:
        with suppress(OSError, VaultmemError):  # Hooks manage without a server, only more slowly.
            if project := projects.find(self._folder):
                self._listener = Listener(project.root, lambda request: self.desk().answer(request))

    def _keep_listening(self) -> None:
        """The project may be set up later, or the state folder deleted with our socket in it."""
        while not self._stopping.wait(HEARTBEAT):
            if not (self._listener and self._listener.is_reachable):
                self._listen()

    def _warm_up(self) -> None:
        time.sleep(HANDSHAKE)
        with suppress(Exception):  # The first tool call meets the same failure, and reports it.
            self.desk().warm_up()


def serve(folder: str | None, shared: bool) -> NoReturn:
    """With `shared`, offer nothing if the server that `init` registered is running too."""
    folder = os.path.abspath(folder or os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())
    # Codex starts the server in every project, so that alone does not give one a vault.
    if (shared or list_folder(places.home("user-hooks"))) and projects.work_tree(folder):
        with suppress(OSError):  # The first tool call says that the project is not set up.
            projects.register(folder)
    # Our matrices are small: more threads would only spin and take memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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

    if shared and _has_own_server(folder):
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


def _has_own_server(folder: str) -> bool:
    project = projects.find(folder)
    for_user = os.path.exists(places.home("user-hooks", AGENT))
    root = project.root if project else folder
    committed = read_json(os.path.join(root, ".mcp.json")).get("mcpServers")
    choices = read_json(os.path.join(root, ".claude", "settings.local.json"))
    declined = "vaultmem" in str(choices.get("disabledMcpjsonServers"))
    is_committed = isinstance(committed, dict) and "vaultmem" in committed and not declined
    return for_user or is_committed or bool(project and AGENT in project.hooked)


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
