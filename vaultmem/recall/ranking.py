"""Score the rows of several indexes for one query, on one scale.

A passage scores by BM25 over itself and the turns beside it, by BM25 over its whole session, by
its vector, and by how near it is to the days that the query names. Words that the model finds
related count for part of a match.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vaultmem import words
from vaultmem.index import passages
from vaultmem.index.passages import Layer
from vaultmem.index.postings import RowNumbers
from vaultmem.index.reader import Index, Mask
from vaultmem.index.segment import STATUSES
from vaultmem.memory import Status
from vaultmem.recall.meaning import Meaning, Related, beyond_chance, smallest
from vaultmem.recall.query import HINT, Filters, Mode, Query

Scores = NDArray[np.float64]

#: BM25's saturation and length correction, for a passage and for a session.
K1, B = 1.0, 0.4
SESSION_K1, SESSION_B = 1.2, 0.75
#: A note gathers the words of a whole session, so its length counts against it more.
NOTE_B = 0.9
#: A note repeats its session's turns, so beside them its words count for this much.
NOTE_BESIDE_TURNS = 0.25
#: What a word counts for in the next turn, and what a related word counts for in a session.
NEIGHBOUR, SESSION_RELATED = 0.7, 0.25
#: What each signal adds at most, beside 1 for the best passage.
SESSION, VECTOR, DATE = 0.55, 1.15, 1.6
#: The days around those that were named get this share of a date's pull, at most.
AROUND = 0.5
#: Days over which a date's pull fades. Things are told of after they happen, more than before.
DAYS_BEFORE, DAYS_AFTER = 3, 7
#: A memory is what was settled. It comes just before the session that it was taken from, if it
#: scores this share of that session's score; one with no session here is multiplied instead.
BEFORE_SESSION, MEMORY = 0.7, 1.15
#: The project's own word comes before a collection's.
OTHER_VAULT = 0.9
STANDING = {Status.ACTIVE: 1.0, Status.PENDING: 0.8, Status.DONE: 0.7, Status.SUPERSEDED: 0.7}

#: A long query is scored by this many of its rarest terms.
_MOST_TERMS = 48
#: How many rows, by keywords and again by signs, have their vectors compared.
_COMPARED = 100
#: `--mode semantic` asks for the nearest, so it drops only what is no nearer than chance.
_SEMANTIC_SURPRISE = 2
_DAY = 86_400


class Scored(NamedTuple):
    score: float
    #: The index's place in the list that was given.
    shelf: int
    row: int


class Ranking:
    def __init__(
        self,
        indexes: Sequence[Index],
        meanings: Sequence[Meaning | None],
        query: Query,
        mode: Mode,
        filters: Filters,
        wanted: int,
        own: Index | None,
    ) -> None:
        """Each index has its meaning of the query, or None to rank it by keywords alone.

        `wanted` is how many hits the caller will take, and `own` the index that wins a near tie.
        """
        self._shelves = [_Shelf(index, query, filters) for index in indexes]
        pairs = list(zip(self._shelves, meanings, strict=True))
        if query.terms:
            self._score_words(query, [(s, m) for s, m in pairs if mode is Mode.HYBRID or not m])
        for shelf, meaning in pairs:
            if meaning and query.terms:
                shelf.add_vectors(meaning, mode, max(_COMPARED, 4 * wanted))
            if query.periods:
                shelf.add_dates(query)
            if not query.terms and not query.periods and filters != Filters():
                shelf.found[:], shelf.scores[:] = True, 1
            shelf.scores *= _statistics(shelf.index).standing
            if own and shelf.index is not own:
                shelf.scores *= OTHER_VAULT
            shelf.lift_memories()

    def __iter__(self) -> Iterator[Scored]:
        """The rows that were found, best first, and newest first among equals."""
        found = [np.flatnonzero(shelf.found & shelf.allowed) for shelf in self._shelves]
        if not found:
            return
        pairs = list(zip(self._shelves, found, strict=True))
        rows = np.concatenate(found)
        numbers = np.repeat(np.arange(len(found)), list(map(len, found)))
        scores = np.concatenate([shelf.scores[some] for shelf, some in pairs])
        times = np.concatenate([shelf.index.rows.time[some] for shelf, some in pairs])
        keys, count, done = -scores.round(4) - times * 1e-14, 64, -np.inf
        while len(left := np.flatnonzero(keys > done)):  # Few callers read far, so sort in steps.
            done = keys[left[smallest(keys[left], count)]].max()
            best = left[keys[left] <= done]
            best = best[np.argsort(keys[best], kind="stable")]
            yield from map(
                Scored, scores[best].tolist(), numbers[best].tolist(), rows[best].tolist()
            )
            count *= 8

    def allows(self, shelf: int, row: int) -> bool:
        return bool(self._shelves[shelf].allowed[row])

    def terms(self, shelf: int) -> dict[str, float]:
        """The terms that counted, each with its worth, to choose and mark a snippet by."""
        return self._shelves[shelf].worth

    def _score_words(self, query: Query, pairs: list[tuple[_Shelf, Meaning | None]]) -> None:
        shelves = [shelf for shelf, _ in pairs]
        if not shelves:
            return
        related = [meaning.related(shelf.index) if meaning else {} for shelf, meaning in pairs]
        # Rarity is over all the vaults, or any word would be rare in a small one.
        rows = sum(shelf.index.live_count for shelf in shelves)
        groups = sum(_statistics(shelf.index).group_count for shelf in shelves)
        for term, weight in _rarest(query, shelves).items():
            matches = [
                s.match(term, weight, near.get(term, []))
                for s, near in zip(shelves, related, strict=True)
            ]
            in_rows = weight * _rarity(sum(match.row_count for match in matches), rows)
            in_groups = weight * _rarity(sum(match.group_count for match in matches), groups)
            for shelf, match in zip(shelves, matches, strict=True):
                shelf.add_match(match, in_rows, in_groups)
        best_row = max(shelf.scores.max() for shelf in shelves) or 1
        best_group = max(shelf.group_scores.max() for shelf in shelves) or 1
        for shelf in shelves:
            shelf.scores /= best_row
            shelf.add_sessions(best_group)


class _Match(NamedTuple):
    """Where one term of the query occurs, itself or through related words."""

    terms: dict[str, float]
    rows: RowNumbers
    counts: NDArray[np.float32]
    group_counts: Scores
    row_count: float
    group_count: float


class _Shelf:
    """The scores of one index, as they add up."""

    def __init__(self, index: Index, query: Query, filters: Filters) -> None:
        self.index = index
        self.allowed = _allowed(index, query, filters)
        #: Rows with a reason of their own to be a hit.
        self.found = np.zeros(index.size, bool)
        self.scores = np.zeros(index.size)
        self.group_scores = np.zeros(len(_statistics(index).group_norms))
        self.worth: dict[str, float] = dict.fromkeys(query.terms, HINT)

    def rarity(self, term: str) -> float:
        return _rarity(len(self.index.postings(term)[0]), self.index.live_count)

    def match(self, term: str, weight: float, related: list[Related]) -> _Match:
        index = self.index
        rows, counts = index.postings(term)
        if weight > HINT:
            self.found[rows] = True
        exact, row_count, terms = len(rows), float(len(rows)), {term: 1.0}
        parts, rarity = [(rows, counts)], self.rarity(term)
        for other, share, is_sure in related:
            rows, counts = index.postings(other)
            # A common word must not borrow the weight of a rare one.
            share *= min(1, _rarity(len(rows), index.live_count) / rarity)
            parts.append((rows, counts * share))
            row_count += share * len(rows)
            if is_sure:
                self.found[rows] = True
                terms[other] = share
        rows, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
        statistics = _statistics(index)
        group_counts: Scores = np.zeros(0)
        if statistics.group_count:
            in_session = counts * statistics.in_session[rows]
            in_session[exact:] *= SESSION_RELATED
            group_counts = _sums(index.groups[rows], in_session, len(self.group_scores))
        group_count = float(np.minimum(group_counts, 1).sum()) if len(group_counts) else 0
        return _Match(terms, rows, counts, group_counts, row_count, group_count)

    def add_match(self, match: _Match, in_rows: float, in_groups: float) -> None:
        self.worth |= {term: share * in_rows for term, share in match.terms.items()}
        if not len(match.rows):
            return
        index, statistics = self.index, _statistics(self.index)
        counts = _with_neighbours(index, match.rows, match.counts)
        self.scores += in_rows * counts / (counts + statistics.norms)
        if match.group_count:
            counts = match.group_counts
            self.group_scores += in_groups * counts / (counts + statistics.group_norms)

    def add_sessions(self, best: float) -> None:
        """A memory has the session that it was taken from or, with none here, stands in for it."""
        of_groups = self.group_scores / best
        is_talk = _statistics(self.index).in_session
        of_session = np.where(is_talk, of_groups[self.index.groups], self.scores)
        memories, sessions = self.index.taken_from
        of_session[memories] = of_groups[sessions]
        self.scores += SESSION * of_session

    def add_vectors(self, meaning: Meaning, mode: Mode, count: int) -> None:
        found = np.flatnonzero(self.found & self.allowed)
        best = found[smallest(-self.scores[found], count)] if len(found) else found
        rows, cosines, surprise, covered = meaning.likeness(
            self.index, self.rarity, self.allowed, best, count
        )
        least = beyond_chance(self.index.live_count) if mode is Mode.HYBRID else _SEMANTIC_SURPRISE
        self.found[rows[covered & (surprise > least)]] = True
        # Text that the model cannot read is taken to be as near as its keywords make it.
        by_keywords = self.scores[rows] / (1 + SESSION) * cosines[covered].max(initial=0)
        self.scores[rows] += VECTOR * np.where(covered, cosines.clip(0), by_keywords)

    def add_dates(self, query: Query) -> None:
        index = self.index
        rows = np.flatnonzero(self.found) if query.terms else np.arange(index.size)
        times, nearness = index.rows.time[rows], np.zeros(len(rows))
        for start, end in query.periods:
            early, late = (start - times).clip(0), (times - end).clip(0)
            days = (early / DAYS_BEFORE + late / DAYS_AFTER) / _DAY
            fading = np.where((times >= start) & (times < end), 1, AROUND * np.exp(-days))
            nearness = np.maximum(nearness, fading if query.terms else fading == 1)
        if query.date_terms:  # A text that spells out the date is about those days too.
            spelled = np.logical_and.reduce([index.holding(term) for term in query.date_terms])
            if any(term[0].isdecimal() for term in query.date_terms):
                nearness[spelled[rows]] = 1
        self.scores[rows] += DATE * nearness
        if not query.terms:
            self.found = nearness > 0
            self.scores += SESSION * index.in_layer(Layer.SESSION)

    def lift_memories(self) -> None:
        memories, sessions = self.index.taken_from
        if not len(memories):
            return
        found = np.flatnonzero(self.found & self.allowed)
        best = np.zeros(len(self.group_scores))
        np.maximum.at(best, self.index.groups[found], self.scores[found])
        own, above = self.scores[memories], best[sessions]
        # A superseded one is lifted too, so that its successor comes before the talk that it ended.
        is_retired = self.index.rows.status[memories] == STATUSES.index(Status.SUPERSEDED)
        least = BEFORE_SESSION * np.where(is_retired, STANDING[Status.SUPERSEDED], 1) * above
        is_near = (own <= above) & (own >= least)
        self.scores[memories] = np.where(is_near, above + own / 500, own)


class _Statistics(NamedTuple):
    #: BM25's K1, corrected for the length of each row's window and of each group.
    norms: Scores
    group_norms: Scores
    group_count: int
    #: What each row's words count for in its session.
    in_session: Scores
    #: What each row's score is multiplied by.
    standing: Scores


def _statistics(index: Index) -> _Statistics:
    return index.derived(_measure)


def _measure(index: Index) -> _Statistics:
    rows = np.flatnonzero(index.live)
    is_note, is_raw = index.in_layer(Layer.SESSION), index.in_layer(Layer.RAW)
    has_turns = np.bincount(index.groups, is_raw)[index.groups] > 0
    in_session = np.where(is_note, np.where(has_turns, NOTE_BESIDE_TURNS, 1.0), is_raw)
    lengths = index.rows.length + 1.0
    windows = _with_neighbours(index, rows, lengths[rows])
    groups = np.bincount(index.groups, lengths * in_session)
    group_count = int(np.count_nonzero(groups))
    b = np.where(is_note, NOTE_B, B)
    standing = np.array([STANDING[status] for status in STATUSES])[index.rows.status]
    standing[index.in_layer(Layer.MEMORY)] *= MEMORY
    standing[index.taken_from[0]] /= MEMORY
    relative = groups * group_count / (groups.sum() or 1)
    return _Statistics(
        norms=K1 * (1 - b + b * windows / windows[rows].mean()),
        group_norms=SESSION_K1 * (1 - SESSION_B + SESSION_B * relative),
        group_count=group_count,
        in_session=in_session,
        standing=standing,
    )


def _with_neighbours(index: Index, rows: RowNumbers, counts: NDArray[np.floating]) -> Scores:
    """Each row's count, with part of those of the turns before and after it."""
    if index.neighbours is not None:
        shared = counts * NEIGHBOUR
        rows = np.concatenate([rows, *index.neighbours.take(rows, axis=1)])
        counts = np.concatenate([counts, shared, shared])
    return _sums(rows, counts, index.size + 1)[:-1]


