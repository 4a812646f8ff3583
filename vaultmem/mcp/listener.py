"""Answer the project's hooks from the warm index, over a socket that only this user can reach."""

from __future__ import annotations

import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from vaultmem import __version__, sockets
from vaultmem.files import remove_file

#: Seconds that a hook has to send its request, and to take the answer.
PATIENCE = 2


class Listener:
    def __init__(self, root: str, answer: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Raises OSError if the socket cannot be made."""
        folder = sockets.folder_for(root)
        os.makedirs(folder, mode=0o700, exist_ok=True)
        self._path = os.path.join(folder, f"{os.getpid()}.sock")
        self._answer = answer
        self._socket = socket.socket(socket.AF_UNIX)
        # A hook removes a socket that refuses it, so this one gets its name once it listens.
        draft = f"{self._path}.new"
        remove_file(draft)
        sockets.by_short_name(self._socket.bind, draft)
        os.chmod(draft, 0o600)
        self._socket.listen(128)
        os.replace(draft, self._path)
        threading.Thread(target=self._serve, name="vaultmem-hooks", daemon=True).start()

    @property
    def is_reachable(self) -> bool:
        return os.path.exists(self._path)

    def close(self) -> None:
        remove_file(self._path)

    def _serve(self) -> None:
        while True:
            # A hook that gets no answer does the work itself, and records what goes wrong there.
            with suppress(Exception), self._socket.accept()[0] as line:
                line.settimeout(PATIENCE)
                request = sockets.receive(line)
                is_ours = request.get("version") == __version__
                sockets.send(line, self._answer(request) if is_ours else {})
