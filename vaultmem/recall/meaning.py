"""What the embedding model adds to a search: related words, and passages that mean the same."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vaultmem.index.embedding import Embedder, unit
from vaultmem.index.postings import RowNumbers
from vaultmem.index.reader import Index, Mask
from vaultmem.index.vectors import Floats
from vaultmem.recall.query import Query

#: For each word of a query: how many words are compared with it, and how many may stand in for it.
_COMPARED, _RELATED = 24, 5
#: A related word's weight grows from nothing to its most, over this much surprise.
_UNRELATED_BELOW, _SAME_ABOVE = 3.0, 9.0
_MOST_WEIGHT = 0.7
#: How many of a long query's words get related ones.
_MOST_WORDS = 12
#: People search for the same words again, so this many keep their related ones.
_REMEMBERED = 2000


class Related(NamedTuple):
    term: str
    weight: float
    #: It is too close for chance, so it may make a hit by itself.
    is_sure: bool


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

    def related(self, index: Index) -> dict[str, list[Related]]:
        """For each word of the query, the nearest words that the vault uses."""
        known = index.derived(_no_words)
        if len(known) > _REMEMBERED:
            known.clear()
        new = [at for at, word in enumerate(self._spellings) if word not in known]
        nearest = _nearest_words(index, self._words[new], [self._terms[at] for at in new])
        known.update(zip([self._spellings[at] for at in new], nearest, strict=True))
        return {term: known[word] for term, word in zip(self._terms, self._spellings, strict=True)}

    def likeness(
        self,
        index: Index,
        rarity: Callable[[str], float],
        allowed: Mask,
        given: RowNumbers,
        count: int,
    ) -> Likeness:
        """Compare the query with the `given` rows, and with the `count` that look nearest."""
        mean = index.mean_vector
        # Half of the vector weighs each word by how rare it is in this vault.
        by_rarity = np.array(list(map(rarity, self._terms)), np.float32) @ self._words
        asked = unit(unit(self._whole - mean) + unit(by_rarity))
        distances = index.passage_vectors.distances(asked[None])[0]
        distances[~allowed] = np.iinfo(distances.dtype).max
        nearest = smallest(distances, count)
        rows = np.concatenate([given, nearest[allowed[nearest]]])
        along, on_mean, on_subject = np.array([asked, mean, self._subject]) @ index.vectors(rows).T
        cosines = (along - mean @ asked) / np.sqrt(1 - 2 * on_mean + mean @ mean)
        return Likeness(rows, cosines, index.manifest.chance.surprise(on_subject), on_mean != 0)


def _no_words(_: Index) -> dict[str, list[Related]]:
    return {}


def _nearest_words(index: Index, asked: Floats, own_terms: list[str]) -> Iterator[list[Related]]:
    terms, vectors = index.vocabulary
    if not own_terms or not len(terms):
        yield from ([] for _ in own_terms)
        return
    nearest = smallest(vectors.distances(asked), _COMPARED)
    near_vectors = vectors.take(nearest.ravel()).reshape(*nearest.shape, -1)
    surprises = index.manifest.chance.surprise((near_vectors @ asked[:, :, None])[..., 0]).tolist()
    sure_above = beyond_chance(len(terms)) + 1
    for own, others, scores in zip(own_terms, terms[nearest].tolist(), surprises, strict=True):
        best: dict[str, Related] = {}
        for score, spelled in sorted(zip(scores, others, strict=True), reverse=True):
            if score <= _UNRELATED_BELOW or len(best) == _RELATED:
                break
            weight = min(
                (score - _UNRELATED_BELOW) / (_SAME_ABOVE - _UNRELATED_BELOW), _MOST_WEIGHT
            )
            if (term := spelled.decode()) != own:
                best.setdefault(term, Related(term, weight, score > sure_above))
        yield list(best.values())


def beyond_chance(count: int) -> float:
    """A surprise that the luckiest of `count` unrelated texts seldom reaches."""
    return max(sqrt(2 * log(count + 1)) + 1, 3)


def smallest(values: NDArray[np.number], count: int) -> RowNumbers:
    """The places of the `count` smallest values along the last axis, in no order."""
    count = min(count, values.shape[-1])
    # NumPy has a fast selection for four bytes and eight, and on most processors not for two.
    wide = values.astype(np.promote_types(values.dtype, np.int32), copy=False)
    return np.argpartition(wide, count - 1)[..., :count]
