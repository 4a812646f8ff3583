"""The one analyzer: text to terms, for English, for scripts without spaces, and for code."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import chain
from operator import add

from Stemmer import Stemmer

#: Thai, kana, Han and Hangul, where a space does not end each word. For use inside [ ].
UNSPACED = (
    "\u0e01-\u0e4e\u3005\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
#: Nobody types a longer word from memory, so the rest of one is dropped.
LONGEST_TERM = 80

# `\w` leaves out combining accents and the vowel signs of Indic scripts.
_WORD = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])++"
_TOKEN = (
    rf"([{UNSPACED}]+)|(?:\.(?=(?i:net)(?![a-zA-Z0-9])))?{_WORD}"
    rf"(?:(?:[./\\'’-]|_++){_WORD})*+(?:\+\+|#(?![a-zA-Z0-9]))?"
)
_RUN = f"[{UNSPACED}]{{2,}}"
_ASCII_TOKEN = re.compile(
    r"(?:\.(?=(?i:net)(?![a-zA-Z0-9])))?[a-zA-Z0-9]++"
    r"(?:(?:[./\\'-]|_++)[a-zA-Z0-9]++)*+(?:\+\+|#(?![a-zA-Z0-9]))?"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})
_VERSION = re.compile(r"(?:\b[vV])?(?<!\d)(\d++(?:\.\d++)++)")
_CONTRACTION = re.compile(r"(?:n't|'s|'re|'ve|'ll|'d|'m)$", re.IGNORECASE)
_PART = re.compile(r"[A-Z]{2,}+s(?![a-z])|[A-Z]+(?=[A-Z][a-z])|[A-Z]*+[^A-Z\d_.'-]++|[A-Z]++|\d++")

_ENGLISH_STOP_WORDS = """
a about after again all also am an and any are as at be because been before being both but by ca
can could did do does doing during each for from had has have having he her here hers herself him
himself his how i if in into is it its itself just me might more most must my myself no nor not of
on or other our ours ourselves shall she should so some such than that the their theirs them
themselves then there these they this those through to too until us very was we were what when
where which while who whom whose why will with would you your yours yourself
"""
_UNSPACED_STOP_WORDS = """
的 了 是 在 和 与 或 也 都 就 还 把 被 给 对 吗 呢 吧 啊 呀 嘛 我 你 他 她 它 们 这 那
个 些 么 什 怎 我们 你们 他们 这个 那个 这些 那些 什么 怎么 为什 如何 哪个 哪些 哪里 一个 一下
可以 是不 不是 の は が を に で と も か です ます した して ある いる この その
"""
#: Forms that a stemmer cannot reach, each group ending in its plain form. Those that are words of
#: their own in software (left, bit, bound) are not here.
_IRREGULAR = """
ate eaten eat, became become, began begun begin, bought buy, broke broken break, brought bring,
built build, came come, caught catch, chose chosen choose, children child, drew drawn draw,
fell fallen fall, felt feel, flew flown fly, forgot forgotten forget, found find,
froze frozen freeze, gave given give, got gotten get, grew grown grow, heard hear, held hold,
hid hidden hide, hung hang, indices index, kept keep, knew known know, lost lose, made make,
meant mean, met meet, overrode overridden override, paid pay, ran run, rebuilt rebuild,
rewrote rewritten rewrite, said say, sang sung sing, saw seen see, sent send, shown show, sold sell,
spent spend, spoke spoken speak, taught teach, thought think, threw thrown throw, told tell,
took taken take, understood understand, went gone go, won win, wore worn wear, wrote written write
"""
_PLAIN_FORMS = {
    form: forms[-1] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms[:-1]
}


def terms(text: str) -> list[str]:
    """Every term of `text`, in order.

    A word gives its stem, without case or accents. An identifier, a path or a version gives itself
    and its parts. A run of Chinese or Japanese gives each pair of neighbouring characters.
    """
    return list(chain.from_iterable(map(_terms_of_chunk, text.split())))


def keywords(text: str) -> list[str]:
    """The terms of `text` that are not stop words."""
    return [term for term in terms(text) if term not in STOP_WORDS]


def characters(text: str) -> list[str]:
    """The single characters that `terms` gives only in pairs: many words have just one."""
    return (
        []
        if text.isascii()
        else list(unicodedata.normalize("NFKC", "".join(_pattern(_RUN).findall(text))))
    )


def locate(text: str, wanted: Set[str]) -> list[tuple[str, int, int]]:
    """Those of the spans of `text` that are of a wanted term. Much quicker than all of them."""
    found, start = [], 0
    for chunk in text.split(" "):
        if not (chunk.isascii() and wanted.isdisjoint(_terms_of_chunk(chunk))):
            found += [(term, start + a, start + b) for term, a, b in spans(chunk) if term in wanted]
        start += len(chunk) + 1
    return found


def spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Each of the terms and characters of `text`, with where it starts and ends."""
    for match in _tokens(text):
        start, end = match.span()
        if not match.lastindex:
            yield from ((term, start, end) for term in _terms_of_chunk(match[0]))
            continue
        for at in range(start, end):
            yield unicodedata.normalize("NFKC", text[at]), at, at + 1
            if at + 1 < end:
                yield unicodedata.normalize("NFKC", text[at : at + 2]), at, at + 2


