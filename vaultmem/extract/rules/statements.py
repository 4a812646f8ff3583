"""What the person states in passing: decisions, conventions, preferences, facts and open items."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from vaultmem.cues import LONGEST_SENTENCE, shows
from vaultmem.cues.topics import names_tool
from vaultmem.extract.rules.clauses import (
    ASIDES,
    Mood,
    Thought,
    is_firm,
    is_particular,
    is_reversal,
    thoughts,
)
from vaultmem.extract.rules.neighbours import TALK, bearing_on, says_instead
from vaultmem.extract.rules.setting import Setting
from vaultmem.extract.rules.weighing import is_open_item, signs, type_of, weigh
from vaultmem.extract.sentence import Sentence
from vaultmem.extract.wording import Finding, title_and_detail, with_topic
from vaultmem.memory import MemoryType
from vaultmem.reconcile.stance import content, stance, subject_of

#: Thoughts stop being added to a memory at this many characters.
LONGEST_PASSAGE = 360

#: Weights are log-odds. A claim is kept from 0, and at the aggressive level from this.
DOUBTFUL = -1.0
#: A sentence that follows a claim is more often its reason: it needs this much to stand alone.
ALONE = 1.0

_NEVER = -99.0
_MARKS = ("choice", "change", "prohibition", "adjust", "warning", "obligation", "measure")


def stated(text: str, sentences: list[Sentence], setting: Setting) -> Iterator[Finding]:
    """The lasting claims in a run of sentences of `text`."""
    if setting.specification:
        # The sentence after a rule may give its reason.
        is_rule = [False, *(each.has("standing") for each in sentences)]
        sentences = [each for at, each in enumerate(sentences) if is_rule[at] or is_rule[at + 1]]
    passage: list[Thought] = []
    for thought in (each for sentence in sentences for each in thoughts(sentence)):
        if passage and (thought.opens_with("shift") or thought.line != passage[0].line):
            yield from _claims(text, passage, setting)
            passage, setting = [], replace(setting, question="", accepted=False)
        if thought.text:
            passage.append(thought)
    yield from _claims(text, passage, setting)


def _claims(text: str, passage: list[Thought], setting: Setting) -> Iterator[Finding]:
    """The claims in a passage, which is all that is said before a change of subject."""
    weights = [_weight(passage, at, setting) for at in range(len(passage))]
    at = free = 0
    while at < len(passage):
        if weights[at] < DOUBTFUL:
            at += 1
            continue
        minor = weights[at] < 0
        stop = at + 1
        while stop < len(passage) and _goes_on(passage[at], passage[stop], weights[stop]):
            if minor and weights[stop] >= 0:
                break
            stop += 1
        group, todo = passage[at:stop], _is_todo(passage, at)
        lead = _lead_in(passage[max(free, at - 4) : at], passage[at])
        question = setting.question if _answers(passage, at, setting) else ""
        rules = [each for each, weight in zip(group, weights[at:stop], strict=True) if weight >= 0]
        before, claim = bearing_on(lead, group, rules, setting.reply)
        if finding := _finding(text, before, claim, question):
            remarks = [each for each in lead + group if each not in before + claim]
            finding.remarks = ". ".join(each.text for each in remarks)
            finding.minor = minor
            finding.type = MemoryType.TODO if todo else finding.type
            finding.reverses = not todo and (
                _is_replaced(group[0], setting) or _changes_course(lead, group)
            )
            yield finding
        at, free = (at + 1, free) if minor else (stop, stop)


def _is_replaced(claim: Thought, setting: Setting) -> bool:
    return setting.replaced or (claim.has("measure") and shows("adjusted", setting.reply))


def _is_todo(passage: list[Thought], at: int) -> bool:
    return is_open_item(passage[at], passage[at + 1 : at + 4])


def _answers(passage: list[Thought], at: int, setting: Setting) -> bool:
    """Say whether it is a bare answer, which means nothing without the agent's question."""
    if at or not setting.question or passage[0].opens_with("refusal"):
        return False
    repeats_question = subject_of(passage[0].text) & subject_of(setting.question)
    return not (passage[0].has("stating") or repeats_question)


def _weight(passage: list[Thought], at: int, setting: Setting) -> float:
    claim = passage[at]
    earlier, later = passage[max(0, at - 4) : at], passage[at + 1 : at + 4]
    if claim.mood in ASIDES or any(each.opens_with("retraction") for each in later[:2]):
        return _NEVER
    if (claim.mood is not Mood.STORY or claim.has("later")) and _is_todo(passage, at):
        return ALONE if claim.has("todo") or not setting.specification else _NEVER
    if _settles_nothing(claim, earlier, later):
        return _NEVER
    if setting.specification:
        return ALONE if claim.mood is Mood.CLAIM and claim.has("standing") else _NEVER
    if claim.mood is Mood.CLAIM and _answers(passage, at, setting):
        return ALONE
    if not (claim.has("native") or is_firm(claim) or any(map(claim.has, _MARKS))):
        return _NEVER
    # "Users always get logged out" is a fault, if the agent goes on to explain it.
    if not setting.backed and claim.has("habitual") and not claim.has("lasting"):
        return _NEVER
    passing = claim.clauses[0].has("occasion")
    if passing and not (is_firm(claim) or any(map(is_reversal, claim.clauses))):
        return DOUBTFUL
    weight = weigh(signs(claim, earlier, later, setting))
    # Whatever else is said around it, "from now on" means what it says.
    plain = claim.mood is Mood.CLAIM and (claim.has("lasting") or claim.has("decided"))
    return max(weight, ALONE) if plain else weight


