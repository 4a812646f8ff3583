"""From ranked rows to hits: one a memory, and one a session."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from vaultmem.dates import iso
from vaultmem.index import passages
from vaultmem.index.passages import Layer
from vaultmem.index.reader import Index, Place
from vaultmem.memory import Memory, MemoryType, Origin, Status
from vaultmem.recall.query import holds_phrase
from vaultmem.recall.ranking import Ranking, Scored
from vaultmem.recall.snippets import Snippet, snippet
from vaultmem.session import Role, Turn
from vaultmem.vault.store import Vault

#: How many of the best rows have their memories read in one query.
_READ_AHEAD = 100


class Hit(Struct, frozen=True, kw_only=True):
    #: A memory's id, or a session's.
    id: str
    layer: Layer
    #: A memory's whole text, or the passage of the session that scored best.
    text: str
    score: float
    title: str
    date: datetime
    collection: str
    session: str | None
    #: The memory's file or the session's note; None if the session has no note yet.
    path: str | None
    status: Status = Status.ACTIVE
    tags: tuple[str, ...] = ()
    type: MemoryType | None = None
    origin: Origin | None = None
    superseded_by: str | None = None
    #: The memory names files, and none of them is there any more.
    files_gone: bool = False
    #: For a raw turn: who said it, and its place in the session from 0.
    role: Role | None = None
    position: int | None = None
    #: The terms that it was searched by, and what each is worth.
    terms: Mapping[str, float] = field(default_factory=dict)

    def snippet(self) -> Snippet:
        is_titled = self.layer is Layer.MEMORY and self.title[-1:].isalnum()
        return snippet(self.text.replace("\n\n", ". ", 1) if is_titled else self.text, self.terms)

    def row(self) -> dict[str, Any]:
        """The hit as `--format json` gives it."""
        row = {name: getattr(self, name) for name in self.__struct_fields__ if name != "terms"}
        text, highlights = self.snippet()
        shown = {"score": round(self.score, 4), "date": iso(self.date)}
        return row | shown | {"snippet": text, "highlights": highlights}


class Collector:
    def __init__(
        self,
        indexes: Sequence[Index],
        ranking: Ranking,
        phrases: Sequence[str],
        weigh: Callable[[Vault, Memory], float],
    ) -> None:
        """`weigh` gives less than 1 for a memory whose files are gone."""
        self._indexes = indexes
        self._ranking = ranking
        self._phrases = phrases
        self._weigh = weigh
        self._last_turn: tuple[object, list[Turn]] = None, []
        self._places: dict[tuple[int, int], Place] = {}
        self._memories: dict[tuple[Vault, str], Memory] = {}

    def best(self, limit: int) -> list[Hit]:
        found: dict[tuple[str, str], tuple[Hit, int]] = {}
        seen: set[tuple[int, int]] = set()
        lowered: list[float] = []
        ranked = iter(self._ranking)
        first = list(islice(ranked, min(limit, _READ_AHEAD)))
        self._read_memories(first)
        for scored in chain(first, ranked):
            # A hit that lost part of its score may yet be overtaken.
            if len(found) >= limit + sum(score < scored.score for score in lowered):
                break
            group = scored.shelf, self._indexes[scored.shelf].groups[scored.row]
            if group not in seen and (hit := self._hit(scored)) and _key(hit) not in found:
                seen.add(group)
                found[_key(hit)] = hit, scored.shelf
                lowered += [hit.score] * hit.files_gone
        ordered: dict[tuple[str, str], Hit] = {}
        for hit, shelf in sorted(found.values(), key=lambda pair: -round(pair[0].score, 4)):
            for one in reversed([hit, *self._successors(hit, shelf)]):
                ordered.setdefault(_key(one), one)
        return list(ordered.values())[:limit]

    def _read_memories(self, rows: list[Scored]) -> None:
        for shelf, index in enumerate(self._indexes):
            places = [self._place(shelf, one.row) for one in rows if one.shelf == shelf]
            if paths := [place.source for place in places if place.layer is Layer.MEMORY]:
                memories = index.vault.catalog.memories_at(paths)
                self._memories |= {(index.vault, memory.path): memory for memory in memories}

    def _place(self, shelf: int, row: int) -> Place:
        if (shelf, row) not in self._places:
            self._places[shelf, row] = self._indexes[shelf].place(row)
        return self._places[shelf, row]

    def _successors(self, hit: Hit, shelf: int) -> Iterator[Hit]:
        """What replaced a memory, and what replaced that. They need not share a word with it."""
        seen = {hit.id}
        index, successor = self._indexes[shelf], hit.superseded_by
        while (
            successor
            and successor not in seen
            and (memory := index.vault.catalog.memory(successor))
        ):
            seen.add(successor)
            row = index.row_of(memory)
            if (
                row is not None
                and self._ranking.allows(shelf, row)
                and (found := self._hit(Scored(hit.score, shelf, row)))
            ):
                yield replace(found, score=hit.score + len(seen) / 10_000)
            successor = memory.superseded_by

    def _hit(self, scored: Scored) -> Hit | None:
        """None if the row lacks a phrase, or if its text has gone since it was indexed."""
        index = self._indexes[scored.shelf]
        place = self._place(scored.shelf, scored.row)
        read = self._of_memory if place.layer is Layer.MEMORY else self._of_session
        return read(index.vault, place, scored)

    def _of_memory(self, vault: Vault, place: Place, scored: Scored) -> Hit | None:
        memory = self._memories.get((vault, place.source)) or vault.catalog.at(place.source)
        if not isinstance(memory, Memory) or not self._has_phrases(memory.text, memory.quote):
            return None
        weight = self._weigh(vault, memory)
        return Hit(
            id=memory.id,
            layer=Layer.MEMORY,
            text=memory.text,
            score=scored.score * weight,
            title=memory.title,
            date=memory.created,
            collection=vault.name,
            session=memory.session,
            path=f"{vault.root}{os.sep}{memory.path}",
            status=memory.status,
            tags=memory.tags,
            type=memory.type,
            origin=memory.origin,
            superseded_by=memory.superseded_by if memory.status is Status.SUPERSEDED else None,
            files_gone=weight < 1,
            terms=self._ranking.terms(scored.shelf),
        )

    def _of_session(self, vault: Vault, place: Place, scored: Scored) -> Hit | None:
        note, turn = vault.catalog.session_note(place.owner), None
        if place.layer is Layer.RAW:
            turn = self._turn(vault, place)
            whole = passages.said_in(turn) if turn else ""
        else:
            if note and note.path != place.source:  # Someone has copied the note.
                copy = vault.catalog.at(place.source)
                note = copy[0] if isinstance(copy, list) else None
            whole = passages.text_of(note) if note else ""
        text = whole[place.start : place.end].strip()
        if not text or not self._has_phrases(text):
            return None
        return Hit(
            id=place.owner,
            layer=place.layer,
            text=text,
            score=scored.score,
            title=note.digest.title if note else "",
            date=datetime.fromtimestamp(self._indexes[scored.shelf].rows.time[scored.row], UTC),
            collection=vault.name,
            session=place.owner,
            path=os.path.join(vault.root, note.path) if note else None,
            tags=note.digest.tags if note else (),
            role=turn.role if turn else None,
            position=place.position if turn else None,
            terms=self._ranking.terms(scored.shelf),
        )

    def _turn(self, vault: Vault, place: Place) -> Turn | None:
        """A huge turn has thousands of passages, which a phrase may make us read one by one."""
        key = vault, place.source, place.position
        if self._last_turn[0] != key:
            turns = vault.turns(place.source, place.position, place.position + 1)
            self._last_turn = key, turns
        return next(iter(self._last_turn[1]), None)

    def _has_phrases(self, *texts: str) -> bool:
        return all(any(holds_phrase(text, one) for text in texts) for one in self._phrases)


def _key(hit: Hit) -> tuple[str, str]:
    """A shared memory is one hit. Two vaults' notes can share an id by file name, and are two."""
    return hit.id, hit.title
