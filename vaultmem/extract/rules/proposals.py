"""What the agent proposed and the person took up with "yes" or "the first one"."""

from __future__ import annotations

import re

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE, mentions, shows
from vaultmem.cues.topics import topics
from vaultmem.extract.rules.setting import Setting
from vaultmem.extract.sentence import Sentence, by_line, sentences
from vaultmem.extract.spoken import sentences_of, spoken_lines
from vaultmem.extract.wording import Finding, shortened, title_and_detail, with_topic
from vaultmem.memory import MemoryType
from vaultmem.reconcile.stance import content, subject_of

#: A proposal that is being answered stands in the last lines of the agent's turn.
CLOSING = 2000

_HOUSEKEEPING = frozenset({"testing", "docs", "git", "style"})
_PLACES = ("first", "second", "third", "fourth", "fifth")
_LABEL = re.compile(
    r"(?:(?:option|approach|plan|方案|选项) ?([1-5a-e一二三四五])\W|([1-5a-e])[.)][* ])\W{0,3}"
)


def closing_sentences(text: str, size: int = CLOSING) -> list[Sentence]:
    lines = list(spoken_lines(text))
    since = lines[-1][1] - size if lines else 0
    return list(sentences(text, [(max(start, since), end) for start, end in lines if end > since]))


def open_question(text: str) -> str:
    """The choice that the agent's turn ends by asking for, such as "Where should uploads go"."""
    ending = text[-300:].rstrip()
    said = closing_sentences(ending.rpartition("\n")[2]) if ending.endswith(("?", "？")) else []
    if not said:
        return ""
    last = said[-1]
    asks_choice = last.has("choosing") and subject_of(last.text) and len(last.text) < 100
    return last.text.rstrip("?？") if asks_choice else ""


def answer_to(setting: Setting, asked: str, text: str, reply: Sentence) -> Finding | None:
    """The decision that `reply`, the first sentence of `text`, makes of the agent's last turn.

    `asked` is what the person had said before that turn, which often names the topic.
    """
    proposed = setting.proposed
    pick = reply.opens_with("pick")
    refuses = reply.opens_with("refusal")
    # Whatever its words, a turn of next to nothing that the agent then acts on was a yes.
    acted_on = len(text.encode()) < 50 and setting.confirmed and len(subject_of(text)) < 3
    acted_on = acted_on and not (reply.has("task") or "?" in text or "？" in text)
    assents = pick or refuses or reply.opens_with("assent") or acted_on
    by_name = None if pick or refuses else reply.has("pick_by_name")
    name = by_name["name"] if by_name else reply.text.partition(",")[0]
    bare = len(text) < 80 and len(name.encode()) < 24 and not reply.has("stating")
    if not (assents or by_name or bare):
        return None
    if reply.asks or reply.has("musing") or reply.has("temporary"):
        return None
    ending = proposed[-LONGEST_SENTENCE:]
    sign = "offer" if assents else "choices"
    if not (pick or by_name or mentions(sign, ending)):
        return None
    offered = closing_sentences(proposed, CLOSING if pick or by_name else LONGEST_SENTENCE)
    named = [] if pick or refuses else _named(offered, name)
    picks = bool(pick or named)
    chosen = _picked(offered, reply, pick) if pick else named
    if assents and not picks:
        chosen = _offered(offered, reply)
    if not chosen:
        return None
    first = chosen[0]
    if not (picks or refuses or _is_firm(reply, offered, first) or (acted_on and _advises(first))):
        return None
    quote = text[reply.start : reply.end]
    refused = bool(refuses and not pick)
    return _decision(chosen, offered, asked, quote, picked=picks, refused=refused)


def _decision(
    chosen: list[Sentence],
    offered: list[Sentence],
    asked: str,
    quote: str,
    *,
    picked: bool,
    refused: bool,
) -> Finding | None:
    """The proposal that was `chosen` from the agent's closing sentences, worded to stand alone."""
    first = chosen[0]
    reverses = bool(first.has("change") or first.has("turns_down"))
    # A proposal that answers a complaint takes the place of what was complained of.
    reverses |= shows("trouble", asked[:LONGEST_SENTENCE])
    if lead := _LABEL.match(first.plain) or first.has("offer_lead"):
        first.skip(lead.end())
    claim = first.text.rstrip("?？吗 ")
    if len(content(claim)) < (1 if picked else 2):
        return None
    topic = _topic(offered, asked, first)
    if topic and not set(content(topic)) <= set(content(claim)):
        claim = with_topic(topic, claim)
    if refused:
        title, detail = title_and_detail(first.cues.phrases["rejected"].format(claim=claim))
        return Finding(title=title, detail=detail, quote=quote, type=MemoryType.FACT, minor=True)
    title, detail = title_and_detail(claim, [shortened(each.text, 160) for each in chosen[1:2]])
    kind = MemoryType.DECISION
    return Finding(title=title, detail=detail, quote=quote, type=kind, reverses=reverses)


