"""Read a conversation turn by turn, and make candidates of what is found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import takewhile

from msgspec.structs import replace

from vaultmem import cues
from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.cues.topics import topics
from vaultmem.extract.rules.clauses import is_reversal
from vaultmem.extract.rules.lessons import lesson
from vaultmem.extract.rules.proposals import answer_to, open_question
from vaultmem.extract.rules.requests import requested
from vaultmem.extract.rules.setting import Setting
from vaultmem.extract.rules.statements import stated
from vaultmem.extract.rules.weighing import type_of
from vaultmem.extract.sentence import Sentence, sentences, unbulleted
from vaultmem.extract.spoken import spoken_lines
from vaultmem.extract.wording import Finding, files_named
from vaultmem.memory import Candidate, MemoryType, Origin
from vaultmem.reconcile.stance import given_up, subject_of
from vaultmem.session import Role, Turn

#: A longer turn is a task's specification, whose musts and nevers end with the task.
LONG_TURN = 700
SHORTEST_PASTE = 30
REPLY_OPENING = 200


def findings(context: Sequence[Turn], turns: Sequence[Turn]) -> Iterator[list[Finding]]:
    """What each of `turns` settles, in the light of the turns around it."""
    asked = proposed = ""
    for at, turn in enumerate([*context, *turns], -len(context)):
        if at >= 0 and turn.role is Role.USER:
            found = _from_person(turn.text, asked, proposed, reply_to(turns, at))
            yield [finding for finding in found if finding.title]
        elif at >= 0:
            learned = lesson(turn.text, asked)
            yield [learned] if learned else []
        if turn.role is Role.USER:
            asked, proposed = turn.text, ""
        else:
            proposed = turn.text or proposed


def reply_to(turns: Sequence[Turn], at: int) -> str:
    """How the agent's answer to a turn opens."""
    answers = takewhile(lambda turn: turn.role is Role.ASSISTANT, turns[at + 1 : at + 6])
    return next((turn.text[:REPLY_OPENING] for turn in answers if turn.text), "")


def _from_person(text: str, asked: str, proposed: str, reply: str) -> Iterator[Finding]:
    lines = list(spoken_lines(text))
    own = sum(end - start for start, end in lines)
    specification = own > LONG_TURN
    said = list(_skimmed(text, lines) if specification else sentences(text, lines))
    if not said:
        return
    setting = Setting(
        specification=specification,
        pasted=len(text) - own > SHORTEST_PASTE,
        proposed=proposed,
        reply=reply,
        question=open_question(proposed),
    )
    free = 0
    if proposed and said[0].line == lines[0][0] and (found := _answer(text, said, asked, setting)):
        at, answer = found
        answer.reverses |= setting.replaced and not answer.minor
        yield answer
        setting = replace(setting, question="", accepted=not answer.minor)
        # A longer answer may settle more than the proposal, so it is read as a statement too.
        is_short = len(subject_of(said[at].text)) < 5 or len(said[at].text) < 20
        free = at + 1 if is_short and not answer.minor else at
    for taken, requests in list(requested(text, said)):
        yield from stated(text, said[free : taken.start], setting)
        yield from requests
        free, setting = taken.stop, replace(setting, question="")
    yield from stated(text, said[free:], setting)


def _answer(
    text: str, said: list[Sentence], asked: str, setting: Setting
) -> tuple[int, Finding] | None:
    """The sentence that answers the agent's proposal, and what it decides."""
    # After "Oh no." or "Fair enough." the answer is still to come.
    leads = len(said) > 1 and len(said[0].text) < 16 and not said[0].opens_with("refusal")
    for at in range(2 if leads else 1):
        if answer := answer_to(setting, asked, text, said[at]):
            return at, answer
    return None


def _skimmed(text: str, lines: list[tuple[int, int]]) -> Iterator[Sentence]:
    """Most of a specification cannot become a memory: read only what has a sign of one.

    The lines around a possible request are read whole, and so is a list that it introduces.
    """
    asks = [any(map(text[start:end].lower().__contains__, _asking())) for start, end in lines]
    follows = False
    for at, (start, end) in enumerate(lines):
        whole = follows or any(asks[at : at + 2])
        follows = asks[at] or (follows and len(unbulleted(text[start:end])) < end - start)
        yield from sentences(text, [(start, end)], "" if whole else "standing")


@cache
def _asking() -> list[str]:
    listed = (cues.of_language(language).words("asking") for language in cues.LANGUAGES)
    return [word.replace("_", " ") for words in listed for word in words]


def candidate(finding: Finding, turn: Turn, session: str) -> Candidate:
    text = f"{finding.title}\n{finding.detail}"
    return Candidate(
        title=finding.title,
        detail=finding.detail,
        quote=finding.quote,
        remarks=finding.remarks,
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
    sentence = Sentence(head, cues.plain(head))
    kind, reverses = type_of(sentence), is_reversal(sentence)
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
    return kind is not MemoryType.TODO and cues.shows("everywhere", text[:LONGEST_SENTENCE])
