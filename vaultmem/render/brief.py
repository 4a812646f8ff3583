"""The brief and the recap, as the agent reads them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from vaultmem.memory import Memory, MemoryType
from vaultmem.render.templates import line, render

#: Characters of one memory. The agent has its id, and can ask for the rest.
LONGEST, LONGEST_PINNED = 400, 1000
RECAP_LINES, RECAP_LINE = 4, 200
HEADINGS = {
    MemoryType.CONVENTION: "Conventions",
    MemoryType.PREFERENCE: "Preferences",
    MemoryType.DECISION: "Decisions",
    MemoryType.GOTCHA: "Gotchas",
    MemoryType.FACT: "Facts",
    MemoryType.TODO: "Open items",
}

#: Claude Code imports any @path in CLAUDE.md, unless a letter or one backslash comes before it.
_IMPORT = re.compile(r"(?<![A-Za-z0-9\\])@|(?<!\\)\\+@")


class Item(NamedTuple):
    memory: Memory
    #: The collection that it is from; empty for the project's own.
    source: str = ""

    @property
    def text(self) -> str:
        title, detail = self.memory.title, self.memory.detail
        joined = (
            f"{title}{'' if title[-1] in '.!?:。！？：' else '.'} {detail}" if detail else title
        )
        return inert(line(joined, LONGEST_PINNED if self.memory.pinned else LONGEST))


class Brief(NamedTuple):
    text: str = ""
    ids: tuple[str, ...] = ()


def compose(language: str, by_priority: Iterable[Item], budget: int) -> Brief:
    """As many of the items as fit in `budget` UTF-16 units, which is how the client counts."""
    chosen, room = [], budget
    for item in by_priority:
        room -= units(item.text) + len(item.memory.id)
        if room < 0:
            break
        chosen.append(item)
    while chosen:
        text = _render(language, chosen)
        excess = units(text) - budget
        if excess <= 0:
            return Brief(text, tuple(item.memory.id for item in chosen))
        while chosen and excess > 0:
            excess -= units(chosen.pop().text) + 20
    return Brief()


def recap(
    language: str, day: datetime, conclusions: Sequence[str], open_items: Sequence[str]
) -> str:
    if not conclusions and not open_items:
        return ""
    conclusions, open_items = (
        [inert(line(text, RECAP_LINE)) for text in texts[-RECAP_LINES:]]
        for texts in (conclusions, open_items)
    )
    return render(
        "recap.md.j2", language, day=day, conclusions=conclusions, open_items=open_items
    ).strip()


def inert(text: str) -> str:
    return _IMPORT.sub(r"\\@", text).replace("<!--", "&lt;!--")


def units(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _render(language: str, items: list[Item]) -> str:
    items = sorted(items, key=lambda item: (item.memory.created, item.memory.path))
    sections = {"Pinned": [item for item in items if item.memory.pinned]}
    for kind, heading in HEADINGS.items():
        sections[heading] = [i for i in items if i.memory.type is kind and not i.memory.pinned]
    filled = {heading: section for heading, section in sections.items() if section}
    # A user's template may print any field, so imports are disarmed once more, in the whole.
    return inert(render("brief.md.j2", language, sections=filled, items=items)).strip()
