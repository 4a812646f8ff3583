"""Vectors at a byte a dimension, and their signs at a bit a dimension.

Counting the signs that differ picks a few rows out of many; only those are read and compared.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from vaultmem.index.postings import RowNumbers

if TYPE_CHECKING:
    from vaultmem.index.embedding import Embedder

Floats = NDArray[np.float32]

_SCALE = 127
#: The model is quicker on many texts at once.
_BATCH = 6000

#: How alike a model finds these shows what likeness it gives by chance.
_UNRELATED = """
anchor apology arithmetic autumn ballot battery blanket bridge budget candle carrot cathedral
compile courage dentist divide eagle eager elbow engine fossil frequent gallop glacier harvest
inherit island jealous keyboard ladder lawyer marble migrate narrow orbit pencil protocol quietly
rumor sandwich sneeze soldier syntax tennis theory tunnel velvet violin wedding whisper yellow
"""


class Chance(Struct, frozen=True):
    """The cosine of two unrelated texts. Thresholds are set against it, so they suit any model."""

    mean: float = 0.0
    spread: float = 1.0

    def surprise(self, cosines: Floats) -> Floats:
        return (cosines - np.float32(self.mean)) / np.float32(self.spread)


class Packed(Struct, frozen=True):
    """One segment's vectors as they are stored."""

    values: memoryview = memoryview(b"")
    #: A column a vector, so that comparing runs along the rows of memory.
    signs: memoryview = memoryview(b"")
    dimensions: int = 0


def chance_of(embedder: Embedder) -> Chance:
    vectors = embedder.encode(_UNRELATED.split())
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    # A model that knows none of those words still has the spread of random directions.
    return Chance(float(cosines.mean()), max(float(cosines.std()), vectors.shape[1] ** -0.5))


def pack(texts: Sequence[str], embedder: Embedder | None) -> Packed:
    """Embed `texts`. One that the model does not cover gets a vector of zeros."""
    if not embedder or not texts:
        return Packed()
    values, signs = [], []
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        vectors = embedder.encode(batch) * np.array([[embedder.covers(text)] for text in batch])
        values.append(np.rint(vectors * _SCALE).astype(np.int8))
        signs.append(_signs(vectors).T)
    return Packed(
        memoryview(np.concatenate(values).tobytes()),
        memoryview(np.concatenate(signs, axis=1).tobytes()),
        values[0].shape[1],
    )


def unpack(packed: Packed) -> NDArray[np.int8]:
    return np.frombuffer(packed.values, np.int8).reshape(-1, packed.dimensions or 1)


def scaled(values: NDArray[np.integer]) -> Floats:
    floats: Floats = np.multiply(values, 1 / _SCALE, dtype=np.float32)
    return floats


class Vectors:
    """The vectors of several segments, numbered through."""

    def __init__(self, parts: Sequence[Packed]) -> None:
        parts = [part for part in parts if part.dimensions]
        self._values = list(map(unpack, parts))
        self._starts = np.cumsum([0, *map(len, self._values)])
        signs = [
            np.frombuffer(part.signs, np.uint64).reshape(-1, len(values))
            for part, values in zip(parts, self._values, strict=True)
        ]
        self._signs = np.concatenate(signs or [np.empty((0, 0), np.uint64)], axis=1)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def take(self, rows: RowNumbers) -> Floats:
        return scaled(self._stored(rows))

    def cosines(self, rows: RowNumbers, columns: Floats) -> Floats:
        """`take(rows) @ columns`, with the scaling left for the few products."""
        products: Floats = self._stored(rows).astype(np.float32) @ columns / np.float32(_SCALE)
        return products

    def _stored(self, rows: RowNumbers) -> NDArray[np.int8]:
        if len(self._values) == 1:
            return self._values[0].take(rows, axis=0)
        taken = np.empty((*rows.shape, self._values[0].shape[1] if self._values else 0), np.int8)
        parts = np.searchsorted(self._starts, rows, side="right") - 1
        for number, values in enumerate(self._values):
            here = parts == number
            taken[here] = values[rows[here] - self._starts[number]]
        return taken

    def distances(self, queries: Floats) -> NDArray[np.uint16]:
        """For each query, in how many signs each row differs from it."""
        differing = np.empty((len(queries), len(self)), np.uint16)
        for asked, row in zip(_signs(queries), differing, strict=True):
            np.add.reduce(np.bitwise_count(asked[:, None] ^ self._signs), dtype=np.uint16, out=row)
        return differing


def _signs(vectors: Floats) -> NDArray[np.uint64]:
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), bool)
    bits[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(bits, axis=1).view(np.uint64)
