"""Which rows hold each term. Whoosh is slow to load, so most terms are found without it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from vaultmem.index.layout import POSTING, POSTINGS, Files, file_name

if TYPE_CHECKING:
    from vaultmem.index.whoosh_files import Dictionary

RowNumbers = NDArray[np.intp]

WORD = np.dtype("S24")
_EXTENT = np.dtype([("start", "<u4"), ("size", "<u4")])


class Lexicon(Struct, frozen=True):
    """The terms that are short words or numbers, in order, and where the postings of each are.

    A search looks up a hundred related words, which takes Whoosh's dictionary milliseconds.
    """

    words: memoryview
    extents: memoryview


class Postings:
    """The terms of one segment."""

    def __init__(self, name: str, files: Files, lexicon: Lexicon) -> None:
        self._name, self._files = name, files
        self._words = np.frombuffer(lexicon.words, WORD)
        self._extents = np.frombuffer(lexicon.extents, _EXTENT)
        self._postings = np.frombuffer(files[file_name(name, POSTINGS)], POSTING)

    def get(self, term: str) -> NDArray[np.void]:
        key, start, size = _key(term), 0, 0
        if _is_word(key):
            at = int(self._words.searchsorted(key))
            if at < len(self._words) and self._words.item(at) == key:
                start, size = self._extents.item(at)
        else:
            start, size = self._dictionary.extent(key)
        return self._postings[start : start + size]

    def of_words(self, words: NDArray[np.bytes_]) -> tuple[NDArray[np.void], RowNumbers]:
        """The postings of each of `words`, one word after another, and how many each has."""
        if not len(self._words):
            return self._postings[:0], np.zeros(len(words), np.intp)
        at = self._words.searchsorted(words)
        extents = self._extents.take(at, mode="clip")
        sizes = extents["size"].astype(np.intp) * (self._words.take(at, mode="clip") == words)
        shifts = (extents["start"] - sizes.cumsum() + sizes).repeat(sizes)
        return self._postings.take(shifts + np.arange(len(shifts))), sizes

    def terms_from(self, start: str, most: int) -> list[str]:
        """The first `most` terms that begin with `start`."""
        keys = islice(self._dictionary.keys_from(_key(start)), most)
        return [key.decode(errors="surrogatepass") for key in keys if key.startswith(_key(start))]

    @cached_property
    def _dictionary(self) -> Dictionary:
        from vaultmem.index.whoosh_files import Dictionary

        return Dictionary(self._name, self._files)


def write_segment(
    name: str, vocabulary: Sequence[str], numbers: NDArray[np.int32], lengths: Sequence[int]
) -> tuple[dict[str, bytes], Lexicon]:
    """Invert `numbers`: each row's terms as places in `vocabulary`, one row after another."""
    from vaultmem.index.whoosh_files import write_terms

    size = len(lengths)
    rows = np.repeat(np.arange(size), lengths)
    pairs, counts = np.unique(numbers.astype(np.int64) * size + rows, return_counts=True)
    postings = np.empty(len(pairs), POSTING)
    postings["row"], postings["count"] = pairs % size, counts.clip(max=255)
    bounds = np.searchsorted(pairs, np.arange(len(vocabulary) + 1) * size).tolist()

    terms = sorted(zip(map(_key, vocabulary), bounds, bounds[1:], strict=False))
    files = write_terms(name, ((key, postings[start:end].tobytes()) for key, start, end in terms))
    words, extents, written = [], [], 0
    for key, start, end in terms:
        if _is_word(key):
            words.append(key)
            extents.append((written, end - start))
        written += end - start
    columns = np.array(words, WORD), np.array(extents, _EXTENT)
    return files, Lexicon(*(memoryview(column.tobytes()) for column in columns))


def _is_word(key: bytes) -> bool:
    return key.isalnum() and len(key) <= WORD.itemsize


def _key(term: str) -> bytes:
    return term.encode(errors="surrogatepass")
