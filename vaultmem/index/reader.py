"""One state of a vault's index, for reading. Rows are numbered through all its segments."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, count
from typing import NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from vaultmem.index import vectors
from vaultmem.index.folder import Manifest
from vaultmem.index.passages import Layer
from vaultmem.index.postings import WORD, RowNumbers
from vaultmem.index.segment import LAYERS, ROW, STATUSES, Segment, group_of
from vaultmem.index.vectors import Floats, Vectors
from vaultmem.memory import Memory, Status
from vaultmem.vault.store import Vault

Mask = NDArray[np.bool_]
Value = TypeVar("Value")

#: How many postings stay in memory, counting some for each term's own overhead.
_CACHED, _TERM_OVERHEAD = 500_000, 40
#: The mean vector of a small vault is mostly its subject, so it is taken as if this many rows more
#: had no direction.
_UNSEEN_ROWS = 50

_NO_ROWS, _NO_COUNTS = np.empty(0, np.intp), np.empty(0, np.float32)
_generations = count()


class Columns(NamedTuple):
    layer: NDArray[np.uint8]
    status: NDArray[np.uint8]
    time: NDArray[np.float64]
    #: In terms.
    length: NDArray[np.int32]


class Place(NamedTuple):
    """Where a row's text is. The index holds no text itself."""

    layer: Layer
    source: str
    owner: str
    position: int
    start: int
    end: int


