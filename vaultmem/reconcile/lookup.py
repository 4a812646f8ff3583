"""Find the few stored memories that share the rarest terms with a text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate
from math import log

from vaultmem.cues import lowered
from vaultmem.memory import Memory
from vaultmem.reconcile.stance import content
from vaultmem.words import is_unspaced

#: A term that more memories than this hold says little, so only its newest ones are counted.
CROWD = 300
#: Analysing every memory costs about as much as scanning them all for this many terms.
SCANS = 250


class Lookup:
    """A large vault is scanned for the first terms asked about, and indexed if more follow."""

    def __init__(self, memories: Iterable[Memory]) -> None:
        self._memories = list(memories)
        self._row_of = {memory.id: row for row, memory in enumerate(self._memories)}
        self._titled: dict[str, int] = {m.title: row for row, m in enumerate(self._memories)}
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        #: The rows before this one are not in the postings.
        self._unindexed = len(self._memories)
        self._scanned: dict[str, list[int]] = {}
        self._text = ""
        self._ends: list[int] = []

    def get(self, memory_id: str) -> Memory | None:
        row = self._row_of.get(memory_id)
        return None if row is None else self._memories[row]

    def put(self, memory: Memory) -> None:
        known = self.get(memory.id)
        row = self._row_of.setdefault(memory.id, len(self._memories))
        self._memories[row : row + 1] = [memory]
        self._titled[memory.title] = row
        if known is None or known.text != memory.text:
            self._index(row)

    def near(self, wanted: Iterable[str], limit: int, title: str = "") -> list[Memory]:
        """The memories with most of the terms, by rarity, and the one with this very title."""
        wanted = sorted(set(wanted))
        if len(self._memories) <= CROWD or len(self._scanned) + len(wanted) > SCANS:
            self._index_all()
        postings = sorted(filter(None, map(self._rows, wanted)), key=len)
        scores: Counter[int] = Counter()
        for rows in [rows for rows in postings if len(rows) <= CROWD] or postings[:3]:
            # Counting a row again for each point of weight keeps the loop in C.
            weight = max(1, round(log(1 + CROWD / len(rows))))
            scores.update(rows[-CROWD:] * weight)
        best = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)[:limit]
        if title in self._titled and self._titled[title] not in best:
            best.insert(0, self._titled[title])
        return [self._memories[row] for row in best]

    def _rows(self, term: str) -> list[int]:
        indexed = self._postings.get(term, [])
        if not self._unindexed:
            return indexed
        if term not in self._scanned:
            self._scanned[term] = self._scan(term)
        return self._scanned[term] + indexed

    def _scan(self, term: str) -> list[int]:
        """The newest rows that seem to hold `term`, up to one more than a crowd."""
        if not self._ends:
            newest_first = self._memories[self._unindexed - 1 :: -1]
            texts = [f"{memory.title} {memory.detail}\n" for memory in newest_first]
            self._text, self._ends = lowered("".join(texts)), list(accumulate(map(len, texts)))
        # A stem is the start of its word, but for a last letter: "query" gives "queri".
        root = re.escape(term[:-1] if len(term) > 3 and term[-1] in "ie" else term)
        if term[0].isdigit():
            root += rf"(?<!\d{root})"
        elif not is_unspaced(term):
            root += rf"(?<![a-z]{root})"
        pattern = re.compile(root + r"(?!\d)" * term[-1].isdigit())
        found: list[int] = []
        at = 0
        while len(found) <= CROWD and (match := pattern.search(self._text, at)):
            found.append(bisect_right(self._ends, match.start()))
            at = self._ends[found[-1]]
        return [self._unindexed - 1 - place for place in reversed(found)]

    def _index_all(self) -> None:
        if self._unindexed:
            self._postings.clear()
            for row in range(len(self._memories)):
                self._index(row)
            self._unindexed, self._text = 0, ""

    def _index(self, row: int) -> None:
        for term in set(content(self._memories[row].text)):
            self._postings[term].append(row)
