"""Read the last word of a query that is still being typed as the words that it may become."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

from vaultmem import words
from vaultmem.index.reader import Index
from vaultmem.recall.query import Query

#: How many terms with the typed start are looked at, and how many of the commonest are used.
LOOKED_AT, USED = 30, 3
#: A word that is typed past its stem is cut back by at most this many letters.
LONGEST_ENDING = 4

_LAST_WORD = re.compile(r"[^\W_]{2,}\Z")


def completed(query: Query, typed: str, indexes: Sequence[Index]) -> Query:
    """A last word that some text has is taken as it is."""

    def rows(term: str) -> int:
        return sum(len(index.postings(term)[0]) for index in indexes)

    last = _LAST_WORD.search(words.fold(typed[-60:]).lower())
    stems = words.keywords(last[0]) if last else []
    if not last or len(stems) != 1 or stems[0] not in query.terms or rows(stems[0]):
        return query
    start = last[0]
    longer = {term for index in indexes for term in index.terms_from(start, LOOKED_AT)}
    shorter = [start[:-cut] for cut in range(1, LONGEST_ENDING + 1) if len(start) - cut >= 4]
    found = sorted(filter(rows, longer), key=lambda term: (-rows(term), term))[:USED]
    found = found or list(filter(rows, shorter))[:1]
    return replace(query, terms=query.terms | dict.fromkeys(found, 1.0))
