"""Which rows hold each term, as a Whoosh index. No other module knows Whoosh.

Whoosh's own writer and scorer take one Python step for each posting. The codec here keeps Whoosh's
segments, term dictionary and table of contents, but moves a term's postings as one array.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

with warnings.catch_warnings():
    # Whoosh predates Python's warnings about `is 0` and about unknown escapes.
    warnings.simplefilter("ignore")
    from whoosh import fields, formats
    from whoosh.codec.whoosh3 import W3Codec, W3Segment, W3TermInfo
    from whoosh.filedb.filestore import RamStorage
    from whoosh.index import TOC
    from whoosh.matching import ListMatcher
    from whoosh.reading import TermNotFound

Files = Mapping[str, bytes | memoryview]
RowNumbers = NDArray[np.intp]

POSTING = np.dtype([("row", "<u4"), ("count", "u1")])
WORD = np.dtype("S24")
_EXTENT = np.dtype([("start", "<u4"), ("size", "<u4")])

_INDEX = "MAIN"
_FIELD = "text"


class Lexicon(Struct, frozen=True):
    """The terms that are plain words, in order, and where the postings of each are.

    A search looks up a hundred related words, which takes Whoosh's dictionary milliseconds.
    """

    words: memoryview
    extents: memoryview


class ArrayCodec(W3Codec):  # type: ignore[misc]
    def postings_writer(self, dbfile: Any, byteids: bool = False) -> _ArrayWriter:
        return _ArrayWriter(dbfile)

    def postings_reader(
        self, dbfile: Any, terminfo: Any, format_: Any, term: Any = None, scorer: Any = None
    ) -> Any:
        """Serve Whoosh's own searcher, so that the folder is an index like any other."""
        offset, size = terminfo.extent()[0], terminfo.doc_frequency() * POSTING.itemsize
        found = np.frombuffer(dbfile.get(offset, size), POSTING)
        rows, counts = found["row"].tolist(), found["count"].tolist()
        return ListMatcher(rows, counts, format=format_, scorer=scorer, term=term)


class _ArrayWriter:
    def __init__(self, file: Any) -> None:
        self._file = file.raw_file()

    def start_postings(self, _format: Any, info: Any) -> None:
        self._info = info

    def add_posting(self, _row: int, _weight: int, packed: bytes, count: int) -> None:
        """Take all `count` postings of a term at once."""
        self._info = W3TermInfo(weight=count, df=count)
        self._info.set_extent(self._file.tell(), len(packed))
        self._file.write(packed)

    def finish_postings(self) -> Any:
        return self._info


class Postings:
    """The terms of one segment."""

    def __init__(self, name: str, files: Files, lexicon: Lexicon) -> None:
        self._words = np.frombuffer(lexicon.words, WORD)
        self._extents = np.frombuffer(lexicon.extents, _EXTENT)
        storage = RamStorage()
        storage.files = dict(files)
        segment = _segment(name)
        self._terms = segment.codec().terms_reader(storage, segment)
        self._postings = np.frombuffer(files[segment.make_filename(W3Codec.POSTS_EXT)], POSTING)

    def get(self, term: str) -> NDArray[np.void]:
        key, start, size = _key(term), 0, 0
        if _is_word(key):
            at = int(self._words.searchsorted(key))
            if at < len(self._words) and self._words.item(at) == key:
                start, size = self._extents.item(at)
        else:
            with suppress(TermNotFound):
                info = self._terms.term_info(_FIELD, key)
                start, size = info.extent()[0] // POSTING.itemsize, info.doc_frequency()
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
        keys = (key for _, key in islice(self._terms.terms_from(_FIELD, _key(start)), most))
        return [key.decode(errors="surrogatepass") for key in keys if key.startswith(_key(start))]


def file_name(segment: str, suffix: str) -> str:
    return str(_segment(segment).make_filename(suffix))


def write_segment(
    name: str, vocabulary: Sequence[str], numbers: NDArray[np.int32], lengths: Sequence[int]
) -> tuple[dict[str, bytes], Lexicon]:
    """Invert `numbers`: each row's terms as places in `vocabulary`, one row after another."""
    size = len(lengths)
    rows = np.repeat(np.arange(size), lengths)
    pairs, counts = np.unique(numbers.astype(np.int64) * size + rows, return_counts=True)
    postings = np.empty(len(pairs), POSTING)
    postings["row"], postings["count"] = pairs % size, counts.clip(max=255)
    bounds = np.searchsorted(pairs, np.arange(len(vocabulary) + 1) * size).tolist()
    packed, width = postings.tobytes(), POSTING.itemsize

    storage, segment = RamStorage(), _segment(name)
    writer = segment.codec().field_writer(storage, segment)
    writer.start_field(_FIELD, _schema()[_FIELD])
    keys = list(map(_key, vocabulary))
    words, extents, written = [], [], 0
    for number in sorted(range(len(keys)), key=keys.__getitem__):
        start, end = bounds[number], bounds[number + 1]
        writer.start_term(keys[number])
        writer.add(0, 0, packed[start * width : end * width], end - start)
        writer.finish_term()
        if _is_word(keys[number]):
            words.append(keys[number])
            extents.append((written, end - start))
        written += end - start
    writer.finish_field()
    writer.close()
    columns = np.array(words, WORD), np.array(extents, _EXTENT)
    return dict(storage.files), Lexicon(*(memoryview(column.tobytes()) for column in columns))


def write_contents(
    generation: int, segments: Iterable[tuple[str, int, Sequence[int]]]
) -> dict[str, bytes]:
    """Whoosh's table of contents, from each segment's name, size and deleted rows."""
    storage = RamStorage()
    listed = [_segment(name, size, deleted) for name, size, deleted in segments]
    TOC(_schema(), listed, generation).write(storage, _INDEX)
    return dict(storage.files)


def _segment(name: str, size: int = 0, deleted: Sequence[int] = ()) -> Any:
    segment = W3Segment(ArrayCodec(), _INDEX, size, name, set(deleted) or None)
    segment._fieldlengths = {}  # Whoosh's reader expects what its own writer leaves here.
    return segment


def _schema() -> Any:
    return fields.Schema(**{_FIELD: fields.FieldType(formats.Frequency(), analyzer=None)})


def _is_word(key: bytes) -> bool:
    return key.isalpha() and len(key) <= WORD.itemsize


def _key(term: str) -> bytes:
    return term.encode(errors="surrogatepass")
