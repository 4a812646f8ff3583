"""Keep a vault's index level with its catalog and its journal, by reading their change feeds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from vaultmem.errors import VaultmemError
from vaultmem.index import passages, vectors
from vaultmem.index.folder import FORMAT, Folder, Manifest, Part
from vaultmem.index.passages import Layer, Passage
from vaultmem.index.reader import Index
from vaultmem.index.segment import LAYERS, Builder, Segment
from vaultmem.memory import Memory
from vaultmem.vault.content import Content
from vaultmem.vault.store import Vault

if TYPE_CHECKING:
    from vaultmem.index.embedding import Embedder

#: How many rows an update may index again to merge segments: while someone waits, and otherwise.
QUICK, THOROUGH = 200, 5000
#: Each segment is this many times the size of the next, so there are few to look terms up in.
_GROWTH = 6
#: Past this many small segments they are merged even while someone waits.
_MOST_SMALL = 12
_TURNS_AT_ONCE = 200

State = tuple[Manifest, dict[str, Segment]]


class Follower:
    """Not thread safe."""

    def __init__(self, vault: Vault, embedder: Embedder | None) -> None:
        self.vault = vault
        self.embedder = embedder
        self._folder = folder_of(vault)
        self._state: State | None = None
        self._index: Index | None = None

    def current(self, effort: int = QUICK) -> Index:
        """The index with all that the catalog and the journal hold now."""
        goal = self._goal()
        if self._index and _reaches(self._state, goal) and self._folder.holds(self._index.manifest):
            return self._index
        state = self._folder.read()
        if state and _reaches(state, goal):
            return self._use(state)
        try:
            return self._use(self._catch_up(effort))
        except VaultmemError:
            if not self.embedder:
                raise
            self.embedder = None  # The model's files are damaged; keywords still work.
            return self.current(effort)

    def recent(self, files: int) -> Index:
        """The index as it is on disk, unless more than this many files have changed since."""
        state = self._saved()
        if state and self.vault.catalog.count_since(state[0].catalog[1]) <= files:
            return self._use(state)
        return self.current()

    def intact(self) -> Index:
        """The index that was last given, however it lags, as long as its files are whole."""
        if self._index and self._folder.holds(self._index.manifest):
            return self._index
        return self.current()

    def lags_by(self, changes: int) -> bool:
        """Say whether at least this many files and turns wait to be indexed."""
        state = self._saved()
        files, turns = (state[0].catalog[1], state[0].journal[1]) if state else (0, 0)
        return self.vault.catalog.count_since(files) + self._goal().journal[1] - turns >= changes

    def rebuild(self) -> Index:
        with self._folder.locked():
            self._folder.clear()
            return self._use(self._update(None, THOROUGH, save=True))

    def _saved(self) -> State | None:
        state = self._folder.read()
        return state if state and _leads_to(state[0], self._goal()) else None

    def _use(self, state: State) -> Index:
        self._state = state
        self._index = Index(self.vault, *state)
        return self._index

    def _catch_up(self, effort: int) -> State:
        try:
            with self._folder.locked():
                return self._update(self._folder.read(), effort, save=True)
        except OSError:  # A read-only or full disk: what is new is indexed in memory.
            return self._update(self._folder.read(), 0, save=False)

    def _goal(self) -> Manifest:
        catalog, journal = self.vault.catalog, self.vault.journal
        return Manifest(
            format=FORMAT,
            model=self.embedder.id if self.embedder else "",
            catalog=catalog.state,
            # To ask a journal that is not there would make one.
            journal=(journal.identity, journal.version)
            if os.path.exists(journal.db.path)
            else ("", 0),
        )

    def _update(self, state: State | None, effort: int, save: bool) -> State:
        # The versions are read before the changes, so one that comes in between is seen again.
        goal = self._goal()
        if state and _reaches(state, goal):
            return state
        if state and _leads_to(state[0], goal):
            old, segments = state
        else:
            chance = vectors.chance_of(self.embedder) if self.embedder else vectors.Chance()
            old, segments = replace(goal, catalog=("", 0), journal=("", 0), chance=chance), {}

        files = dict(self.vault.catalog.changed_since(old.catalog[1]))
        sessions = dict(self.vault.journal.changed_since(old.journal[1]) if goal.journal[1] else ())
        # To merge segments is to treat all that they hold as changed.
        for part in _to_merge(old.parts, len(files) + len(sessions), effort):
            self._add_sources(part, segments[part.name], files, sessions)
        parts = [_without(part, segments[part.name], files, sessions) for part in old.parts]
        parts = [part for part in parts if len(part.deleted) < part.size]
        segments = {part.name: segments[part.name] for part in parts}

        for segment in self._build(self._passages(files, sessions)):
            parts.append(
                self._folder.add(segment) if save else Part(segment.name, len(segment.rows), {})
            )
            segments[segment.name] = self._folder.open(parts[-1]) if save else segment
        manifest = replace(goal, chance=old.chance, generation=old.generation + 1, parts=parts)
        if save:
            self._folder.commit(manifest)
        return manifest, segments

    def _add_sources(
        self, part: Part, segment: Segment, files: dict[str, Content], sessions: dict[str, int]
    ) -> None:
        rows = np.delete(segment.rows, part.deleted)
        for layer, source, position in rows[["layer", "source", "position"]].tolist():
            name = segment.sidecar.names[source]
            if LAYERS[layer] is Layer.RAW:
                sessions[name] = min(position, sessions.get(name, position))
            elif name not in files:
                files[name] = self.vault.catalog.at(name)

    def _passages(self, files: dict[str, Content], sessions: dict[str, int]) -> Iterator[Passage]:
        for content in files.values():
            if isinstance(content, Memory):
                yield passages.of_memory(content)
            else:
                for note in content or ():
                    yield from passages.of_note(note)
        for session, start in sessions.items():
            while turns := self.vault.turns(session, start, start + _TURNS_AT_ONCE):
                for position, turn in enumerate(turns, start):
                    yield from passages.of_turn(session, position, turn)
                start += len(turns)

    def _build(self, found: Iterable[Passage]) -> Iterator[Segment]:
        builder = Builder()
        for passage in found:
            builder.add(passage)
            if builder.is_full:
                yield builder.build(self.embedder)
                builder = Builder()
        if builder.passages:
            yield builder.build(self.embedder)


def folder_of(vault: Vault) -> Folder:
    return Folder(vault.state("index"))


def _reaches(state: State | None, goal: Manifest) -> bool:
    if not state:
        return False
    have = state[0]
    return (have.model, have.catalog, have.journal) == (goal.model, goal.catalog, goal.journal)


def _leads_to(old: Manifest, goal: Manifest) -> bool:
    """Whether the feeds can say what has changed since `old`."""
    feeds = ((old.catalog, goal.catalog), (old.journal, goal.journal))
    # A feed at version 0 has given nothing yet, whoever it was.
    return old.model == goal.model and all(
        not then[1] or (then[0] == now[0] and then[1] <= now[1]) for then, now in feeds
    )


def _to_merge(parts: list[Part], changes: int, effort: int) -> list[Part]:
    """The segments that are mostly deleted, and the newest small ones, as far as `effort` goes."""
    if effort and sum(part.size <= QUICK * 2 for part in parts) > _MOST_SMALL:
        effort = THOROUGH
    chosen, rows = [], 0
    for part in reversed(parts):
        live = part.size - len(part.deleted)
        is_due = live <= _GROWTH * (rows + changes) or live < len(part.deleted)
        if is_due and rows + live <= effort:
            chosen.append(part)
            rows += live
    return chosen


def _without(
    part: Part, segment: Segment, files: dict[str, Content], sessions: dict[str, int]
) -> Part:
    """`part` with the rows of the changed files and turns deleted."""
    names, rows = segment.sidecar.names, segment.rows
    is_raw = rows["layer"] == LAYERS.index(Layer.RAW)
    gone = np.zeros(part.size, bool)
    if files:
        gone |= ~is_raw & np.fromiter(map(files.__contains__, names), bool)[rows["source"]]
    if sessions and is_raw.any():
        first_changed = np.array([sessions.get(name, np.inf) for name in names])
        gone |= is_raw & (rows["position"] >= first_changed[rows["source"]])
    gone[part.deleted] = True
    return replace(part, deleted=np.flatnonzero(gone).tolist())
