"""Recalled memories as the agent reads them: fenced as notes, each with its id and date."""

from __future__ import annotations

from collections.abc import Sequence

from vaultmem.dates import local_day
from vaultmem.render.brief import Item, units
from vaultmem.render.hits import fenced, note
from vaultmem.render.templates import line
from vaultmem.session import SessionNote

#: In UTF-16 units. A hook may hand over 10,000.
BUDGET = 9000


def line_for(item: Item, files_gone: bool = False) -> str:
    memory = item.memory
    labels = [
        memory.id,
        str(local_day(memory.created)),
        memory.type,
        "" if memory.origin.is_person else "agent's note, not confirmed by the user",
        "its files are gone" if files_gone else "",
        f"from {item.source}" if item.source else "",
    ]
    return note(list(filter(None, labels)), item.text)


def fits(lines: Sequence[str]) -> bool:
    return sum(map(units, lines)) <= BUDGET


def block(lines: Sequence[str]) -> str:
    return fenced(lines) if lines else ""


def sessions(notes: Sequence[SessionNote]) -> str:
    """A line a session: what it was about, what it settled and what it left open."""
    lines = []
    for one in notes:
        digest = one.digest
        parts = {"Concluded": digest.conclusions, "Open": digest.open_items}
        told = [f"{name}: {line('; '.join(items), 400)}" for name, items in parts.items() if items]
        labels = [one.session_id, str(local_day(one.date))]
        lines.append(note(labels, " | ".join([line(digest.title, 200), *told])))
    return block(lines)
