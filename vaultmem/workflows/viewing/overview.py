"""A vault a page at a time. Each answer costs what it shows, however large the vault is."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from vaultmem import dates
from vaultmem.memory import Memory
from vaultmem.render.pages import STANDING
from vaultmem.session import SessionNote, Turn
from vaultmem.vault import names
from vaultmem.vault.selection import Selection
from vaultmem.vault.store import Vault
from vaultmem.workflows import browse
from vaultmem.workflows.viewing.paging import PAGE_SIZE, Page, page, page_of
from vaultmem.workflows.workspace import Entry, Workspace

WEEKS = 6
LONGEST_CHAIN = 25

_HEAD = re.compile(r"\A(?s:---\n.*?\n---\n)?\s*(?:<!--.*-->\s*)?(?:# .*)?")


def memories(vault: Vault, selection: Selection, number: int = 1) -> Page[Memory]:
    catalog = vault.catalog
    return page(catalog.count(selection), number, lambda *part: catalog.select(selection, *part))


def sessions(vault: Vault, number: int = 1) -> Page[SessionNote]:
    catalog = vault.catalog
    return page(
        catalog.session_count(), number, lambda *part: catalog.session_notes(None, None, *part)
    )


class SessionView(NamedTuple):
    #: None until the session's first turns have been summed up.
    note: SessionNote | None
    #: The note's Markdown, from under its title.
    text: str
    made: Page[Memory]
    #: Each with its position.
    turns: Page[tuple[int, Turn]]


def session(space: Workspace, session_id: str, number: int = 1) -> SessionView | None:
    for vault in space.vaults:
        note, record = vault.catalog.session_note(session_id), vault.journal.session(session_id)
        if note or record:
            break
    else:
        return None

    def turns(limit: int, offset: int) -> list[tuple[int, Turn]]:
        return list(enumerate(vault.turns(session_id, offset, offset + limit), offset))

    text = browse.text_of(space, browse.Session(vault, note)) if note else ""
    made = [memory for one in space.vaults for memory in one.catalog.memories_from(session_id)]
    count = record.count if record else 0
    return SessionView(note, untitled(text), page_of(made, 1), page(count, number, turns))


def untitled(text: str) -> str:
    """A page's Markdown without its front matter, its opening comment and its title."""
    return _HEAD.sub("", text, count=1)


class Day(NamedTuple):
    day: date
    said: int
    #: How many of the day's memories have been replaced since.
    replaced: int
    sessions: int


def activity(vault: Vault, today: date) -> list[Day]:
    """Whole weeks up to today or, in a vault that has long been quiet, up to its last memory."""
    newest = vault.catalog.select(Selection(before=period(today)[1]), limit=1)
    last = dates.local_day(newest[0].created) if newest else today
    if today - last < timedelta(weeks=WEEKS - 1):
        last = today
    first = last - timedelta(days=last.weekday(), weeks=WEEKS - 1)
    days = (first + timedelta(days=step) for step in range(7 * WEEKS))
    return [Day(day, *vault.catalog.activity(*period(day))) for day in days]


def day(vault: Vault, when: date, number: int = 1) -> tuple[Page[Memory], list[SessionNote]]:
    """What was said on one day, and its sessions."""
    since, before = period(when)
    said = memories(vault, Selection(since=since, before=before), number)
    return said, vault.catalog.session_notes(since, before, limit=PAGE_SIZE)


def state_of(space: Workspace) -> tuple[object, ...]:
    """A value that changes whenever a note in one of the workspace's vaults does."""
    return tuple((vault.catalog.identity, vault.catalog.version) for vault in space.vaults)


def period(day: date) -> tuple[datetime, datetime]:
    return dates.start_of(day), dates.start_of(day + timedelta(days=1))


def end_of(day: date) -> datetime:
    return period(day)[1] - timedelta(microseconds=1)


class Standing(NamedTuple):
    """A decision that stood on some day, and what came before and after it."""

    memory: Memory
    ended: datetime | None
    successor: Memory | None
    predecessors: list[Memory]


def standing(vault: Vault, when: date, number: int = 1) -> Page[Standing]:
    """The decisions, conventions and preferences that stood at the end of a day, newest first."""

    def in_context(memory: Memory) -> Standing:
        successor = vault.catalog.memory(memory.superseded_by or "")
        ended = browse.ended(memory, {successor.id: successor} if successor else {})
        earlier = filter(None, map(vault.catalog.memory, memory.supersedes[:3]))
        return Standing(memory, ended, successor if ended else None, list(earlier))

    moment = end_of(when)
    found = memories(vault, Selection(types=STANDING, standing_at=moment), number)
    return Page([in_context(memory) for memory in found.rows], found.number, found.total)


def chain(entry: Entry) -> list[Memory]:
    """A memory with the nearest of those that came before it and after it, oldest first."""
    found = {entry.memory.id: entry.memory}
    waiting = [entry.memory]
    for memory in waiting:
        for other in [memory.superseded_by or "", *memory.supersedes, *memory.may_replace]:
            is_wanted = other not in found and len(found) < LONGEST_CHAIN
            if is_wanted and (linked := entry.vault.catalog.memory(other)):
                waiting.append(found.setdefault(other, linked))
    return sorted(waiting, key=lambda memory: (memory.created, memory.is_active))


def linked(space: Workspace, link: str) -> Entry | browse.Session | None:
    """The memory or the session note that a wiki link names."""
    name = names.link_target(link)
    for vault in space.vaults:
        found = vault.catalog.named(name) or vault.catalog.memory(names.id_ending(name) or "")
        if isinstance(found, Memory):
            return Entry(vault, found)
        if found:
            return browse.Session(vault, found[0])
    return None
