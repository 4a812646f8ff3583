"""The vault's pages. The same memories always give the same bytes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from vaultmem import dates
from vaultmem.memory import Memory, MemoryType, Status
from vaultmem.render.templates import line, render, wiki_link
from vaultmem.session import SessionNote
from vaultmem.vault import names
from vaultmem.vault.patch import front_matter

MARK = names.PAGE_MARK
STANDING = (MemoryType.DECISION, MemoryType.CONVENTION, MemoryType.PREFERENCE)
#: Memories on one page. More would be unreadable, and could pass the limit of a note.
MOST_LISTED = 1500
_NOTICE = f"{MARK.decode()}. Change the memories instead: this page is written again. -->\n"


class Decision(NamedTuple):
    """One line of the decisions page, ready to print: the sandbox is slow over thousands."""

    link: str
    day: str
    reason: str
    #: Links to what it replaced, the latest first.
    replaced: list[str]


def generated(name: str, language: str, **values: object) -> str:
    return _NOTICE + _body(name, language, **values)


def session(language: str, note: SessionNote, memories: Sequence[Memory]) -> str:
    keys = front_matter(
        {
            "session_id": note.session_id,
            "project": note.project,
            "date": note.date,
            "agent": note.agent,
            "tags": note.digest.tags,
            "day": f"[[{dates.local_day(note.date)}]]",
            "memories": [names.link(memory.path) for memory in memories[:500]],
        }
    )
    return keys + _body("session.md.j2", language, note=note, digest=note.digest)


def daily(
    language: str, day: date, memories: Sequence[Memory], notes: Sequence[SessionNote]
) -> str:
    listed = {"memories": memories[-MOST_LISTED:], "notes": notes[-MOST_LISTED:]}
    more = max(len(memories), len(notes)) > MOST_LISTED
    return generated("daily.md.j2", language, day=day, more=more, **listed)


def decisions(
    language: str, standing: Sequence[Memory], look_up: Callable[[str], Memory | None]
) -> str:
    """`standing` are newest first. A decision's topic is its first tag."""
    topics: dict[str, list[Decision]] = {}
    for memory in standing[:MOST_LISTED]:
        if memory.origin.is_person:
            replaced = [wiki_link(old.path, old.title) for old in _ancestors(memory, look_up)]
            link, day = wiki_link(memory.path, memory.title), str(dates.local_day(memory.created))
            row = Decision(link, day, line(memory.detail, 200), replaced)
            topics.setdefault(memory.tags[0] if memory.tags else "", []).append(row)
    ordered = dict(sorted(topics.items(), key=lambda topic: (not topic[0], topic[0])))
    return generated("decisions.md.j2", language, topics=ordered, more=len(standing) > MOST_LISTED)


def home(
    language: str, counts: Mapping[Status, int], pinned: Sequence[Memory], days: Sequence[date]
) -> str:
    by_name = {status.value: count for status, count in counts.items()}
    return generated("home.md.j2", language, counts=by_name, pinned=pinned, days=days)


def base(language: str) -> str:
    """An Obsidian Bases view. It is written once, since Obsidian saves the owner's layout in it."""
    return render("decisions.base.j2", language)


def _body(name: str, language: str, **values: object) -> str:
    """Clean texts that are cut and joined can look like a secret, and no commit takes that."""
    from vaultmem.redact import redact

    return redact(render(name, language, **values).strip()) + "\n"


def _ancestors(memory: Memory, look_up: Callable[[str], Memory | None]) -> list[Memory]:
    found = {memory.id: memory}
    waiting = list(memory.supersedes)
    while waiting:
        old = look_up(waiting.pop(0))
        if old and old.id not in found:
            found[old.id] = old
            waiting += old.supersedes
    return list(found.values())[1:]