def _settles_nothing(claim: Thought, earlier: list[Thought], later: list[Thought]) -> bool:
    if claim.mood is Mood.CHORE:
        return not claim.clauses[0].has("shaping")
    if claim.mood is not Mood.CLAIM:
        told = claim.mood is Mood.STORY and len(claim.text) <= LONGEST_SENTENCE
        return not (told and claim.opens_with("informing"))
    if all(clause.has("verdict") for clause in claim.clauses[:2]):
        return True
    if claim.clauses[0].has("building") and not (is_firm(claim) or claim.has("choice")):
        return True
    # To turn down what the agent proposed leaves things as they were.
    if not earlier and claim.has("declines") and not is_firm(claim) and not claim.has("change"):
        return True
    # The musts that follow "add refunds" describe that task.
    if _follows_chore(claim, earlier) and claim.has("obligation") and not claim.has("standing"):
        return True
    # "No Kafka", "not Mongo after all" and "I was wrong" are half of the decision that follows.
    if not later or later[0].mood is not Mood.CLAIM:
        return False
    leads = claim.has("change") or (claim.has("denial") and later[0].has("choice"))
    return leads and (claim.has("regret") or not stance(claim.text).chosen)


def _follows_chore(claim: Thought, earlier: list[Thought]) -> bool:
    return any(each.has("building") and not each.shares_sentence(claim) for each in earlier)


def _goes_on(first: Thought, thought: Thought, weight: float) -> bool:
    """Say whether `thought` gives the reason for the claim before it, or more of that claim."""
    if thought.end - first.start > LONGEST_PASSAGE or thought.mood in ASIDES:
        return False
    ours, theirs = subject_of(first.text), subject_of(thought.text)
    refers = thought.has("anaphor")
    if thought.has("verdict"):
        return True
    if thought.opens_with("addition") and not refers:
        return False
    if weight >= ALONE:
        # Two short rules side by side are two rules, but a fragment belongs to its neighbour.
        fragment = not (is_firm(thought) or thought.has("choice") or thought.has("stating"))
        fragment |= len(theirs) < 2 and not (is_particular(thought) or names_tool(thought.text))
        apart = is_firm(thought) and (is_firm(first) or first.has("choice"))
        related = thought.shares_sentence(first) or (ours & theirs and not apart)
        return bool(fragment or refers or related)
    if thought.text.endswith((":", "：")):
        return False
    if thought.mood is Mood.CHORE:
        return thought.shares_sentence(first) or bool(ours & theirs or refers)
    # What merely stands next to a claim is none of its business.
    explains = thought.mood is Mood.TROUBLE or thought.has("reason") or thought.has("explanation")
    tied = refers or ours & theirs or thought.shares_sentence(first) or weight >= 0
    return bool(theirs and (explains or tied or says_instead(thought, first)))


def _lead_in(earlier: list[Thought], claim: Thought) -> list[Thought]:
    """What names the subject of `claim`, or the trouble that it answers."""
    leans = any(map(claim.has, ("anaphor", "change", "adjust", "lasting")))
    lead: list[Thought] = []
    for each in reversed(earlier):
        if each.mood in ASIDES or claim.end - each.start > LONGEST_PASSAGE:
            break
        tied = leans or each.shares_sentence(claim) or each.has("change")
        tied = tied or not subject_of(each.text).isdisjoint(subject_of(claim.text))
        telling = each.mood is Mood.TROUBLE or (tied and each.mood is not Mood.CHORE)
        says = len(subject_of(each.text)) > 1 or each.has("change")
        if says and (telling or (not lead and claim.has("anaphor"))):
            lead.insert(0, each)
    return lead


def _changes_course(lead: list[Thought], group: list[Thought]) -> bool:
    """Say whether it is worded as a change, or answers a complaint about how things were."""
    if any(each.has("repeats") for each in (*lead, *group)):
        return False
    clauses = (clause for each in (*lead, *group) for clause in each.clauses)
    if any(map(is_reversal, clauses)) or group[0].has("adjust"):
        return True
    settles = any(each.has("lasting") or each.has("decided") for each in group)
    if lead and (settles or any(map(group[0].has, ("obligation", "choice", "change")))):
        return True
    return group[0].has("lasting") or any(each.mood is Mood.TROUBLE for each in lead)


def _finding(text: str, lead: list[Thought], group: list[Thought], topic: str) -> Finding | None:
    first = group[0]
    parts, context = _texts(group), _texts(lead)
    parts = [part for part in parts if content(with_topic("", part))]
    leans = bool(first.clauses[0].has("anaphor"))
    if not parts or (leans and not topic and len(subject_of(" ".join(parts + context))) < 2):
        return None
    topic = topic or (context.pop(0) if leans and context else "")
    parts[0] = with_topic(topic, parts[0])
    title, detail = title_and_detail(parts[0], parts[1:] + context)
    quote = text[(lead or group)[0].start : group[-1].end]
    kind = type_of(first)
    kind = MemoryType.DECISION if topic and kind is MemoryType.FACT else kind
    return Finding(title=title, detail=detail, quote=quote, type=kind)


def _texts(group: list[Thought]) -> list[str]:
    """The words of these thoughts, by sentence. Talk that follows a claim is kept apart from it."""
    runs: list[list[Thought]] = []
    for thought in group:
        talk = len(runs) == 1 and runs[0][0].mood is Mood.CLAIM and thought.mood in TALK
        if runs and runs[-1][0].shares_sentence(thought) and not talk:
            runs[-1].append(thought)
        else:
            runs.append([thought])
    return [run[0].text_up_to(run[-1]) for run in runs]
