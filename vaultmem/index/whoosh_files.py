"""A segment's term dictionary and postings as Whoosh keeps them. No other module knows Whoosh.

Whoosh's own writer and scorer take one Python step for each posting. The codec here keeps Whoosh's
segments, term dictionary and table of contents, but moves a term's postings as one array.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from vaultmem.index.layout import INDEX_NAME, POSTING, Files

with warnings.catch_warnings():
    # Whoosh predates Python's warnings about `is 0` and about unknown escapes.
    warnings.simplefilter("ignore")
    from whoosh import fields, formats
    from whoosh.codec.whoosh3 import W3Codec, W3Segment, W3TermInfo
    from whoosh.filedb.filestore import RamStorage
    from whoosh.index import TOC
    from whoosh.matching import ListMatcher
    from whoosh.reading import TermNotFound

_FIELD = "text"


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


class Dictionary:
    def __init__(self, name: str, files: Files) -> None:
        storage, segment = RamStorage(), _segment(name)
        storage.files = dict(files)
        self._terms = segment.codec().terms_reader(storage, segment)

    def extent(self, key: bytes) -> tuple[int, int]:
        """The place of a term's first posting, and how many it has."""
        try:
            info = self._terms.term_info(_FIELD, key)
        except TermNotFound:
            return 0, 0
        return info.extent()[0] // POSTING.itemsize, info.doc_frequency()

    def keys_from(self, start: bytes) -> Iterator[bytes]:
        return (key for _, key in self._terms.terms_from(_FIELD, start))


def write_terms(name: str, terms: Iterable[tuple[bytes, bytes]]) -> dict[str, bytes]:
    """A segment's files, from each term, in order, with its packed postings."""
    storage, segment = RamStorage(), _segment(name)
    writer = segment.codec().field_writer(storage, segment)
    writer.start_field(_FIELD, _schema()[_FIELD])
    for key, packed in terms:
        writer.start_term(key)
        writer.add(0, 0, packed, len(packed) // POSTING.itemsize)
        writer.finish_term()
    writer.finish_field()
    writer.close()
    return dict(storage.files)


def write_contents(
    generation: int, segments: Iterable[tuple[str, int, Sequence[int]]]
) -> dict[str, bytes]:
    """Whoosh's table of contents, from each segment's name, size and deleted rows."""
    storage = RamStorage()
    listed = [_segment(name, size, deleted) for name, size, deleted in segments]
    TOC(_schema(), listed, generation).write(storage, INDEX_NAME)
    return dict(storage.files)


def _segment(name: str, size: int = 0, deleted: Sequence[int] = ()) -> Any:
    segment = W3Segment(ArrayCodec(), INDEX_NAME, size, name, set(deleted) or None)
    segment._fieldlengths = {}  # Whoosh's reader expects what its own writer leaves here.
    return segment


def _schema() -> Any:
    return fields.Schema(**{_FIELD: fields.FieldType(formats.Frequency(), analyzer=None)})