class Index:
    def __init__(self, vault: Vault, manifest: Manifest, segments: dict[str, Segment]) -> None:
        self.vault = vault
        self.manifest = manifest
        #: Differs between any two states that this process has seen.
        self.generation = next(_generations)
        self._segments = [segments[part.name] for part in manifest.parts]
        self._starts = [0, *accumulate(part.size for part in manifest.parts)]
        self.size = self._starts[-1]
        self.rows = Columns(*map(self._column, Columns._fields))  # type: ignore[arg-type]
        self.live = np.ones(self.size, bool)
        for start, part in zip(self._starts, manifest.parts, strict=False):
            self.live[np.array(part.deleted, np.intp) + start] = False
        self.live_count = int(self.live.sum())
        self._postings: dict[str, tuple[RowNumbers, Floats]] = {}
        self._cached = 0
        self._derived: dict[object, object] = {}

    def postings(self, term: str) -> tuple[RowNumbers, Floats]:
        """The live rows that hold `term`, in order, and how often each does."""
        if found := self._postings.get(term):
            return found
        rows, counts = [_NO_ROWS], [_NO_COUNTS]
        for start, segment in zip(self._starts, self._segments, strict=False):
            part = segment.postings.get(term)
            rows.append(np.add(part["row"], start, dtype=np.intp))
            counts.append(part["count"])
        found = np.concatenate(rows), np.concatenate(counts)
        if self.live_count < self.size:
            live = self.live[found[0]]
            found = found[0][live], found[1][live]
        if self._cached > _CACHED:
            self._postings, self._cached = {}, 0
        self._postings[term] = found
        self._cached += len(found[0]) + _TERM_OVERHEAD
        return found

    def postings_of(self, words: NDArray[np.bytes_]) -> tuple[RowNumbers, RowNumbers, Floats]:
        """The live postings of many plain words: each one's place in `words`, row and count."""
        parts = [(_NO_ROWS, _NO_ROWS, _NO_COUNTS)]
        for start, segment in zip(self._starts, self._segments, strict=False):
            part, sizes = segment.postings.of_words(words)
            rows = np.add(part["row"], start, dtype=np.intp)
            parts.append((np.arange(len(words)).repeat(sizes), rows, part["count"]))
        places, rows, counts = map(np.concatenate, zip(*parts, strict=True))
        if len(self._segments) == 1 and self.live_count == self.size:
            return places, rows, counts
        kept = np.flatnonzero(self.live[rows])
        kept = kept[places[kept].argsort(kind="stable")]
        return places[kept], rows[kept], counts[kept]

    def terms_from(self, start: str, most: int) -> set[str]:
        """Terms that begin with `start`, `most` from each segment. Their rows may be gone."""
        return {term for one in self._segments for term in one.postings.terms_from(start, most)}

    def holding(self, term: str) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[self.postings(term)[0]] = True
        return mask

    def in_layer(self, layer: Layer) -> Mask:
        mask: Mask = self.live & (self.rows.layer == LAYERS.index(layer))
        return mask

    def count(self, layer: Layer) -> int:
        """How many memories there are, or how many sessions have text in `layer`."""
        return len(np.unique(self.groups[self.in_layer(layer)]))

    def vectors(self, rows: RowNumbers) -> Floats:
        """Unit vectors; zeros for a text that the model does not cover."""
        return self.passage_vectors.take(rows)

    def place(self, row: int) -> Place:
        number = bisect_right(self._starts, row) - 1
        segment = self._segments[number]
        layer, *_, source, owner, position, start, end = segment.rows[
            row - self._starts[number]
        ].item()
        names = segment.sidecar.names
        return Place(LAYERS[layer], names[source], names[owner], position, start, end)

    def memory(self, row: int) -> Memory | None:
        """The memory in a row; None if another process has removed it this moment."""
        content = self.vault.catalog.at(self.place(row).source)
        return content if isinstance(content, Memory) else None

    def row_of(self, memory: Memory) -> int | None:
        rows = np.flatnonzero(self.live & (self._owners == group_of(memory.path)))
        return int(rows[0]) if len(rows) else None

    def derived(self, compute: Callable[[Index], Value]) -> Value:
        """What `compute` gives for this state of the index, worked out once."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return cast(Value, self._derived[compute])

    @cached_property
    def active_memories(self) -> RowNumbers:
        is_active = self.rows.status == STATUSES.index(Status.ACTIVE)
        return np.flatnonzero(self.in_layer(Layer.MEMORY) & is_active)

    @cached_property
    def groups(self) -> RowNumbers:
        """For each row, a number that it shares with the other passages of its session."""
        return self._grouped[1]

    @cached_property
    def taken_from(self) -> tuple[RowNumbers, RowNumbers]:
        """The memories whose session is in the index too, and that session's group."""
        memories, owners = np.flatnonzero(self.in_layer(Layer.MEMORY)), self._grouped[0]
        sessions = self._column("taken_from")[memories]
        groups = np.searchsorted(owners, sessions).clip(max=len(owners) - 1)
        is_here = owners[groups] == sessions
        return memories[is_here], groups[is_here]

    @cached_property
    def neighbours(self) -> RowNumbers | None:
        """For each raw passage, the row before it and the row after it; `size` if there is none."""
        raw = np.flatnonzero(self.in_layer(Layer.RAW))
        if not len(raw):
            return None
        # A session's later turns are always in later rows.
        raw = raw[np.argsort(self.groups[raw], kind="stable")]
        together = self.groups[raw[:-1]] == self.groups[raw[1:]]
        first, second = raw[:-1][together], raw[1:][together]
        found = np.full((2, self.size), self.size)
        found[0, second], found[1, first] = first, second
        return found

    @cached_property
    def passage_vectors(self) -> Vectors:
        return Vectors([segment.sidecar.passage_vectors for segment in self._segments])

    @cached_property
    def mean_vector(self) -> Floats:
        total = np.sum([segment.sidecar.total for segment in self._segments], axis=0)
        for segment, part in zip(self._segments, self.manifest.parts, strict=True):
            total -= vectors.unpack(segment.sidecar.passage_vectors)[part.deleted].sum(axis=0)
        return vectors.scaled(total) / np.float32(self.live_count + _UNSEEN_ROWS)

    @cached_property
    def vocabulary(self) -> tuple[NDArray[np.bytes_], Vectors]:
        """The terms that are plain words, and their vectors. A term may be there several times."""
        sidecars = [segment.sidecar for segment in self._segments]
        terms = np.concatenate([np.frombuffer(sidecar.words, WORD) for sidecar in sidecars])
        return terms, Vectors([sidecar.word_vectors for sidecar in sidecars])

    @cached_property
    def _grouped(self) -> tuple[NDArray[np.generic], RowNumbers]:
        return np.unique(self._owners, return_inverse=True)

    @cached_property
    def _owners(self) -> NDArray[np.generic]:
        return self._column("group")

    def _column(self, name: str) -> NDArray[np.generic]:
        return np.concatenate([np.empty(0, ROW[name]), *(one.rows[name] for one in self._segments)])
