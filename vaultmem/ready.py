"""The ready-made start of a session, with the stamps of the files that it was made from."""

from __future__ import annotations

from vaultmem import places
from vaultmem.files import list_folder, read_json, stamp, write_json
from vaultmem.projects import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The settings that change a brief.
SETTINGS = ("brief_budget", "vault", "collection", "redact_patterns")


class Start:
    def __init__(self, record: dict[str, Any]) -> None:
        self.root: str = record["root"]
        self.agent: str = record["agent"]
        #: The part of the brief that no file gives the agent, and the last session's outcome.
        self.brief: str = record["brief"]
        self.recap: str = record["recap"]
        #: A line for each memory that a colleague added lately, by its id.
        self.arrivals: dict[str, str] = record.get("arrivals", {})
        #: The memories of the whole brief.
        self.ids: list[str] = record["ids"]
        self.chars: int = record["chars"]
        self.vault_ids: list[str] = record["vault_ids"]
        self.basis: list[object] = record["basis"]
        self.witnesses: dict[str, str] = record["witnesses"]

    def is_current(self, project: Project, values: dict[str, Any]) -> bool:
        return self.basis == basis(project, values) and all(
            stamp(path) == seen for path, seen in self.witnesses.items()
        )

    def save(self, project_id: str) -> None:
        write_json(_path(project_id, self.root, self.agent), vars(self))


def basis(project: Project, values: dict[str, Any]) -> list[object]:
    """What a brief depends on besides files."""
    chosen = [project.vault, project.collections, project.shared_file, project.initialised]
    return [*chosen, *(values.get(key) for key in SETTINGS)]


def load(project: Project, agent: str) -> Start | None:
    return _read(_path(project.id, project.root, agent))


def ask_for(project: Project, agent: str) -> None:
    """Leave a start that is out of date, since the worker keeps up only those that exist."""
    empty = {"brief": "", "recap": "", "ids": [], "chars": 0, "vault_ids": [], "witnesses": {}}
    Start(empty | {"root": project.root, "agent": agent, "basis": []}).save(project.id)


def every(project_id: str) -> list[Start]:
    """One for each work tree and agent that has started a session."""
    starts = map(_read, list_folder(places.state(project_id, "starts"), ".json"))
    return [start for start in starts if start]


def _read(path: str) -> Start | None:
    try:
        return Start(read_json(path))
    except KeyError:
        return None


def _path(project_id: str, root: str, agent: str) -> str:
    return places.state(project_id, "starts", places.file_name(f"{root} {agent}") + ".json")
