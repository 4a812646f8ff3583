"""What each session has been given: ids and sizes, never text. One line an injection."""

from __future__ import annotations

import json
import os
import time

from vaultmem import places
from vaultmem.files import list_folder

#: A brief starts a session's context afresh. The others add to it.
BRIEF, PROMPT, FILE = "brief", "prompt", "file"


class Injection:
    def __init__(self, session: str, kind: str, ids: list[str], chars: int, time: float) -> None:
        self.session = session
        self.kind = kind
        #: Empty when recall stayed silent.
        self.ids = ids
        self.chars = chars
        self.time = time


def record(project_id: str, session: str, kind: str, ids: list[str], chars: int) -> None:
    path = _path(project_id, session)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a", encoding="ascii") as file:
        file.write(json.dumps(vars(Injection(session, kind, ids, chars, time.time()))) + "\n")


def known_to(project_id: str, session: str) -> set[str]:
    """The memories that are still in the session's context."""
    known: set[str] = set()
    for injection in read(_path(project_id, session)):
        if injection.kind == BRIEF:
            known.clear()
        known.update(injection.ids)
    return known


def logs(project_id: str) -> list[str]:
    return list_folder(places.state(project_id, "injections"), ".jsonl")


def since(project_id: str, moment: float = 0) -> list[Injection]:
    """The injections into all sessions from `moment` on, oldest first."""
    recent = [path for path in logs(project_id) if os.path.getmtime(path) >= moment]
    found = [injection for path in recent for injection in read(path) if injection.time >= moment]
    return sorted(found, key=lambda injection: injection.time)


def read(path: str) -> list[Injection]:
    if not os.path.exists(path):
        return []
    found = []
    with open(path, "rb") as file:
        for line in file:
            try:
                found.append(Injection(**json.loads(line)))
            except (ValueError, TypeError):  # A line cut short by a kill.
                continue
    return found


def _path(project_id: str, session: str) -> str:
    return places.state(project_id, "injections", places.file_name(session) + ".jsonl")
