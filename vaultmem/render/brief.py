"""The brief and the recap, as the agent reads them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from vaultmem.memory import Memory, MemoryType
from vaultmem.render.templates import line, render

#: Characters of one memory. The agent has its id, and can ask for the rest.
LONGEST, LONGEST_PINNED = 400, 1000
#: A brief is full once less room than this is left, or once so many memories did not fit.
SHORTEST, MOST_PASSED_OVER = 40, 50
RECAP_LINES, RECAP_LINE = 4, 200
PINNED = "Pinned"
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
    def heading(self) -> str:
        return PINNED if self.memory.pinned else HEADINGS[self.memory.type]

    @property
    def text(self) -> str:
        title, detail = self.memory.title, self.memory.detail
        stop = "" if title.endswith(tuple(".!?:。！？：")) else "."
        joined = f"{title}{stop} {detail}" if detail else title
        return inert(line(joined, LONGEST_PINNED if self.memory.pinned else LONGEST))


class Brief(NamedTuple):
    text: str = ""
    ids: tuple[str, ...] = ()


def compose(language: str, by_priority: Iterable[Item], budget: int) -> Brief:
    """As many of the items as fit in `budget` UTF-16 units, which is how the client counts."""

    def overflows(items: list[Item]) -> bool:
        return units(_render(language, items)) > budget

    chosen = _within(by_priority, budget - units(_render(language, [])))
    text = _render(language, chosen)
    if units(text) > budget:  # A user's template may print more of each memory than ours does.
        chosen = [item for item in chosen if not overflows([item])]
        count = bisect_left(range(len(chosen)), True, key=lambda at: overflows(chosen[: at + 1]))
        chosen = chosen[:count]
        text = _render(language, chosen)
    return Brief(text, tuple(item.memory.id for item in chosen)) if chosen else Brief()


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


def _within(by_priority: Iterable[Item], room: int) -> list[Item]:
    """An item that is too large for the room that is left is passed over for the next."""
    chosen, headings, passed_over = [], set(), 0
    for item in by_priority:
        needed = units(f"- {item.text} ({item.memory.id})\n")
        needed += units(f"{item.source}, ") if item.source else 0
        needed += 0 if item.heading in headings else units(f"\n### {item.heading}\n")
        if needed <= room:
            chosen.append(item)
            headings.add(item.heading)
            room -= needed
        else:
            passed_over += 1
        if room < SHORTEST or passed_over > MOST_PASSED_OVER:
            break
    return chosen


def _render(language: str, items: list[Item]) -> str:
    items = sorted(items, key=lambda item: (item.memory.created, item.memory.path))
    sections: dict[str, list[Item]] = {heading: [] for heading in (PINNED, *HEADINGS.values())}
    for item in items:
        sections[item.heading].append(item)
    filled = {heading: section for heading, section in sections.items() if section}
    # A user's template may print any field, so imports are disarmed once more, in the whole.
    return inert(render("brief.md.j2", language, sections=filled, items=items)).strip()
