"""What ties a prompt to a memory: shared words, shared subjects and likeness of meaning."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from vaultmem import words
from vaultmem.index.embedding import Embedder
from vaultmem.index.passages import type_label
from vaultmem.index.postings import RowNumbers
from vaultmem.index.reader import Index
from vaultmem.index.vectors import Floats
from vaultmem.memory import MemoryType
from vaultmem.recall import examples
from vaultmem.reconcile.stance import content

#: What each signal is worth. They were fitted on the labelled projects in tests/data/projects.
WORD, CHARACTER, SUBJECT, MEANING = 0.05, 0.025, 0.11, 0.08
#: In a larger vault than this, many memories share each subject, so that says less: by this power.
USUAL_COUNT, SUBJECT_FADING = 15, 0.25
#: Two texts that are each this many spreads like one subject have that in common, at this worth.
NEAR_SUBJECT, SHARED_NEARNESS = 1.5, 0.05
#: The share of that which is left to a word like "use" or "always", of which any rule is made.
LIGHT = 0.3
#: What a memory gains by having all of a prompt's words. Half of them give a quarter of it.
COVERAGE = 0.3
#: Where the model cannot speak, words and subjects stand in for it.
WITHOUT_MEANING = 1.8
#: A small vault cannot tell which words are common, so the example prompts count as memories too:
#: this many of them, each at this weight.
PRIOR_MEMORIES, EXAMPLE_WEIGHT = 50, 1 / 3
#: In terms. A longer memory shares words with more prompts by chance.
USUAL_LENGTH = 40
#: How many rows of a large vault each way of looking picks out to be scored in full.
SHORTLIST = 150
#: About how many example prompts are embedded to learn what likeness comes by chance.
BACKGROUND_PROMPTS = 100


class Evidence(NamedTuple):
    """One number a row for each signal."""

    rows: RowNumbers
    words: Floats
    subjects: Floats
    meaning: Floats
    #: No signal of its own: the share of the prompt's words, by worth, that the memory has.
    share: Floats


class Question:
    """A prompt, or a part of a long one."""

    def __init__(self, text: str) -> None:
        self.text = text
        keywords = dict.fromkeys(words.keywords(text), WORD)
        weights = dict.fromkeys(words.characters(text), CHARACTER) | keywords
        self.terms = {
            term: weight * (1 if content(term) else LIGHT)
            for term, weight in weights.items()
            if term not in words.STOP_WORDS
        }
        self.subjects = examples.subjects_of(self.terms)
        # Each further word is one more chance of a coincidence.
        self._damping = (len(keywords) + 1) ** -0.25

    def weigh(self, index: Index, embedder: Embedder | None) -> Evidence:
        """The evidence for those of the active memories in `index` that may have any."""
        by_words, by_subjects = np.zeros((2, index.size), np.float32)
        possible = 1e-9
        for term, weight in self.terms.items():
            rows = holders(index, term)
            worth = weight * _rarity(index, term, rows)
            by_words[rows] += worth
            possible += worth
        share = by_words / np.float32(possible)
        by_words += COVERAGE * np.square(share)
        fading = min(1, USUAL_COUNT / len(index.active_memories)) ** SUBJECT_FADING
        for subject, sureness in self.subjects.items():
            rows = rows_about(index, subject)
            by_subjects[rows] += SUBJECT * fading * sureness * _rarity(index, subject, rows)
        query = self._vector(embedder) if len(index.passage_vectors) else None
        rows = _shortlist(index, by_words + by_subjects, query)
        scale = self._damping * np.minimum(USUAL_LENGTH / index.rows.length[rows].clip(1), 1) ** 0.5
        meaning = np.zeros(len(rows), np.float32)
        covered = np.zeros(len(rows), bool)
        if embedder and query is not None:
            vectors = index.vectors(rows)
            covered |= vectors.any(axis=1)
            unspaced = "CJK" in embedder.model.scripts and bool(words.characters(self.text))
            meaning = _background(embedder, unspaced).likeness(vectors, query) * covered
        scale = scale * np.where(covered, 1, WITHOUT_MEANING)
        return Evidence(
            rows, by_words[rows] * scale, by_subjects[rows] * scale, meaning, share[rows]
        )

    def shared_with(self, index: Index, row: int) -> tuple[list[str], list[str]]:
        """The terms, and the names of the subjects, that the memory in `row` has too."""
        terms = [term for term in self.terms if row in index.postings(term)[0]]
        subjects = [subject for subject in self.subjects if row in rows_about(index, subject)]
        return terms, [examples.name_of(subject) for subject in sorted(subjects)]

    def _vector(self, embedder: Embedder | None) -> Floats | None:
        if not embedder or not embedder.covers(self.text):
            return None
        vector: Floats = embedder.encode([self.text])[0]
        return vector if vector.any() else None


def holders(index: Index, term: str) -> RowNumbers:
    """The active memories that have `term`."""
    return _active(index, index.postings(term)[0])


def rows_about(index: Index, subject: int) -> RowNumbers:
    known = index.derived(_subject_rows)
    if subject not in known:
        terms = examples.subjects()[subject]
        # "What is left?" asks for the open items, however they are worded.
        labels = (
            [type_label(MemoryType.TODO)] if examples.name_of(subject) == MemoryType.TODO else []
        )
        rows = np.concatenate([index.postings(term)[0] for term in [*terms, *labels]])
        known[subject] = _active(index, np.flatnonzero(np.bincount(rows, minlength=1)))
    return known[subject]


def _subject_rows(_: Index) -> dict[int, RowNumbers]:
    return {}


def _active_mask(index: Index) -> np.ndarray:
    mask = np.zeros(index.size, bool)
    mask[index.active_memories] = True
    return mask


def _active(index: Index, rows: RowNumbers) -> RowNumbers:
    active: RowNumbers = rows[index.derived(_active_mask)[rows]]
    return active


def _rarity(index: Index, key: str | int, rows: Sequence[int] | RowNumbers) -> float:
    count = len(rows) + EXAMPLE_WEIGHT * (1 + examples.usual_count(key))
    return max(0.0, log((PRIOR_MEMORIES + len(index.active_memories)) / count))


def _shortlist(index: Index, scores: Floats, query: Floats | None) -> RowNumbers:
    rows = index.active_memories
    if len(rows) <= 2 * SHORTLIST:
        return rows
    best = np.argpartition(-scores[rows], SHORTLIST)[:SHORTLIST]
    if query is not None:
        distances = index.passage_vectors.distances(query[None])[0][rows]
        best = np.concatenate([best, np.argpartition(distances, SHORTLIST)[:SHORTLIST]])
    return rows[np.flatnonzero(np.bincount(best))]


class Background:
    """How a model sees ordinary prompts. Likeness is measured against it, so it suits any model."""

    def __init__(self, embedder: Embedder, unspaced: bool) -> None:
        prompts = [text for text in examples.prompts() if text.isascii() != unspaced]
        vectors = embedder.encode(prompts[:: len(prompts) // BACKGROUND_PROMPTS])
        self._centre = vectors.mean(axis=0)
        vectors -= self._centre
        self._spread = max(
            float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].std()), 0.01
        )
        subjects = embedder.encode(examples.subject_words(unspaced))
        self._subjects = (subjects - subjects.mean(axis=0)).T / self._spread

    def likeness(self, vectors: Floats, query: Floats) -> Floats:
        vectors, query = vectors - self._centre, query - self._centre
        near, near_query = (
            np.maximum(v @ self._subjects - NEAR_SUBJECT, 0) for v in (vectors, query)
        )
        direct = vectors @ query / self._spread
        likeness: Floats = MEANING * direct + SHARED_NEARNESS * np.sqrt(near @ near_query)
        return likeness


_background = lru_cache(4)(Background)
