"""Tell a turn's own words from what was pasted, quoted or recalled."""

from __future__ import annotations

import re
from collections.abc import Iterator

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.extract.sentence import Sentence, sentences, unbulleted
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


def sentences_of(text: str) -> list[Sentence]:
    return list(sentences(text, list(spoken_lines(text))))


def _is_recalled(line: str) -> bool:
    return "m-" in line and unbulleted(line) != line and bool(MEMORY_ID.search(line))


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
