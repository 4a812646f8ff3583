"""The content of a session note, extended turn by turn within a fixed size.

When a list is full, the line with the lowest rank goes, and a rank is a hash of the line. So the
lines that stay are spread over the whole session, and are the same however it was split into runs.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from zlib import crc32

from vaultmem import cues
from vaultmem.cues import mentions
from vaultmem.cues.topics import topics
from vaultmem.extract.sentence import Sentence, sentence_spans, unbulleted
from vaultmem.extract.spoken import spoken_lines
from vaultmem.extract.wording import headline, shortened
from vaultmem.memory import Candidate, MemoryType
from vaultmem.reconcile.compare import Bearing, bearing
from vaultmem.reconcile.stance import stance
from vaultmem.session import Digest, Role, Turn

MOST_EXCHANGES = 24
MOST_CONCLUSIONS = 20
MOST_OPEN_ITEMS = 10
MOST_TAGS = 6
LONGEST_TITLE = 70
LONGEST_BACKGROUND = 400
LONGEST_LINE = 200
#: What a turn is about stands in its first lines.
OPENING = 1200
#: What is left to do stands in its last.
CLOSING = 600
#: Joins what the person asked to what came of it.
ARROW = " → "

_BEFORE_CODE = re.compile(r":(?=\*{0,2}\s{1,4}```)")
_PICTURES = re.compile("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")


class Note:
    def __init__(self, digest: Digest, context: Sequence[Turn] = ()) -> None:
        self._title, self._background, self._turns = digest.title, digest.background, digest.turns
        self._discussion = list(digest.discussion)
        self._tags = list(digest.tags)
        self._open_items = list(digest.open_items)
        # The last outcome stands in for conclusions only as long as there are none.
        self._conclusions = [line for line in digest.conclusions if line != self._last_outcome()]
        #: The agent's latest words. Only the last turn of an exchange is worth reading.
        self._replies: list[str] = []
        #: What the agent said last, which a bare "yes" answers.
        self._latest = context[-1].text if context and context[-1].role is Role.ASSISTANT else ""

    def open_before(self, turn: Turn) -> list[str]:
        """The items that are open when `turn` is said. Call it before `add`."""
        if turn.role is Role.USER:
            self._close_exchange()
        return self._open_items

    def add(self, turn: Turn, settled: Sequence[Candidate], finished: Sequence[str]) -> None:
        """Take in a turn, what it settled, and the open items that it finished."""
        self._turns += 1
        if turn.role is Role.USER:
            self._open_exchange(turn.text)
        elif turn.text:
            self._replies.append(turn.text)
        self._latest = turn.text if turn.role is Role.ASSISTANT else ""
        self._open_items = [item for item in self._open_items if item not in finished]
        for candidate in settled:
            self._settle(candidate)

    def digest(self) -> Digest:
        self._close_exchange()
        return Digest(
            title=self._title,
            background=self._background,
            discussion=tuple(self._discussion),
            conclusions=tuple(self._conclusions or filter(None, [self._last_outcome()])),
            open_items=tuple(self._open_items),
            tags=tuple(self._tags),
            turns=self._turns,
        )

    def _open_exchange(self, text: str) -> None:
        said = list(islice(_opening(text), 6))
        telling = [sentence for sentence in said if not _is_smalltalk(sentence)]
        ask = _joined(telling or said, 80, LONGEST_LINE * 2 // 3)
        if not ask:
            return
        if not telling and (question := _closing_question(self._latest)):
            ask = f"{shortened(headline(ask), 20)} ({question})"
        if telling and not self._background:
            self._title = _title(telling)
            self._background = _joined(said, LONGEST_BACKGROUND, LONGEST_BACKGROUND)
        self._title = self._title or ask
        if len(self._tags) < MOST_TAGS and _size(ask) > 20:
            self._tag(topics(ask, 1))
        if self._discussion and _is_idle(self._discussion[-1]):
            self._discussion.pop()
        self._discussion.append(ask)
        _thin(self._discussion, MOST_EXCHANGES, lambda line: _rank(line.partition(ARROW)[0]))

    def _close_exchange(self) -> None:
        outcome = next(filter(None, map(_outcome, reversed(self._replies))), "")
        for item in _left_open(self._replies[-1]) if self._replies else ():
            _keep(self._open_items, item, MOST_OPEN_ITEMS)
        self._replies = []
        if outcome and self._discussion:
            self._discussion[-1] = self._discussion[-1].partition(ARROW)[0] + ARROW + outcome

    def _last_outcome(self) -> str:
        """What came of the last real request: a closing "commit" or "thanks" is none."""
        answered = [line.partition(ARROW) for line in self._discussion if ARROW in line]
        real = [came for ask, _, came in answered if _size(ask) > 12 and not _is_smalltalk(ask)]
        outcomes = real or [came for _, _, came in answered if _size(came) > 40]
        return outcomes[-1] if outcomes else ""

    def _settle(self, candidate: Candidate) -> None:
        self._tag(candidate.tags)
        line = shortened(candidate.title, LONGEST_LINE)
        if candidate.type is MemoryType.TODO:
            lines, most = self._open_items, MOST_OPEN_ITEMS
        else:
            lines, most = self._conclusions, MOST_CONCLUSIONS
            if candidate.reverses:
                new = stance(candidate.title, candidate.detail)
                lines[:] = [old for old in lines if bearing(new, stance(old)) < Bearing.GIVES_UP]
        _keep(lines, line, most)

    def _tag(self, tags: Sequence[str]) -> None:
        self._tags = list(dict.fromkeys([*self._tags, *tags]))[:MOST_TAGS]


def _title(telling: list[str]) -> str:
    """The first request or complaint, which says more than an introduction does."""
    said = [Sentence(each, cues.plain(each)) for each in telling]
    pointed = (each for each in said if each.has("trouble") or each.has("task"))
    first = next((each for each in pointed if _size(each.text) > 24), None)
    line = first.text if first else _joined((each.text for each in said), 24, LONGEST_LINE)
    return shortened(headline(line or telling[0]), LONGEST_TITLE)


def _keep(lines: list[str], line: str, most: int) -> None:
    if line not in lines:
        lines.append(line)
        _thin(lines, most, _rank)


def _thin(lines: list[str], most: int, rank: Callable[[str], tuple[bool, int]]) -> None:
    """Drop lines until `most` are left. How the session began and where it stands both stay."""
    while len(lines) > most:
        del lines[min(range(1, len(lines) - 3), key=lambda at: rank(lines[at]))]


@lru_cache(256)
def _rank(line: str) -> tuple[bool, int]:
    encoded = line.encode(errors="replace")
    return len(encoded) > 20, crc32(encoded)


def _opening(text: str) -> Iterator[str]:
    """The first sentences of the writer's own words."""
    for start, end in islice(spoken_lines(text), 6):
        line = _bare(text[start : min(end, start + OPENING)])
        if not line.startswith("#"):
            yield from (line[first:last] for first, last in islice(sentence_spans(line), 5))


