"""What the person states in passing: decisions, conventions, preferences, facts and open items."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from vaultmem.extract.rules.clauses import Mood, Thought, thoughts
from vaultmem.extract.rules.weighing import ENOUGH, evidence, is_open_item, type_of
from vaultmem.extract.spoken import Sentence
from vaultmem.extract.wording import Finding, title_and_detail
from vaultmem.memory import MemoryType
from vaultmem.reconcile.stance import subject_of

#: Thoughts stop being added to a memory at this many characters.
LONGEST_PASSAGE = 360

_NEVER = -99
_ASIDE = (Mood.QUESTION, Mood.UNREAL, Mood.TEMPORARY)


class Setting(Struct, frozen=True, kw_only=True):
    """What the turns around it say about a turn."""

    #: The evidence that a claim needs.
    needed: int = ENOUGH
    #: The agent had just asked or proposed something.
    answering: bool = False
    #: The agent went on to look for a fault, so the turn described one.
    diagnosed: bool = False
    #: The agent went on to replace or remove something.
    replaced: bool = False


def stated(text: str, sentences: list[Sentence], setting: Setting) -> Iterator[Finding]:
    """The lasting claims in a run of sentences of `text`."""
    passage: list[Thought] = []
    for thought in (each for sentence in sentences for each in thoughts(sentence)):
        if passage and (
            thought.said.opens_with("shift") or thought.said.line != passage[0].said.line
        ):
            yield from _claims(text, passage, setting)
            passage = []
        if thought.said.text:
            passage.append(thought)
    yield from _claims(text, passage, setting)


def _claims(text: str, passage: list[Thought], setting: Setting) -> Iterator[Finding]:
    """The claims in a passage, which is all that is said before a change of subject."""
    weights = [_weight(passage, at, setting) - setting.needed for at in range(len(passage))]
    at = free = 0
    while at < len(passage):
        if weights[at] < -1:
            at += 1
            continue
        minor = weights[at] < 0
        stop = at + 1
        while stop < len(passage) and _goes_on(passage[at], passage[stop], weights[stop] >= 0):
            if minor and weights[stop] >= 0:
                break
            stop += 1
        before = _lead_in(passage[max(free, at - 3) : at], passage[at])
        if finding := _finding(text, before, passage[at:stop], _is_todo(passage, at)):
            finding.minor = minor
            finding.reverses |= setting.replaced and finding.type is not MemoryType.TODO
            yield finding
        at, free = (at + 1, free) if minor else (stop, stop)


def _is_todo(passage: list[Thought], at: int) -> bool:
    return is_open_item(passage[at].said, [each.said for each in passage[at + 1 : at + 4]])


def _weight(passage: list[Thought], at: int, setting: Setting) -> int:
    thought, claim = passage[at], passage[at].said
    earlier, later = passage[max(0, at - 4) : at], passage[at + 1 : at + 4]
    if thought.mood in _ASIDE or any(each.said.opens_with("retraction") for each in later[:2]):
        return _NEVER
    if _is_todo(passage, at):
        return ENOUGH + 1
    if thought.mood is not Mood.CLAIM:
        return _NEVER
    weight = evidence(claim)
    if later and len(later[0].said.text) < 40:
        weight += 2 * bool(later[0].said.has("lasting") or later[0].said.has("decided"))
    moods = {each.mood for each in (*earlier, *later) if each.sentence == thought.sentence}
    if Mood.TEMPORARY in moods:
        weight -= 2
    # A full statement with nothing else to explain it is how most things get decided.
    explained = moods & {Mood.CHORE, Mood.QUESTION} or any(
        each.mood in (Mood.QUESTION, Mood.TROUBLE) for each in later[:1]
    )
    terms = len(subject_of(claim.text))
    if not (setting.diagnosed or explained) and terms >= (3 if claim.cues.spaced else 5):
        weight += 1 + (setting.answering and not earlier)
    elif claim.has("choice"):
        weight += 1
    return weight


def _goes_on(first: Thought, thought: Thought, stands_alone: bool) -> bool:
    """Say whether `thought` gives the reason for the claim before it, or more of that claim."""
    said = thought.said
    if said.end - first.said.start > LONGEST_PASSAGE or thought.mood in _ASIDE:
        return False
    ours, theirs = subject_of(first.said.text), subject_of(said.text)
    if stands_alone:
        brief = min(len(ours), len(theirs)) <= (3 if said.cues.spaced else 4)
        if said.opens_with("addition"):
            return bool(said.has("anaphor"))
        return bool(
            brief or ours & theirs or said.has("anaphor") or first.sentence == thought.sentence
        )
    if said.opens_with("addition"):
        return False
    if thought.mood is Mood.CHORE:
        return first.sentence == thought.sentence or bool(ours & theirs or said.has("anaphor"))
    return bool(theirs)


def _lead_in(earlier: list[Thought], thought: Thought) -> list[Thought]:
    """What names the subject of `thought`, or the trouble that it answers."""
    claim = thought.said
    lead: list[Thought] = []
    for each in reversed(earlier):
        if each.mood in _ASIDE or claim.end - each.said.start > LONGEST_PASSAGE:
            break
        if lead and each.sentence != lead[0].sentence:
            break
        if subject_of(each.said.text):
            lead.insert(0, each)
    if any(claim.has(cue) for cue in ("anaphor", "change", "adjust", "lasting")):
        return lead
    telling = any(each.mood in (Mood.TROUBLE, Mood.CLAIM) for each in lead)
    return lead if telling else []


def _finding(text: str, lead: list[Thought], group: list[Thought], todo: bool) -> Finding | None:
    first = group[0].said
    complaint = any(each.mood is Mood.TROUBLE for each in lead)
    reverses = complaint or any(each.said.has("change") for each in (*lead, *group))
    reverses = reverses or bool(first.has("adjust") or (lead and first.has("lasting")))
    parts, context = _texts(text, group), _texts(text, lead)
    if preamble := first.has("preamble"):
        parts[0] = parts[0][preamble.end() :].lstrip(" ,:，：")
    parts = [part for part in parts if subject_of(part)]
    if not parts or (first.has("anaphor") and len(subject_of(" ".join(parts + context))) < 2):
        return None
    if context and first.has("anaphor"):
        # "Make them shorter" does not stand alone.
        topic = context.pop().rstrip(".!。！～")
        parts[0] = first.cues.phrases["with_topic"].format(topic=topic, claim=parts[0])
    title, detail = title_and_detail(parts[0], parts[1:] + context)
    return Finding(
        title=title,
        detail=detail,
        quote=text[(lead or group)[0].said.start : group[-1].said.end],
        type=MemoryType.TODO if todo else type_of(first),
        reverses=reverses and not todo,
    )


def _texts(text: str, group: list[Thought]) -> list[str]:
    """The words of these thoughts. Talk that follows a claim is kept apart from it."""
    spans: list[tuple[int, int]] = []
    for at, thought in enumerate(group):
        said = thought.said
        joined = at and group[at - 1].sentence == thought.sentence
        if joined and (thought.mood in (Mood.CLAIM, Mood.CHORE) or len(spans) > 1):
            spans[-1] = (spans[-1][0], said.at + len(said.text))
        else:
            spans.append((said.at, said.at + len(said.text)))
    return [text[start:end] for start, end in spans]
