"""The model's pass over a session that the rules have read: new turns only, a window at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import timedelta
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from vaultmem import dates, queue, words
from vaultmem.extract.model import spending, windows
from vaultmem.extract.model.backend import Backend, CallFailed, Unavailable
from vaultmem.extract.model.prompt import prompt_for
from vaultmem.extract.model.summarizer import ModelSummarizer, cost_of
from vaultmem.extract.rules import Rules
from vaultmem.extract.summarizer import Request, Summary
from vaultmem.memory import Memory
from vaultmem.redact import redact
from vaultmem.session import Digest, Turn
from vaultmem.vault import names, tombstones
from vaultmem.vault.journal import SessionRecord
from vaultmem.workflows.admit import Admission
from vaultmem.workflows.capturing import distil, summarizers
from vaultmem.workflows.capturing.known import known_before
from vaultmem.workflows.capturing.revise import revise, with_memories
from vaultmem.workflows.changing import changing
from vaultmem.workflows.worker import MOST_TRIES
from vaultmem.workflows.workspace import Workspace

#: What the stored memories and the note so far add to a call, for an estimate.
USUAL_KNOWN_TOKENS = 1_000


class Estimate(NamedTuple):
    calls: int
    tokens: int
    #: For a person to read before the calls are made.
    line: str


class Place(NamedTuple):
    """In a session: a turn's position, and the characters of it that were read."""

    position: int
    offset: int


class Step(NamedTuple):
    """One window of a session."""

    start: Place
    end: Place
    #: As the journal has them, and as the model sees them.
    turns: list[Turn]
    shown: list[Turn]


def run(space: Workspace, job: queue.Job) -> None:
    """Do a summarize job. Whatever happens, the windows that were finished are not sent again."""
    record = space.vault.journal.session(job.session)
    backend = summarizers.choice(space, record.agent).backend if record else None
    if not (record and backend) or record.summarized >= record.extracted:
        return
    reading = _Reading(space, backend, job.session)
    try:
        reading.read(may_skip=job.tries + 1 >= MOST_TRIES)
    except spending.CapReached as reached:
        tomorrow = dates.start_of(dates.local_day(dates.now()) + timedelta(days=1))
        raise queue.Postponed(reached.message, reached.hint, tomorrow.timestamp()) from None
    finally:
        reading.write_note()


def estimate(space: Workspace, sessions: Iterable[str]) -> Estimate:
    """What the model's pass over these imported sessions would take. Nothing is sent."""
    chosen = summarizers.choice(space, live=False)
    backend, calls, tokens = chosen.backend, 0, 0
    if not backend:
        return Estimate(0, 0, f"Summarizer: {chosen.line}.")
    for record in filter(None, map(space.vault.journal.session, sessions)):
        reading, place = _Reading(space, backend, record.id), _place_of(record)
        while step := reading.step_at(place, record.count, ()):
            place = step.end
            if step.shown:
                calls += 1
                prompt = prompt_for(Request(session=record.id, turns=step.shown))
                tokens += cost_of(prompt) + USUAL_KNOWN_TOKENS
    line = (
        f"Estimate: {calls:,} call(s) to {backend.name} ({backend.model}), about {tokens:,} tokens"
    )
    if not backend.is_cloud:
        return Estimate(calls, tokens, f"{line}, on this machine.")
    cap = space.settings.daily_tokens
    days = ceil((spending.today().tokens + tokens) / max(cap, 1))
    pace = f" Under the cap of {cap:,} tokens a day, that takes {days:,} days." if days > 1 else ""
    return Estimate(calls, tokens, f"{line}, paid by {backend.payer}.{pace}")


