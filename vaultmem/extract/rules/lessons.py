"""What the agent found out the hard way: how something behaves, which no fix will change."""

from __future__ import annotations

from vaultmem.cues import LONGEST_SENTENCE, mentions, shows
from vaultmem.extract.rules.clauses import is_particular
from vaultmem.extract.sentence import Sentence, sentences
from vaultmem.extract.spoken import spoken_lines
from vaultmem.extract.wording import Finding, title_and_detail
from vaultmem.memory import MemoryType, Origin

#: A diagnosis comes first in a reply.
OPENING = 600
ENOUGH = 4

_FOR = {"quirk": 2, "constraint": 1, "outside": 1, "consequence": 1, "bygone": -1}


def lesson(text: str, asked: str) -> Finding | None:
    """The lasting cause that a reply to a report of trouble gives, if it gives one."""
    # Between its tool calls the agent only says what it will do next, and ends on a colon.
    if text.endswith((":", "：")):
        return None
    text = text[:OPENING]
    # A reply that opens with "done" describes the agent's own work.
    if mentions("all_done", text) and not mentions("diagnosis", text):
        return None
    if not mentions("lesson", text):
        return None
    if shows("curiosity", asked[-OPENING:]) and not shows("trouble", asked[-OPENING:]):
        return None
    said = [each for each in sentences(text, spoken_lines(text), "lesson") if not each.listed]
    weights = [_weight(sentence) for sentence in said]
    if max(weights, default=0) < ENOUGH - 1:
        return None
    at = weights.index(max(weights))
    sentence = said[at]
    title, detail = title_and_detail(sentence.text)
    return Finding(
        title=title,
        detail=detail,
        quote=text[sentence.start : sentence.end],
        type=MemoryType.GOTCHA,
        origin=Origin.ASSISTANT,
        minor=weights[at] < ENOUGH,
    )


def _weight(sentence: Sentence) -> int:
    announced = bool(sentence.has("cause"))
    if lead := sentence.has("cause_lead"):
        sentence.skip(lead.end())
    if not 20 < len(sentence.text) <= LONGEST_SENTENCE or sentence.has("narration"):
        return 0
    constraints = len(sentence.cues["constraint"].find_all(sentence.plain))
    remedy = sentence.has("remedy")
    if not (constraints or remedy or sentence.has("quirk")) or sentence.asks:
        return 0
    weight = sum(points for cue, points in _FOR.items() if sentence.has(cue))
    # "It behaves like this, so that has to be done" is the shape of a lesson on any subject.
    weight += 2 * bool(remedy and sentence.has("consequence"))
    return weight + announced + min(2, max(0, constraints - 1)) + is_particular(sentence)
