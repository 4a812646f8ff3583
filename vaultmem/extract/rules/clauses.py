"""Cut a sentence into thoughts, and tell those that only pass by from those that claim something.

People put a complaint, a decision and a question into one sentence, so each clause gets a mood,
and neighbours with the same mood are joined again.
"""

from __future__ import annotations

import re
from enum import Enum, auto

from vaultmem.cues import LONGEST_SENTENCE, Cues
from vaultmem.cues.topics import names_tool
from vaultmem.extract.sentence import Sentence

_BOUNDARY = re.compile(
    r"[,;:] | [—–-]{1,2} |[，；：—]|,(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])"
    r"| (?=(?:and|but|so) (?:then |now |also |oh |please ){0,2}"
    r"(?:i|we|no|let.?s|could you|can you|don.?t)\b)"
)
_BRACKETS = re.compile(r"\([^()]{0,200}\)|（[^（）]{0,200}）")

#: A number, a name with a capital, an identifier or a path. In Chinese, any Latin word is a name.
_PARTICULAR = re.compile(r"[\d`]|\B[A-Z]| [A-Z][a-z]|\w[_./]\w", re.ASCII)
_LATIN = re.compile(r"[A-Za-z\d]")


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


ASIDES = (Mood.QUESTION, Mood.UNREAL, Mood.TEMPORARY)


class Thought:
    """Neighbouring clauses with one mood."""

    __slots__ = ("_whole", "clauses", "mood")

    def __init__(self, whole: Sentence, clauses: list[Sentence], mood: Mood) -> None:
        self._whole, self.clauses, self.mood = whole, clauses, mood

    def has(self, cue: str) -> bool:
        for clause in self.clauses:  # noqa: SIM110 - a generator costs more than the cue does.
            if clause.has(cue):
                return True
        return False

    def opens_with(self, cue: str) -> bool:
        return bool(self.clauses[0].opens_with(cue))

    def shares_sentence(self, other: Thought) -> bool:
        return self._whole is other._whole

    @property
    def start(self) -> int:
        return self.clauses[0].start

    @property
    def end(self) -> int:
        return self.clauses[-1].end

    @property
    def line(self) -> int:
        return self._whole.line

    @property
    def cues(self) -> Cues:
        return self._whole.cues

    @property
    def text(self) -> str:
        return self.text_up_to(self)

    def text_up_to(self, last: Thought) -> str:
        """The words from this thought to a later one of its sentence, without opening fillers."""
        first = next((clause for clause in self.clauses if clause.text), self.clauses[-1])
        return self._whole.text[first.at - self._whole.at : last.end - self._whole.at]


def thoughts(sentence: Sentence) -> list[Thought]:
    if not sentence.text or len(sentence.text) > LONGEST_SENTENCE:
        return [Thought(sentence, [sentence], Mood.STORY)]
    clauses = _clauses(sentence)
    found: list[Thought] = []
    waiting: list[Sentence] = []
    for clause in clauses:
        before = found[-1].mood if found and not _turns_away((waiting or [clause])[0]) else None
        if found and not waiting and clause.has("verdict"):
            # "That's settled" shows that the thought before it was a claim.
            found[-1].mood = found[-1].mood if found[-1].mood in ASIDES else Mood.CLAIM
            found[-1].clauses.append(clause)
            continue
        mood = _mood(clause, before)
        leans = not clause.text or (mood is not Mood.UNREAL and clause.has("condition"))
        if leans and clause is not clauses[-1]:
            waiting.append(clause)
            continue
        # "Split them by account, one bucket each" is one order.
        spells_out = before is Mood.CHORE and mood is Mood.CLAIM
        spells_out = spells_out and bool(found[-1].clauses[0].has("shaping"))
        if _continues(clause, mood, before) or (spells_out and not is_firm(clause)):
            found[-1].clauses += [*waiting, clause]
        else:
            found.append(Thought(sentence, [*waiting, clause], mood))
        waiting = []
    if sentence.plain.endswith(("?", "？")):
        asked = any(thought.mood is Mood.QUESTION for thought in found)
        # With no word that opens the question, all of the sentence is one.
        for thought in found[-1:] if asked else found:
            thought.mood = Mood.QUESTION
    return found


def _clauses(sentence: Sentence) -> list[Sentence]:
    outside = _BRACKETS.sub(lambda found: "x" * len(found[0]), sentence.plain)
    boundaries = [found.span() for found in _BOUNDARY.finditer(outside)]
    if not boundaries:
        return [sentence]
    starts = [0, *(end for _, end in boundaries)]
    # A colon stays with its clause, where it tells "rule:" from the word.
    ends = [*(start + (outside[start] in ":：") for start, _ in boundaries), len(outside)]
    clauses = (sentence.slice(start, end) for start, end in zip(starts, ends, strict=True))
    return [clause for clause in clauses if clause.text or clause.opens_with("shift")]


def _turns_away(clause: Sentence) -> bool:
    return bool(clause.opens_with("shift") or clause.opens_with("turn"))


def _continues(clause: Sentence, mood: Mood, before: Mood | None) -> bool:
    if before is Mood.CLAIM and mood in (Mood.TROUBLE, Mood.STORY, Mood.CHORE):
        return bool(clause.opens_with("dependent"))
    return mood is before


def is_firm(clause: Thought | Sentence) -> bool:
    return any(map(clause.has, ("lasting", "decided", "rule", "preference")))


def is_reversal(clause: Sentence) -> bool:
    """Say whether it has words of change, and more than "now"."""
    changes = clause.cues["change"].find_all(clause.plain) if clause.has("change") else []
    return any(not clause.cues["recent"].find(found[0]) for found in changes)


def is_particular(claim: Thought | Sentence) -> bool:
    named = (_PARTICULAR if claim.cues.spaced else _LATIN).search(claim.text)
    return bool(named or claim.has("measure"))


def _mood(clause: Sentence, before: Mood | None) -> Mood:
    """`before` is the mood of the clause that this one goes on from, if there is one."""
    if before is Mood.UNREAL or (before is Mood.QUESTION and not is_firm(clause)):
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
    if is_firm(claim) or has("todo"):
        return Mood.CLAIM
    change = has("change")
    if change and not is_reversal(claim) and has("trouble"):
        return Mood.TROUBLE
    if change and has("own_move") and not names_tool(claim.text):
        return Mood.STORY
    if change:
        # "Move orders to PostgreSQL" changes course, and "add a test now" does not.
        named = change.start() < 12 and (is_particular(claim) or names_tool(claim.text))
        if has("personal") and not named and not is_reversal(claim):
            return Mood.STORY
        return Mood.CLAIM if named or has("choice") or not has("task") else Mood.CHORE
    if has("past"):
        return Mood.STORY
    if has("choice") or has("prohibition") or (has("need") and has("later")):
        return Mood.CLAIM
    if has("trouble"):
        return Mood.TROUBLE
    if has("task") and not has("adjust"):
        return Mood.CHORE
    return Mood.STORY if has("personal") else Mood.CLAIM
