"""Cut a sentence into thoughts, and tell those that only pass by from those that claim something.

People put a complaint, a decision and a question into one sentence, so each clause is given a mood,
and neighbours with the same mood are joined again.
"""

from __future__ import annotations

import re
from enum import Enum, auto

from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.extract.spoken import Sentence

_BOUNDARY = re.compile(
    r"[,;:] | [—–-]{1,2} |[，；：—]|,(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])"
    r"| (?=(?:and|but|so) (?:then |now |also |oh |please )*(?:i|we|let.?s|could you|can you|don.?t)\b)"
)
_BRACKETS = re.compile(r"\([^()]{0,200}\)|（[^（）]{0,200}）")


class Mood(Enum):
    CLAIM = auto()
    QUESTION = auto()
    #: A daydream, or what somebody else thinks.
    UNREAL = auto()
    TEMPORARY = auto()
    CHORE = auto()
    TROUBLE = auto()
    #: What happened, and talk about oneself or about what is on the screen.
    STORY = auto()


class Thought:
    __slots__ = ("mood", "said", "sentence")

    def __init__(self, said: Sentence, mood: Mood, sentence: int) -> None:
        self.said, self.mood = said, mood
        #: Where the sentence that it is part of starts.
        self.sentence = sentence


def thoughts(sentence: Sentence) -> list[Thought]:
    if not sentence.text or len(sentence.text) > LONGEST_SENTENCE:
        return [Thought(sentence, Mood.STORY, sentence.start)]
    if polite := sentence.has("polite"):
        sentence.skip(polite.end())
        sentence.cut(len(sentence.text.rstrip("?？吗 ")))
    clauses = _clauses(sentence)
    runs: list[tuple[Sentence, Sentence, Mood]] = []
    waiting: Sentence | None = None
    for clause in clauses:
        before = runs[-1][2] if runs and not _turns_away(clause) else None
        mood = _mood(clause, before)
        if mood is not Mood.UNREAL and clause is not clauses[-1] and clause.has("condition"):
            waiting = waiting or clause
        elif runs and not waiting and _continues(clause, mood, before):
            runs[-1] = (runs[-1][0], clause, runs[-1][2])
        else:
            runs.append((waiting or clause, clause, mood))
            waiting = None
    found = [
        Thought(sentence.part(first, last), mood, sentence.start) for first, last, mood in runs
    ]
    if found and sentence.plain.endswith(("?", "？")):
        asked = [thought for thought in found if thought.mood is Mood.QUESTION]
        # With no word that opens the question, all of the sentence is one.
        for thought in found[-1:] if asked else found:
            thought.mood = Mood.QUESTION
    return found or [Thought(sentence, Mood.STORY, sentence.start)]


def _clauses(sentence: Sentence) -> list[Sentence]:
    outside = _BRACKETS.sub(lambda found: "x" * len(found[0]), sentence.plain)
    boundaries = [found.span() for found in _BOUNDARY.finditer(outside)]
    if not boundaries:
        return [sentence]
    starts = [0, *(end for _, end in boundaries)]
    ends = [*(start for start, _ in boundaries), len(outside)]
    clauses = (sentence.slice(start, end) for start, end in zip(starts, ends, strict=True))
    return [clause for clause in clauses if clause.text or clause.opens_with("shift")]


def _turns_away(clause: Sentence) -> bool:
    return bool(clause.opens_with("shift") or clause.opens_with("turn"))


def _continues(clause: Sentence, mood: Mood, before: Mood | None) -> bool:
    if before is Mood.CLAIM and mood in (Mood.TROUBLE, Mood.STORY, Mood.CHORE):
        return bool(clause.opens_with("dependent"))
    return mood is before


def _is_firm(clause: Sentence) -> bool:
    return any(map(clause.has, ("lasting", "decided", "rule", "preference")))


def _mood(clause: Sentence, before: Mood | None) -> Mood:
    """`before` is the mood of the clause that this one goes on from, if there is one."""
    if before in (Mood.UNREAL, Mood.QUESTION) and not _is_firm(clause):
        return before
    if clause.has("question"):
        return Mood.QUESTION
    if clause.has("musing"):
        return Mood.UNREAL
    # A reason may well tell of trouble or of yesterday: only the claim itself has a mood.
    reason = clause.has("reason")
    claim = clause.slice(0, reason.start()) if reason and reason.start() > 8 else clause
    has = claim.has
    if has("hearsay"):
        return Mood.TROUBLE if has("trouble") else Mood.UNREAL
    if has("temporary") and not (has("lasting") or has("decided") or has("todo")):
        return Mood.TEMPORARY
    if _is_firm(claim) or has("change") or has("todo"):
        return Mood.CLAIM
    if has("past"):
        return Mood.STORY
    if has("choice") or (has("need") and has("later")):
        return Mood.CLAIM
    if has("trouble"):
        return Mood.TROUBLE
    if has("task") and not has("adjust"):
        return Mood.CHORE
    return Mood.STORY if has("personal") else Mood.CLAIM
