"""Notice that an open item has been finished."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.extract.sentence import Sentence
from vaultmem.extract.spoken import sentences_of
from vaultmem.reconcile.stance import content, subject_of
from vaultmem.session import Role, Turn

#: A report of finished work stands at the start of a turn.
OPENING = 800
#: The share of an item's terms that a report has to name: to limit the login page is not to limit
#: the search page. Pairs of Chinese characters also span words, so fewer of them recur.
NAMED, NAMED_UNSPACED = 0.8, 0.55


class OpenItems:
    """The titles of open items, looked up by their terms."""

    def __init__(self, items: Iterable[str]) -> None:
        self._holders: defaultdict[str, set[str]] = defaultdict(set)
        #: The items that the person's last turn told the agent to do.
        self._ordered: list[str] = []
        self.add(items)

    def add(self, items: Iterable[str]) -> None:
        for item in items:
            for term in _work(item):
                self._holders[term].add(item)

    def finished_by(self, turn: Turn) -> list[str]:
        """The items that `turn` reports as done. Give it every turn, in order."""
        if not self._holders:
            return []
        text = turn.text[:OPENING]
        if turn.role is Role.USER:
            self._ordered = []
        elif not (self._ordered or cues.of_text(text)["done"].search(cues.lowered(text))):
            return []
        named = self._named_in(text)
        said = sentences_of(text) if named or self._ordered else []
        done = [item for each in said if _reports(each) for item in self._named_in(each.text)]
        if turn.role is Role.USER:
            orders = (each for each in said if each.has("task") and not each.has("undone"))
            self._ordered = [item for each in orders for item in self._named_in(each.text)]
        elif said and said[0].opens_with("all_done") and not any(s.has("undone") for s in said[:2]):
            done += self._ordered
        return list(dict.fromkeys(done))

    def _named_in(self, text: str) -> list[str]:
        counts: Counter[str] = Counter()
        for term in self._holders.keys() & content(text):
            counts.update(self._holders[term])
        return sorted(item for item, count in counts.items() if count >= _needed(item))


def _reports(sentence: Sentence) -> bool:
    return bool(sentence.has("done")) and not sentence.has("undone") and not sentence.asks


@lru_cache(1 << 14)
def _needed(item: str) -> float:
    terms = len(_work(item))
    share = NAMED if cues.of_text(item).spaced else NAMED_UNSPACED
    return terms if terms <= 3 else max(3, share * terms)


@lru_cache(1 << 14)
def _work(item: str) -> frozenset[str]:
    """The terms that say what is to be done, without the when and the why."""
    item = item[:LONGEST_SENTENCE]
    language, plain = cues.of_text(item), cues.plain(item)
    need = language["need"].find(plain) or language["todo"].find(plain)
    start = need.end() if need and language["later"].find(plain[: need.start()]) else 0
    ends = [
        found.start()
        for cue in ("later", "reason", "afterthought")
        for found in language[cue].find_all(plain)
        if found.start() > (need.end() if need else 0) + 3
    ]
    # The verb is left out: what was to be deleted is reported as removed, or as gone.
    return subject_of(item[start : min(ends, default=len(item))]) - _verbs()


@cache
def _verbs() -> frozenset[str]:
    listed = (cues.of_language(language).words("chore") for language in cues.LANGUAGES)
    return frozenset(term for words in listed for term in content(" ".join(words)))
