"""What a statement is for and against, as sets of terms."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from msgspec import Struct

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE, Cues
from vaultmem.cues.topics import everyday, is_tool, topics, unified
from vaultmem.words import STOP_WORDS, is_unspaced

_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
_NAME = re.compile(r"(?<= )[A-Z][A-Z]*+[a-z][\w.]*+|\d+")
_LATIN = re.compile(r"\w+", re.ASCII)
_LETTER = re.compile(r"(?<=\w )[AI]\b")
CLAUSE_END = re.compile(r"[,;:.!?](?= |$)|[(—–，。；！？（：]")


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
    #: Its words of change say more than "now".
    reverses: bool
    #: The first terms after its words of change, which say what is changed to.
    target: tuple[str, ...]
    #: It allows something, or names one of several: "we also support MySQL".
    permits: bool
    besides: bool
    #: In "use Redis for sessions", the job is sessions.
    job: tuple[str, ...]
    #: The job is one of the tool's jobs, and not its kind, as "package manager" is.
    scoped: bool
    #: In "refresh tokens expire after a day", the subject is refresh tokens.
    subject: tuple[str, ...]
    #: The terms without a closing "on release branches".
    core: frozenset[str]
    #: The kind of value that it gives, such as a duration, and the terms around that value.
    kind: str
    setting: tuple[str, ...]


def content(text: str) -> list[str]:
    """The terms that carry the meaning of `text`."""
    # In "plan A" the letter is a name.
    text = _LETTER.sub(r"\g<0>\g<0>", text)
    if not text.isascii():
        text = _light_runs().sub(" ", text)
    light = _light()
    return [term for term in unified(text) if term not in light]


def subject_terms(found: frozenset[str]) -> frozenset[str]:
    """Those of the terms that can name a subject."""
    return frozenset(
        term
        for term in found - _vague("en")
        if not term[0].isdigit() and (term.isascii() or _can_name(term))
    )


def _can_name(term: str) -> bool:
    return term not in _vague("zh") and (len(term) > 1 or not is_unspaced(term))


@lru_cache(1 << 10)
def subject_of(text: str) -> frozenset[str]:
    return subject_terms(frozenset(content(text[:LONGEST_SENTENCE])))


@lru_cache(1 << 12)
def telling(text: str) -> frozenset[str]:
    """The terms of `text` that two statements would hardly share by chance."""
    found = frozenset(content(text[: 2 * LONGEST_SENTENCE]))
    common = everyday(text.isascii())
    return frozenset(
        term
        for term in subject_terms(found) - common
        # A pair of characters with a particle or a numeral in it straddles two words.
        if len(term) > 1 and (term.isascii() or common.isdisjoint(term))
    )


def given_up(text: str) -> list[str]:
    """The phrases that `text` turns down, such as "yarn" in "pnpm instead of yarn"."""
    return [phrase for _, phrase in _refusals(text)]


def _refusals(text: str) -> list[tuple[str, str]]:
    """Each pair of the words that turn something down, and that thing."""
    text = text[:LONGEST_SENTENCE]
    language, plain = cues.of_text(text), cues.plain(text)
    found = []
    markers = language["turns_down"].find_all(plain)
    if (leaves := language["leaves"].find_all(plain)) and language["change"].find(plain):
        markers += leaves
    for marker in markers:
        end = marker.end() + _scope_end(language, plain[marker.end() : marker.end() + 80])
        found.append((marker[0], text[marker.end() : end].strip()))
    for marker in language["turned_down"].find_all(plain):
        before = text[max(0, marker.start() - 30) : marker.start()]
        found.append((marker[0], CLAUSE_END.split(before)[-1].strip()))
    return found


@lru_cache(1 << 14)
def stance(title: str, detail: str = "") -> Stance:
    language, plain = cues.of_text(title), cues.plain(title[:LONGEST_SENTENCE])
    reason = language["reason"].find(plain)
    if reason and reason.start() > (8 if language.spaced else 4):
        at = reason.start()
        title, detail, plain = title[:at], f"{title[at:]}. {detail}", plain[:at].rstrip()
    whole = f"{plain} {cues.plain(detail[:LONGEST_SENTENCE])}".rstrip()
    said, against = content(title), _refusals(title)
    reasons = content(detail)
    turned_down = content(" ; ".join(phrase for _, phrase in against))
    # A term that is also said outside the negation is the subject: "logs as JSON, not text logs".
    rejected = frozenset(
        term for term in turned_down if said.count(term) <= turned_down.count(term)
    )
    chosen = frozenset(said) - rejected - {*content(" ; ".join(marker for marker, _ in against))}
    dropped = rejected.union(content(" ; ".join(given_up(detail)))) - chosen if detail else rejected
    changes = language["change"].find_all(whole)
    job = _named_part(language["frame"].find(plain), title)
    scope = language["scope"].find(plain)
    kind, setting = _setting(language, title, plain)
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
        changes=bool(changes),
        partial=bool(language["partial"].find(plain)),
        unsure=bool(language["doubt"].find(plain)),
        reverses=any(not language["recent"].find(found[0]) for found in changes),
        target=tuple(content(title[changes[0].end() :])[:2]) if changes else (),
        permits=bool(language["permits"].find(plain)),
        besides=bool(language["besides"].find(plain)),
        job=tuple(content(job)),
        scoped=bool(content(job)) and not {*topics(job)} & {*topics(title.replace(job, " "))},
        subject=tuple(content(_named_part(language["subject"].find(plain), title))),
        core=frozenset(content(title[: scope.start()]) if scope else said),
        kind=kind,
        setting=setting,
    )


def _particulars(title: str, chosen: frozenset[str], language: Cues) -> set[str]:
    names = (_NAME if language.spaced else _LATIN).findall(title, 0, LONGEST_SENTENCE)
    return {*content(" ".join(names)), *filter(is_tool, chosen)}


def _head(said: list[str]) -> list[str]:
    subject = subject_terms(frozenset(said[:12]))
    return [term for term in said[:12] if term in subject][:3]


def _scope_end(language: Cues, rest: str) -> int:
    ends = (language["scope_end"].find(rest), CLAUSE_END.search(rest))
    return min((end.start() for end in ends if end), default=len(rest))


def _named_part(found: re.Match[str] | None, title: str) -> str:
    return title[slice(*found.span(found.lastgroup))] if found and found.lastgroup else ""


def _setting(language: Cues, title: str, plain: str) -> tuple[str, tuple[str, ...]]:
    """In "service 12 listens on port 8012", 8012 is a value and 12 is part of a name."""
    if version := language["version"].find(plain):
        return "version", (*content(_named_part(version, title)), "")
    for found in language["value"].find_all(plain)[-1:]:
        kind = found.lastgroup or ""
        start, end = found.span(kind)
        # What a statement opens with is a name: "port 8012 is taken".
        if kind == "name" or content(title[: found.start()]):
            return kind, (*content(title[:start]), "", *content(title[end:]))
    return "", ()


@cache
def _vague(language: str) -> frozenset[str]:
    return STOP_WORDS.union(unified(" ".join(cues.of_language(language).words("vague"))))


@cache
def _light() -> frozenset[str]:
    return frozenset(unified(" ".join(cues.of_language("en").words("light"))))


@cache
def _light_runs() -> re.Pattern[str]:
    runs = sorted(cues.of_language("zh").words("light"), key=len, reverse=True)
    return re.compile("|".join(runs))