def _sums(places: RowNumbers, values: NDArray[np.floating], size: int) -> Scores:
    return np.bincount(places, values, size).astype(np.float64, copy=False)


def _rarity(holding: float, total: int) -> float:
    return log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


def _rarest(query: Query, shelves: list[_Shelf]) -> dict[str, float]:
    if len(query.terms) <= _MOST_TERMS:
        return query.terms
    counts = {t: sum(len(shelf.index.postings(t)[0]) for shelf in shelves) for t in query.terms}
    present = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)
    return {term: query.terms[term] for term in present[:_MOST_TERMS]}


def _allowed(index: Index, query: Query, filters: Filters) -> Mask:
    allowed = index.live.copy()
    if filters.layers:
        allowed &= np.logical_or.reduce([index.in_layer(layer) for layer in filters.layers])
    if filters.types:
        labels = map(passages.type_label, filters.types)
        allowed &= np.logical_or.reduce([index.holding(label) for label in labels])
    if filters.since:
        allowed &= index.rows.time >= filters.since.timestamp()
    if filters.until:
        allowed &= index.rows.time <= filters.until.timestamp()
    # Having a phrase's words rules most rows out; the caller reads the text of the rest.
    plain = (word for phrase in query.phrases for word in phrase.split() if word.isalpha())
    plain = (word for word in plain if len(word) > 1)  # The b of plan-b is no term.
    required = {term for word in plain for term in words.terms(word.lower())}
    for term in (*map(passages.tag_label, filters.tags), *required):
        allowed &= index.holding(term)
    return allowed
