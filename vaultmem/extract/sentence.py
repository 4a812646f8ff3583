"""Cut lines into sentences, which the cues are matched against."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE, Cues

_WORD = re.compile(r"\S")
_BULLET = re.compile(r"[ \t]{0,8}(?:[-*•]|\d{1,2}[.)]|\(?[A-Ea-e1-5][.)])[ \t]+|\d{1,2}、|[A-E]、")
_END = re.compile(
    r"[.!?…。！？～:;](?:(?<=[.!?…])(?<![.!?…]{2})(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)"
    r"[.!?…]*+[)*]{0,2}(?= |$)|(?<=[。！？～])[。！？～）]*+|(?<=[!?])(?=[\u4e00-\u9fff])"
    r"|(?<= [:;])-?[)D(](?= ))"
)
_MARKS = " \t\r,.!:;…—–-，。！：；、～~*#"
# A dot or a dash that touches a word is part of it: .env, --force.
_LEADING_MARKS = re.compile(rf"(?:(?!(?:\.\.?/?|--?|~/|\*\.)[a-z])[{re.escape(_MARKS)}])++")


class Sentence:
    """A stretch of a turn. `text` is what follows its fillers, and `plain` what cues see."""

    __slots__ = (
        "_found",
        "at",
        "cues",
        "end",
        "line",
        "listed",
        "opening",
        "plain",
        "start",
        "text",
    )

    def __init__(
        self,
        text: str,
        plain: str,
        start: int = 0,
        line: int = 0,
        *,
        listed: str = "",
        language: Cues | None = None,
    ) -> None:
        self.cues = cues.of_text(text) if language is None else language
        #: Its place in the turn, and the place of `text`.
        self.start, self.end, self.at = start, start + len(text), start
        #: Where its line starts in the turn.
        self.line = line
        #: The mark of the list item that it is in, such as "-" or "2.".
        self.listed = listed
        #: How it starts, fillers included.
        self.opening = plain[:120]
        self.text, self.plain = text, plain
        self.skip(0)
        for _ in range(5):
            if not (filler := self.has("filler")):
                break
            self.skip(filler.end())
        # "Can you always sign your commits?" asks nothing.
        if plain.endswith(("?", "？")) and (polite := self.has("polite")):
            self.skip(polite.end())
            self.cut(len(self.text.rstrip("?？吗 ")))

    def has(self, cue: str) -> re.Match[str] | None:
        found = self._found
        if cue not in found:
            found[cue] = self.cues[cue].search(self.plain, 0, LONGEST_SENTENCE)
        return found[cue]

    def opens_with(self, cue: str) -> re.Match[str] | None:
        return self.cues[cue].search(self.opening)

    def skip(self, length: int) -> None:
        """Leave out the first characters, and the punctuation after them."""
        self._found: dict[str, re.Match[str] | None] = {}
        if marks := _LEADING_MARKS.match(self.plain, length):
            length = marks.end()
        self.text, self.plain, self.at = self.text[length:], self.plain[length:], self.at + length

    def slice(self, start: int, end: int) -> Sentence:
        """A part of `text`. The first part opens as the whole does."""
        text, plain = self.text[start:end], self.plain[start:end]
        part = Sentence(text, plain, self.at + start, self.line, language=self.cues)
        if not start:
            part.opening, part.start = self.opening, self.start
        return part

    def cut(self, length: int) -> None:
        """Keep only the first characters."""
        self.text = self.text[:length].rstrip(_MARKS)
        self.plain, self._found = self.plain[: len(self.text)], {}

    @property
    def asks(self) -> bool:
        return self.plain.rstrip("!！ ").endswith(("?", "？")) or bool(self.has("question"))


def sentences(text: str, lines: Iterable[tuple[int, int]], sign: str = "") -> Iterator[Sentence]:
    """The sentences of these lines. A change of subject after a comma starts a new one.

    With a `sign`, only the sentences that have this cue are read, and the one after each.
    """
    for start, end in lines:
        bullet = _BULLET.match(text, start, end)
        at = bullet.end() if bullet else start
        line = text[at:end]
        mark = bullet[0].strip(" \t(") if bullet else ""
        plain, follows = cues.plain(line), False
        for begin, stop in sentence_spans(plain):
            language = cues.of_text(line[begin:stop])
            if sign:
                wanted, follows = follows, bool(language[sign].find(plain[begin:stop]))
                if not (wanted or follows):
                    continue
            cuts = [
                begin + found.start() for found in language["break"].find_all(plain[begin:stop])
            ]
            for first, last in pairwise([begin, *cuts, stop]):
                piece = line[first:last].rstrip()
                seen = plain[first : first + len(piece)]
                yield Sentence(piece, seen, at + first, start, listed=mark, language=language)


def sentence_spans(line: str) -> Iterator[tuple[int, int]]:
    """Where each sentence of one line starts and ends."""
    at = 0
    while first := _WORD.search(line, at):
        end = _END.search(line, first.start())
        at = end.end() if end else len(line)
        yield first.start(), at


def unbulleted(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def by_line(said: Iterable[Sentence]) -> list[list[Sentence]]:
    return [list(line) for _, line in groupby(said, lambda sentence: sentence.line)]
