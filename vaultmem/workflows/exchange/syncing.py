"""Which vaults sync, when they do so by themselves, and how that last went. Git is not started."""

from __future__ import annotations

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vaultmem import config, places, projects, queue
from vaultmem.dates import iso
from vaultmem.files import list_folder
from vaultmem.vault.exchange.link import Link, has_remote
from vaultmem.vault.store import Vault
from vaultmem.workflows.workspace import Workspace, collection_name

if TYPE_CHECKING:
    from filelock import BaseFileLock

TOPIC = "sync"
#: A job that is younger than this many seconds has a worker on its way.
WORKER_START = 5


class State(NamedTuple):
    name: str
    path: Path
    #: Whether this project reads it.
    attached: bool
    #: Without credentials. Empty if there is none.
    remote: str
    last_sync: datetime | None
    #: Why the last sync failed, and what to do.
    cause: str
    fix: str

    @property
    def line(self) -> str:
        when = f"{self.last_sync.astimezone():%Y-%m-%d %H:%M}" if self.last_sync else "never"
        parts = [
            self.name if self.attached else f"{self.name} (not attached)",
            f"{self.remote}, last synced {when}" if self.remote else "no remote",
        ]
        return ": ".join(parts) + (f". Sync failed: {self.cause}" if self.cause else "")

    def row(self) -> dict[str, Any]:
        last_sync = iso(self.last_sync) if self.last_sync else None
        return self._asdict() | {"path": str(self.path), "last_sync": last_sync}


def states(space: Workspace) -> list[State]:
    """The vaults that this project reads, then this user's other collections."""
    read = {vault.root: vault.name for vault in space.vaults}
    found = []
    for root, name in (read | {path: path.name for path in collections()}).items():
        link = Link.load(root)
        remote = link.remote if has_remote(root) else ""
        last = datetime.fromtimestamp(link.time, UTC) if link.time else None
        found.append(State(name, root, root in read, remote, last, link.cause, link.hint))
    return found


def collections() -> list[Path]:
    folders = map(Path, list_folder(places.home("vaults")))
    return [folder for folder in folders if Vault.exists(folder) and collection_name(folder)]


def with_remote(space: Workspace, unattached: bool = True) -> list[Vault]:
    others = [path.name for path in collections() if has_remote(path)] if unattached else []
    vaults = dict.fromkeys([*space.vaults, *map(space.collection, others)])
    return [vault for vault in vaults if has_remote(vault.root)]


def goes_by_itself(space: Workspace, vault: Vault) -> bool:
    """Nothing does from a project in privacy mode, nor does a vault that such a project owns."""
    if space.settings.local_only or not has_remote(vault.root):
        return False
    owners = [one for one in projects.every() if Path(one.vault) == vault.root]
    # The settings are read again, since a job has those of the time when it was queued.
    layers = (config.layered(one, environment=False) for one in (space.project, *owners))
    return not any(layer.get("local_only") is True for layer in layers)


def lock(vault: Vault) -> BaseFileLock:
    """One sync of a vault runs at a time. It is taken before the vault's lock, never after."""
    from filelock import FileLock

    return FileLock(vault.repo.git_dir / "vaultmem-syncing", is_singleton=True)


def at_session_start(space: Workspace) -> None:
    """For the worker, which then takes the job."""
    if any(goes_by_itself(space, vault) for vault in space.vaults):
        _enqueue(space)


def after_commit(space: Workspace, vault: Vault) -> None:
    if not goes_by_itself(space, vault) or lock(vault).is_locked:
        return
    _enqueue(space, collection_name(vault.root))
    jobs = [job for job in queue.jobs(space.project.id) if job.kind == queue.SYNC]
    if sum(0 <= time.time() - job.time < WORKER_START for job in jobs) <= 1:
        queue.start_worker(space.project.id)


def _enqueue(space: Workspace, collection: str = "") -> None:
    """A job that has used up its tries would keep every later one out."""
    for job in queue.jobs(space.project.id):
        if (job.kind, job.session) == (queue.SYNC, collection) and job.tries:
            job.finish()
    space.enqueue(queue.SYNC, collection)