class _Reading:
    def __init__(self, space: Workspace, backend: Backend, session: str) -> None:
        self.space, self.vault, self.session = space, space.vault, session
        self.backend = backend
        self.summarizer = ModelSummarizer(backend, space.settings)
        self._has_advanced = False

    def read(self, may_skip: bool) -> None:
        """With `may_skip`, a window that fails again is left to the rules if the next one works."""
        skipped: tuple[Step, CallFailed] | None = None
        while record := self.vault.journal.session(self.session):
            if self.backend.is_cloud and summarizers.is_private(self.space):
                return
            withheld = self._forgotten_turns()
            place = skipped[0].end if skipped else _place_of(record)
            step = self.step_at(place, record.extracted, withheld)
            if not step:
                break
            request = self._request(record, step, withheld)
            try:
                summary = self.summarizer.summarize(request) if step.shown else None
            except CallFailed as failure:
                if skipped or not may_skip or isinstance(failure, Unavailable):
                    raise
                skipped = step, failure
                continue
            with changing(self.space, self.vault):
                self._keep(record, step, request, summary)
                if step.end.position == record.extracted:
                    self.write_note()
            skipped = None
        if skipped:
            raise skipped[1]

    def step_at(self, place: Place, stop: int, withheld: Sequence[str | None]) -> Step | None:
        most = self.space.settings.session_window
        # Most of an agent's turns are tool calls with no text, and take no place in a window.
        stop = min(stop, place.position + max(10 * most, 200))
        turns = self.vault.turns(self.session, place.position, stop)
        if not turns:
            return None
        window = windows.first_window(turns, place.offset, most, self.summarizer.room, withheld)
        end = Place(place.position + window.done, window.offset)
        return Step(place, end, turns[: window.done + bool(window.offset)], window.turns)

    def write_note(self) -> None:
        """The model's as far as it has read, and the rules' from there on."""
        if not self._has_advanced:
            return
        self._has_advanced = False
        with changing(self.space, self.vault):
            record = self.vault.journal.session(self.session)
            if record and self._may_rewrite_note(record):
                digest = self._by_rules(record.model_digest, record.summarized, record.extracted)
                digest = with_memories(digest, self.vault.catalog.memories_from(self.session))
                distil.write_note(Admission(self.space, self.vault), record, digest)
                self.vault.journal.update(self.session, digest=digest)
                distil.commit_note(self.vault, self.session)
        self.space.enqueue(queue.INDEX)

    def _request(
        self, record: SessionRecord, step: Step, withheld: Sequence[str | None]
    ) -> Request:
        patterns = self.space.settings.redact_patterns

        def redacted(turns: Sequence[Turn]) -> list[Turn]:
            # The user may have added a pattern since these were captured.
            return [replace(turn, text=redact(turn.text, patterns)) for turn in turns]

        known: list[Memory] = []
        if step.shown:
            is_cloud = self.backend.is_cloud
            known = known_before(self.space, self.session, step.turns, step.shown, is_cloud)
        return Request(
            session=self.session,
            turns=redacted(step.shown),
            context=windows.context_of(redacted(self._before(step.start.position)), withheld),
            digest=record.model_digest,
            known=[replace(memory, title=redact(memory.title, patterns)) for memory in known],
            level=self.space.settings.level,
            language=self.vault.language,
        )

    def _keep(
        self, record: SessionRecord, step: Step, request: Request, summary: Summary | None
    ) -> None:
        journal, start = self.vault.journal, step.start.position
        now = journal.session(self.session)
        still_there = self.vault.turns(self.session, start, start + len(step.turns)) == step.turns
        if not now or _place_of(now) != _place_of(record) or not still_there:
            return  # A purge or a prune came between: the answer may hold what was removed.
        if summary:
            drafted = Rules().summarize(
                replace(request, turns=step.turns, context=self._before(start))
            )
            revise(Admission(self.space, self.vault), request, summary, drafted.candidates)
        # A window that was skipped or gave no note is covered by the rules' digest.
        if summary and summary.digest != request.digest:
            digest = replace(summary.digest, turns=step.end.position)
        else:
            digest = self._by_rules(record.model_digest, record.summarized, step.end.position)
        journal.update(
            self.session,
            summarized=step.end.position,
            summarized_offset=step.end.offset,
            model_digest=digest,
        )
        self._has_advanced = True

    def _by_rules(self, digest: Digest, start: int, stop: int) -> Digest:
        for first in range(start, stop, distil.STRIDE):
            last = min(stop, first + distil.STRIDE)
            request = Request(
                session=self.session,
                turns=self.vault.turns(self.session, first, last),
                context=self._before(first),
                digest=digest,
                level=self.space.settings.level,
                language=self.vault.language,
            )
            digest = Rules().summarize(request).digest
        return digest

    def _may_rewrite_note(self, record: SessionRecord) -> bool:
        """Not once it is archived, nor if its owner has changed it."""
        note = self.vault.catalog.session_note(self.session)
        if not note or note.path.startswith(f"{names.ARCHIVE}/"):
            return False
        self.vault.commit()
        subjects = self.vault.repo.text("log", "--format=%s", "--", note.path)
        return " by hand" not in subjects and _terms_of(note.digest) == _terms_of(record.digest)

    def _before(self, position: int) -> list[Turn]:
        return self.vault.turns(self.session, max(0, position - distil.CONTEXT), position)

    def _forgotten_turns(self) -> list[str | None]:
        roots = (vault.root for vault in self.space.vaults)
        return [stone.turn for root in roots for stone in tombstones.read_all(root).values()]


def _place_of(record: SessionRecord) -> Place:
    return Place(record.summarized, record.summarized_offset)


def _terms_of(digest: Digest) -> list[str]:
    lines = (digest.background, *digest.discussion, *digest.conclusions, *digest.open_items)
    return words.terms(" ".join(lines))
