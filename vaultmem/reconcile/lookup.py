"""Find the few stored memories that share the rarest terms with a text."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from math import log
from typing import Protocol

from vaultmem.memory import Memory
from vaultmem.reconcile.stance import content

#: A term that more memories than this hold says little, so only its newest ones are counted.
CROWD = 300


class Indexed(Protocol):
    """Memories that are too many to read each time, so that an index stands in for them."""

    def get(self, memory_id: str) -> Memory | None: ...

    def near(self, wanted: Collection[str], limit: int, title: str) -> list[Memory]: ...


class Lookup:
    def __init__(self, memories: Iterable[Memory], further: Indexed | None = None) -> None:
        self._further = further
        self._memories: list[Memory] = []
        self._row_of: dict[str, int] = {}
        self._titled: dict[str, int] = {}
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        for memory in sorted(memories, key=lambda memory: memory.created):
            self.put(memory)

    def get(self, memory_id: str) -> Memory | None:
        if memory_id in self._row_of:
            return self._memories[self._row_of[memory_id]]
        return self._further.get(memory_id) if self._further else None

    def put(self, memory: Memory) -> None:
        row = self._row_of.setdefault(memory.id, len(self._memories))
        is_reworded = row == len(self._memories) or self._memories[row].text != memory.text
        self._memories[row : row + 1] = [memory]
        self._titled[memory.title] = row
        for term in set(content(memory.text)) if is_reworded else ():
            self._postings[term].append(row)

    def near(self, wanted: Iterable[str], limit: int, title: str = "") -> list[Memory]:
        """The memories with most of the terms, by rarity, and the one with this very title."""
        wanted = sorted(set(wanted))
        postings = sorted(filter(None, map(self._postings.get, wanted)), key=len)
        scores: Counter[int] = Counter()
        for rows in [rows for rows in postings if len(rows) <= CROWD] or postings[:3]:
            # Counting a row again for each point of weight keeps the loop in C.
            weight = max(1, round(log(1 + CROWD / len(rows))))
            scores.update(rows[-CROWD:] * weight)
        best = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)[:limit]
        if title in self._titled and self._titled[title] not in best:
            best.insert(0, self._titled[title])
        found = {self._memories[row].id: self._memories[row] for row in best}
        for memory in self._further.near(wanted, limit, title) if self._further else ():
            found.setdefault(memory.id, memory)
        return list(found.values())
