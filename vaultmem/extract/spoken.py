"""Tell a turn's own words from what was pasted, quoted or recalled, and cut them into sentences."""

from __future__ import annotations

import re
from collections.abc import Iterator

from vaultmem import cues
from vaultmem.cues import Cues
from vaultmem.memory import MEMORY_ID

_OPENING = re.compile(
    r"<(pasted_content)\b|^[ \t]{0,8}(?:<([A-Za-z][\w-]{1,40})(?: [^<>\n]{0,200})?>"
    r"|<!-- ?(vaultmem)\b|(\"\"\"|~~~))|(```+)",
    re.MULTILINE,
)
_BLOCK_END = re.compile(r"<!-- ?(?:/ ?vaultmem|vaultmem[: -]{1,2}end|end vaultmem)[^>\n]{0,200}>")
_LINE = re.compile(r"[^\n]+")
_BULLET = re.compile(r"[ \t]{0,8}(?:[-*•]|\d{1,2}[.)]|[A-Ea-e][.)])[ \t]+|\d{1,2}、|[A-E]、")
_MACHINE_LINE = re.compile(
    r"""\s{0,8}(?:[>|$%⎿│]|//|/\*|\#!|@@|\+\+\+|---|[{}]|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d
    |\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|TRACE|FATAL|NOTICE|FAIL(?:ED)?|PASS(?:ED)?)\b
    |(?:error|warning|hint|fatal|remote|help)(?:\[\w+\])?:\ |npm\ (?:ERR|WARN|warn|error|notice)
    |[\w.]{0,60}(?:Error|Exception|Warning):|Traceback\ |File\ "|at\ \S{1,200}\ ?\(
    |[\w./-]{1,200}:\d+:|(?:From|To|Subject|Cc):\ )
    |(?:\t|\ {4})(?![ \t]{0,8}(?:[-*•]|\d{1,2}[.)])\ )""",
    re.VERBOSE,
)
_END = re.compile(
    r"[.!?…](?<![.!?…]{2})(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)[.!?…]*+[)*]{0,2}(?= |$)"
    r"|[。！？～][。！？～）]*+|[!?](?=[\u4e00-\u9fff])"
)
_MARKS = " \t\r,.!:;…—–-，。！：；、～~*#"
# A dot or a dash that touches a word is part of it: .env, --force.
_LEADING_MARKS = re.compile(rf"(?:(?!(?:\.\.?/?|--?|~/|\*\.)[a-z])[{re.escape(_MARKS)}])++")


class Sentence:
    """A stretch of a turn. `text` is what follows its fillers, and `plain` what cues see."""

    __slots__ = ("at", "cues", "end", "line", "listed", "opening", "plain", "start", "text")

    def __init__(
        self,
        text: str,
        plain: str,
        start: int = 0,
        line: int = 0,
        *,
        listed: bool = False,
        language: Cues | None = None,
    ) -> None:
        self.cues = cues.of_text(text) if language is None else language
        #: Its place in the turn, and the place of `text`.
        self.start, self.end, self.at = start, start + len(text), start
        #: Where its line starts in the turn.
        self.line = line
        self.listed = listed
        #: How it starts, fillers included.
        self.opening = plain[:120]
        self.text, self.plain = text, plain
        self.skip(0)
        for _ in range(5):
            if not (filler := self.has("filler")):
                break
            self.skip(filler.end())

    def has(self, cue: str) -> re.Match[str] | None:
        return self.cues[cue].find(self.plain)

    def opens_with(self, cue: str) -> re.Match[str] | None:
        return self.cues[cue].find(self.opening)

    def skip(self, length: int) -> None:
        """Leave out the first characters, and the punctuation after them."""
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

    def part(self, first: Sentence, last: Sentence) -> Sentence:
        """The stretch from one of its slices to another."""
        if first is last:
            return first
        return self.slice(max(0, first.start - self.at), last.end - self.at)

    def cut(self, length: int) -> None:
        """Keep only the first characters."""
        self.text = self.text[:length].rstrip(_MARKS)
        self.plain = self.plain[: len(self.text)]

    @property
    def asks(self) -> bool:
        return self.plain.rstrip("!！ ").endswith(("?", "？")) or bool(self.has("question"))


def spoken(text: str) -> str:
    """What the writer of a turn said themselves: no paste, code, log, quotation or recalled note.

    Each line of the result is a substring of `text`.
    """
    return "\n".join(text[start:end] for start, end in spoken_lines(text))


def spoken_lines(text: str) -> Iterator[tuple[int, int]]:
    """Where each line of the writer's own words starts and ends."""
    for start, end in _outside_blocks(text):
        pasting = seen = False
        last = start
        for found in _LINE.finditer(text, start, end):
            line = found[0].rstrip()
            if not line:
                continue
            # A paste without marks runs from the line that announces it to the next empty one.
            if pasting and seen and text.count("\n", last, found.start()) > 1:
                pasting = False
            last, seen = found.start() + len(line), pasting
            if pasting or _MACHINE_LINE.match(line) or _is_recalled(line):
                continue
            yield found.start(), last
            pasting = line[-1] in ":：" and _announces_paste(line[-120:])


def sentences(text: str, lines: list[tuple[int, int]]) -> Iterator[Sentence]:
    """The sentences of these lines. A change of subject after a comma starts a new one."""
    for start, end in lines:
        bullet = _BULLET.match(text, start, end)
        at = bullet.end() if bullet else start
        line = text[at:end]
        plain = cues.plain(line)
        begin = 0
        for stop in [*(found.end() for found in _END.finditer(plain)), len(line)]:
            whole = plain[begin:stop]
            breaks = cues.of_text(whole)["break"].find_all(whole) if _has_comma(whole) else []
            for cut in [*(begin + found.start() for found in breaks), stop]:
                piece = line[begin:cut].strip()
                if piece:
                    first = line.index(piece[0], begin)
                    seen = plain[first : first + len(piece)]
                    yield Sentence(piece, seen, at + first, start, listed=bool(bullet))
                begin = cut


def sentences_of(text: str) -> list[Sentence]:
    return list(sentences(text, list(spoken_lines(text))))


def _has_comma(text: str) -> bool:
    return "," in text or "，" in text or ";" in text or "；" in text


def _is_recalled(line: str) -> bool:
    return "m-" in line and bool(_BULLET.match(line) and MEMORY_ID.search(line))


def _announces_paste(line: str) -> bool:
    language, plain = cues.of_text(line), cues.plain(line)
    own = language["own_list"].find(plain) and not language["hearsay"].find(plain)
    asked = any(each.has("explicit") for each in sentences(line, [(0, len(line))]))
    return bool(language["paste_intro"].find(plain)) and not own and not asked


def _outside_blocks(text: str) -> Iterator[tuple[int, int]]:
    at = 0
    marked = "<" in text or "```" in text or '"""' in text or "~~~" in text
    while marked and (opening := _OPENING.search(text, at)):
        yield at, opening.start()
        if opening[3]:
            closing = _BLOCK_END.search(text, opening.end())
            at = closing.end() if closing else len(text)
            continue
        tag = opening[1] or opening[2]
        closer = f"</{tag}>" if tag else opening[4] or opening[5]
        found = text.find(closer, opening.end())
        # What is never closed was cut short, and is no more the writer's own for that.
        at = found + len(closer) if found >= 0 else len(text)
    yield at, len(text)
