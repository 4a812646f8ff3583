"""What outlives one request: the warm project, the hooks' socket, and the way out."""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from vaultmem import projects, sockets
from vaultmem.errors import VaultmemError
from vaultmem.mcp.listener import Listener

if TYPE_CHECKING:
    from vaultmem.workflows.finding.assisting import Desk

#: Seconds: left to the handshake before warming up, between looks at the client, and for a write.
HANDSHAKE, HEARTBEAT, LAST_WRITE = 0.3, 1, 5


class Host:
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
        if not self._desk:
            projects.adopt(self._folder)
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
