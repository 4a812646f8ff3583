"""Decide which memories bear on a prompt. For many prompts the answer is none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from vaultmem import words
from vaultmem.index.embedding import Embedder
from vaultmem.index.reader import Index
from vaultmem.recall import examples
from vaultmem.recall.evidence import USUAL_COUNT, Question, holders

#: The evidence that a memory needs when the prompt's wording says nothing either way.
BAR = 0.25
#: How far wording moves the bar, and the limits of that: enough evidence beats any wording, and no
#: wording makes up for none.
LEANING, LOWEST_BAR, HIGHEST_BAR = 0.45, 0.19, 0.75
#: A prompt whose words are mostly in one memory asks about that, however it is worded. Between
#: these shares of its words, the bar falls to the lowest.
ASKED = 0.5, 0.8
#: The best of more memories, or of more parts of a prompt, scores higher by chance alone. That
#: raises a high bar most, since an aside has nothing but chance on its side.
CROWD = 0.1
#: A handful of memories covers little of a project's work, so a faint match is likelier chance.
SPARSE = 0.14
#: Once the best memory has passed, the prompt is not about something else: the rest need less.
COMPANY = 0.12
#: A term is the project's own if this share of its memories has it.
FAMILIAR = 0.005
#: A memory with less than this share of the best one's evidence is left out.
SHARE_OF_BEST = 0.25
#: Evidence this far past the bar gives a confidence of 0.73.
SOFTNESS = 0.2
#: A long prompt is read in parts of about this many characters: so many from each end.
PART_SIZE, PARTS_AT_EACH_END = 240, 4
#: A prompt with no more keywords than this may lean on the one before it.
FOLLOW_UP = 3

_PART = re.compile(rf"(?s).{{1,{PART_SIZE}}}(?:\Z|\n|[.!?]\s|[。！？])|.{{1,{PART_SIZE}}}")


class Reasons(NamedTuple):
    """A match, for a person to read."""

    confidence: float
    #: What each signal gave, and what their sum had to reach.
    by_words: float
    by_subjects: float
    by_meaning: float
    bar: float
    shared_words: list[str]
    shared_subjects: list[str]
    #: Below 0 if the prompt is worded like a general question, above 0 if like work on a project.
    leaning: float


class Match(NamedTuple):
    #: The place of its index among those asked about, and its row there.
    shelf: int
    row: int
    #: By words, by subjects and by meaning.
    signals: tuple[float, ...]
    bar: float
    #: The part of the prompt that it bears on most.
    question: Question
    leaning: float

    @property
    def evidence(self) -> float:
        return sum(self.signals)

    @property
    def margin(self) -> float:
        return self.evidence - self.bar

    @property
    def confidence(self) -> float:
        """Between 0 and 1; evidence that just reaches the bar gives 0.5."""
        return min(1 / (1 + exp(-self.margin / SOFTNESS)), 0.999)

    def behind(self, best: Match) -> Match:
        """With the lower bar that `best` earns it, though never so low that it catches up."""
        relief = min(COMPANY, 0.9 * (best.margin - self.margin)) if best.margin >= 0 else 0
        return self._replace(bar=self.bar - relief)

    def scaled(self, factor: float) -> Match:
        return self._replace(signals=tuple(signal * factor for signal in self.signals))

    def reasons(self, index: Index) -> Reasons:
        numbers = self.confidence, *self.signals, self.bar
        confidence, by_words, by_subjects, by_meaning, bar = (round(n, 3) for n in numbers)
        terms, subjects = self.question.shared_with(index, self.row)
        leaning = round(self.leaning, 2)
        return Reasons(confidence, by_words, by_subjects, by_meaning, bar, terms, subjects, leaning)


def matches(
    parts: Sequence[str], shelves: Sequence[tuple[Index, Embedder | None]], most: int
) -> list[Match]:
    """The `most` active memories that are likeliest to bear on any of `parts`, best first."""
    count = sum(len(index.active_memories) for index, _ in shelves)
    lowest = LOWEST_BAR + SPARSE * max(0, 1 - count / USUAL_COUNT)
    crowding = CROWD * log(max(1, count / USUAL_COUNT) * max(1, len(parts)))

    def is_familiar(term: str) -> bool:
        return sum(len(holders(index, term)) for index, _ in shelves) > FAMILIAR * count

    best: dict[tuple[int, int], Match] = {}
    for question in map(Question, parts if count else ()):
        leaning = examples.project_leaning(question.text, is_familiar)
        bar = min(max(BAR - LEANING * leaning, lowest), HIGHEST_BAR)
        for shelf, row, signals, share in _strongest(question, shelves, most):
            own = bar - (bar - lowest) * min(max((share - ASKED[0]) / (ASKED[1] - ASKED[0]), 0), 1)
            match = Match(shelf, row, signals, own + crowding * sqrt(own), question, leaning)
            if (shelf, row) not in best or match.margin > best[shelf, row].margin:
                best[shelf, row] = match
    found = sorted(best.values(), key=lambda m: (-m.margin, m.shelf, m.row))[:most]
    return [match.behind(found[0]) for match in found]


def objection(match: Match, best: Match, threshold: float) -> str:
    """Why `match` is too weak to be given; empty if it is strong enough."""
    if match.confidence < threshold:
        is_aside = match.evidence >= BAR and match.leaning < 0
        return "the prompt reads as a general question" if is_aside else "too little in common"
    # A lower threshold asks for more memories, so it relaxes this too.
    share = SHARE_OF_BEST * min(1, 2 * threshold)
    return "far behind the best match" if share and match.evidence < share * best.evidence else ""


def parts_of(prompt: str) -> list[str]:
    """What was asked is at the start of a long prompt or at its end, around what was pasted."""
    reach = PART_SIZE * PARTS_AT_EACH_END
    ends = [prompt] if len(prompt) <= 2 * reach else [prompt[:reach], prompt[-reach:]]
    return [part.strip() for end in ends for part in _PART.findall(end) if words.keywords(part)]


def is_follow_up(prompt: str) -> bool:
    """Say whether `prompt` is too short to stand alone, and is no thanks or farewell."""
    if len(prompt) > PART_SIZE:
        return False
    keywords = words.keywords(prompt)
    length = sum(0.5 if words.is_unspaced(term) else 1 for term in keywords)
    return length <= FOLLOW_UP and examples.wording(prompt) > -0.6


def _strongest(
    question: Question, shelves: Sequence[tuple[Index, Embedder | None]], most: int
) -> Iterator[tuple[int, int, tuple[float, ...], float]]:
    for shelf, (index, embedder) in enumerate(shelves):
        if not len(index.active_memories):
            continue
        rows, *signals, shares = question.weigh(index, embedder)
        for at in np.argsort(-np.sum(signals, axis=0), kind="stable")[:most]:
            yield (
                shelf,
                int(rows[at]),
                tuple(float(signal[at]) for signal in signals),
                float(shares[at]),
            )
