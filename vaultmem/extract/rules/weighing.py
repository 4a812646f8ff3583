"""Weigh the evidence that a claim will still hold in the next session.

The weight of each sign is fitted, by `python -m tests.benchmarks.fit_rules`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from vaultmem import cues
from vaultmem.cues import shows
from vaultmem.cues.topics import names_tool
from vaultmem.extract.rules.clauses import Mood, Thought, is_firm, is_particular
from vaultmem.extract.rules.setting import Setting
from vaultmem.extract.sentence import Sentence
from vaultmem.memory import MemoryType
from vaultmem.reconcile.stance import subject_of

_WORDING = (
    *("lasting", "decided", "rule", "preference", "prohibition", "change", "choice", "warning"),
    *("adjust", "general", "limit", "obligation", "stating", "denial"),
    *("feeling", "occasion", "pointing", "speaker", "task", "trouble"),
)
_TYPES = {
    "warning": MemoryType.GOTCHA,
    "preference": MemoryType.PREFERENCE,
    "decided": MemoryType.DECISION,
    "rule": MemoryType.CONVENTION,
    "change": MemoryType.DECISION,
    "lasting": MemoryType.CONVENTION,
    "choice": MemoryType.DECISION,
    "obligation": MemoryType.CONVENTION,
}


def weigh(found: Iterable[str]) -> float:
    """The log-odds that a thought with these signs is worth keeping."""
    weights = cues.load("weights")
    return float(weights["start"] + sum(weights.get(sign, 0) for sign in found))


def signs(
    claim: Thought, earlier: Sequence[Thought], later: Sequence[Thought], setting: Setting
) -> Iterator[str]:
    """What can be seen of a thought, of its neighbours and of the agent's reply."""
    yield f"is_{claim.mood.name.lower()}"
    yield from filter(claim.has, _WORDING)
    yield from filter(claim.opens_with, ("shift", "addition"))
    # A Chinese word gives more than one term.
    size = len(subject_of(claim.text)) / (1 if claim.cues.spaced else 1.7)
    yield from (f"terms_{least}" for least in (2, 5) if size >= least)
    firm, particular = is_firm(claim), is_particular(claim)
    marked = firm or claim.has("choice") or claim.has("change")
    directs = marked or any(map(claim.has, ("obligation", "adjust", "shaping")))
    moods = {each.mood for each in (*earlier, *later) if each.shares_sentence(claim)}
    seen = {
        "particular": particular,
        "tool": names_tool(claim.text),
        "clauses": len(claim.clauses) > 1,
        "firm": firm,
        "alone": not earlier and not later,
        "after_claim": earlier and earlier[-1].mood is Mood.CLAIM,
        "remedy": directs and any(each.mood is Mood.TROUBLE for each in earlier[-2:]),
        "before_trouble": not marked and any(each.mood is Mood.TROUBLE for each in later),
        "before_question": any(each.mood is Mood.QUESTION for each in later),
        "before_decision": not firm and any(map(_takes_over, later)),
        "after_decision": any(map(_takes_over, earlier)),
        "beside_temporary": Mood.TEMPORARY in moods,
        "beside_question": Mood.QUESTION in moods,
        "answers_agent": setting.answering,
        "after_answer": setting.accepted and not directs,
        "reply_diagnoses": setting.diagnosed,
        "reply_explains": not setting.confirmed and shows("explanation", setting.reply),
        "reply_weighs_up": shows("weighs_up", setting.reply),
        "before_paste": setting.pasted and not marked,
        "reply_confirms": setting.confirmed or not setting.reply,
        "reply_replaces": directs and setting.replaced,
        "unheeded": not (marked or setting.backed),
        "sets_the_scene": not (marked or setting.backed or setting.proposed),
        "no_verb": not (directs or claim.has("stating")),
    }
    yield from (sign for sign, holds in seen.items() if holds)


def _takes_over(thought: Thought) -> bool:
    """Say whether it settles something, so that what stands near it is the reason."""
    if thought.mood is not Mood.CLAIM:
        return False
    settles = any(map(thought.has, ("change", "lasting", "decided", "rule")))
    return settles and (len(subject_of(thought.text)) > 2 or is_particular(thought))


def is_open_item(claim: Thought | Sentence, following: Sequence[Thought]) -> bool:
    """Say whether it names work that is put off: a need, and a time that is not now."""
    if claim.has("todo"):
        return True
    if not claim.has("need") or claim.has("lasting") or claim.has("rule"):
        return False
    return bool(claim.has("later")) or any(each.has("put_off") for each in following)


def type_of(claim: Thought | Sentence) -> MemoryType:
    if is_open_item(claim, []):
        return MemoryType.TODO
    return next((kind for cue, kind in _TYPES.items() if claim.has(cue)), MemoryType.FACT)
