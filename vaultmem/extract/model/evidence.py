"""The one check of a model's answer: only what the conversation bears out is kept."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from vaultmem import words
from vaultmem.config import Level
from vaultmem.extract.digest import LONGEST_TITLE
from vaultmem.extract.model.answer import (
    LINE_LENGTH,
    NOTE_LINES,
    Answer,
    Finished,
    Item,
    Note,
)
from vaultmem.extract.model.backend import Babble
from vaultmem.extract.model.prompt import labelled
from vaultmem.extract.spoken import sentences_of
from vaultmem.extract.summarizer import Request, Summary
from vaultmem.extract.wording import files_named, shortened
from vaultmem.memory import Candidate, Memory, MemoryType, Origin
from vaultmem.redact import redact
from vaultmem.session import Digest, Role

#: The share of a line's words that must have been said. A paraphrase keeps far more.
SUPPORT = 0.4
#: The turns around a quote that may supply a claim's words: the proposal, and the agent's reply.
BEFORE, AFTER = 4, 1
MOST_TAGS = 5

#: Models straighten quotation marks and mix up the widths of punctuation.
_ALIKE = ("'‘’", '"“”', ",，", ".。", ":：", ";；", "?？", "!！", "(（", ")）", "-–—")
_CLASSES = {char: f"[{re.escape(group)}]" for group in _ALIKE for char in group}


def check(answer: Answer, request: Request, patterns: Sequence[str] = ()) -> Summary:
    """The summary that `answer` supports. A note that is no good leaves the digest as it was."""
    return _Evidence(request, patterns).summary(answer)


def content(text: str) -> set[str]:
    """What a text is made of. A paraphrase in Chinese keeps characters more than their pairs."""
    spaced = {term for term in words.keywords(text) if not words.is_unspaced(term)}
    return spaced | (set(words.characters(text)) - words.STOP_WORDS)


class _Evidence:
    def __init__(self, request: Request, patterns: Sequence[str]) -> None:
        self.request = request
        self.patterns = patterns
        self.known = labelled(request)
        self.turns = [*request.context, *request.turns]

    def summary(self, answer: Answer) -> Summary:
        checked = [candidate for item in answer.memories if (candidate := self._candidate(item))]
        labels = [label for item in answer.memories for label in item.replaces]
        labels += [item.label for item in answer.finished]
        unknown = [label for label in labels if label not in self.known]
        invented = len(answer.memories) - len(checked) + len(unknown)
        # What passes the check in an answer that is mostly false passes it by chance.
        if invented > len(checked):
            raise Babble("The model talked nonsense: most of its answer is not in the session.")
        wanted = [one for one in checked if one.explicit or self.request.level != Level.EXPLICIT]
        distinct = {candidate.title.casefold(): candidate for candidate in wanted}
        return Summary(
            candidates=sorted(distinct.values(), key=lambda candidate: candidate.created),
            digest=self._digest(answer.note),
            finished=[memory.id for item in answer.finished if (memory := self._finished(item))],
        )

    @cached_property
    def _contents(self) -> list[set[str]]:
        return [content(turn.text) for turn in self.turns]

    def _candidate(self, item: Item) -> Candidate | None:
        # A trap that the agent ran into is its own note, which is no rule and retires nothing.
        roles = tuple(Role) if item.type is MemoryType.GOTCHA else (Role.USER,)
        found = self._quoted(item.quote, roles, item.turn)
        title, reason = self._line(item.title), self._line(item.reason)
        if not found:
            return None
        position, quote = found
        turn = self.turns[position]
        is_person = turn.role is Role.USER
        if title.endswith(("?", "？")) or _is_in_question(quote, turn.text):
            return None
        nearby = set().union(*self._contents[max(0, position - BEFORE) : position + AFTER + 1])
        labels = dict.fromkeys(item.replaces if is_person else ())
        replaced = [self.known[label] for label in labels if label in self.known]
        # The new memory may take its subject from the one that it replaces, but not all its words.
        borrowed = set().union(*(content(old.title) for old in replaced))
        if not (_is_supported(title, nearby | borrowed) and content(title) & (nearby - borrowed)):
            return None
        subject = nearby | content(title)
        needs_review = any(old.pinned or not content(old.text) & subject for old in replaced)
        return Candidate(
            title=title,
            detail=reason if _is_supported(reason, self._everything) else "",
            quote=quote,
            type=item.type,
            origin=Origin.USER if is_person else Origin.ASSISTANT,
            created=turn.time,
            session=self.request.session,
            turn=turn.id,
            tags=self._tags(item.tags),
            files=files_named(f"{title} {quote}"),
            branch=turn.branch,
            explicit=item.explicit and is_person,
            replaces=tuple(old.id for old in replaced),
            doubtful=not item.certain or needs_review,
        )

    def _finished(self, item: Finished) -> Memory | None:
        memory, found = self.known.get(item.label), self._quoted(item.quote, tuple(Role))
        if not (memory and found) or memory.type is not MemoryType.TODO or memory.pinned:
            return None
        nearby = set().union(*self._contents[max(0, found[0] - 1) : found[0] + AFTER + 1])
        return memory if _is_supported(memory.title, nearby) else None

    def _quoted(self, quote: str, roles: Sequence[Role], number: int = 0) -> tuple[int, str] | None:
        """Where a new turn has these words, and their spelling there. Turn `number` goes first."""
        if not (pattern := _pattern_of(quote)):
            return None
        first = len(self.request.context)
        # Models miscount, so a true quote holds under a wrong number.
        order = sorted(range(first, len(self.turns)), key=lambda at: abs(at - first + 1 - number))
        for position in order:
            turn = self.turns[position]
            if turn.role in roles and (match := pattern.search(turn.text)):
                return position, match.group()
        return None

    @cached_property
    def _everything(self) -> set[str]:
        note = self.request.digest
        lines = (note.title, note.background, *note.discussion, *note.conclusions, *note.open_items)
        return content(" ".join(lines)).union(*self._contents)

    def _digest(self, note: Note) -> Digest:
        def supported(texts: Sequence[str]) -> tuple[str, ...]:
            lines = dict.fromkeys(map(self._line, texts[:NOTE_LINES]))
            return tuple(line for line in lines if _is_supported(line, self._everything))

        digest = Digest(
            title=shortened(self._line(note.title), LONGEST_TITLE),
            background="".join(supported([note.background])),
            discussion=supported(note.discussion),
            conclusions=supported(note.conclusions),
            open_items=supported(note.open_items),
            tags=self._tags(note.tags),
        )
        given = len(note.discussion[:NOTE_LINES] + note.conclusions[:NOTE_LINES])
        kept = len(digest.discussion + digest.conclusions)
        return digest if digest.title and kept * 2 > given else self.request.digest

    def _line(self, text: str) -> str:
        """Redacted before it is cut, so that no secret is cut out of recognition."""
        line = redact(" ".join(redact(text, self.patterns).split()), self.patterns)
        return shortened(line, LINE_LENGTH)

    def _tags(self, tags: Sequence[str]) -> tuple[str, ...]:
        safe = [tag for tag in tags[:MOST_TAGS] if redact(tag, self.patterns) == tag]
        plain = ("-".join(re.findall(r"\w+", tag.lower()))[:40] for tag in safe)
        return tuple(dict.fromkeys(filter(None, plain)))


def _is_supported(line: str, said: set[str]) -> bool:
    used = content(line)
    return bool(used) and len(used & said) >= SUPPORT * len(used)


def _is_in_question(quote: str, text: str) -> bool:
    """Whether the quote is part of one sentence, and that one only asks."""
    start = text.find(quote)
    end = start + len(quote)
    around = [one for one in sentences_of(text) if one.start < end and start < one.end]
    return len(around) == 1 and bool(around[0].has("question")) and around[0].text[-1:] in "?？"


def _pattern_of(quote: str) -> re.Pattern[str] | None:
    """Matches the quote as whole words, whatever its case, spacing and closing punctuation."""
    chars = "".join(quote[: 2 * LINE_LENGTH].split()).strip('"“”.。…')
    if not any(map(str.isalnum, chars)):
        return None
    body = r"\s*+".join(_CLASSES.get(char) or re.escape(char) for char in chars)
    before = "(?<![a-z0-9])" if chars[0].isascii() and chars[0].isalnum() else ""
    after = "(?![a-z0-9])" if chars[-1].isascii() and chars[-1].isalnum() else ""
    return re.compile(before + body + after, re.I)
