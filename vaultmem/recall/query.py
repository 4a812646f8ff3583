"""What a person asked for. Nothing in a query is syntax but a pair of quotation marks."""

from __future__ import annotations

import re
from datetime import date, datetime
from enum import StrEnum

from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from vaultmem import words
from vaultmem.dates import start_of
from vaultmem.errors import VaultmemError
from vaultmem.index.passages import Layer
from vaultmem.memory import MemoryType
from vaultmem.recall.periods import split_periods

#: In characters. The rest of a query is left out.
LONGEST_QUERY = 4000
#: The weight of a term that helps to order hits but finds none, such as one character of a word.
HINT = 0.3

_QUOTED = re.compile(r'"([^"]*)"|“([^“”]*)”|「([^「」]*)」')
_PLAIN_WORD = re.compile(r"\b[a-z]{3,20}\b")
#: Words that give a question its form and say nothing of its subject.
_FRAMING = re.compile(
    r"\b(?:(?:kind|type|sort)s? of|how (?:many|much|long|often)|mention\w*|recently|likely)\b",
    re.IGNORECASE,
)
#: "What did we discuss last week?" has no subject.
_ABOUT_TALKING = (
    r"\b(?:discuss|talk|decid|decision|happen|work|say|said|chat|settl|agree|conclu|session|done)\w*"
    "|讨论|决定|结论|发生|事情|内容|会话|哪|[聊谈做说干过啥事有]"
)


class Mode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    SEMANTIC = "semantic"


class Filters(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A hit has any one of `types` and of `layers`, and all of `tags`."""

    types: tuple[MemoryType, ...] = ()
    tags: tuple[str, ...] = ()
    layers: tuple[Layer, ...] = ()
    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def of(cls, **values: object) -> Filters:
        """Filters from plain names, such as `types=["decision"]`."""
        try:
            return convert(values, cls)
        except ValidationError as error:
            raise VaultmemError(
                f"Could not use that filter: {error}.",
                hint=f"Types are {', '.join(MemoryType)}. Layers are {', '.join(Layer)}.",
            ) from None


class Query(Struct, frozen=True, kw_only=True):
    #: The query without its dates.
    text: str
    #: Each term's weight: 1, or HINT. Empty if the query only names some days.
    terms: dict[str, float]
    #: The words that a model may know others for, by their terms.
    spellings: dict[str, str]
    #: The terms of its dates, for a text that spells one out.
    date_terms: tuple[str, ...]
    #: The spans of time that it names, as timestamps.
    periods: list[tuple[float, float]]
    #: What a hit must hold word for word.
    phrases: tuple[str, ...]
    #: It has no words but those of its phrases.
    only_phrases: bool

    def loosened(self) -> Query:
        return replace(self, phrases=())


def parse(typed: str, today: date) -> Query:
    typed = typed[:LONGEST_QUERY].encode(errors="replace").decode()
    phrases = tuple(filter(words.terms, map("".join, _QUOTED.findall(typed))))
    unquoted = _QUOTED.sub(" ", typed)
    rest, periods = split_periods(unquoted, today)
    text = " ".join([rest, *phrases])
    has_subject = not periods or phrases or _has_subject(rest)
    terms = _weighted_terms(text) if has_subject else {}
    plain = _PLAIN_WORD.findall(text.lower())
    stems = zip(words.terms(" ".join(plain)), plain, strict=True)
    spellings = {t: word for t, word in stems if terms.get(t) == 1 and t not in words.STOP_WORDS}
    date_terms = set(words.keywords(unquoted)) - set(words.keywords(rest)) if periods else ()
    return Query(
        text=text,
        terms=terms,
        spellings=spellings,
        date_terms=tuple(sorted(date_terms)),
        periods=[(start_of(a).timestamp(), start_of(b).timestamp()) for a, b in periods],
        phrases=phrases,
        only_phrases=bool(phrases) and not words.keywords(rest),
    )


def holds_phrase(text: str, phrase: str) -> bool:
    """Whether `text` has the words of `phrase` in a row, whatever their case and punctuation."""
    return _flat(phrase) in _flat(text)


def _flat(text: str) -> str:
    """`text` with a space around each word, and each character of a script that has none."""
    word = r"[^\W_]+(?:\+\+|#)?"
    folded = words.fold(text)
    pattern = (
        word if folded.isascii() else rf"[{words.UNSPACED}]|[^\W_{words.UNSPACED}]+(?:\+\+|#)?"
    )
    return f" {' '.join(re.findall(pattern, folded))} "


def _has_subject(text: str) -> bool:
    text = re.sub(_ABOUT_TALKING, " ", text, flags=re.IGNORECASE)
    return bool(words.keywords(_without_particles(text)))


def _weighted_terms(text: str) -> dict[str, float]:
    subject = words.keywords(_FRAMING.sub(" ", text))
    terms = dict.fromkeys(words.keywords(text), HINT if subject else 1.0) | dict.fromkeys(
        subject, 1.0
    )
    if not text.isascii():
        hints = set(words.characters(text)) - words.STOP_WORDS
        # A character between two particles is a word.
        alone = dict.fromkeys(words.keywords(_without_particles(text)), 1.0)
        terms = dict.fromkeys(sorted(hints), HINT) | terms | alone
    return terms or dict.fromkeys(words.terms(text), 1.0)


def _without_particles(text: str) -> str:
    return "".join(" " if char > "\x7f" and char in words.STOP_WORDS else char for char in text)
