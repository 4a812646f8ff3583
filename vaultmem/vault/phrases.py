"""Find a phrase however it was cased, escaped, wrapped, made into a slug or cut short.

All of those change only what stands between letters, so texts are compared by their letters alone.
"""

from __future__ import annotations

import html
import re
import string
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from operator import eq
from urllib.parse import unquote

from msgspec import Struct

from vaultmem.vault import names

#: In bytes of letters: the shortest phrase, the shortest start of one that counts where a text was
#: cut, and the length from which no other words spell the same letters by chance.
SHORTEST, SHORTEST_CUT, UNMISTAKABLE = 4, 6, 16
#: Characters that may stand between two letters of a short phrase, and of a long one.
NARROW_GAP, WIDE_GAP = 12, 200
#: Letters of a match beyond which it is costly to look again from the next one.
LONG_RUN = 64

Span = tuple[int, int]

_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NO_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and byte != 10)
_WIDE = re.compile(r"[^\x00-\x7f]+")
_ESCAPE = re.compile(
    r"\\(?:[nrt]|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})|&#?\w{2,6};|(?:%[0-9A-Fa-f]{2})+"
)
_ELLIPSIS = re.compile(rf"(?:[^\w\n]|_){{0,{NARROW_GAP}}}…")
_SLUG_END = re.compile(r"(?:-m-[0-9a-z]{10}|-[0-9a-z]{6})?(?:\.md\b|]]|\|)")
#: Each match of those two has one of these signs. Far from any, only a whole phrase counts.
_AFTER_A_CUT = re.compile(r"…|\.(?=md)|]]|\|")
#: Letters that may stand between a cut and its sign, such as those of an id.
_BEFORE_SIGN = 16
_SLUG = re.compile(r"(?:\d{4}-)?((?:[^\W_]|-)*)$")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold())
        self[code] = "".join(filter(str.isalnum, folded))
        return self[code]


_FOLDING = _Folding()


class Phrase(Struct, frozen=True, dict=True):
    text: str
    #: Only as whole words. Otherwise "falcon" is found in `falcon_db` and "falcons" too.
    whole: bool = False

    @cached_property
    def letters(self) -> str:
        return letters(self.text)

    @cached_property
    def size(self) -> int:
        return len(self.letters.encode())

    @cached_property
    def head(self) -> str:
        return self.letters.encode()[:SHORTEST_CUT].decode(errors="ignore")

    @cached_property
    def breaks(self) -> set[int]:
        """Which of its letters begin a word."""
        return _breaks(self.text, _places(self.text))


def letters(text: str) -> str:
    """The letters and digits of `text`, in lower case and without accents."""
    return _lines_of_letters(text).replace("\n", "")


def spans(text: str, phrases: Sequence[Phrase], may_be_cut: bool = False) -> list[Span]:
    """Where the phrases are. With `may_be_cut`, any line may end in the middle of one."""
    found = []
    for view in views(text):
        found += [span for phrase in phrases for span in view.find(phrase, may_be_cut)]
    return found


def views(text: str) -> list[View]:
    """`text` as it stands and, if it has escapes, as they read. Offsets are the same in both."""
    unescaped = _ESCAPE.sub(_unescaped, text) if any(sign in text for sign in "\\&%") else text
    return [View(one) for one in dict.fromkeys([text, unescaped])]