def fold(text: str) -> str:
    """`text` without case, accents or full-width forms."""
    return (
        text.lower() if text.isascii() else _unaccented(text).casefold().translate(_PLAIN_LETTERS)
    )


def is_unspaced(term: str) -> bool:
    return not term.isascii() and _pattern(f"[{UNSPACED}]").match(term) is not None


@lru_cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compile on first use: a class of all Han characters takes milliseconds."""
    return re.compile(source)


def _tokens(text: str) -> Iterator[re.Match[str]]:
    return (_ASCII_TOKEN if text.isascii() else _pattern(_TOKEN)).finditer(text)


def _terms_of_chunk(chunk: str) -> tuple[str, ...]:
    # Words repeat, so looking them up is most of the speed. Sentences without spaces do not.
    return _known_chunk(chunk) if len(chunk) <= 24 else _split_chunk(chunk)


def _split_chunk(chunk: str) -> tuple[str, ...]:
    word = chunk.rstrip(".,!?:;")
    if word.isascii() and word.isalpha() and word[1:].islower():  # Most are, so skip the patterns.
        return (_stem(word),)
    found: list[str] = []
    for match in _tokens(chunk):
        if match.lastindex:
            run = unicodedata.normalize("NFKC", match[0])
            found += map(add, run, run[1:]) if len(run) > 1 else run
        else:
            found += _terms_of_token(match[0])
    return tuple(found)


_known_chunk = lru_cache(1 << 15)(_split_chunk)


def _terms_of_token(token: str) -> list[str]:
    token = _unaccented(token).replace("’", "'")
    token = "will" if token.lower() == "won't" else _CONTRACTION.sub("", token)
    if token.isalpha() and (token.islower() or token.istitle()):
        return [_stem(token)]
    found: list[str] = []
    if token.endswith(("++", "#")):  # C++ and C# are not C.
        name = re.split(r"[./\\_-]", token)[-1]
        return [*_terms_of_token(token.removesuffix(name)[:-1]), fold(name)[:LONGEST_TERM]]
    segments = re.split(r"[/\\]", token)
    if len(segments) > 1:
        found.append(fold("/".join(segments))[-LONGEST_TERM:])
    for segment in segments:
        found += _terms_of_name(segment)
    return [term for term in found if term]


def _terms_of_name(name: str) -> list[str]:
    """The terms of one segment of a path: a file name, a version, an identifier or a word."""
    found: list[str] = []
    for version in _VERSION.findall(name):
        # 3.2.1 is also 3.2, and neither is the number 3.
        releases = version.split(".")
        found += dict.fromkeys([version[:LONGEST_TERM], ".".join(releases[:2])[:LONGEST_TERM]])
    name = _VERSION.sub(".", name) if found else name
    pieces = [piece for piece in name.split(".") if piece]
    if len(pieces) > 1:
        found.append(fold(name).strip(".")[:LONGEST_TERM])
    if name.lower().endswith(".net"):
        pieces.pop()
        found.append(".net")
    for piece in pieces:
        parts = _PART.findall(piece)
        # getCartTotal, get_cart_total and get-cart-total are one name.
        found.append(_stem("".join(parts)))
        if len(parts) > 1:
            found += [_stem(part) for part in parts if len(part) > 1]
    return found


def _stem(word: str) -> str:
    word = fold(word)[:LONGEST_TERM]
    # A stemmer must not be shared between threads, and costs a microsecond to make.
    stem: str = Stemmer("english", 0).stemWord(_PLAIN_FORMS.get(word, word))
    return stem


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


#: Terms that say nothing of a subject.
STOP_WORDS = frozenset([*map(_stem, _ENGLISH_STOP_WORDS.split()), *_UNSPACED_STOP_WORDS.split()])
