"""A history as plain text, for a terminal or an agent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vaultmem.workflows.past.history import Event

LONGEST = 600


def as_text(events: Sequence[Event], reasons: bool = True) -> str:
    """One line an event and, with `reasons`, its reason and the words that it came from."""
    lines = []
    for event in events:
        memory = event.memory
        change = f"{event.change} by hand" if event.by_hand else event.change
        when = f"{event.date.astimezone():%Y-%m-%d %H:%M}"
        lines.append(f"{when}  {event.commit[:7]:7}  {memory.id}  {change}: {_short(memory.title)}")
        if reasons and event.reason:
            lines.append(f"    {_short(event.reason)}")
        if reasons and memory.quote and event.change == "added":
            lines.append(f"    > {_short(memory.quote)}")
    return "\n".join(lines)


def _short(text: str) -> str:
    line = " ".join(text[:LONGEST].split())
    return f"{line}…" if len(text) > LONGEST else line
