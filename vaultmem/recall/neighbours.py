"""The search index, as the reconciler's way to the memories of a large vault."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from heapq import heappop, heappush
from itertools import islice

import numpy as np

from vaultmem.cues.topics import spellings
from vaultmem.index.follower import Follower
from vaultmem.index.passages import Layer
from vaultmem.memory import Memory
from vaultmem.recall.meaning import rarity, smallest
from vaultmem.reconcile.stance import content

#: How many of the best rows are read, at most, to find those that are wanted.
MOST_READ = 500


class Neighbours:
    """The index may lag: each memory is read from the catalog, as it is now."""

    def __init__(self, follower: Follower, is_wanted: Callable[[Memory], bool]) -> None:
        self._follower = follower
        self._is_wanted = is_wanted

    def get(self, memory_id: str) -> Memory | None:
        memory = self._follower.vault.catalog.memory(memory_id)
        return memory if memory and self._is_wanted(memory) else None

    def near(self, wanted: Collection[str], limit: int, title: str) -> list[Memory]:
        namesakes = self._follower.vault.catalog.memories_titled(title, limit)
        return [*filter(self._is_wanted, namesakes), *islice(self._ranked(wanted), limit)]

    def _ranked(self, terms: Iterable[str]) -> Iterator[Memory]:
        """By the rarity of the terms in the text of each, and the newest first among equals."""
        index = self._follower.intact()
        worth: dict[str, int] = {}
        # The index counts tags, quotes and file names too, so its score is an upper bound.
        at_most = np.zeros(index.size, int)
        for term in terms:
            holders = np.concatenate([index.postings(one)[0] for one in spellings(term)])
            worth[term] = 1 + int(100 * rarity(min(len(holders), index.size), index.size))
            at_most[holders] += worth[term]
        rows = np.flatnonzero(index.in_layer(Layer.MEMORY) & (at_most > 0))
        order = -at_most[rows] - index.rows.time[rows] * 1e-10
        best = smallest(order, MOST_READ) if len(rows) else rows
        read: list[tuple[int, int, Memory]] = []
        for place, row in enumerate(rows[best[order[best].argsort()]].tolist()):
            while read and -read[0][0] >= at_most[row]:
                yield heappop(read)[2]
            memory = index.memory(row)
            if memory and self._is_wanted(memory):
                score = sum(worth.get(term, 0) for term in set(content(memory.text)))
                heappush(read, (-score, place, memory))
        yield from (memory for score, _, memory in sorted(read) if score)