class View:
    """A text's letters, and the way back from them to its characters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._by_line = _lines_of_letters(text)
        self.letters = self._by_line.replace("\n", "")
        self._known: dict[int, list[int]] = {}

    def find(self, phrase: Phrase, may_be_cut: bool = False) -> Iterator[Span]:
        wanted, at = phrase.letters, -1
        start = phrase.head if may_be_cut or self._cuts else wanted
        while (at := self.letters.find(start, at + 1)) >= 0:
            count = sum(takewhile(bool, map(eq, wanted, self.letters[at : at + len(wanted)])))
            may_count = count == len(wanted) or may_be_cut or self._has_cut(at, count)
            places = self.places(at, count) if may_count else []
            if count < len(wanted) or not self._fits(phrase, places):
                places = self._before_cut(phrase, places[: len(wanted) - 1], may_be_cut)
            if places:
                yield places[0], self._end_of(places[-1])
            if count > LONG_RUN:
                # A phrase that repeats itself would be compared again from each repeat. Half of
                # what matched is passed over, but never a whole phrase that is not yet found.
                past = at + count // 2
                whole = -1 if len(places) == len(wanted) else self._whole(wanted, at + 1, past)
                at = (past if whole < 0 else whole) - 1

    def _whole(self, wanted: str, first: int, last: int) -> int:
        return self.letters.find(wanted, first, last + len(wanted))

    def places(self, start: int, count: int) -> list[int]:
        """The offset in the text of each of `count` letters."""
        lines, line_starts, letter_ends = self._lines
        row = bisect_right(letter_ends, start)
        skipped = start - (letter_ends[row - 1] if row else 0)
        found: list[int] = []
        while len(found) < count:
            if row not in self._known:
                self._known[row] = _places(lines[row], line_starts[row])
            found += self._known[row][skipped : skipped + count - len(found)]
            row, skipped = row + 1, 0
        return found

    def begins_word(self, place: int) -> bool:
        return not _joins(self.text[max(place - 1, 0) : place], self.text[place])

    @cached_property
    def _lines(self) -> tuple[list[str], list[int], list[int]]:
        lines = self.text.split("\n")
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        return lines, starts, list(accumulate(map(len, self._by_line.split("\n"))))

    @cached_property
    def _cuts(self) -> list[int]:
        """How many letters come before each sign that the text may have been cut short."""
        return list(accumulate(len(letters(part)) for part in _AFTER_A_CUT.split(self.text)[:-1]))

    def _has_cut(self, start: int, count: int) -> bool:
        following = bisect_right(self._cuts, start)
        return following < len(self._cuts) and self._cuts[following] <= start + count + _BEFORE_SIGN

    def _end_of(self, place: int) -> int:
        end = place + 1
        while self.text[end : end + 1] and unicodedata.category(self.text[end])[0] == "M":
            end += 1
        return end

    def _fits(self, phrase: Phrase, places: list[int], is_cut: bool = False) -> bool:
        """Alice is not in "capital ice", but Blue Falcon is in `BlueFalcon`."""
        is_long = phrase.size >= UNMISTAKABLE
        if any(b - a > (WIDE_GAP if is_long else NARROW_GAP) for a, b in pairwise(places)):
            return False
        end = self._end_of(places[-1])
        is_whole = self.begins_word(places[0]) and (
            is_cut or not _joins(self.text[places[-1]], self.text[end : end + 1])
        )
        if (phrase.whole or is_cut) and not is_whole:
            return False
        ours, theirs = {at for at in phrase.breaks if at < len(places)}, _breaks(self.text, places)
        if is_long or theirs == ours:
            return True
        return is_whole and (theirs < ours or phrase.size >= UNMISTAKABLE // 2)

    def _before_cut(self, phrase: Phrase, places: list[int], may_be_cut: bool) -> list[int]:
        """The longest start of `places` that ends where the text was cut short."""
        for count in range(len(places), len(phrase.head) - 1, -1):
            end = places[count - 1] + 1
            if _joins(self.text[end - 1], self.text[end : end + 1]):
                continue
            is_cut = _ELLIPSIS.match(self.text, end) or (
                may_be_cut and self.text[end : end + 1] in "\n"
            )
            if not is_cut and _SLUG_END.match(self.text, end):
                slug = _SLUG.search(self.text[max(0, end - names.SLUG_BYTES - 5) : end])
                rest = phrase.text[_places(phrase.text)[count] :]
                longer = f"{slug[1] if slug else ''}-{names.slug(rest).partition('-')[0]}"
                is_cut = len(longer.encode(errors="replace")) >= names.SLUG_BYTES
            if is_cut and self._fits(phrase, places[:count], is_cut=True):
                return places[:count]
        return []


def _lines_of_letters(text: str) -> str:
    # Bytes are translated many times faster than characters, and most of any text is ASCII.
    plain = text.encode(errors="surrogatepass").translate(_LOWER, _NO_LETTERS)
    kept = plain.decode(errors="surrogatepass")
    return kept if kept.isascii() else _WIDE.sub(lambda run: run[0].translate(_FOLDING), kept)


def _places(text: str, offset: int = 0) -> list[int]:
    return [at for at, char in enumerate(text, offset) for _ in _FOLDING[ord(char)]]


def _breaks(text: str, places: list[int]) -> set[int]:
    """Scripts without spaces have no breaks, and neither an apostrophe nor an escape is one."""
    return {
        number
        for number, (a, b) in enumerate(pairwise(places), 1)
        if b - a > 1
        and _joins(text[a], text[b])
        and any(c not in "'’\\" and unicodedata.category(c)[0] != "M" for c in text[a + 1 : b])
    }


def _joins(left: str, right: str) -> bool:
    """Whether two characters side by side are in one word of a script that has spaces."""
    return all(c.isalnum() and unicodedata.east_asian_width(c) != "W" for c in (left, right))


def _unescaped(found: re.Match[str]) -> str:
    escape = found[0]
    if escape[0] == "\\":
        plain = chr(int(escape[2:], 16)) if escape[2:] else " "
    else:
        plain = html.unescape(escape) if escape[0] == "&" else unquote(escape)
    # A backslash is the one filler that is no break. The letter goes last, so that it is covered.
    return plain.replace("\n", " ").rjust(len(escape), "\\")
