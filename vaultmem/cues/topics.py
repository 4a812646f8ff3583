"""What a text is about, and which well-known tools stand in for each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cache

from vaultmem.cues import LONGEST_SENTENCE, load
from vaultmem.words import terms

_SPELLINGS = {"postgresql": "postgr", "pg": "postgr", "mongo": "mongodb", "k8s": "kubernet"}


def unified(text: str) -> list[str]:
    """The terms of `text`, with one spelling for each tool, whatever its capitals."""
    return [_SPELLINGS.get(term, term) for term in terms(text.lower())]


def spellings(term: str) -> list[str]:
    """The terms that `unified` turns into this one."""
    return [term, *(other for other, usual in _SPELLINGS.items() if usual == term)]


def topics(text: str, limit: int = 2) -> tuple[str, ...]:
    """The topics of `text`, the most named first."""
    known = _topic_of_name(text.isascii())
    found = unified(text[:LONGEST_SENTENCE])
    named = Counter(
        topic
        for at, term in enumerate(found)
        if term in known
        for name, topic in known[term].items()
        if tuple(found[at : at + len(name)]) == name
    )
    return tuple(topic for topic, _ in named.most_common(limit))


def rivals(found: Iterable[str]) -> set[str]:
    """The terms of the tools that do the same job as one of these terms."""
    chosen = set(found)
    known = _rivals_of_term(all(map(str.isascii, chosen)))
    return {rival for term in chosen & known.keys() for rival in known[term]} - chosen


def is_tool(term: str) -> bool:
    return term in _rivals_of_term(term.isascii())


def names_tool(text: str) -> bool:
    return any(map(is_tool, unified(text)))


@cache
def everyday(ascii_only: bool) -> frozenset[str]:
    """The terms that any two sentences may share by chance."""
    return frozenset(unified(" ".join(_words(load("topics_everyday")["words"], ascii_only))))


def _words(listed: str, ascii_only: bool) -> list[str]:
    """Analysing Chinese takes milliseconds to set up, which an English text need not pay."""
    return [word for word in listed.split() if word.isascii() or not ascii_only]


@cache
def _topic_of_name(ascii_only: bool) -> dict[str, dict[tuple[str, ...], str]]:
    """The terms of each name and its topic, by the first of those terms."""
    known: dict[str, dict[tuple[str, ...], str]] = {}
    for topic, entry in load("topics").items():
        for word in _words(" ".join([entry["words"], *entry["rivals"]]), ascii_only):
            name = tuple(unified(word.replace("_", " ")))
            known.setdefault(name[0], {})[name] = topic
    return known


@cache
def _rivals_of_term(ascii_only: bool) -> dict[str, frozenset[str]]:
    # The first term of a joined name is the whole of it: github_actions is not github.
    families = (
        frozenset(unified(word)[0] for word in _words(family, ascii_only))
        for entry in load("topics").values()
        for family in entry["rivals"]
    )
    return {term: family for family in families for term in family}
