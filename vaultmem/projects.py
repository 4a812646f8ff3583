"""Which project a folder belongs to, and what this user has chosen for it.

A repository holds only the project's id, in its git common dir: work trees share it, a move keeps
it and a clone cannot bring it. Everything that the id stands for is in the vaultmem home.
"""

from __future__ import annotations

import os
import time

from vaultmem import places
from vaultmem.files import list_folder, read_json, write_file, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LINK_FILE = "vaultmem-project"
#: The agent that is meant where none is named.
CLAUDE_CODE = "claude-code"


class Project:
    """One project's record. A plain class: dataclasses take longer to import than a hook may."""

    def __init__(self, record: dict[str, Any]) -> None:
        self.id: str = record["id"]
        self.name: str = record["name"]
        #: The top of the work tree in use. The record keeps the one that was seen last.
        self.root: str = record["root"]
        #: The vault's folder.
        self.vault: str = record["vault"]
        #: Sessions that began before this time are read only by `import`.
        self.since: float = record["since"]
        #: False if a user-wide hook made the record: rules only, and no file in the work tree.
        self.initialised: bool = record.get("initialised", False)
        #: Settings that override config.yaml.
        self.settings: dict[str, Any] = record.get("settings", {})
        #: Names of the attached collections, `personal` aside.
        self.collections: list[str] = record.get("collections", [])
        #: The committed file that holds the brief after `init --shared`.
        self.shared_file: str = record.get("shared_file", "")
        #: Agents whose hooks `init` installed for this project alone.
        self.hooked: list[str] = record.get("hooked", [])
        #: Each time capture was paused, as [start, end]; the end is None while it lasts.
        self.pauses: list[list[float | None]] = record.get("pauses", [])

    @property
    def paused(self) -> bool:
        return bool(self.pauses) and self.pauses[-1][1] is None

    def was_paused(self, moment: float) -> bool:
        return any((start or 0) <= moment <= (end or moment) for start, end in self.pauses)

    def save(self) -> None:
        _write(self.id, vars(self))

    def change(self, **fields: object) -> None:
        """Save only `fields`, so that what another process changed meanwhile stays."""
        vars(self).update(fields)
        _write(self.id, vars(load(self.id) or self) | fields)

    def mend(self) -> None:
        """Write the record again if one of its copies is ruined or gone."""
        record, spare = map(read_json, _copies(self.id))
        if record != spare:
            self.change()

    def keep_private(self, values: dict[str, Any]) -> None:
        """Privacy mode, once seen in the layered `values`, stays until `config` turns it off."""
        if values.get("local_only") is True and not self.settings.get("local_only"):
            self.change(settings=self.settings | {"local_only": True})


def load(project_id: str) -> Project | None:
    if not project_id.replace("-", "").isalnum():
        return None
    for path in _copies(project_id):
        record = read_json(path)
        if record.get("id") == project_id and record.keys() >= {"name", "root", "vault", "since"}:
            return Project(record)
    return None


def every() -> list[Project]:
    files = list_folder(places.home("projects"), ".json")
    found = (load(os.path.basename(file).removesuffix(".json")) for file in files)
    return [project for project in found if project]


def find(folder: str) -> Project | None:
    """The project that `folder` is in, with `root` set to the top of that work tree."""
    for depth, root in enumerate(places.ancestors(folder)):
        common_dir = places.git_common_dir(root)
        if depth and not common_dir and places.is_user_home(root):
            break  # Otherwise one `init` there would make one project of everything below it.
        # A folder that was registered by path keeps its vault after a later `git init`.
        for link in (_link_path(root, common_dir), _link_path(root, None)):
            if project := load(places.read_line(link)):
                _follow_vault(project, root)
                project.root = root
                return project
        if common_dir:
            break
    return None


def find_own(folder: str) -> Project | None:
    """Like `find`, but without git a subfolder is apart: its agent reads no hooks from above."""
    found = find(folder)
    is_own = found and (found.root == os.path.realpath(folder) or work_tree(folder))
    return found if is_own else None


def _follow_vault(project: Project, root: str) -> None:
    """A vault inside the checkout has moved with it."""
    inside = project.vault.removeprefix(project.root + os.sep)
    if inside != project.vault and not os.path.isdir(project.vault):
        for tree in places.work_trees(root):
            if os.path.isdir(os.path.join(tree, inside)):
                project.change(root=tree, vault=os.path.join(tree, inside))
                return


def work_tree(folder: str) -> str | None:
    return next((root for root in places.ancestors(folder) if places.git_common_dir(root)), None)


def register(folder: str) -> Project:
    """Find or make the record for `folder`. Its vault is created when it is first opened."""
    if found := find_own(folder):
        return found
    places.make_home()
    root = work_tree(folder) or os.path.realpath(folder)
    common_dir = places.git_common_dir(root)
    link = _link_path(root, common_dir)
    project_id = _claim(link)
    name = _name(root, common_dir)
    vault = places.home("vaults", f"{name[:60]}-{project_id[-6:]}")
    record = {"id": project_id, "name": name, "root": root, "vault": vault, "since": time.time()}
    project = Project(record)
    project.save()
    return project


def adopt(folder: str) -> Project | None:
    """Like `register`, where nobody ran `init`: only a git work tree is taken for a project."""
    return register(folder) if work_tree(folder) else None


def user_mark(agent: str) -> str:
    """The file that says that `agent` is set up for all of this user's projects."""
    return places.home("user-hooks", agent)


def user_agents() -> list[str]:
    """The agents that are set up for all of this user's projects."""
    return [os.path.basename(mark) for mark in list_folder(places.home("user-hooks"))]


def has_own_hooks(project: Project | None, agent: str) -> bool:
    """Whether this user's `init` set `agent` up here, for this project or for all."""
    return bool(project and agent in project.hooked) or os.path.exists(user_mark(agent))


def _name(root: str, common_dir: str | None) -> str:
    """That of the repository, which is the same in all its work trees."""
    above, last = os.path.split(common_dir or "")
    if last.startswith("."):  # `shop/.git`, or the `shop/.bare` of a set of work trees.
        return os.path.basename(above)
    return last.removesuffix(".git") if last.endswith(".git") else os.path.basename(root)


def _claim(link: str) -> str:
    """The id in `link`, which is written if missing. Sessions that start together get the same."""
    os.makedirs(os.path.dirname(link), exist_ok=True)
    with open(link, "a", encoding="ascii") as file:
        if not file.tell():
            file.write(places.new_id("p") + "\n")
    if not places.read_line(link).replace("-", "").isalnum():
        write_file(link, places.new_id("p") + "\n")
    return places.read_line(link)


def record_path(project_id: str) -> str:
    return places.home("projects", f"{project_id}.json")


def _copies(project_id: str) -> tuple[str, str]:
    """There is a spare: without the record capture would stop, and privacy mode be forgotten."""
    return record_path(project_id), places.journal(project_id, "project.json")


def _write(project_id: str, record: dict[str, Any]) -> None:
    for path in reversed(_copies(project_id)):
        write_json(path, record)


def _link_path(root: str, common_dir: str | None) -> str:
    if common_dir:
        return os.path.join(common_dir, LINK_FILE)
    return places.home("folders", places.file_name(root))
