"""Take what is purged out of a text, a path or a file, and leave the vault's own markup whole."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from msgspec import Struct

from vaultmem.memory import Memory, MemoryType, Origin, Status
from vaultmem.vault import memory_file, names, phrases
from vaultmem.vault.commits import bytes_of, text_of
from vaultmem.vault.phrases import Phrase, Span
from vaultmem.vault.session_file import SECTIONS

#: One plain word, so that it is as harmless in YAML as in a link or a file name.
MARK = "PURGED"

_KEYS = (*Memory.__struct_fields__, "session_id", "project", "date", "day", "agent", "memories")
_FOLDERS = (names.MEMORIES, names.SESSIONS, names.ARCHIVE, names.SUMMARIES, names.REPORTS)
_WORDS = [
    *(*_KEYS, *_FOLDERS, *SECTIONS, *MemoryType, *Status, *Origin, MARK, "true", "vaultmem"),
    *(names.FORGOTTEN, names.DECISIONS_PAGE, names.HOME_PAGE, "claude-code", "codex"),
]
_MARKUP = re.compile(
    rf"""\b[mv]-[0-9a-z]{{10}}\b | {MARK} | \d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\dZ
    | ^(?:type|status|origin):\ (?:{"|".join([*MemoryType, *Status, *Origin])})(?=\r?$)
    | ^(?:session|session_id|turn):\ \S+(?=\r?$) | ^(?:{"|".join(_KEYS)}): | ^---(?=\r?$)
    | (?<=\[\[)\d{{4}}-(?:\d\d(?:-\d\d)?(?=[]|]))?
    | ^\#+\ (?i:{"|".join(map(re.escape, SECTIONS))})(?=\r?$)
    | ^<!--\ session\ \{{ | \}}\ -->$ | "session_id":\ "[^"]*" """,
    re.M | re.X,
)
_OWN_PATH = re.compile(rf"(?:{'|'.join(_FOLDERS)})/(?:\d{{4}}-[\dW-]+(?:/\d{{4}}-)?)?")
_LINK_TO_MEMORY = re.compile(r"\[\[[^][|\n]*m-[0-9a-z]{10}(?=[]|#])")
_ID_LINE = re.compile(r"""\A\W*?---.*?^id:[ \t]*["']?([^\s"'#]+)""", re.I | re.M | re.S)
_FRONT_MATTER = re.compile(r"\ufeff?\s*---.*?\n---", re.S)
_SALT_LINE = re.compile(r"^salt:.*\n?", re.M)


class Target(Struct, frozen=True):
    phrases: list[Phrase] = []
    #: Memories whose files go whole.
    memories: list[str] = []
    #: Turns whose text goes whole.
    turns: list[str] = []


def is_markup(phrase: Phrase) -> bool:
    """Whether the vault's own files would stop being readable without it."""
    return any(phrase.letters in phrases.letters(word) for word in _WORDS)


