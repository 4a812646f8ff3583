"""Every vault that one user may look into, each opened on first use and then kept warm."""

from __future__ import annotations

import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultmem import places, projects
from vaultmem.errors import VaultmemError
from vaultmem.files import list_folder, stamp
from vaultmem.vault.store import Vault
from vaultmem.workflows.changing import catch_up
from vaultmem.workflows.finding.recall import recall
from vaultmem.workflows.finding.search import Searcher
from vaultmem.workflows.past import history
from vaultmem.workflows.viewing import derived, given
from vaultmem.workflows.workspace import COLLECTION_NAME, Workspace

#: Seconds between looks for changes that other programs have made.
WARM_EVERY = 1
SAMPLE = "Which database does the project use?"


class Place(NamedTuple):
    """A project or a collection."""

    #: Empty for the project that the library was opened in.
    key: str
    name: str
    root: Path
    #: A collection is read as a session of the first project would, with its memories going there.
    collection: str = ""


class Visit(NamedTuple):
    """One place, level with its files."""

    place: Place
    searcher: Searcher
    #: What the user should know about hand edits that could not be committed.
    notices: list[str]

    @property
    def space(self) -> Workspace:
        return self.searcher.space

    @property
    def vault(self) -> Vault:
        return self.space.vault


class UnknownPlace(VaultmemError):
    pass


class Library:
    """Threads may share it. Close it, to stop watching the files."""

    def __init__(self, space: Workspace) -> None:
        self._first = space
        self._lock = threading.RLock()
        self._searchers: dict[str, Searcher] = {"": Searcher(space, watch=True)}
        self._places: dict[str, Place] = {}
        self._stamps: list[str] = []
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._keep_warm, name="vaultmem-warm", daemon=True)

    def start(self) -> None:
        """Make the first project ready, and keep each opened place so while its files change."""
        visit = self.visit()
        self.warm("")
        # Each of these loads a model, git or the secret patterns on first use.
        with suppress(VaultmemError):
            recall(visit.searcher, SAMPLE)
            visit.searcher.search(SAMPLE)
            for memory in visit.vault.catalog.memories(limit=1):
                history.diffs(visit.space, memory.id)
        self._keeper.start()

    def warm(self, key: str) -> None:
        """Do now what takes a pass over the whole vault, so that no page has to."""
        searcher = self._searchers[key]
        # Whatever fails here fails again on the page that needs it, and is shown there.
        with suppress(Exception), searcher.current():
            space = searcher.space
            derived.waiting(space)
            derived.weekly(space, derived.latest_week(space.vault))
            given.opening(space)

    def places(self) -> list[Place]:
        """This project, the others that are not in privacy mode, and the collections."""
        with self._lock:
            stamps = [stamp(places.home(name)) for name in ("projects", "vaults", "config.yaml")]
            if stamps != self._stamps:
                self._places, self._stamps = {place.key: place for place in self._find()}, stamps
            return list(self._places.values())

    def visit(self, key: str = "") -> Visit:
        place = next((place for place in self.places() if place.key == key), None)
        if not place:
            raise UnknownPlace("There is no such project or collection.")
        with self._lock:
            searcher = self._searchers.get(key) or self._open(place)
            with searcher.current():  # Entering it takes in what has changed.
                pass
            # A changed setting makes a searcher open its workspace again, as the project's own.
            if place.collection and searcher.space.settings.collection != place.collection:
                searcher.close()
                searcher = self._open(place)
        return Visit(place, searcher, catch_up(searcher.space))

    def close(self) -> None:
        self._closed.set()
        for searcher in list(self._searchers.values()):
            searcher.close()

    def _keep_warm(self) -> None:
        while not self._closed.wait(WARM_EVERY):
            for key in list(self._searchers):
                self.warm(key)

    def _open(self, place: Place) -> Searcher:
        space = Workspace.open(place.root)
        if place.collection:
            space = Workspace(space.project, space.values | {"collection": place.collection})
        self._searchers[place.key] = Searcher(space, watch=True)
        return self._searchers[place.key]

    def _find(self) -> list[Place]:
        first = self._first
        others = [
            Place(space.project.id, space.project.name, space.root)
            for space in Workspace.everywhere()
            # A checkout that is gone, or is another project's now, has no settings to go by.
            if (found := projects.find(space.project.root))
            and found.id == space.project.id != first.project.id
        ]
        owned = {Path(project.vault) for project in projects.every()} | {first.vault.root}
        collections = [
            Place(f"c-{folder.name}", folder.name, first.root, folder.name)
            for folder in map(Path, list_folder(places.home("vaults")))
            if folder not in owned
            and COLLECTION_NAME.fullmatch(folder.name)
            and Vault.exists(folder)
        ]
        others.sort(key=lambda place: place.name.casefold())
        return [Place("", first.vault.name, first.root), *others, *collections]
