"""What a statement is for and against, as sets of terms."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from msgspec import Struct

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE, Cues
from vaultmem.cues.topics import is_tool, unified
from vaultmem.words import STOP_WORDS, is_unspaced

_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
_NAME = re.compile(r"(?<= )[A-Z]\w*[a-z]\w*|\d+")
_LATIN = re.compile(r"\w+", re.ASCII)
_LETTER = re.compile(r"(?<=\w )[AI]\b")
_CLAUSE_END = re.compile(r"[,;:.!?](?= |$)|[(—–，。；！？（：]")
_CLAUSE_START = re.compile(r"[^，。；！,;!]*$")


class Stance(Struct, frozen=True):
    #: The terms of the title, in order.
    said: tuple[str, ...]
    #: Those that it is for, and those that it turns down.
    chosen: frozenset[str]
    rejected: frozenset[str]
    #: The terms of the title and the detail, and those that either turns down.
    mentioned: frozenset[str]
    dropped: frozenset[str]
    #: Those that it opens with, which tend to name its subject.
    head: frozenset[str]
    #: Those that name a product or give a number.
    particulars: frozenset[str]
    negative: bool
    #: It turns one thing down in favour of another.
    contrasts: bool
    #: The order of its terms matters, as in "from A to B".
    directed: bool
    numbers: tuple[str, ...]
    #: It is worded as a change, as an exception, or as a guess.
    changes: bool
    partial: bool
    unsure: bool
    #: In "use Redis for sessions", the job is sessions.
    job: frozenset[str]
    #: The title with its one measured value left out, if it has one.
    setting: tuple[str, ...]


def content(text: str) -> list[str]:
    """The terms that carry the meaning of `text`."""
    light, light_runs = _light()
    # In "plan A" the letter is a name.
    text = _LETTER.sub(r"\g<0>\g<0>", text)
    if not text.isascii():
        text = light_runs.sub(" ", text)
    return [term for term in unified(text) if term not in light]


def subject_terms(found: frozenset[str]) -> frozenset[str]:
    """Those of the terms that can name a subject."""
    return frozenset(
        term
        for term in found - STOP_WORDS
        if not term[0].isdigit() and (len(term) > 1 or not is_unspaced(term))
    )


@lru_cache(1 << 10)
def subject_of(text: str) -> frozenset[str]:
    return subject_terms(frozenset(content(text[:LONGEST_SENTENCE])))


def given_up(text: str) -> list[str]:
    """The phrases that `text` turns down, such as "yarn" in "pnpm instead of yarn"."""
    text = text[:LONGEST_SENTENCE]
    language, plain = cues.of_text(text), cues.plain(text)
    phrases = []
    for marker in language["turns_down"].find_all(plain):
        rest = plain[marker.end() : marker.end() + 80]
        end = _scope_end(language, rest)
        phrases.append(text[marker.end() : marker.end() + end].strip())
    for marker in language["turned_down"].find_all(plain):
        before = text[max(0, marker.start() - 30) : marker.start()]
        phrases += _CLAUSE_START.findall(before)[:1]
    return phrases


@lru_cache(1 << 14)
def stance(title: str, detail: str = "") -> Stance:
    language, plain = cues.of_text(title), cues.plain(title[:LONGEST_SENTENCE])
    whole = f"{plain} {cues.plain(detail[:LONGEST_SENTENCE])}".rstrip()
    said, against = content(title), given_up(title)
    reasons = content(detail)
    turned_down = content(" ; ".join(against))
    # A term that is also said outside the negation is the subject: "logs as JSON, not text logs".
    rejected = frozenset(
        term for term in turned_down if said.count(term) <= turned_down.count(term)
    )
    chosen = frozenset(said) - rejected
    dropped = rejected.union(content(" ; ".join(given_up(detail)))) - chosen if detail else rejected
    return Stance(
        said=tuple(said),
        chosen=chosen,
        rejected=rejected,
        mentioned=frozenset(said + reasons),
        dropped=dropped,
        head=frozenset([*_head(said), *_head(reasons)[:2]]),
        particulars=chosen & _particulars(title, chosen, language),
        negative=bool(against),
        contrasts=bool(language["contrast"].find(plain)),
        directed=bool(language["direction"].find(plain)),
        numbers=tuple(_NUMBER.findall(title)),
        changes=bool(language["change"].find(whole)),
        partial=bool(language["partial"].find(plain)),
        unsure=bool(language["doubt"].find(plain)),
        job=_job(language, title, plain),
        setting=_setting(language, title, plain),
    )


def _particulars(title: str, chosen: frozenset[str], language: Cues) -> set[str]:
    names = (_NAME if language.spaced else _LATIN).findall(title, 0, LONGEST_SENTENCE)
    return {*content(" ".join(names)), *filter(is_tool, chosen)}


def _head(said: list[str]) -> list[str]:
    subject = subject_terms(frozenset(said[:12]))
    return [term for term in said[:12] if term in subject][:3]


def _scope_end(language: Cues, rest: str) -> int:
    ends = (language["scope_end"].find(rest), _CLAUSE_END.search(rest))
    return min((end.start() for end in ends if end), default=len(rest))


def _job(language: Cues, title: str, plain: str) -> frozenset[str]:
    frame = language["frame"].find(plain)
    for name, found in frame.groupdict().items() if frame else ():
        if frame and found and name.startswith("job"):
            return frozenset(content(title[slice(*frame.span(name))]))
    return frozenset()


def _setting(language: Cues, title: str, plain: str) -> tuple[str, ...]:
    """In "service 12 listens on port 8012", 8012 is a value and 12 is part of a name."""
    for number in reversed(list(_NUMBER.finditer(plain))[-3:]):
        before = title[: number.start()]
        link = language["before_value"].find(plain[: number.start()][-20:])
        # A number that follows the first word is a name: "port 8012 is taken".
        if link and content(before[: len(before) - len(link[0])]):
            return (*content(before), "", *content(title[number.end() :]))
    return ()


@cache
def _light() -> tuple[frozenset[str], re.Pattern[str]]:
    spaced = frozenset(unified(" ".join(cues.of_language("en").words("light"))))
    runs = sorted(cues.of_language("zh").words("light"), key=len, reverse=True)
    return spaced, re.compile("|".join(runs))
