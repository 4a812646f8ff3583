"""What the agent proposed and the person took up with "yes" or "the first one"."""

from __future__ import annotations

import re
from itertools import groupby

from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.extract.spoken import Sentence, sentences, sentences_of, spoken_lines
from vaultmem.extract.wording import Finding, shortened, title_and_detail, with_topic
from vaultmem.memory import MemoryType
from vaultmem.reconcile.stance import content, subject_of

#: A proposal that is being answered stands in the last lines of the agent's turn.
CLOSING = 2000

_PLACES = ("first", "second", "third", "fourth", "fifth")
_LABEL = re.compile(
    r"(?:(?:option|approach|plan|方案|选项) ?([1-5a-e一二三四五])\W|([1-5a-e])[.)][* ])\W{0,3}"
)


def closing_sentences(text: str) -> list[Sentence]:
    lines = list(spoken_lines(text))
    since = lines[-1][1] - CLOSING if lines else 0
    return list(sentences(text, [(max(start, since), end) for start, end in lines if end > since]))


def invites_answer(text: str) -> bool:
    ending = text[-200:]
    return "?" in ending or "？" in ending


def open_question(text: str) -> str:
    """The choice that the agent's turn ends by asking for, such as "Where should uploads go"."""
    last = closing_sentences(text[-300:])[-1:] if text.rstrip().endswith(("?", "？")) else []
    asks_choice = last and last[0].has("choosing") and subject_of(last[0].text)
    return last[0].text.rstrip("?？") if asks_choice and len(last[0].text) < 100 else ""


def answer_to(proposed: str, asked: str, text: str, reply: Sentence) -> Finding | None:
    """The decision that `reply`, the first sentence of `text`, makes of the agent's last turn.

    `asked` is what the person had said before that turn, which often names the topic.
    """
    pick = reply.opens_with("pick")
    refuses = reply.opens_with("refusal")
    if not (pick or refuses or reply.opens_with("assent")):
        return None
    if reply.asks or reply.has("musing") or reply.has("temporary"):
        return None
    offered = closing_sentences(proposed)
    chosen = _picked(offered, reply, pick) if pick else _offered(offered)
    if not chosen or not (pick or refuses or _is_firm(reply, offered, chosen[0])):
        return None
    first = chosen[0]
    reverses = any(sentence.has("change") or sentence.has("turns_down") for sentence in chosen[:1])
    if lead := _LABEL.match(first.plain) or first.has("offer_lead"):
        first.skip(lead.end())
    claim = first.text.rstrip("?？吗 ")
    if len(content(claim)) < (1 if pick else 2):
        return None
    topic = _topic(offered, asked, first)
    if topic and not set(content(topic)) <= set(content(claim)):
        claim = with_topic(topic, claim)
    if refuses and not pick:
        claim, chosen = first.cues.phrases["rejected"].format(claim=claim), []
    title, detail = title_and_detail(claim, [shortened(each.text, 160) for each in chosen[1:2]])
    return Finding(
        title=title,
        detail=detail,
        quote=text[reply.start : reply.end],
        type=MemoryType.DECISION if chosen else MemoryType.FACT,
        reverses=reverses and bool(chosen),
        minor=not chosen,
    )


def _picked(offered: list[Sentence], reply: Sentence, pick: re.Match[str]) -> list[Sentence]:
    place = _place(reply, pick["label"] or pick["ordinal"] or pick["bare"])
    lines = [list(line) for _, line in groupby(offered, lambda sentence: sentence.line)]
    marked = [(mark, line) for line in lines if (mark := _mark(line[0]))]
    if marked:
        named = [line for mark, line in marked if place < 0 or _place(reply, mark) == place]
        if pick["bare"]:  # "A" does not pick from a numbered list.
            named = [line for mark, line in marked if mark == pick["bare"]]
        return named[-1] if named else []
    if pick["bare"]:
        return []
    options = [line for line in lines if line[0].listed]
    options = options or [[each] for each in offered if each.has("option") or each.has("offer")]
    return options[place] if len(options) > max(place, 1) else []


def _mark(sentence: Sentence) -> str:
    """The number or letter of the option that a line starts."""
    label = _LABEL.match(sentence.plain)
    if label:
        return label[1] or label[2]
    return sentence.listed[0].lower() if sentence.listed[:1].isalnum() else ""


def _place(reply: Sentence, name: str) -> int:
    """Which option `name` means, counted from 0. The last is -1."""
    return next((at for at, cue in enumerate(_PLACES) if reply.cues[cue].find(name)), -1)


def _offered(offered: list[Sentence]) -> list[Sentence]:
    """The last proposal of a way to do things. An offer to do a chore is none."""
    for sentence in reversed(offered[-6:]):
        if len(sentence.text) > LONGEST_SENTENCE or not (offer := sentence.has("offer")):
            continue
        rest = sentence.plain[offer.end() :].lstrip()
        errand = sentence.cues["errand"].find(rest) and not sentence.has("lasting")
        if not errand and sentence.cues["design"].find(rest) and len(content(rest)) > 1:
            return [sentence]
    return []


def _is_firm(reply: Sentence, offered: list[Sentence], proposal: Sentence) -> bool:
    """A bare "ok" agrees only to a question; otherwise it just moves on."""
    asked = any(sentence.asks for sentence in offered if sentence.start >= proposal.start)
    return bool(reply.opens_with("firm_assent")) or (asked and not reply.text)


def _topic(offered: list[Sentence], asked: str, proposal: Sentence) -> str:
    before = [sentence for sentence in offered if sentence.start < proposal.start]
    introduction = [sentence for sentence in before if not sentence.listed][-2:]
    for sentence in [*reversed(introduction), *reversed(sentences_of(asked[-CLOSING:]))]:
        if (found := sentence.has("topic")) and found.lastgroup:
            topic = sentence.text[slice(*found.span(found.lastgroup))].strip()
            if content(topic):
                return topic
    return ""
