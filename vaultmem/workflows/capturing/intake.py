"""Read what is new in a transcript into the journal, redacted, or mark it as never to be read."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from vaultmem import agents, snapshot
from vaultmem.redact import redact
from vaultmem.session import Role, Turn
from vaultmem.vault.journal import Journal
from vaultmem.vault.journal_file import JournalRuined
from vaultmem.vault.purges import Guard
from vaultmem.workflows.workspace import Workspace


class Intake(Struct):
    sessions: set[str] = set()
    turns: int = 0
    #: Each line that could not be read, with its place and cause.
    unreadable: list[str] = []

    def count(self, batch: agents.Batch, new_turns: int) -> None:
        if new_turns:
            self.sessions.add(batch.session)
        self.turns += new_turns
        self.unreadable += batch.unreadable


def read_new(
    space: Workspace, transcript: Path, until: int | None = None, hooked: bool = False
) -> Intake:
    """With `hooked`, the workspace has the session's own settings, and they are kept for it."""
    try:
        return _read_new(space, transcript, until, hooked)
    except JournalRuined:  # It has been set aside, so the second try meets a new one.
        return _read_new(space, transcript, until, hooked)


def _read_new(space: Workspace, transcript: Path, until: int | None, hooked: bool) -> Intake:
    # The project's own journal keeps the place, even for a session that goes to another vault.
    journal, name, intake = space.project_vault.journal, str(transcript), Intake()
    stored = journal.cursor(name)
    cursor = replace(stored, settings=space.values) if hooked else stored
    skip = not snapshot.captures(cursor.settings)
    if transcript.exists():  # A new session has none yet, and one that is not saved never will.
        size = transcript.stat().st_size
        offset = cursor.offset if _checksum(transcript, cursor.offset) == cursor.check else 0
        guard = Guard(space.vault.root, space.vault.id)
        for batch in agents.read_transcript(transcript, offset, until):
            turns, skipping = _for_reading(space, batch.turns, skip, cursor.skipping)
            turns = _never_skipped(journal, batch, turns)
            check = _checksum(transcript, batch.offset)
            stored = cursor = replace(cursor, offset=batch.offset, check=check, skipping=skipping)
            with journal.db.transaction():
                new = {turn.id for turn in journal.claim(batch.turns)}
                journal.skipped.add(batch.session, new - {turn.id for turn in turns})
                once_each = {turn.id: turn for turn in turns if turn.id in new}
                fresh = guard.turns(list(once_each.values()))
                if not (skip or skipping) or fresh:
                    _append(space, batch, fresh, guard)
                journal.move(name, cursor)
            intake.count(batch, len(fresh))
        cursor = replace(cursor, size=size if until is None else min(size, until))
    if cursor != stored:
        journal.move(name, cursor)
    return intake


def preview(space: Workspace, transcript: Path) -> Intake:
    """What `read_new` would take. Nothing is stored."""
    journal, intake = space.project_vault.journal, Intake()
    for batch in agents.read_transcript(transcript):
        intake.count(batch, len(journal.unknown(batch.turns)))
    return intake


def _append(space: Workspace, batch: agents.Batch, turns: list[Turn], guard: Guard) -> None:
    journal = space.vault.journal
    title = guard.title(batch.session, redact(batch.title or "", space.settings.redact_patterns))
    with journal.db.transaction():
        if space.vault is not space.project_vault:
            turns = journal.claim(turns)
        journal.append(batch.session, batch.agent, title, turns)


def _for_reading(
    space: Workspace, turns: Sequence[Turn], skip: bool, skipping: bool
) -> tuple[list[Turn], bool]:
    """The turns that were said with capture on, redacted, and whether the last one was not."""
    patterns, kept = space.settings.redact_patterns, []
    for turn in turns:
        said = turn.time.timestamp()
        off = skip or space.project.was_paused(said)
        # A reply repeats its question, so it goes the same way even if capture is on by then.
        skipping = off if turn.role is Role.USER else skipping or off
        if not skipping:
            text = redact(turn.text, patterns)
            branch = turn.branch and redact(turn.branch, patterns)
            files = tuple(file for file in turn.files if redact(file, patterns) == file)
            kept.append(replace(turn, text=text, branch=branch, files=files))
    return kept, skipping


def _never_skipped(journal: Journal, batch: agents.Batch, turns: list[Turn]) -> list[Turn]:
    skipped = journal.skipped.of(batch.session) if turns else set()
    return [turn for turn in turns if turn.id not in skipped]


def _checksum(transcript: Path, offset: int) -> int:
    with transcript.open("rb") as file:
        file.seek(max(0, offset - 512))
        return crc32(file.read(min(offset, 512)))
