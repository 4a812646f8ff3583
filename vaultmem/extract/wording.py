"""Turn what was said into a memory's title, detail, tags and files."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec import Struct

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE, Cues
from vaultmem.memory import MemoryType, Origin

LONGEST_TITLE = 160
MOST_FILES = 8

_EDGE = " \t\r\n,.!:;，。！：；、～~—–"
_CLAUSE = re.compile(r"[,;:] |[，；：]| [—–-]{1,2} ")
_WORD = re.compile(r"[\w@./\\:~-]+", re.ASCII)
_FILE = re.compile(
    r"(?:[\w.-]+/)+[\w.-]*\w\.[A-Za-z]\w{0,7}|(?:[\w.-]+/)*(?:Makefile|Dockerfile|\.env(?:\.\w+)?"
    r"|[\w.-]*\w\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kts?|swift|dart|php|cs|cpp|cc|hpp|[ch]|sh|sql"
    r"|md|toml|ya?ml|json|ini|cfg|lock|html|s?css|vue|svelte|tf|proto|gradle|xml|txt))"
)
_PRODUCT = re.compile(r"(?:node|next|nuxt|vue|react|three|d3|chart|express|moment|day)\.js", re.I)
_LINE_NUMBER = re.compile(r"(?::\d+){1,2}$")
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|cn)/")


class Finding(Struct, kw_only=True):
    """A claim as one turn states it."""

    title: str
    detail: str = ""
    quote: str
    #: What was said next to it, and is left out of the memory.
    remarks: str = ""
    type: MemoryType
    origin: Origin = Origin.USER
    explicit: bool = False
    reverses: bool = False
    #: Kept only at the aggressive level.
    minor: bool = False


def headline(text: str) -> str:
    """`text` as a title: one line, no trailing filler, a capital where that changes no name."""
    text = " ".join(text.replace("**", "").split()).rstrip(_EDGE)
    ending = text[-30:]
    if (tail := cues.of_text(text)["tail"].find(cues.lowered(ending))) and len(text) > 8:
        text = text[: len(text) - len(ending) + tail.start()].rstrip(_EDGE) or text
    first = text.split(" ", 1)[0].rstrip(",:")
    is_word = first.isascii() and first.replace("'", "").isalpha() and first.islower()
    return text[0].upper() + text[1:] if is_word and cues.of_text(text).spaced else text


def with_topic(topic: str, claim: str) -> str:
    """A claim that does not stand alone, such as "make them shorter", with what it is about."""
    claim = _without_preamble(claim)
    topic = topic.rstrip(_EDGE)
    phrase = cues.of_text(topic + claim[:80]).phrases["with_topic"]
    return phrase.format(topic=topic, claim=claim) if topic else claim


def _without_preamble(claim: str) -> str:
    """The claim itself, without "from now on" or "we decided to"."""
    language = cues.of_text(claim[:LONGEST_SENTENCE])
    for _ in range(2):
        plain = cues.plain(claim[:LONGEST_SENTENCE])
        if chooses := language["chooses"].find(plain):
            return language.phrases["choose"] + claim[chooses.end() :]
        if preamble := language["preamble"].find(plain):
            claim = claim[preamble.end() :].lstrip(" ,:，：")
    return claim


def title_and_detail(claim: str, more: Sequence[str] = ()) -> tuple[str, str]:
    """Split the reason, or what is too long for a title, from a claim. No word is lost."""
    language, plain = cues.of_text(claim), cues.plain(claim[:LONGEST_SENTENCE])
    least = 12 if language.spaced else 6
    reasons = [found.start() for found in language["reason"].find_all(plain)]
    cuts = [at for at in reasons if least <= at <= min(LONGEST_TITLE, len(claim) - least)]
    if not language.spaced:
        cuts = [at for at in cuts if plain[at - 1] in "，；, "]
    if not cuts and len(claim) > LONGEST_TITLE:
        clauses = [found.end() for found in _CLAUSE.finditer(plain, 40, LONGEST_TITLE)]
        cuts = clauses[-1:]
    at = cuts[0] if cuts else len(claim)
    if at > LONGEST_TITLE:
        return headline(shortened(claim, LONGEST_TITLE)), _prose([claim, *more], language)
    return headline(claim[:at]), _prose([claim[at:], *more], language)


def _prose(parts: Sequence[str], language: Cues) -> str:
    stop, gap = language.phrases["stop"], language.phrases["gap"]
    lines = filter(None, map(headline, parts))
    return gap.join(line if line[-1] in "?？)）" else line + stop for line in lines)


def files_named(text: str) -> tuple[str, ...]:
    """The paths in `text` that can be files of the project."""
    found: dict[str, None] = {}
    for word in text.split():
        for path in _WORD.findall(word) if "." in word[:-1] or "file" in word else ():
            if len(path) <= 200 and (path := _project_file(path)):
                found[path] = None
    return tuple(found)[:MOST_FILES]


def _project_file(word: str) -> str:
    path = word.replace("\\", "/").lstrip("@").removeprefix("./").rstrip(".:")
    path = _LINE_NUMBER.sub("", path)
    outside = path.startswith("/") or ".." in path or _HOST.match(path)
    return path if not outside and _FILE.fullmatch(path) and not _PRODUCT.fullmatch(path) else ""


def shortened(text: str, limit: int) -> str:
    """`text` on one line of at most `limit` characters, cut between words where it has any."""
    text = " ".join(text[: 4 * limit].split())
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit * 2 // 3, limit)
    return text[: space if space > 0 else limit - 1].rstrip(_EDGE) + "…"
