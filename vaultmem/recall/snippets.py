"""The part of a text that best shows why it was found, and the words to mark in it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from vaultmem import words

#: In characters.
SNIPPET_SIZE = 240
#: How much comes before the first marked word.
_LEAD = 50
#: A snippet is taken from this much of a long text.
_SEARCHED = 100_000

Span = tuple[int, int]


class Snippet(NamedTuple):
    #: On one line.
    text: str
    #: Where each marked word starts and ends in `text`, in order and apart.
    highlights: list[Span]


def snippet(text: str, worth: Mapping[str, float]) -> Snippet:
    """The stretch of `text` whose different terms are worth the most."""
    text = " ".join(text[:_SEARCHED].split())
    found = words.locate(text, set(worth))
    start, end = 0, len(text)
    if end > SNIPPET_SIZE:
        start = max(0, min(_best_start(found, worth) - _LEAD, end - SNIPPET_SIZE))
        end = start + SNIPPET_SIZE
        # Cut at a space if there is one near.
        start = text.find(" ", start, start + 20) + 1 or start if start else 0
        end = max(text.rfind(" ", end - 20, end), 0) or end if end < len(text) else end
    before, after = "…" * (start > 0), "…" * (end < len(text))
    shift = len(before) - start
    highlights: list[Span] = []
    for _, left, right in found:
        if start <= left and right <= end:
            if highlights and left + shift <= highlights[-1][1]:
                highlights[-1] = highlights[-1][0], max(highlights[-1][1], right + shift)
            else:
                highlights.append((left + shift, right + shift))
    return Snippet(before + text[start:end] + after, highlights)


def _best_start(found: list[tuple[str, int, int]], worth: Mapping[str, float]) -> int:
    best, best_start, total, last = 0.0, 0, 0.0, 0
    inside = dict.fromkeys(worth, 0)
    for term, start, _ in found:
        while last < len(found) and found[last][1] <= start + SNIPPET_SIZE - _LEAD - 30:
            entering = found[last][0]
            total += 0 if inside[entering] else worth[entering]
            inside[entering] += 1
            last += 1
        if total > best + 1e-9:
            best, best_start = total, start
        inside[term] -= 1
        total -= 0 if inside[term] else worth[term]
    return best_start
