"""Read a conversation turn by turn, and make candidates of what is found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.cues.topics import topics
from vaultmem.extract.rules.lessons import lesson
from vaultmem.extract.rules.proposals import answer_to, invites_answer
from vaultmem.extract.rules.requests import requested
from vaultmem.extract.rules.statements import stated
from vaultmem.extract.rules.weighing import ENOUGH, PLAIN, type_of
from vaultmem.extract.spoken import Sentence, sentences, spoken_lines
from vaultmem.extract.wording import Finding, files_named
from vaultmem.memory import Candidate, MemoryType, Origin
from vaultmem.reconcile.stance import given_up
from vaultmem.session import Role, Turn

#: A longer turn is a task's specification, whose musts and nevers end with the task.
LONG_TURN = 700


class Reader:
    """Holds what a turn needs from the ones before it."""

    def __init__(self, context: Sequence[Turn]) -> None:
        self._asked = self._proposed = ""
        for turn in context:
            self._pass(turn)

    def read(self, turn: Turn) -> list[Finding]:
        if turn.role is Role.USER:
            found = list(self._from_person(turn.text))
        else:
            learned = lesson(turn.text) if turn.text and self._follows_trouble() else None
            found = [learned] if learned else []
        self._pass(turn)
        return [finding for finding in found if finding.title]

    def _pass(self, turn: Turn) -> None:
        if turn.role is Role.USER:
            self._asked, self._proposed = turn.text, ""
        elif turn.text:
            self._proposed = turn.text

    def _follows_trouble(self) -> bool:
        asked = self._asked[:LONGEST_SENTENCE]
        return True

    def _from_person(self, text: str) -> Iterator[Finding]:
        lines = list(spoken_lines(text))
        said = list(sentences(text, lines))
        if not said:
            return
        if self._proposed and (answer := answer_to(self._proposed, self._asked, text, said[0])):
            yield answer
        needed = PLAIN + 1 if sum(end - start for start, end in lines) > LONG_TURN else ENOUGH
        answering = invites_answer(self._proposed)
        free = 0
        for taken, finding in list(requested(text, said)):
            before = said[free : taken.start]
            yield from stated(text, before, needed=needed, answering=answering and not free)
            yield finding
            free = taken.stop
        yield from stated(text, said[free:], needed=needed, answering=answering and not free)


def candidate(finding: Finding, turn: Turn, session: str) -> Candidate:
    text = f"{finding.title}\n{finding.detail}"
    return Candidate(
        title=finding.title,
        detail=finding.detail,
        quote=finding.quote,
        type=finding.type,
        origin=finding.origin,
        created=turn.time,
        session=session,
        turn=turn.id,
        branch=turn.branch,
        tags=topics(text),
        files=files_named(text),
        explicit=finding.explicit,
        reverses=finding.reverses,
        gives_up=_gives_up(text) if finding.reverses else (),
        everywhere=finding.origin.is_person and _holds_everywhere(finding.quote, finding.type),
    )


def stated_candidate(text: str, created: datetime, origin: Origin = Origin.MANUAL) -> Candidate:
    """The candidate for a text that someone hands over to be remembered, word for word.

    Its first line is the title and the rest is the detail.
    """
    title, _, detail = text.strip().partition("\n")
    head = title[:LONGEST_SENTENCE]
    sentence = Sentence(head, cues.plain(head), 0, 0, listed=False)
    kind, reverses = type_of(sentence), bool(sentence.has("change"))
    return Candidate(
        title=title.strip(),
        detail=detail.strip("\r\n"),
        type=kind,
        origin=origin,
        created=created,
        tags=topics(text),
        files=files_named(text),
        explicit=True,
        reverses=reverses,
        gives_up=_gives_up(title) if reverses else (),
        everywhere=_holds_everywhere(text, kind),
    )


def _gives_up(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(phrase.lower() for phrase in given_up(text) if phrase))


def _holds_everywhere(text: str, kind: MemoryType) -> bool:
    head = text[:LONGEST_SENTENCE]
    said = cues.of_text(head)["everywhere"].find(cues.plain(head))
    return bool(said) and kind is not MemoryType.TODO
