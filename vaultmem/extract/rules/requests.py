"""What the person asks in so many words to have remembered. It is kept whole."""

from __future__ import annotations

import re
from collections.abc import Iterator

from vaultmem.extract.rules.clauses import is_reversal
from vaultmem.extract.rules.neighbours import is_chat
from vaultmem.extract.rules.weighing import type_of
from vaultmem.extract.sentence import Sentence, by_line
from vaultmem.extract.wording import Finding, title_and_detail, with_topic
from vaultmem.memory import MemoryType
from vaultmem.reconcile.stance import content, subject_of

_FENCE = re.compile(r"\s{0,8}(```[^`]{1,2000}+```)")


def requested(text: str, said: list[Sentence]) -> Iterator[tuple[range, list[Finding]]]:
    """Each request among the sentences of `text`: those that it takes up, and what it asks."""
    at = free = 0
    while at < len(said):
        taken, found = _request_at(text, said, at, free)
        if found:
            yield taken, found
            free = taken.stop
        at = max(at + 1, taken.stop)


def _request_at(text: str, said: list[Sentence], at: int, free: int) -> tuple[range, list[Finding]]:
    sentence = said[at]
    if at and _limits(said[at - 1]):
        return range(0), []
    introduces = text[sentence.end - 1] in ":："
    explicit = _strip_request(sentence)
    if introduces and (explicit or sentence.has("house_rules")):
        stop = next((end for end in range(at + 1, len(said)) if not said[end].listed), len(said))
        if stop > at + 1 and _adjoins(text, sentence, said[at + 1]):
            return range(at, stop), _listed(text, said[at:stop], explicit=explicit)
    if not explicit:
        return range(0), []
    if content(sentence.text[:200]) and not sentence.has("placeholder"):
        taken = range(at, _end_of_thought(said, at))
        finding = _finding(text, said[at : taken.stop])
        if introduces and (fence := _FENCE.match(text, sentence.end)):
            finding.detail, finding.quote = fence[1], text[sentence.start : fence.end()]
        return taken, [finding]
    # A bare "remember that" points at the sentence before it, or else at the one after.
    if not introduces and at > free and not sentence.opens_with("shift") and not said[at - 1].asks:
        taken, group = range(at - 1, at + 1), said[at - 1 : at]
    elif at + 1 < len(said) and _adjoins(text, sentence, said[at + 1]):
        taken = range(at, _end_of_thought(said, at + 1))
        group = said[at + 1 : taken.stop]
    else:
        return range(0), []
    finding = _finding(text, group)
    finding.quote = text[said[taken.start].start : said[taken.stop - 1].end]
    return taken, [finding]


def _limits(before: Sentence) -> bool:
    """Say whether it is no more than a "just for this run," before a request."""
    is_phrase = before.text.endswith((",", "，")) and len(before.text.encode()) < 24
    return is_phrase and bool(before.has("temporary")) and not before.has("task")


def _strip_request(sentence: Sentence) -> bool:
    """Take the words of asking from `sentence`, and say whether it had any."""
    if sentence.plain.endswith(("?", "？")) or sentence.has("reminder"):
        return False
    opening = sentence.has("explicit")
    if opening:
        sentence.skip(opening.end())
    ending = max(0, len(sentence.plain) - 60)
    closing = sentence.cues["explicit_after"].search(sentence.plain, ending)
    if closing:
        sentence.cut(closing.start())
    return bool(opening or closing)


def _adjoins(text: str, first: Sentence, second: Sentence) -> bool:
    """Say whether nothing, such as a paste, stands between two sentences."""
    return len(text[first.end : second.start].strip()) <= len(second.listed)


def _listed(text: str, said: list[Sentence], *, explicit: bool) -> list[Finding]:
    heading = said[0]
    topic = "" if heading.has("placeholder") or not explicit else heading.text.rstrip(":： ")
    if topic and said[1].listed[0].isdigit():
        # Numbered steps mean nothing one by one.
        finding = _finding(text, said[:1])
        finding.detail = text[said[1].line : said[-1].end].strip()
        finding.quote = text[heading.start : said[-1].end]
        return [finding]
    found = [_finding(text, item, topic) for item in by_line(said[1:]) if item[0].text]
    for finding in found:
        finding.explicit = explicit
        if not explicit and finding.type is MemoryType.FACT:
            finding.type = MemoryType.CONVENTION
    return found


def _end_of_thought(said: list[Sentence], start: int) -> int:
    subject = subject_of(said[start].text)
    for at in range(start + 1, len(said)):
        sentence = said[at]
        if sentence.line != said[start].line or sentence.opens_with("shift") or sentence.asks:
            return at
        if any(map(sentence.has, ("explicit", "musing", "lasting", "decided", "todo"))):
            return at
        moves_on = sentence.opens_with("addition") or sentence.has("task")
        related = sentence.has("anaphor") or len(subject & subject_of(sentence.text)) > 1
        if (moves_on and not related) or (sentence.has("temporary") and not related):
            return at
    return len(said)


def _finding(text: str, group: list[Sentence], topic: str = "") -> Finding:
    first = group[0]
    claim = with_topic(topic, first.text)
    more = [sentence.text for sentence in group[1:] if not is_chat(sentence, first)]
    title, detail = title_and_detail(claim, more)
    return Finding(
        title=title,
        detail=detail,
        quote=text[first.start : group[-1].end],
        type=type_of(first),
        explicit=True,
        reverses=any(map(is_reversal, group)),
    )