class Eraser:
    def __init__(self, target: Target, salts: Collection[str] = (), copies: Collection[str] = ()):
        """`salts` are taken out of vault.yaml. `copies` are paths that only borrow a purged id."""
        self.target = target
        self._salts, self._copies = salts, copies
        # The words of a purged memory are left to another memory that says them too.
        self._everywhere = [phrase for phrase in target.phrases if not phrase.whole]
        self._of_memories = [phrase for phrase in target.phrases if phrase.whole]
        self._links = re.compile(
            rf"\[\[[^][|\n]*?({'|'.join(map(re.escape, target.memories))})(?:[|#][^]\n]*)?]]"
        )
        #: Ids of those other memories, and paths of files that hold a phrase but are not text.
        self.echoes: set[str] = set()
        self.binaries: set[str] = set()
        #: A hash of each path, and each file, with nothing to erase. Most are in git history too.
        self.untouched: set[int] = set()

    def text(self, text: str, may_be_cut: bool = False) -> str:
        return self._erased(text, None, may_be_cut)

    def path(self, path: str) -> str:
        if hash(path) in self.untouched or _is_bookkeeping(path):
            return path
        own = found[0] if (found := _OWN_PATH.match(path)) else ""
        is_memory = own == f"{names.MEMORIES}/" or names.id_ending(names.stem(path))
        rest = path[len(own) :]
        spans = phrases.spans(rest, self._everywhere if is_memory else self.target.phrases)
        if not spans:
            self.untouched.add(hash(path))
            return path
        ending = re.search(r"\.\w{1,6}\Z", rest)
        kept = [*(m.span() for m in _MARKUP.finditer(rest)), *([ending.span()] if ending else [])]
        return own + _replaced(rest, spans, kept)

    def file(self, path: str, data: bytes) -> bytes | None:
        """What is left of the file, or None if it is a purged memory's."""
        if (key := hash((path, data))) in self.untouched:
            return data
        text = text_of(data)
        if path == names.MANIFEST:
            lines = (line for line in _SALT_LINE.findall(text) if line[5:].strip() in self._salts)
            return bytes_of(text.replace(next(lines, ""), ""))
        if _is_bookkeeping(path):
            return data
        memory_id = _id_of(path, text)
        if self.target.memories and memory_id:
            is_it = memory_id in self.target.memories and path not in self._copies
            if is_it or names.derived_id(path) in self.target.memories:
                return None
        if "\0" in text:
            if phrases.spans(text.replace("\0", ""), self.target.phrases):
                self.binaries.add(path)
            return data
        # Whether a file is a copy depends on its vault, and the next one may be another.
        if (erased := self._erased(text, memory_id)) == text and path not in self._copies:
            self.untouched.add(key)
        return bytes_of(erased)

    def _erased(self, text: str, memory_id: str | None, may_be_cut: bool = False) -> str:
        if any(one in text for one in self.target.memories):
            text = self._links.sub(r"[[\1]]", text)
        if self._of_memories and (found := phrases.spans(text, self._of_memories, may_be_cut)):
            kept = _beside(text, found, _MARKUP, _LINK_TO_MEMORY)
            if memory_id:
                keys = _FRONT_MATTER.match(text)
                kept.append(own := (keys.end() if keys else 0, memory_file.text_end(text)))
                if any(own[0] <= start < own[1] for start, _ in found):
                    self.echoes.add(memory_id)
            text = _replaced(text, found, kept)
        if self._everywhere and (found := phrases.spans(text, self._everywhere, may_be_cut)):
            text = _replaced(text, found, _beside(text, found, _MARKUP))
        return text


def _is_bookkeeping(path: str) -> bool:
    return path == names.MANIFEST or path.startswith((f"{names.FORGOTTEN}/", f"{names.PURGED}/"))


def _id_of(path: str, text: str) -> str | None:
    """The id of the memory in a file, read so that it works for a broken one too."""
    if not path.lower().endswith(".md"):
        return None
    given = found[1] if (found := _ID_LINE.match(text, 0, 20_000)) else ""
    derived = names.derived_id(given or names.stem(path))
    in_memories = path.startswith(f"{names.MEMORIES}/")
    return memory_file.own_id(path, {"id": given}) or (derived if in_memories else None)


def _beside(text: str, spans: Iterable[Span], *rules: re.Pattern[str]) -> list[Span]:
    """The matches of `rules` in the lines that `spans` touch."""
    found, searched = [], 0
    for start, end in sorted(spans):
        if end > searched:
            first = max(text.rfind("\n", searched, start) + 1, searched)
            searched = text.find("\n", end) + 1 or len(text)
            found += [m.span() for rule in rules for m in rule.finditer(text, first, searched)]
    return found


def _replaced(text: str, spans: Iterable[Span], kept: Iterable[Span]) -> str:
    """`text` with the mark in place of whatever is in `spans` and not in `kept`."""
    goes = bytearray(len(text))
    for value, ranges in ((b"\1", spans), (b"\0", kept)):
        for start, end in ranges:
            goes[start:end] = value * (end - start)
    edges = [0, *(edge for run in re.finditer(b"\1+", goes) for edge in run.span()), len(text)]
    parts = [text[start:end] for start, end in pairwise(edges)]
    parts[1::2] = map(_marked, parts[1::2])
    return "".join(parts)


def _marked(gone: str) -> str:
    """The mark, with the quotes and brackets that the text around it needs."""
    core = re.search(r"[\w\\%&](?:.*[\w\u0300-\u036f])?", gone, re.S)
    if not core:
        return gone
    quote = '"' * (len(re.findall(r'(?<!\\)"', core[0])) % 2)
    unclosed = core[0].count("[") - core[0].count("]")
    mark = "[" * unclosed + MARK + quote + "]" * -unclosed
    return gone[: core.start()] + mark + gone[core.end() :]
