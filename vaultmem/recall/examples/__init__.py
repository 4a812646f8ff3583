"""What recall knows before it has seen a vault: ordinary prompts, and words by subject."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cache
from itertools import chain, pairwise
from math import log, sqrt
from pathlib import Path

from vaultmem import words

#: Added to each count, so that a word seen once does not settle a prompt's kind.
SMOOTHING = 0.3
#: Asides are short, and requests for work are longer.
LENGTH, USUAL_FEATURES = 0.8, 20


def project_leaning(prompt: str) -> float:
    """Above 0 if `prompt` is worded like work on a project, below 0 if like a general question.

    This is naive Bayes over words and pairs of words, damped by the prompt's length.
    """
    features, odds = _features(prompt), _odds()
    count = len(features) or 1
    wording = sum(odds.get(feature, 0.0) for feature in features) / sqrt(count)
    return wording + LENGTH * min(max(log(count / USUAL_FEATURES), -0.5), 0.5)


def subjects_of(terms: set[str]) -> set[int]:
    """The subjects that `terms` touch, as places in `subjects()`."""
    known = _subjects_by_term()
    return {subject for term in terms for subject in known.get(term, ())}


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
    return [words.terms(line) for line in _lines("subjects")]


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
