"""The search index, as the reconciler's way to the memories of a large vault."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

import numpy as np

from vaultmem import words
from vaultmem.cues.topics import spellings
from vaultmem.index.follower import Follower
from vaultmem.index.passages import Layer
from vaultmem.memory import Memory
from vaultmem.recall.meaning import rarity, smallest

#: How many of the best rows are read, at most, to find those that are wanted.
MOST_READ = 500
#: How many of the memories with most of a title's words are looked at for that very title.
NAMESAKES = 16


class Neighbours:
    """The index may lag: each memory is read from the catalog, as it is now."""

    def __init__(self, follower: Follower, is_wanted: Callable[[Memory], bool]) -> None:
        self._follower = follower
        self._is_wanted = is_wanted

    def get(self, memory_id: str) -> Memory | None:
        memory = self._follower.vault.catalog.memory(memory_id)
        return memory if memory and self._is_wanted(memory) else None

    def near(self, wanted: Collection[str], limit: int, title: str) -> list[Memory]:
        alike = islice(self._ranked(set(words.terms(title))), NAMESAKES)
        namesakes = [memory for memory in alike if memory.title == title]
        return [*namesakes, *islice(self._ranked(wanted), limit)]

    def _ranked(self, terms: Iterable[str]) -> Iterator[Memory]:
        """By the rarity of the terms that each has, and the newest first among equals."""
        index = self._follower.intact()
        scores = np.zeros(index.size)
        for term in terms:
            holders = np.concatenate([index.postings(one)[0] for one in spellings(term)])
            scores[holders] += rarity(min(len(holders), index.live_count), index.live_count)
        rows = np.flatnonzero(index.in_layer(Layer.MEMORY) & (scores > 0))
        if not len(rows):
            return
        order = -np.rint(scores[rows] * 1e4) - index.rows.time[rows] * 1e-10
        best = smallest(order, MOST_READ)
        for row in rows[best[order[best].argsort()]].tolist():
            if (memory := index.memory(row)) and self._is_wanted(memory):
                yield memory
