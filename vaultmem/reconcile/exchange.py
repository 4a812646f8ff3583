"""Find the memory that a change of course is about, from all that was said around it.

People seldom word a new choice like the old one. But the complaint that led to it, the proposal
and the agent's reply between them name the old one, and match no other memory as well.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Set
from math import inf

from vaultmem.cues import shows
from vaultmem.cues.topics import rivals
from vaultmem.memory import Candidate, Memory, MemoryType
from vaultmem.reconcile.compare import adds_to, differ_in_subject, stands_beside
from vaultmem.reconcile.stance import CLAUSE_END, Stance, stance, telling

#: What a term counts for, by where it was said.
TITLE, AROUND, REPLY = 1.0, 0.7, 0.4
#: How many times more it counts if the old title opens with it, or if it names the old choice.
OPENING, NAME = 1.4, 1.6
#: What a match gains where each side gives a value, or each names a tool for the same job.
ALTERNATIVE = 0.6
#: The match that is needed with several signs of a change of course, and with only one.
SLIGHT, CLEAR = 1.3, 1.9
#: How much more it takes to retire a rule.
RULE = 1.0
#: The best match must be this many times the next.
MARGIN = 1.3

MEASURES = ("duration", "amount")
RULES = (MemoryType.CONVENTION, MemoryType.PREFERENCE)
#: A plan changes nothing yet, and a lesson stays true when the choice that taught it is gone.
NO_CHOICES = (MemoryType.TODO, MemoryType.GOTCHA)


class Exchange:
    """A candidate in its conversation."""

    def __init__(self, candidate: Candidate, new: Stance) -> None:
        self._candidate, self._new = candidate, new
        #: Each term with what it counts for. There are none unless something was changed.
        self.terms: dict[str, float] = {}
        #: The person used words of change, and did not just state something after a complaint.
        self.worded = False
        if not candidate.occasion or candidate.type in NO_CHOICES:
            return
        worded = stance(candidate.title, candidate.detail).changes
        self.worded = worded or shows("change", candidate.quote)
        if not (candidate.reverses or self.worded):
            return
        self._title = telling(candidate.title)
        around = telling(candidate.occasion) | telling(candidate.detail)
        # People give a reason for going back on something. A bare statement has only its wording.
        if around - self._title or len(CLAUSE_END.findall(candidate.occasion[:-1])) > 1:
            self.terms = (
                dict.fromkeys(telling(candidate.reply), REPLY)
                | dict.fromkeys(around, AROUND)
                | dict.fromkeys(self._title, TITLE)
            )

    def replaced(self, near: Iterable[Memory]) -> list[Memory]:
        """The one memory that it replaces, or the several that it matches equally well."""
        shared = {memory: self._shared(memory) for memory in near if self._may_be_about(memory)}
        holders = Counter(term for terms in shared.values() for term in terms)
        matches = {
            memory: sum(weight / holders[term] ** 0.5 for term, weight in terms.items())
            + ALTERNATIVE * self._is_alternative(memory)
            for memory, terms in shared.items()
            if terms and self._can_replace(memory, terms.keys())
        }
        enough = {memory: m for memory, m in matches.items() if m >= self._needed(memory)}
        top = max(enough.values(), default=0)
        best = [memory for memory, match in enough.items() if match * MARGIN > top]
        # Several matches by one word are chance, and not worth a review.
        return best if len(best) == 1 or all(len(shared[memory]) > 1 for memory in best) else []

    def _may_be_about(self, memory: Memory) -> bool:
        # Within one session, the turns around a claim are full of the claims just before it.
        earlier = memory.created <= self._candidate.created
        elsewhere = memory.session != self._candidate.session
        return memory.is_active and earlier and elsewhere and memory.type not in NO_CHOICES

    def _shared(self, memory: Memory) -> dict[str, float]:
        old, title = stance(memory.title, memory.detail), telling(memory.title)
        held = title | telling(memory.detail) | telling(memory.quote)
        if old.contrasts or old.changes:
            held -= old.dropped
        names = old.particulars - self._new.chosen
        return {
            term: self.terms[term]
            * (TITLE if term in title else AROUND)
            * (NAME if term in names else OPENING if term in old.head else 1)
            for term in held & self.terms.keys()
        }

    def _can_replace(self, memory: Memory, shared: Set[str]) -> bool:
        new, old = self._new, stance(memory.title, memory.detail)
        if stands_beside(new, old):
            return False
        # The old choice is named, and another is made.
        named, ours = (_names(old) - new.chosen) & shared, _names(new) - old.mentioned
        if ours and named and (len(shared) > 1 or named & (self._title | rivals(ours))):
            return True
        alternative, subject = self._is_alternative(memory), {*old.subject}
        if alternative and subject and subject <= self._title - {*new.subject}:
            return True
        # The claim itself must touch on the old title, and not only the talk around it.
        title = telling(memory.title)
        said = title & (self._title | telling(self._candidate.detail))
        central = said & old.head or len(title & shared) > 1 or (alternative and self.worded)
        if not (said and central) or differ_in_subject(new, old):
            return False
        # "The API is public" offers nothing in the place of "the API is versioned".
        if len(shared) == 1 and not (self.worded or ours or alternative):
            return False
        # That orders are cached adds to "orders live in PostgreSQL": it names no other place.
        return not adds_to(new, old) or (self.worded and not shared <= self._title)

    def _is_alternative(self, memory: Memory) -> bool:
        new, old = self._new, stance(memory.title, memory.detail)
        measured = new.kind == old.kind and new.kind in MEASURES
        return measured or bool((new.numbers and old.numbers) or rivals(new.chosen) & old.chosen)

    def _needed(self, memory: Memory) -> float:
        candidate = self._candidate
        signs = candidate.reverses + self.worded + shows("replacement", candidate.reply)
        needed = SLIGHT if signs > 1 else CLEAR
        # Many rules hold for one subject at once, and a person's taste undoes no decision.
        if memory.type in RULES or candidate.type is MemoryType.PREFERENCE:
            return needed + RULE if self.worded or self._is_alternative(memory) else inf
        return needed


def _names(said: Stance) -> frozenset[str]:
    return frozenset(term for term in said.particulars if not term[0].isdigit())
