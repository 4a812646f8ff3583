"""What the embedding model adds to a search: related words, and passages that mean the same."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from math import log, sqrt
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from vaultmem.index.embedding import Embedder, unit
from vaultmem.index.postings import RowNumbers
from vaultmem.index.reader import Index, Mask
from vaultmem.index.vectors import Floats
from vaultmem.recall.query import Query

Count = TypeVar("Count", float, NDArray[Any])

#: How many of the vault's words may stand in for a word of the query.
_RELATED = 32
#: A related word's share of a match grows from nothing to its most, over this much surprise.
_UNRELATED_BELOW, _CLOSEST_ABOVE = 2.0, 8.0
_MOST_SHARE = 0.5
#: More signs than any vector has.
_FARTHEST = 0xFFFF
#: How many of a long query's words get related ones.
_MOST_WORDS = 12
#: People search for the same words again, so this many keep their related ones.
_REMEMBERED = 100


class Related(NamedTuple):
    """Where the words occur that are related to one word of a query."""

    rows: RowNumbers
    #: How often, times each word's share of a match.
    counts: Floats
    #: The number of rows, weighed likewise.
    row_count: float
    #: The shares of the terms that are too close for chance, and so make a hit by themselves.
    sure: dict[str, float]


UNRELATED = Related(np.empty(0, np.intp), np.empty(0, np.float32), 0, {})


class Likeness(NamedTuple):
    """How near some rows are to the query."""

    rows: RowNumbers
    #: The cosine, once the direction that all the vault's passages share is taken out.
    cosines: Floats
    #: How far the likeness to the query's own words is beyond chance, in standard deviations.
    surprise: Floats
    covered: Mask


class Meaning:
    """A query as one model sees it."""

    def __init__(self, query: Query, embedder: Embedder) -> None:
        self._terms = list(query.spellings)[:_MOST_WORDS]
        self._spellings = spellings = [query.spellings[term] for term in self._terms]
        subject = " ".join(spellings) if spellings and query.text.isascii() else query.text
        vectors = embedder.encode([query.text, subject, *spellings])
        self._whole, self._subject, self._words = vectors[0], vectors[1], vectors[2:]

    def related(self, index: Index) -> dict[str, Related]:
        """For each word of the query, the nearest words that the vault uses."""
        known = index.derived(_no_words)
        if len(known) > _REMEMBERED:
            known.clear()
        new = [at for at, word in enumerate(self._spellings) if word not in known]
        nearest = _nearest_words(index, self._words[new], [self._terms[at] for at in new])
        known.update(zip([self._spellings[at] for at in new], nearest, strict=True))
        return {term: known[word] for term, word in zip(self._terms, self._spellings, strict=True)}

    def likeness(self, index: Index, allowed: Mask, given: RowNumbers, count: int) -> Likeness:
        """Compare the query with the `given` rows, and with the `count` that look nearest."""
        mean = index.mean_vector
        # Half of the vector weighs each word by how rare it is in this vault.
        by_rarity = _rarities(index, self._terms) @ self._words
        asked = unit(unit(self._whole - mean) + unit(by_rarity))
        vectors = index.passage_vectors
        distances = vectors.distances(asked[None])[0]
        distances[~allowed] = _FARTHEST
        nearest = smallest(distances, count)
        rows = np.concatenate([given, nearest[allowed[nearest]]])
        along, on_mean, on_subject = vectors.cosines(
            rows, np.array([asked, mean, self._subject]).T
        ).T
        cosines = (along - mean @ asked) / np.sqrt(1 - 2 * on_mean + mean @ mean)
        return Likeness(rows, cosines, index.manifest.chance.surprise(on_subject), on_mean != 0)


def _no_words(_: Index) -> dict[str, Related]:
    return {}


def _nearest_words(index: Index, asked: Floats, own_terms: list[str]) -> Iterator[Related]:
    terms, vectors = index.vocabulary
    if not own_terms or not len(terms):
        yield from (UNRELATED for _ in own_terms)
        return
    nearest = smallest(vectors.distances(asked), _RELATED)
    surprises = index.manifest.chance.surprise(vectors.cosines(nearest, asked[:, :, None])[..., 0])
    others = terms[nearest]
    is_other = others != np.array(own_terms, terms.dtype)[:, None]
    if len(index.manifest.parts) > 1:  # Several segments may have a term, and it counts once.
        is_other &= (others[:, :, None] == others[:, None]).argmax(2) == np.arange(others.shape[1])
    owners, columns = (is_other & (surprises > _UNRELATED_BELOW)).nonzero()
    others, surprises = others[owners, columns], surprises[owners, columns]

    places, rows, counts = index.postings_of(others)
    starts = places.searchsorted(np.arange(len(others) + 1))
    sizes = starts[1:] - starts[:-1]
    closeness = np.minimum((surprises - _UNRELATED_BELOW) / (_CLOSEST_ABOVE - _UNRELATED_BELOW), 1)
    # A common word must not borrow the weight of a rare one.
    as_rare = np.minimum(rarity(sizes, index.live_count) / _rarities(index, own_terms)[owners], 1)
    shares = (_MOST_SHARE * closeness * as_rare).astype(np.float32)
    counts *= shares.repeat(sizes)

    sure: list[dict[str, float]] = [{} for _ in own_terms]
    for at in (surprises > beyond_chance(len(terms)) + 1).nonzero()[0].tolist():
        sure[owners[at]][others[at].decode()] = shares.item(at)
    row_counts = np.bincount(owners, shares * sizes, len(own_terms)).tolist()
    bounds = starts[owners.searchsorted(np.arange(len(own_terms) + 1))].tolist()
    for at, (start, end) in enumerate(pairwise(bounds)):
        yield Related(rows[start:end].copy(), counts[start:end].copy(), row_counts[at], sure[at])


def rarity(holding: Count, total: int) -> Count:
    """BM25's weight for a term that `holding` of `total` texts have."""
    return cast(Count, np.log((total + 1) / (holding + 0.5)))


def _rarities(index: Index, terms: list[str]) -> Floats:
    return rarity(
        np.array([len(index.postings(t)[0]) for t in terms], np.float32), index.live_count
    )


def beyond_chance(count: int) -> float:
    """A surprise that the luckiest of `count` unrelated texts seldom reaches."""
    return max(sqrt(2 * log(count + 1)) + 1, 3)


def smallest(values: NDArray[np.number], count: int) -> RowNumbers:
    """The places of the `count` smallest values along the last axis, in no order."""
    count = min(count, values.shape[-1])
    # NumPy has a fast selection for four bytes and eight, and on most processors not for two.
    wide = values.astype(np.promote_types(values.dtype, np.int32), copy=False)
    return wide.argpartition(count - 1)[..., :count]
