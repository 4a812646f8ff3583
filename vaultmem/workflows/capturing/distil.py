"""Turn the journal's unread turns into memories and session notes, by the rules."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import datetime

from msgspec.structs import replace

from vaultmem.extract.rules import Rules
from vaultmem.extract.spoken import spoken
from vaultmem.extract.summarizer import Request
from vaultmem.memory import Claim, Origin
from vaultmem.render import pages
from vaultmem.session import Digest, Role, SessionNote, Turn
from vaultmem.vault import names
from vaultmem.vault.change import Change
from vaultmem.vault.journal import SessionRecord
from vaultmem.vault.store import Vault
from vaultmem.workflows.admit import Admission

#: Turns read at a time, which bounds memory, and earlier turns that are shown beside them.
STRIDE, CONTEXT = 2000, 8
#: An agent's note is confirmed only by a quote that says something by itself.
SHORTEST_QUOTE = 12


def distil(admission: Admission, session: str) -> None:
    """Bring one session's memories and note up to date. It is safe to repeat after a kill."""
    vault, settings = admission.vault, admission.space.settings
    record = vault.journal.session(session)
    while record and record.extracted < record.count:
        start, stop = record.extracted, min(record.count, record.extracted + STRIDE)
        turns = vault.turns(session, start, stop)
        request = Request(
            session=session,
            turns=turns,
            context=vault.turns(session, max(0, start - CONTEXT), start),
            digest=current_digest(vault, record),
            known=list(admission.open_items.values()),
            level=settings.level,
            language=vault.language,
        )
        summary = Rules().summarize(request)
        for memory_id in summary.finished:
            admission.finish(memory_id, turns[-1].time)
        candidates = summary.candidates
        # With a note that the journal knows nothing of, an earlier journal had these turns. Their
        # memories may have been reworded since, so that only the turn shows them to be the same.
        if not start and vault.catalog.session_note(session):
            candidates = [c for c in candidates if not vault.catalog.memories_of_turn(c.turn or "")]
        _confirm_notes(admission, session, turns)
        admission.admit_all(candidates)
        write_note(admission, record, summary.digest)
        vault.journal.update(session, extracted=stop, digest=summary.digest)
        record = vault.journal.session(session)


def current_digest(vault: Vault, record: SessionRecord) -> Digest:
    """The session's digest, with what its owner has changed in the note."""
    note = vault.catalog.session_note(record.id)
    if not note or note.path.startswith(f"{names.ARCHIVE}/") or not record.extracted:
        return record.digest
    shown = ("title", "background", "discussion", "conclusions", "open_items", "tags")
    return replace(record.digest, **{name: getattr(note.digest, name) for name in shown})


def write_note(admission: Admission, record: SessionRecord, digest: Digest) -> None:
    """Write the session's note. It is committed with the next memory, or when the session ends."""
    vault = admission.vault
    digest = replace(digest, title=record.title or digest.title)
    if not (digest.title or digest.background or digest.discussion):
        return
    note = SessionNote(
        session_id=record.id,
        project=admission.space.project.name,
        date=record.began,
        agent=record.agent,
        digest=digest,
        path=note_path(vault, record.id, record.began, digest.title),
    )
    text = pages.session(vault.language, note, vault.catalog.memories_from(record.id))
    vault.apply(Change().write(note.path, text))


def commit_note(vault: Vault, session: str) -> None:
    note = vault.catalog.session_note(session)
    if note and any(note.path in entry.paths for entry in vault.ledger.entries()):
        vault.apply(Change(f"Session: {note.digest.title}", said=note.date))


def note_path(
    vault: Vault, session: str, began: datetime, title: str, planned: Collection[str] = ()
) -> str:
    """Where a session's note is, or is to go. `planned` are names that are about to be used."""
    existing = vault.catalog.session_note(session)
    if existing and not existing.path.startswith(f"{names.ARCHIVE}/"):
        return existing.path
    path = names.session_path(began, title)
    # A link names only the file, so the name must be unique among all days.
    name = names.stem(path)
    is_taken = name in planned or vault.catalog.has_name(name) or (vault.root / path).exists()
    return f"{path[:-3]}-{names.derived_id(session)[2:8]}.md" if is_taken else path


def _confirm_notes(admission: Admission, session: str, turns: Sequence[Turn]) -> None:
    """What an agent stored through MCP becomes the person's word once they are found to say it."""
    for note in admission.vault.catalog.unconfirmed():
        if evidence := find_quote(note, session, turns):
            admission.confirm(note, evidence)


def find_quote(note: Claim, session: str, turns: Sequence[Turn]) -> Claim | None:
    """`note` as the person's own claim, if they spoke its quote in one of `turns`."""
    quote = " ".join(note.quote.casefold().split())
    if len(quote.encode()) < SHORTEST_QUOTE:
        return None
    for turn in turns:
        if turn.role is Role.USER and quote in " ".join(spoken(turn.text).casefold().split()):
            return replace(note, origin=Origin.USER, session=session, turn=turn.id)
    return None
