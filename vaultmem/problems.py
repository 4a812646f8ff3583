"""Failures in the background, kept for `status`, `doctor` and the next session start.

There is one file a topic, so the record stays small, and a later success clears it.
"""

from __future__ import annotations

import time

from vaultmem import places
from vaultmem.errors import VaultmemError
from vaultmem.files import list_folder, read_json, remove_file, write_json

#: The owner of a failure that happened before the project was known.
MACHINE = "machine"
#: Begins the topic of what is over and done with, so that no later success would clear it.
NOTICE = "notice: "


class Problem(VaultmemError):
    def __init__(self, topic: str, message: str, hint: str, time: float) -> None:
        super().__init__(message, hint)
        self.topic = topic
        self.time = time


def record(owner_id: str, topic: str, error: VaultmemError) -> None:
    """Keep `error`, which must be redacted already. `owner_id` is a project's or a vault's."""
    problem = {"topic": topic, "message": error.message[:1000], "hint": error.hint}
    try:
        places.make_home()
        write_json(_path(owner_id, topic), problem | {"time": time.time()})
    except OSError:  # A full disk is the failure itself; `doctor` finds that by trying a write.
        return


def clear(owner_id: str, topic: str) -> None:
    remove_file(_path(owner_id, topic))


def clear_notices(*owner_ids: str) -> None:
    for owner_id in owner_ids:
        for problem in current(owner_id):
            if problem.topic.startswith(NOTICE):
                clear(owner_id, problem.topic)


def current(*owner_ids: str) -> list[Problem]:
    folders = [places.state(owner, "problems") for owner in (*owner_ids, MACHINE)]
    records = [read_json(path) for folder in folders for path in list_folder(folder, ".json")]
    return [Problem(**r) for r in records if r.keys() == {"topic", "message", "hint", "time"}]


def _path(owner_id: str, topic: str) -> str:
    return places.state(owner_id, "problems", places.file_name(topic) + ".json")
