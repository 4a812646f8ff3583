"""Drop old raw turns, and fold old session notes into monthly archives. Memories stay."""

from __future__ import annotations

from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

from vaultmem import dates
from vaultmem.errors import VaultmemError
from vaultmem.session import SessionNote
from vaultmem.vault import archive, markdown, names
from vaultmem.vault.change import Change
from vaultmem.vault.store import Vault
from vaultmem.workflows.changing import changing
from vaultmem.workflows.workspace import Workspace

#: An age past this reaches before any date that can be stored.
MOST_DAYS = 40_000


class Pruned(NamedTuple):
    #: How many raw turns go, by session.
    turns: dict[str, int]
    notes: list[SessionNote]
    #: Bytes by which the journal shrank.
    freed: int = 0

    @property
    def months(self) -> list[str]:
        return sorted(set(map(archive.month_of, self.notes)))


def prune(
    space: Workspace, days: int | None = None, dry_run: bool = False, now: datetime | None = None
) -> Pruned:
    """`days` stands in for both of the settings `raw_days` and `note_days`."""
    vault, settings = space.vault, space.settings
    now = now or dates.now() + timedelta(seconds=1)
    raw_before, notes_before = (
        now - timedelta(days=min(age if days is None else days, MOST_DAYS))
        for age in (settings.raw_days, settings.note_days)
    )
    due = _due(vault, raw_before, notes_before)
    if dry_run or not (due.turns or due.notes):
        return due
    from vaultmem.workflows.finding.search import drop_index, refresh_index

    with changing(space, vault):
        due = _due(vault, raw_before, notes_before)
        due = due._replace(notes=_archive(vault, due))
        size = vault.journal.size()
        for session in due.turns:
            _drop_turns(vault, session, raw_before)
        if due.turns:
            vault.journal.compact()
    drop_index(vault)
    refresh_index(space)
    with vault.locked():
        vault.repo.tidy()
    return due._replace(freed=max(0, size - vault.journal.size()))


def prune_by_setting(space: Workspace) -> None:
    """For the worker. Ages count from midnight, so the work is done at most once a day."""
    if space.settings.auto_prune:
        prune(space, now=dates.start_of(dates.local_day(dates.now())))


def _due(vault: Vault, raw_before: datetime, notes_before: datetime) -> Pruned:
    journal = vault.journal
    # Turns that the rules have not read may still hold a memory.
    unread = {record.id for record in journal.behind()}
    turns = journal.sessions_with_turns_before(raw_before)
    flawed = {note.path for note in vault.catalog.flawed()}
    notes = [
        note
        for note in reversed(vault.catalog.session_notes(before=notes_before))
        if note.path.startswith(f"{names.SESSIONS}/")
        and note.path not in flawed
        and note.session_id not in unread
        and not _went_on(vault, note.session_id, notes_before)
    ]
    return Pruned({s: n for s, n in turns.items() if s not in unread}, notes)


def _went_on(vault: Vault, session: str, moment: datetime) -> bool:
    record = vault.journal.session(session)
    last = vault.journal.turns(session, record.count - 1) if record else []
    return any(turn.time >= moment for turn in last)


def _archive(vault: Vault, due: Pruned) -> list[SessionNote]:
    """Commit what stands in for the notes and turns, then remove the notes. Return those."""
    months: dict[str, dict[str, str]] = {}
    folded, seen = [], {}
    for note in due.notes:
        seen[note.path] = data = vault.file(note.path).read_bytes()
        text = archive.entry(note, markdown.decode(data))
        entries = months.setdefault(archive.month_of(note), {})
        # A copy of a note has the same session id, and perhaps other text.
        text = entries.get(note.session_id, "") + text
        if len(text.encode()) <= archive.MOST_BYTES:
            entries[note.session_id] = text
            folded.append(note)
    subject = f"Archive the sessions of {', '.join(months)}" if months else "Save session notes"
    change = Change(subject)
    for month, entries in months.items():
        for path, text in archive.add(vault.root, month, entries).items():
            change.write(path, text)
    _require_commit(vault, ())
    vault.apply(change)
    _require_commit(vault, [f"{names.ARCHIVE}/{month}" for month in months])
    # An editor may have saved one meanwhile.
    folded = [note for note in folded if vault.file(note.path).read_bytes() == seen[note.path]]
    if folded:
        removal = Change(f"Prune the archived session notes of {', '.join(months)}")
        for note in folded:
            removal.remove(note.path)
        vault.apply(removal)
        for folder in {(vault.root / note.path).parent for note in folded}:
            if not any(folder.iterdir()):
                folder.rmdir()
    return folded


def _require_commit(vault: Vault, starts: Collection[str]) -> None:
    """Stop unless git is free and has every file whose path begins with one of `starts`."""
    try:
        with vault.repo.writing():
            pass
        if not vault.commit() or any(p.startswith(tuple(starts)) for p in vault.repo.status()):
            raise VaultmemError(
                "The archive could not be committed.", "`vaultmem doctor` says why."
            )
    except VaultmemError as error:
        raise VaultmemError(f"Nothing was removed. {error.message}", error.hint) from None


def _drop_turns(vault: Vault, session: str, before: datetime) -> None:
    record, positions = vault.journal.session(session), count()
    read = record.extracted if record else 0
    vault.journal.rewrite(
        session, lambda turn: None if next(positions) < read and turn.time < before else turn
    )
