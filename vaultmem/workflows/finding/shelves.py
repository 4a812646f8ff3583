"""The indexes of a project's vaults, kept level with the files while someone holds them."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from vaultmem import places, projects, snapshot
from vaultmem.files import stamp
from vaultmem.index import embedding
from vaultmem.index.embedding import Embedder
from vaultmem.index.follower import QUICK, Follower
from vaultmem.index.reader import Index
from vaultmem.vault import names
from vaultmem.vault.store import Vault
from vaultmem.workflows.workspace import PERSONAL, Workspace, collection_path

if TYPE_CHECKING:
    from vaultmem.vault.watcher import Watcher

#: Seconds between looks for a model that was missing.
_MODEL_RETRY = 2


class Shelf(Struct, frozen=True):
    vault: Vault
    embedder: Embedder | None
    index: Index


class Shelves:
    """Threads may share it. With `watch`, it learns of hand edits without looking at each file."""

    def __init__(self, space: Workspace, watch: bool = False) -> None:
        self.space = space
        self._watch = watch
        self._lock = threading.RLock()
        self._followers: dict[Vault, Follower] = {}
        self._watchers: dict[Vault, Watcher] = {}
        self._seen: set[Vault] = set()
        self._vaults: list[Vault] = []
        self._settings_paths = snapshot.config_path(), projects.record_path(space.project.id)
        self._settings_stamps = list(map(stamp, self._settings_paths))
        self._home_paths = self._find_home_paths()
        self._home_stamps: list[str] = []
        self._models_sought = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            while self._watchers:
                self._watchers.popitem()[1].close()
            self._watch = False

    @contextmanager
    def current(self, effort: int = QUICK) -> Iterator[list[Shelf]]:
        """An up-to-date shelf for each of the workspace's vaults, for use inside the block."""
        with self._lock:
            self._follow_settings()
            for vault in self._vaults:
                self._follow_files(vault)
            yield [shelf_of(self._followers[vault], effort) for vault in self._vaults]

    def _follow_settings(self) -> None:
        """Take in a changed setting, a new collection, or a model that was pulled."""
        if (stamps := list(map(stamp, self._settings_paths))) != self._settings_stamps:
            self.space, self._settings_stamps = Workspace.open(self.space.root), stamps
            self._home_paths = self._find_home_paths()
        stamps = [*stamps, *map(stamp, self._home_paths)]
        lacks_model = not all(follower.embedder for follower in self._followers.values())
        is_due = lacks_model and time.monotonic() > self._models_sought + _MODEL_RETRY
        if stamps == self._home_stamps and not is_due:
            return
        self._vaults = self.space.vaults
        self._home_stamps, self._models_sought = stamps, time.monotonic()
        for vault in self._watchers.keys() - self._vaults:
            self._watchers.pop(vault).close()
        self._followers = {v: self._followers.get(v) or Follower(v, None) for v in self._vaults}
        for vault, follower in self._followers.items():
            follower.embedder = embedding.load(self.space.settings, vault.language)

    def _follow_files(self, vault: Vault) -> None:
        if self._watch and vault not in self._watchers:
            from vaultmem.vault.watcher import Watcher

            self._watchers[vault] = Watcher(vault.root)
        if self._watch:
            vault.refresh(self._watchers[vault].take())
        elif vault in self._seen:  # The first time, the workspace has only just read it.
            vault.refresh()
        self._seen.add(vault)

    def _find_home_paths(self) -> list[str]:
        """What changes when a collection is made or a model is pulled."""
        collections = [*self.space.project.collections, PERSONAL]
        manifests = (str(collection_path(name) / names.MANIFEST) for name in collections)
        return [*manifests, places.home("models")]


def shelf_of(follower: Follower, effort: int = QUICK) -> Shelf:
    index = follower.current(effort)  # It gives up an embedder that fails.
    return Shelf(follower.vault, follower.embedder, index)
