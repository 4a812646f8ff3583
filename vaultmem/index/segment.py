"""A segment: passages that were indexed together. Its files never change once they are written."""

from __future__ import annotations

import os
import re
from array import array
from collections import defaultdict
from functools import cached_property
from hashlib import blake2b
from itertools import count
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct, msgpack

from vaultmem import words
from vaultmem.index import postings, vectors
from vaultmem.index.layout import SIDECAR, Files, file_name
from vaultmem.index.passages import Layer, Passage
from vaultmem.memory import Status

if TYPE_CHECKING:
    from vaultmem.index.embedding import Embedder

#: A row stores the place of its layer and of its status in these.
LAYERS, STATUSES = list(Layer), list(Status)

#: `source` and `owner` are places in the segment's names; `group` and `taken_from` are hashes.
ROW = np.dtype(
    [("layer", "u1"), ("status", "u1"), ("time", "<f8"), ("group", "<i8"), ("taken_from", "<i8")]
    + [(name, "<i4") for name in ("length", "source", "owner", "position", "start", "end")]
)

#: A segment is closed at this many terms, or different ones, which bounds an update's memory.
_MOST_TERMS, _MOST_DIFFERENT = 1_500_000, 200_000
#: A vector stands for a text's beginning.
_EMBEDDED = 2000
_PLAIN_WORD = re.compile(r"\W*([A-Za-z]{3,20})\W*")


class Sidecar(Struct, frozen=True):
    """All that Whoosh does not hold. Reading it copies only the names."""

    rows: memoryview
    names: list[str]
    lexicon: postings.Lexicon
    passage_vectors: vectors.Packed
    #: The sum of those vectors.
    total: list[int]
    #: The terms that are plain words, each with the vector of that word.
    words: memoryview
    word_vectors: vectors.Packed


class Segment:
    def __init__(self, name: str, files: Files) -> None:
        self.name = name
        self.files = files
        self.sidecar = msgpack.decode(files[file_name(name, SIDECAR)], type=Sidecar)
        self.rows = np.frombuffer(self.sidecar.rows, ROW)

    @cached_property
    def postings(self) -> postings.Postings:
        return postings.Postings(self.name, self.files, self.sidecar.lexicon)


class Builder:
    """Collects passages for one segment."""

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self._vocabulary: dict[str, int] = defaultdict(count().__next__)
        self._numbers = array("i")
        self._ends = [0]
        self._lengths: list[int] = []

    @property
    def is_full(self) -> bool:
        return len(self._numbers) >= _MOST_TERMS or len(self._vocabulary) >= _MOST_DIFFERENT

    def add(self, passage: Passage) -> None:
        text = f"{passage.text} {passage.keywords}"
        terms = words.terms(text)
        self._lengths.append(len(terms))
        terms += words.characters(text)
        terms += passage.labels
        self._numbers.extend(map(self._vocabulary.__getitem__, terms))
        self._ends.append(len(self._numbers))
        self.passages.append(passage)

    def build(self, embedder: Embedder | None) -> Segment:
        name = os.urandom(8).hex()
        numbers = np.frombuffer(self._numbers, np.int32)
        sizes = np.diff(self._ends).tolist()
        files, lexicon = postings.write_segment(name, list(self._vocabulary), numbers, sizes)
        files[file_name(name, SIDECAR)] = msgpack.encode(self._sidecar(embedder, lexicon))
        return Segment(name, files)

    def _sidecar(self, embedder: Embedder | None, lexicon: postings.Lexicon) -> Sidecar:
        names: dict[str, int] = defaultdict(count().__next__)
        rows = [
            (
                *(
                    LAYERS.index(one.layer),
                    STATUSES.index(one.status),
                    one.time,
                    group_of(one.owner),
                ),
                *(group_of(one.taken_from), length, names[one.source], names[one.owner]),
                *(one.position, one.start, one.start + len(one.text)),
            )
            for one, length in zip(self.passages, self._lengths, strict=True)
        ]
        packed = vectors.pack([one.text[:_EMBEDDED] for one in self.passages], embedder)
        spellings = self._spellings() if embedder else {}
        return Sidecar(
            rows=memoryview(np.array(rows, ROW).tobytes()),
            names=list(names),
            lexicon=lexicon,
            passage_vectors=packed,
            total=vectors.unpack(packed).sum(axis=0).tolist(),
            words=memoryview(np.array(list(spellings), postings.WORD).tobytes()),
            word_vectors=vectors.pack(list(spellings.values()), embedder),
        )

    def _spellings(self) -> dict[str, str]:
        """The shortest word for each stem: a model knows "family", but not "famili"."""
        chunks: set[str] = set()
        for passage in self.passages:
            chunks.update(passage.text.split())
        plain = {match[1].lower() for match in map(_PLAIN_WORD.fullmatch, chunks) if match}
        longest_first = sorted(plain, key=lambda word: (-len(word), word))
        return {term: word for word in longest_first for term in words.keywords(word)}


def group_of(owner: str) -> int:
    digest = blake2b(owner.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
