"""What recall knows before it has seen a vault: ordinary prompts, and words by subject."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, pairwise
from math import log, sqrt
from pathlib import Path

from vaultmem import words

#: Added to each count, so that a word seen once does not settle a prompt's kind.
SMOOTHING = 0.3
#: Asides are short, and requests for work are longer.
LENGTH, USUAL_FEATURES = 2.7, 20
#: What a word like "lunch" or "vim" takes from a prompt's leaning, and how many of them count.
ASIDE, MOST_ASIDES = 1.1, 2


def project_leaning(prompt: str, is_familiar: Callable[[str], bool]) -> float:
    """Above 0 if `prompt` reads like work on a project, below 0 if like a general question.

    `is_familiar` tells the project's own terms: "recipe" is no aside in a cooking app.
    """
    features = _features(prompt)
    # Text without spaces gives each character twice: alone, and in a pair.
    count = max(1, len(features) - len(set(words.characters(prompt))) / 2)
    length = min(max(log(count / USUAL_FEATURES), -0.5), 0.5)
    # The examples say nothing of a prompt in another language, bar a few words by chance.
    known = min(1, 4 * len(features & _odds().keys()) / max(1, len(features))) ** 2
    asides = sum(terms <= features and not all(map(is_familiar, terms)) for terms in _asides())
    return known * (wording(prompt) + LENGTH * length) - ASIDE * min(asides, MOST_ASIDES)


def wording(prompt: str) -> float:
    """The part of the leaning that the examples give: naive Bayes over words and pairs of words."""
    features, odds = _features(prompt), _odds()
    return sum(odds.get(feature, 0.0) for feature in features) / sqrt(len(features) or 1)


def subjects_of(terms: Iterable[str]) -> dict[int, float]:
    """How surely `terms` touch each subject, by its place in `subjects()`.

    A word of several subjects is shared among them. A second word of one subject adds half.
    """
    found: dict[int, float] = {}
    for touched in filter(None, map(_subjects_by_term().get, terms)):
        for subject in touched:
            found[subject] = min(found.get(subject, 0) + 1 / len(touched), 1.5)
    return found


def usual_count(key: str | int) -> int:
    """How many of the example prompts hold this term, or touch this subject."""
    return _usual_counts()[key]


def prompts() -> list[str]:
    return _lines("general") + _lines("project")


def name_of(subject: int) -> str:
    return _lines("subjects")[subject].partition(" ")[0]


def subject_words(unspaced: bool) -> list[str]:
    """Each subject's Chinese words, or its English ones, as one text."""
    lines = (line.split() for line in _lines("subjects"))
    return [" ".join(word for word in line if word.isascii() != unspaced) for line in lines]


@cache
def subjects() -> list[list[str]]:
    """The terms of each subject."""
    return [list(dict.fromkeys(words.terms(line))) for line in _lines("subjects")]


@cache
def _asides() -> set[frozenset[str]]:
    return {frozenset(words.terms(word)) for line in _lines("asides") for word in line.split()}


@cache
def _lines(name: str) -> list[str]:
    text = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def _features(prompt: str) -> set[str]:
    terms = words.terms(prompt)
    # The terms of a script without spaces are pairs already.
    pairs = (f"{one} {two}" for one, two in pairwise(["^", *terms]) if (one + two).isascii())
    return {*terms, *pairs, *words.characters(prompt)}


@cache
def _examples(name: str) -> list[set[str]]:
    return [_features(line) for line in _lines(name)]


@cache
def _odds() -> dict[str, float]:
    general, project = (Counter(chain(*_examples(name))) for name in ("general", "project"))
    balance = sqrt(general.total() / project.total())
    return {
        key: log((project[key] * balance + SMOOTHING) / (general[key] / balance + SMOOTHING))
        for key in general.keys() | project.keys()
    }


@cache
def _subjects_by_term() -> dict[str, list[int]]:
    found = defaultdict(list)
    for subject, terms in enumerate(subjects()):
        for term in terms:
            found[term].append(subject)
    return dict(found)


@cache
def _usual_counts() -> Counter[str | int]:
    examples = _examples("general") + _examples("project")
    return Counter(chain(*examples, *map(subjects_of, examples)))
