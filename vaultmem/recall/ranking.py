"""Score the rows of several indexes for one query, on one scale.

A passage scores by BM25 over itself and the turns beside it, by BM25 over its whole session, by
its vector, by how near it is to the days that the query names, and by the other good passages of
its session. Words that the model finds related count for part of a match.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import repeat
from math import sqrt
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
from vaultmem.recall.meaning import UNRELATED, Meaning, Related, beyond_chance, rarity, smallest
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
#: What each signal adds at most, beside about 1 for the best passage.
SESSION, VECTOR, DATE = 0.55, 1.15, 1.6
#: A second passage adds to its session if it scores within about this much of the first.
SUPPORT = 0.12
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
            if query.terms and shelf.statistics.group_count:
                shelf.add_support()
            shelf.scores *= shelf.statistics.standing
            if own and shelf.index is not own:
                shelf.scores *= OTHER_VAULT
            shelf.lift_memories()

    def __iter__(self) -> Iterator[Scored]:
        """The rows that were found, best first, and newest first among equals."""
        return merge(*(shelf.ranked(at) for at, shelf in enumerate(self._shelves)), key=self._key)

    def _key(self, scored: Scored) -> float:
        return float(_order(scored.score, self._shelves[scored.shelf].index.rows.time[scored.row]))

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
        groups = sum(shelf.statistics.group_count for shelf in shelves)
        in_all_rows = in_all_groups = 0.0
        for term, weight in _rarest(query, shelves).items():
            matches = [
                s.match(term, weight, near.get(term, UNRELATED))
                for s, near in zip(shelves, related, strict=True)
            ]
            in_rows = weight * float(rarity(min(sum(one.row_count for one in matches), rows), rows))
            in_groups = weight * float(rarity(sum(one.group_count for one in matches), groups))
            in_all_rows, in_all_groups = in_all_rows + in_rows, in_all_groups + in_groups
            for shelf, match in zip(shelves, matches, strict=True):
                shelf.add_match(match, in_rows, in_groups)
        best_row = _full_score(max(shelf.scores.max() for shelf in shelves), in_all_rows)
        best_group = _full_score(max(shelf.group_scores.max() for shelf in shelves), in_all_groups)
        for shelf in shelves:
            shelf.scores /= best_row
            shelf.add_sessions(best_group)


class _Match(NamedTuple):
    """Where one term of the query occurs, itself or through related words."""

    terms: dict[str, float]
    rows: RowNumbers
    counts: Scores
    group_counts: Scores
    row_count: float
    group_count: float


class _Shelf:
    """The scores of one index, as they add up."""

    def __init__(self, index: Index, query: Query, filters: Filters) -> None:
        self.index = index
        self.statistics = index.derived(_measure)
        self.allowed = _allowed(index, query, filters)
        #: Rows with a reason of their own to be a hit.
        self.found = np.zeros(index.size, bool)
        self.scores = np.zeros(index.size)
        self.group_scores = np.zeros(len(self.statistics.group_norms))
        self.worth: dict[str, float] = dict.fromkeys(query.terms, HINT)

    def ranked(self, number: int) -> Iterator[Scored]:
        rows, count = (self.found & self.allowed).nonzero()[0], 32
        keys = _order(self.scores[rows], self.index.rows.time[rows])
        while len(rows):  # Few callers read far, so sort in steps.
            is_next = keys <= keys[smallest(keys, count)].max()
            best = rows[is_next][keys[is_next].argsort(kind="stable")]
            yield from map(Scored, self.scores[best].tolist(), repeat(number), best.tolist())
            rows, keys, count = rows[~is_next], keys[~is_next], count * 8

    def match(self, term: str, weight: float, related: Related) -> _Match:
        index, statistics = self.index, self.statistics
        own_rows, own_counts = index.postings(term)
        if weight > HINT:
            self.found[own_rows] = True
        for other in related.sure:
            self.found[index.postings(other)[0]] = True
        rows = np.concatenate([own_rows, related.rows])
        counts = np.concatenate([own_counts, related.counts], dtype=np.float64)
        group_counts, group_count = np.zeros(0), 0.0
        if statistics.group_count:
            in_session = counts * statistics.in_session[rows]
            in_session[len(own_rows) :] *= SESSION_RELATED
            group_counts = _sums(index.groups[rows], in_session, len(self.group_scores))
            group_count = np.minimum(group_counts, 1).sum()
        row_count = len(own_rows) + related.row_count
        return _Match(
            {term: 1.0} | related.sure, rows, counts, group_counts, row_count, group_count
        )

    def add_match(self, match: _Match, in_rows: float, in_groups: float) -> None:
        self.worth |= {term: share * in_rows for term, share in match.terms.items()}
        if not len(match.rows):
            return
        statistics = self.statistics
        counts = _with_neighbours(self.index, match.rows, match.counts)
        self.scores += in_rows * counts / (counts + statistics.norms)
        if match.group_count:
            counts = match.group_counts
            self.group_scores += in_groups * counts / (counts + statistics.group_norms)

    def add_sessions(self, best: float) -> None:
        """A memory has the session that it was taken from or, with none here, stands in for it."""
        if not self.statistics.group_count:
            self.scores *= 1 + SESSION
            return
        of_groups = self.group_scores / best
        is_talk = self.statistics.in_session
        of_session = np.where(is_talk, of_groups[self.index.groups], self.scores)
        memories, sessions = self.index.taken_from
        of_session[memories] = of_groups[sessions]
        self.scores += SESSION * of_session

    def add_vectors(self, meaning: Meaning, mode: Mode, count: int) -> None:
        found = np.flatnonzero(self.found & self.allowed)
        best = found[smallest(-self.scores[found], count)] if len(found) else found
        rows, cosines, surprise, covered = meaning.likeness(self.index, self.allowed, best, count)
        least = beyond_chance(self.index.live_count) if mode is Mode.HYBRID else _SEMANTIC_SURPRISE
        self.found[rows[covered & (surprise > least)]] = True
        # Text that the model cannot read is taken to be as near as its keywords make it.
        by_keywords = self.scores[rows] / (self.scores.max() or 1) * cosines[covered].max(initial=0)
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

    def add_support(self) -> None:
        """Several good passages of one session add up, as a soft maximum of their scores."""
        index, found = self.index, np.flatnonzero(self.found & self.allowed)
        if not len(found):
            return
        scores = self.scores[found]
        rows = found[scores >= scores[smallest(-scores, _COMPARED)].min()]  # With all that tie.
        scores, groups = self.scores[rows], index.groups[rows]
        best = np.zeros(len(self.group_scores))
        np.maximum.at(best, groups, scores)
        shares = np.exp((scores - best[groups]) / SUPPORT) * self.statistics.in_session[rows]
        support = SUPPORT * np.log(np.maximum(_sums(groups, shares, len(best)), 1))
        self.scores += support[index.groups]
        memories, sessions = index.taken_from
        self.scores[memories] += support[sessions]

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


def _order(scores: Scores | float, times: Scores | float) -> Scores:
    """Smallest for the best, and for the newest among equals."""
    return np.asarray(-np.rint(scores * 1e4) - times * 1e-10)


def _full_score(best: float, all_terms: float) -> float:
    """The keyword score that counts as 1: between the best there is, and having each term once.

    So if the vault lacks the query's rarest words, what is left of it counts for less.
    """
    return sqrt(best * all_terms / 2) or 1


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
