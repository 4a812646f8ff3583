"""What the person asks in so many words to have remembered. It is kept whole."""

from __future__ import annotations

from collections.abc import Iterator

from vaultmem.extract.rules.weighing import type_of
from vaultmem.extract.spoken import Sentence
from vaultmem.extract.wording import Finding, title_and_detail
from vaultmem.reconcile.stance import content


def requested(text: str, said: list[Sentence]) -> Iterator[tuple[range, Finding]]:
    """Each request among the sentences of `text`, with the sentences that it takes up."""
    at = free = 0
    while at < len(said):
        groups, taken = _request_at(text, said, at, free)
        for group in groups:
            quoted = said[taken.start : taken.stop] if len(groups) == 1 else group
            yield taken, _finding(text[quoted[0].start : quoted[-1].end], group)
        at = max(at + 1, taken.stop)
        free = taken.stop if groups else free


def _request_at(
    text: str, said: list[Sentence], at: int, free: int
) -> tuple[list[list[Sentence]], range]:
    sentence = said[at]
    if sentence.plain.endswith(("?", "？")):
        return [], range(0)
    closing = sentence.cues["explicit_after"].find(sentence.plain[-60:])
    opening = sentence.has("explicit")
    if opening and len(sentence.plain) - opening.end() > 3:
        sentence.skip(opening.end())
    elif closing:
        sentence.cut(max(0, len(sentence.plain) - 60) + closing.start())
    elif opening:
        sentence.cut(0)
    else:
        return [], range(0)
    introduces = text[sentence.end - 1] in ":："
    if introduces and (items := _items(said, at + 1)):
        stop = at + 1 + sum(map(len, items))
        if len(content(sentence.text)) > 2:  # "Remember the order of a release:" heads one memory.
            return [[sentence, *said[at + 1 : stop]]], range(at, stop)
        return items, range(at, stop)
    if len(content(sentence.text[:200])) > (0 if opening else 1):
        stop = _end_of_thought(said, at)
        return [said[at:stop]], range(at, stop)
    if not introduces and at > free and not sentence.opens_with("shift"):
        return [[said[at - 1]]], range(at - 1, at + 1)
    if at + 1 < len(said):
        stop = _end_of_thought(said, at + 1)
        return [said[at + 1 : stop]], range(at, stop)
    return [], range(0)


def _items(said: list[Sentence], start: int) -> list[list[Sentence]]:
    items: list[list[Sentence]] = []
    for at in range(start, len(said)):
        if not said[at].listed:
            break
        if items and items[-1][0].line == said[at].line:
            items[-1].append(said[at])
        else:
            items.append([said[at]])
    return [item for item in items if item[0].text]


def _end_of_thought(said: list[Sentence], start: int) -> int:
    for at in range(start + 1, len(said)):
        sentence = said[at]
        if (
            sentence.line != said[start].line
            or sentence.opens_with("shift")
            or (sentence.opens_with("addition") and not sentence.has("anaphor"))
            or sentence.asks
            or any(
                sentence.has(cue)
                for cue in ("explicit", "temporary", "musing", "lasting", "decided")
            )
            or (sentence.has("task") and not sentence.has("anaphor"))
        ):
            return at
    return len(said)


def _finding(quote: str, group: list[Sentence]) -> Finding:
    first = group[0]
    kind = type_of(first)
    if (preamble := first.has("preamble")) and preamble.end() < len(first.text) - 3:
        first.skip(preamble.end())
    title, detail = title_and_detail(first.text, [sentence.text for sentence in group[1:]])
    reverses = any(sentence.has("change") for sentence in group)
    return Finding(
        title=title, detail=detail, quote=quote, type=kind, explicit=True, reverses=reverses
    )
