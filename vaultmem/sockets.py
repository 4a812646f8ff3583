"""The private Unix sockets over which a running MCP server answers its project's hooks.

One line of JSON goes each way. Hooks use `_socket`: importing `socket` would double their time.
"""

from __future__ import annotations

import _socket
import json
import os
import time

from vaultmem import places
from vaultmem.files import list_folder, remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

AVAILABLE = hasattr(_socket, "AF_UNIX")
LONGEST_MESSAGE = 1 << 20


def folder_for(root: str) -> str:
    """Where the servers of the work tree at `root` listen, each under its process id."""
    return places.state("sockets", places.file_name(root))


def ask(root: str, request: dict[str, Any], seconds: float) -> dict[str, Any] | None:
    """The answer of the first server that gives one within `seconds`."""
    deadline = time.monotonic() + seconds
    for path in list_folder(folder_for(root), ".sock") if AVAILABLE else ():
        line = _socket.socket(_socket.AF_UNIX)
        try:
            line.settimeout(max(deadline - time.monotonic(), 0.01))
            by_short_name(line.connect, path)
            send(line, request)
            if answer := receive(line):
                return answer
        except ConnectionRefusedError:  # Its server was killed.
            remove_file(path)
        except (OSError, ValueError):
            continue
        finally:
            line.close()
    return None


def send(line: _socket.socket, message: dict[str, Any]) -> None:
    line.sendall(json.dumps(message).encode() + b"\n")


def receive(line: _socket.socket) -> dict[str, Any]:
    data = b""
    while len(data) < LONGEST_MESSAGE and not data.endswith(b"\n"):
        if not (chunk := line.recv(1 << 16)):
            break
        data += chunk
    message = json.loads(data)
    return message if isinstance(message, dict) else {}


def by_short_name(use: Callable[[str], object], path: str) -> None:
    """Bind or connect from inside the socket's folder, since macOS allows an address 104 bytes.

    No other thread may be using a relative path meanwhile.
    """
    before = os.getcwd()
    os.chdir(os.path.dirname(path))
    try:
        use(os.path.basename(path))
    finally:
        os.chdir(before)
