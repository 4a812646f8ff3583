"""What the person states in passing: decisions, conventions, preferences, facts and open items."""

from __future__ import annotations

from collections.abc import Iterator

from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.extract.rules.weighing import (
    ENOUGH,
    evidence,
    is_open_item,
    type_of,
    without_question,
)
from vaultmem.extract.spoken import Sentence
from vaultmem.extract.wording import Finding, title_and_detail
from vaultmem.memory import MemoryType
from vaultmem.reconcile.stance import content, subject_terms

#: Sentences stop being added to a memory at this many characters.
LONGEST_PASSAGE = 400


def stated(text: str, said: list[Sentence], *, needed: int, answering: bool) -> Iterator[Finding]:
    """The lasting claims in a run of sentences.

    `answering` says that the agent had just asked or proposed something.
    """
    weights = [_weight(said, at, answering=answering) for at in range(len(said))]
    at = free = 0
    while at < len(said):
        if weights[at] < needed - 1:
            at += 1
            continue
        minor = weights[at] < needed
        stop = at + 1
        while stop < len(said) and _goes_on(said[at:stop], said[stop], weights[stop] >= needed):
            if minor and weights[stop] >= needed:
                break
            stop += 1
        before = said[at - 1] if at > free and _leads_to(said[at - 1], said[at]) else None
        if finding := _finding(text, before, said[at:stop]):
            finding.minor = minor
            yield finding
        at, free = (at + 1, free) if minor else (stop, stop)


def _weight(said: list[Sentence], at: int, *, answering: bool) -> int:
    sentence = said[at]
    following = said[at + 1] if at + 1 < len(said) else None
    if not 3 < len(sentence.text) <= LONGEST_SENTENCE or not without_question(sentence):
        return -9
    if following and following.opens_with("retraction"):
        return -9
    if is_open_item(sentence, following) and not sentence.has("musing"):
        return ENOUGH + 1
    weight, found = evidence(sentence)
    if found and answering and (at == 0 or said[0].opens_with("refusal")) and at < 3:
        weight += 1
    if found and following and len(following.text) < 40 and not following.opens_with("shift"):
        weight += 2 * bool(following.has("lasting") or following.has("decided"))
    return weight


def _subject(text: str) -> frozenset[str]:
    return subject_terms(frozenset(content(text)))


def _goes_on(group: list[Sentence], sentence: Sentence, stands_alone: bool) -> bool:
    """Say whether `sentence` gives the reason for the claim before it, or more of that claim."""
    if sentence.line != group[0].line or sentence.end - group[0].start > LONGEST_PASSAGE:
        return False
    if not sentence.text or sentence.opens_with("shift") or sentence.asks:
        return False
    if sentence.has("temporary") or sentence.has("musing"):
        return False
    ours, theirs = _subject(group[0].text), _subject(sentence.text)
    if stands_alone:
        brief = min(len(ours), len(theirs)) <= (3 if sentence.cues.spaced else 4)
        return bool(brief or ours & theirs or sentence.has("anaphor"))
    if sentence.has("task"):
        return bool(ours & theirs or sentence.has("anaphor")) and not sentence.has("pointing")
    return bool(theirs)


def _leads_to(before: Sentence, sentence: Sentence) -> bool:
    """Say whether `before` names the subject of `sentence`, or the trouble that it answers."""
    if before.line != sentence.line or sentence.opens_with("shift"):
        return False
    if (
        not _subject(before.text[:LONGEST_SENTENCE])
        or sentence.end - before.start > LONGEST_PASSAGE
    ):
        return False
    if before.asks or before.has("musing") or before.has("temporary"):
        return False
    if sentence.has("anaphor") or sentence.has("change") or sentence.has("adjust"):
        return True
    return bool(before.has("trouble") or before.has("change")) and not before.has("task")


def _finding(text: str, before: Sentence | None, group: list[Sentence]) -> Finding | None:
    first = group[0]
    whole = [before, *group] if before else group
    todo = is_open_item(first, group[1] if len(group) > 1 else None)
    kind = MemoryType.TODO if todo else type_of(first)
    answers_trouble = before and (first.has("lasting") or first.has("adjust"))
    reverses = bool(answers_trouble) or any(sentence.has("change") for sentence in whole)
    parts = [sentence.text for sentence in group]
    if preamble := first.has("preamble"):
        parts[0] = parts[0][preamble.end() :].lstrip(" ,:，：")
    parts = [part for part in parts if _subject(part)]
    if not parts:
        return None
    if before and first.has("anaphor"):
        # "Make them shorter" does not stand alone.
        phrase = first.cues.phrases["with_topic"]
        parts[0] = phrase.format(topic=before.text.rstrip(".!。！～"), claim=parts[0])
    elif before:
        parts.append(before.text)
    elif first.has("anaphor") and len(_subject(" ".join(parts))) < 2:
        return None
    title, detail = title_and_detail(parts[0], parts[1:])
    quote = text[whole[0].start : whole[-1].end]
    return Finding(title=title, detail=detail, quote=quote, type=kind, reverses=reverses)
