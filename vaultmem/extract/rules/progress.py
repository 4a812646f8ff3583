"""Notice that an open item has been finished."""

from __future__ import annotations

from functools import lru_cache

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.extract.spoken import sentences_of
from vaultmem.reconcile.stance import content, subject_terms

#: A report of finished work stands at the start of a turn.
OPENING = 1500
#: The share of an item's terms that the report has to name.
NAMED = 0.6


def finishes(text: str, items: list[str]) -> list[str]:
    """Those of the open items that `text` reports as done."""
    text = text[:OPENING] if items else ""
    lowered = cues.lowered(text)
    near = [item for item in items if _is_named(item, lowered)]
    if not near:
        return []
    reports = [
        " ".join(content(sentence.text))
        for sentence in sentences_of(text)
        if sentence.has("done") and not sentence.has("undone") and not sentence.asks
    ]
    return [item for item in near if any(_is_named(item, report) for report in reports)]


def _is_named(item: str, text: str) -> bool:
    roots = _roots(item)
    named = sum(root in text for root in roots)
    return bool(roots) and named >= max(NAMED * len(roots), min(2, len(roots)))


@lru_cache(1 << 12)
def _roots(item: str) -> tuple[str, ...]:
    """The starts of the words that say what is to be done, without the when and the why."""
    item = item[:LONGEST_SENTENCE]
    language, plain = cues.of_text(item), cues.plain(item)
    needs = language["need"].find(plain) or language["todo"].find(plain)
    ends = [
        found.start()
        for cue in ("later", "reason", "afterthought")
        for found in language[cue].find_all(plain)
        if found.start() > (needs.end() if needs else 0) + 3
    ]
    start = needs.end() if needs and language["later"].find(plain[: needs.start()]) else 0
    work = item[start : min(ends, default=len(item))]
    # The verb is left out: what was to be deleted is reported as removed, or as gone.
    found = subject_terms(frozenset(content(work))) - _verbs()
    return tuple(term.rstrip("ie") if len(term) > 3 else term for term in found)


@lru_cache(1)
def _verbs() -> frozenset[str]:
    listed = (cues.of_language(language).words("chore") for language in cues.LANGUAGES)
    return frozenset(term for words in listed for term in content(" ".join(words)))
