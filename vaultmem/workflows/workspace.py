"""Where a workflow runs: one project, its settings and its vaults."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from vaultmem import config, places, projects, queue
from vaultmem.dates import iso
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory
from vaultmem.projects import Project
from vaultmem.vault import names
from vaultmem.vault.exchange.link import has_remote
from vaultmem.vault.store import Vault

PERSONAL = "personal"
COLLECTION_NAME = re.compile(r"\w[\w-]{0,59}")


class Entry(NamedTuple):
    """A memory, and the vault that it is in."""

    vault: Vault
    memory: Memory

    @property
    def file(self) -> Path:
        return self.vault.root / self.memory.path

    def row(self) -> dict[str, Any]:
        """The memory as `--format json` and the MCP tools give it."""
        memory = self.memory
        return {
            "id": memory.id,
            "type": memory.type,
            "status": memory.status,
            "text": memory.text,
            "tags": memory.tags,
            "created": iso(memory.created),
            "session": memory.session,
            "collection": self.vault.name,
            "path": os.path.join(self.vault.root, memory.path),
            "title": memory.title,
            "quote": memory.quote,
            "origin": memory.origin,
            "pinned": memory.pinned,
            "files": memory.files,
            "supersedes": memory.supersedes,
            "superseded_by": memory.superseded_by,
            "source": memory.source,
            "author": memory.author,
        }


class Workspace:
    def __init__(self, project: Project, values: dict[str, Any]) -> None:
        """`values` are the layered settings. Each vault is opened, and read, on first use."""
        self.project = project
        self.values = values | ({"local_only": True} if project.settings.get("local_only") else {})
        self.settings = config.resolve(self.values)
        self._opened: dict[Path, Vault] = {}

    @classmethod
    def open(cls, folder: str | Path | None = None) -> Workspace:
        """The workspace of the project that `folder`, or the current folder, is in."""
        folder = os.fspath(folder or os.getcwd())
        project = projects.find(folder)
        if not project and projects.user_agents():
            project = projects.adopt(folder)
        if not project:
            raise VaultmemError(
                f"vaultmem is not set up for {folder}.", "Run `vaultmem init` in your project."
            )
        values = config.layered(project)
        project.keep_private(values)
        return cls(project, values)

    @classmethod
    def for_job(cls, job: queue.Job) -> Workspace:
        project = projects.load(job.project)
        if not project:
            raise VaultmemError("The job's project is unknown.", "Run `vaultmem init` in it.")
        if job.root != project.root and not os.path.isdir(project.root):
            project.change(root=job.root)  # The checkout has moved.
        project.root = job.root if os.path.isdir(job.root) else project.root
        return cls(project, job.settings)

    @classmethod
    def everywhere(cls) -> list[Workspace]:
        """Every project that has a vault, those in privacy mode aside."""
        spaces = [cls(one, config.layered(one, environment=False)) for one in projects.every()]
        private = {space.project.vault for space in spaces if space.settings.local_only}
        by_vault = {space.project.vault: space for space in spaces}
        return [
            s for path, s in by_vault.items() if path not in private and Vault.exists(Path(path))
        ]

    def at(self, root: str) -> Workspace | None:
        """This workspace in another work tree, or None if that is no longer the project's."""
        if root == self.project.root:
            return self
        found = projects.find(root) if os.path.isdir(root) else None
        if not found or (found.id, found.root) != (self.project.id, root):
            return None
        there = Workspace(found, self.values)
        there._opened = self._opened
        return there

    @property
    def root(self) -> Path:
        return Path(self.project.root)

    @property
    def shares_habits(self) -> bool:
        """Whether a preference that holds everywhere may go to `personal`."""
        return not self.settings.local_only and (not self.settings.collection or bool(self.team))

    @cached_property
    def team(self) -> str:
        """The session's collection, if it is a team's. The session itself stays in the project."""
        name = self.settings.collection
        return name if name not in ("", PERSONAL) and has_remote(collection_path(name)) else ""

    @property
    def shares_to(self) -> str:
        """The collection that gets new decisions and conventions without being asked."""
        name = "" if self.settings.local_only else self.team or self.settings.share_to
        return name and collection_path(name).name

    @cached_property
    def project_vault(self) -> Vault:
        """The project's own vault, wherever this session's memories go."""
        path = Path(self.project.vault)
        return self._open(path, self.project.name, create=not self.project.initialised)

    @cached_property
    def vault(self) -> Vault:
        """Where new memories and session notes go."""
        if self.settings.collection and not self.team:
            return self.collection(self.settings.collection, create=True)
        return self._main_vault

    @property
    def vaults(self) -> list[Vault]:
        """All that is read, the most specific first: this project's, attached ones, `personal`."""
        attached = filter(None, [self.team, *self.project.collections, PERSONAL])
        found = [self.collection(name) for name in attached if Vault.exists(collection_path(name))]
        return list(dict.fromkeys([self.vault, self._main_vault, *found]))

    def collection(self, name: str, create: bool = False) -> Vault:
        path = collection_path(name)
        owner = next((one for one in projects.every() if Path(one.vault) == path), None)
        if owner and owner.id != self.project.id:
            raise VaultmemError(f"{name} is another project's vault.", "Choose another name.")
        if not (create or name == PERSONAL or Vault.exists(path)):
            raise VaultmemError(
                f"There is no collection named {name}.",
                hint=f"Make it with `vaultmem collection add {name}`.",
            )
        return self._open(path, name, create=True)

    def other_readers(self, vault: Vault) -> list[Workspace]:
        """The workspace of each other project whose brief may quote `vault`."""
        return [
            Workspace(project, config.layered(project, environment=False))
            for project in projects.every()
            if project.id != self.project.id
            and Vault.exists(Path(project.vault))
            and (
                Path(project.vault) == vault.root or vault.name in (PERSONAL, *project.collections)
            )
        ]

    def refresh(self) -> bool:
        """See what has changed on disk since the vaults were opened. Say if anything has."""
        return sum(vault.refresh() for vault in self.vaults) > 0

    def find(self, reference: str) -> Entry:
        """The memory with this id, or this start of one, or this file name."""
        if found := self.lookup(reference):
            return found
        raise VaultmemError(
            f"There is no memory {reference[:60]!r}.",
            hint="`vaultmem memories --status all` lists the ids.",
        )

    def lookup(self, reference: str) -> Entry | None:
        if re.search(r"[/\\\0\ud800-\udfff]", reference):
            return None
        name = names.link_target(reference).lower()
        start = names.id_ending(name) or (name if name.startswith("m-") else f"m-{name}")
        found: dict[str, Entry] = {}
        for vault in self.vaults:
            like = vault.catalog.memories_like(start) if len(start) >= 5 else []
            for memory in like or vault.catalog.memories_named(name):
                found.setdefault(memory.id, Entry(vault, memory))
        if len(found) > 1:
            raise VaultmemError(f"{reference!r} fits {', '.join(found)}.", "Give the whole id.")
        return next(iter(found.values()), None)

    def enqueue(self, kind: str, session: str = "") -> None:
        """Queue a job unless the same one waits. `queue.start_worker` gets it done."""
        jobs = queue.jobs(self.project.id)
        if not any((job.kind, job.session) == (kind, session) and job.tries for job in jobs):
            record = {"project": self.project.id, "root": self.project.root, "session": session}
            queue.Job(record | {"kind": kind, "settings": self.values}).save()

    @cached_property
    def _main_vault(self) -> Vault:
        if self.settings.vault and Path(self.settings.vault) != Path(self.project.vault):
            return self._open(Path(self.settings.vault), self.project.name, create=True)
        return self.project_vault

    def _open(self, path: Path, name: str, create: bool) -> Vault:
        if path not in self._opened:
            if create and not Vault.exists(path):
                speaker = next(iter(self._opened.values()), None)
                Vault.create(path, speaker.language if speaker else "en")
            vault = Vault(path, name, self.settings.redact_patterns)
            vault.refresh()
            self._opened[path] = vault
        return self._opened[path]


def collection_path(name: str) -> Path:
    if not COLLECTION_NAME.fullmatch(name):
        raise VaultmemError(
            f"{name[:60]!r} cannot name a collection.",
            "Use letters, digits, hyphens and underscores.",
        )
    return Path(places.home("vaults", name))


def collection_name(root: Path) -> str:
    """The name of the collection at `root`, or nothing if that is a project's vault."""
    if root.parent != Path(places.home("vaults")) or not COLLECTION_NAME.fullmatch(root.name):
        return ""
    return "" if any(Path(one.vault) == root for one in projects.every()) else root.name


def entries(vault: Vault, memories: Iterable[Memory]) -> list[Entry]:
    return [Entry(vault, memory) for memory in memories]