def _picked(offered: list[Sentence], reply: Sentence, pick: re.Match[str]) -> list[Sentence]:
    place = _place(reply, pick["label"] or pick["ordinal"] or pick["bare"])
    marked = [(mark, line) for line in by_line(offered) if (mark := _mark(line[0]))]
    if marked:
        named = [line for mark, line in marked if place < 0 or _place(reply, mark) == place]
        if pick["bare"] and pick["bare"] in "abcde":  # "A" does not pick from a numbered list.
            named = [line for mark, line in marked if mark == pick["bare"]]
        return named[-1] if named else []
    options = _options(offered)
    return options[place] if len(options) > max(place, 1) else []


def _options(offered: list[Sentence]) -> list[list[Sentence]]:
    """The ways that the agent set side by side, in a list or in prose."""
    for options in (
        [line for line in by_line(offered) if line[0].listed or _mark(line[0])],
        [[each] for each in offered if each.has("option")],
        [[each] for each in offered if each.has("option") or each.has("offer")],
    ):
        if len(options) > 1:
            return options
    return [[each] for each in _alternatives(offered)]


def _named(offered: list[Sentence], name: str) -> list[Sentence]:
    """The one option that the reply repeats a word or two of."""
    terms = subject_of(name)
    # A list of what the agent has done offers nothing.
    if not terms or not any(each.asks or each.has("choices") for each in offered):
        return []
    for options in ([[each] for each in _alternatives(offered)], _options(offered)):
        named = [option for option in options if terms <= subject_of(option[0].text)]
        if len(named) == 1:
            option = named[0][0]
            return [] if option.has("errand") and not option.has("design") else named[0]
    return []


def _alternatives(offered: list[Sentence]) -> list[Sentence]:
    """The two sides of a closing "should I use RabbitMQ or SQS for the queue"."""
    for sentence in reversed(offered[-3:]):
        if not (either := sentence.has("either")):
            continue
        lead = sentence.has("offer_lead")
        start = max(lead.end() if lead else 0, sentence.plain.rfind(":", 0, either.start()) + 1)
        text = sentence.text.rstrip("?？.。")
        first, second = text[start : either.start()].strip(), text[either.end() :].strip()
        # Without a comma, both share the verb before them and the purpose after them.
        if sentence.cues.spaced and " " in first and not first.endswith(","):
            scope = sentence.cues["scope"].find(cues.plain(second))
            if len(second[: scope.start() if scope else None].split()) == 1:
                purpose = second[scope.start() :] if scope else ""
                first, second = f"{first} {purpose}", f"{first.rpartition(' ')[0]} {second}"
        return [Sentence(each, cues.plain(each), sentence.start) for each in (first, second)]
    return []


def _mark(sentence: Sentence) -> str:
    """The number or letter of the option that a line starts."""
    label = _LABEL.match(sentence.plain)
    if label:
        return label[1] or label[2]
    return sentence.listed[0].lower() if sentence.listed[:1].isalnum() else ""


def _place(reply: Sentence, name: str) -> int:
    """Which option `name` means, counted from 0. The last is -1."""
    return next((at for at, cue in enumerate(_PLACES) if reply.cues[cue].find(name)), -1)


def _offered(offered: list[Sentence], reply: Sentence) -> list[Sentence]:
    """The last proposal of a way to do things. An offer to do a chore is none."""
    for at, sentence in reversed(list(enumerate(offered))[-6:]):
        if len(sentence.text) > LONGEST_SENTENCE or not (offer := sentence.has("offer")):
            continue
        rest = sentence.plain[offer.end() :].lstrip()
        advised = _advises(sentence)
        if not advised and reply.has("defers") and any(map(_advises, offered[:at])):
            continue
        if advised and not subject_of(rest):  # "I recommend this one."
            return [each for each in offered[:at][-1:] if each.line == sentence.line]
        # "I could add a gateway" is a design if the person weighs it; "shall I" asks for leave.
        weighed = reply.opens_with("approval") and not sentence.asks
        weighed = weighed and _HOUSEKEEPING.isdisjoint(topics(rest))
        if sentence.asks and sentence.has("either"):  # "Yes" does not say which.
            return []
        errand = sentence.cues["errand"].find(rest) and not (weighed or sentence.has("lasting"))
        is_design = advised or sentence.cues["design"].find(rest)
        if is_design and not errand and len(content(rest)) > 1:
            return [sentence]
    return []


def _advises(sentence: Sentence) -> bool:
    offer = sentence.has("offer")
    return bool(offer and sentence.cues["advice"].find(offer[0]))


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
            if content(topic) and not shows("no_topic", topic):
                return topic
    return ""