def _closing_question(text: str) -> str:
    line = _bare(text[-OPENING:].rstrip().rpartition("\n")[2])
    if not line.endswith(("?", "？")):
        return ""
    return _joined([line[max(sentence_spans(line))[0] :]], 0, LONGEST_LINE // 2)


def _bare(line: str) -> str:
    line = unbulleted(line).replace("**", "")
    return (line if line.isascii() else _PICTURES.sub("", line)).strip()


def _is_smalltalk(sentence: str) -> bool:
    if len(sentence) > 40:
        return False
    return _size(sentence) <= 5 or mentions("smalltalk", sentence)


def _is_idle(line: str) -> bool:
    ask, _, outcome = line.partition(ARROW)
    # With its paste left out, "look at this:" says nothing.
    return (len(outcome) < 40 and _is_smalltalk(ask)) or (not outcome and ask[-1:] in ":：")


def _size(text: str) -> int:
    """About how much `text` says: a Chinese character says as much as three letters."""
    return len(text.encode(errors="replace"))


def _joined(said: Iterable[str], enough: int, limit: int) -> str:
    """Whole sentences, until they say `enough`, on a line of at most `limit` characters."""
    line = ""
    for sentence in said:
        if line and line[-1] not in "。！？～：":
            line += " " if line[-1] in ".!?:…," else "; "  # A list's lines end in no full stop.
        line += sentence
        if _size(line) >= enough and line[-1] not in ":：":
            break
    return shortened(line, limit).replace(ARROW, " -> ")


def _outcome(text: str) -> str:
    """What a reply reports. Empty if it only says what the agent is about to do."""
    reports = (
        sentence
        for sentence in _opening(_BEFORE_CODE.sub(".", text[:OPENING]))
        if not (_is_smalltalk(sentence) or mentions("working", sentence) or sentence[-1] in "?？")
    )
    line = _joined(reports, 70, LONGEST_LINE)
    if not line.endswith((":", "：")):
        return line
    # What "try this:" announces is code or a table, which a note leaves out.
    return line[: max(sentence_spans(line))[0]].rstrip() or line.rstrip(":：")


def _left_open(text: str) -> list[str]:
    """What the agent says, at the end of a reply, is still to be done."""
    ending = text[-CLOSING:]
    if not mentions("left_open", ending):
        return []
    items: list[str] = []
    listing = False
    for start, end in spoken_lines(text):
        if end <= len(text) - CLOSING:
            continue
        line = _bare(text[start : min(end, start + OPENING)]).lstrip("# ")
        if listing and unbulleted(text[start:end]) != text[start:end]:
            items.append(line)
            continue
        said = [line[first:last] for first, last in sentence_spans(line)]
        left = [each for each in said if mentions("left_open", each) and each[-1] not in "?？"]
        listing = bool(left) and (line[-1] in ":：" or text[start] == "#")
        items += [] if listing else left
    return [shortened(headline(item), LONGEST_LINE) for item in items if not _is_smalltalk(item)]
