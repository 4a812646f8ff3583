"""Tell a turn's own words from what was pasted, quoted or recalled, and cut them into sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE, Cues
from vaultmem.memory import MEMORY_ID

_OPENING = re.compile(
    r"<(pasted_content)\b|^[ \t]{0,8}(?:<([A-Za-z][\w-]{1,40})(?: [^<>\n]{0,200})?>"
    r"|<!-- ?(vaultmem)\b|(\"\"\"|~~~))|(```+)",
    re.MULTILINE,
)
_BLOCK_END = re.compile(r"<!-- ?(?:/ ?vaultmem|vaultmem[: -]{1,2}end|end vaultmem)[^>\n]{0,200}>")
_LINE = re.compile(r"[^\n]+")
_RULER = re.compile(r"[·─━═=]{8}")
_GAP = re.compile(r"\n[ \t\r]{0,80}\n")
_WORD = re.compile(r"\S")
_COLON = re.compile(r":(?= )|：")
_OUTPUT = re.compile(r"\s{0,8}[$❯%\[\w]")
_BULLET = re.compile(r"[ \t]{0,8}(?:[-*•]|\d{1,2}[.)]|\(?[A-Ea-e1-5][.)])[ \t]+|\d{1,2}、|[A-E]、")
_MACHINE_LINE = re.compile(
    r"""\s{0,8}(?:[>|$%❯⎿│×✖✓✔━]|//|/\*|\#!|@@|\+\+\+|---|[{}]
    |\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d
    |\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|TRACE|FATAL|NOTICE|FAIL(?:ED)?|PASS(?:ED)?)\b
    |(?:error|warning|hint|fatal|remote|help)(?:\[\w+\])?:\ |npm\ (?:ERR|WARN|warn|error|notice)
    |[\w.]{0,60}(?:Error|Exception|Warning):|Traceback\ |File\ "|at\ \S{1,200}\ ?\(
    |[\w./-]{1,200}:\d+:|(?:From|To|Subject|Cc):\ )
    |(?:\t|\ {4})(?![ \t]{0,8}(?:[-*•]|\d{1,2}[.)])\ )""",
    re.VERBOSE,
)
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


def spoken(text: str) -> str:
    """What the writer of a turn said themselves: no paste, code, log, quotation or recalled note.

    Each line of the result is a substring of `text`.
    """
    return "\n".join(text[start:end] for start, end in spoken_lines(text))


def spoken_lines(text: str) -> Iterator[tuple[int, int]]:
    """Where each line of the writer's own words starts and ends."""
    for start, end in _outside_blocks(text):
        at = start
        while found := _LINE.search(text, at, end):
            first, at = found.start(), found.start() + len(found[0].rstrip())
            line = text[first:at]
            if _MACHINE_LINE.match(line) or _RULER.search(line):
                # Output has plain sentences too: they go with the rest of its paragraph.
                at = _paragraph_end(text, at, end) if _OUTPUT.match(line) else at
            elif line and not _is_recalled(line):
                colon = _paste_colon(line, text[at : min(end, at + 2000)])
                yield first, first + colon if colon else at
                at = _paste_end(text, first + colon, end) if colon else at
            at = max(at, found.end())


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


def sentences_of(text: str) -> list[Sentence]:
    return list(sentences(text, list(spoken_lines(text))))


def by_line(said: Iterable[Sentence]) -> list[list[Sentence]]:
    return [list(line) for _, line in groupby(said, lambda sentence: sentence.line)]


def _is_recalled(line: str) -> bool:
    return "m-" in line and bool(_BULLET.match(line) and MEMORY_ID.search(line))


def _paste_colon(line: str, following: str) -> int:
    """How much of `line` announces a paste that has no marks."""
    if ":" not in line and "：" not in line:
        return 0
    more = following.count("\n") > 2
    colon = _COLON.search(line, 0, LONGEST_SENTENCE)
    if line[-1] in ":：" and not (colon and more):
        end = len(line)
    elif colon:
        end = colon.end()
    else:
        return 0
    head = line[max(0, end - 160) : end]
    if not cues.mentions("paste_intro", head):
        return 0
    intro = [Sentence(head, cues.plain(head)), *sentences(head, [(0, len(head))])][-1]
    if intro.has("explicit") or not intro.has("paste_intro"):
        return 0
    if intro.has("quoting"):
        return end
    return end if (more or end == len(line)) and not intro.has("own_list") else 0


def _paragraph_end(text: str, at: int, end: int) -> int:
    gap = _GAP.search(text, at, end)
    return gap.start() if gap else end


def _paste_end(text: str, at: int, end: int) -> int:
    """A paste runs to the end, but for a last paragraph of one line: that is the writer again."""
    begins, ends = _WORD.search(text, at, end), len(text[at:end].rstrip()) + at
    last = text.rfind("\n", at, ends)
    alone = begins and last > begins.start() and text[last - 2 : last].rstrip("\r").endswith("\n")
    return last if alone and ends - last < 300 else end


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
