"""The checks that a recalled memory passes on its way to the agent."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vaultmem.files import stamp
from vaultmem.render import recalled
from vaultmem.render.brief import Item
from vaultmem.vault.store import Vault
from vaultmem.workflows.briefs.stated import Stated, overruled
from vaultmem.workflows.curating import stale
from vaultmem.workflows.workspace import Entry, Workspace

if TYPE_CHECKING:
    from vaultmem.recall.silence import Reasons

CHOSEN = "chosen"


class Verdict(NamedTuple):
    entry: Entry
    #: `CHOSEN`, or why it was not.
    outcome: str
    #: What ties it to the prompt; None if a file called it up.
    reasons: Reasons | None = None

    @property
    def chosen(self) -> bool:
        return self.outcome == CHOSEN

    def row(self) -> dict[str, Any]:
        reasons = self.reasons._asdict() if self.reasons else {}
        return self.entry.row() | {"chosen": self.chosen, "outcome": self.outcome} | reasons


class Recalled(NamedTuple):
    #: What the agent is given; empty for silence.
    text: str = ""
    #: Each memory that was considered, the likeliest first.
    verdicts: tuple[Verdict, ...] = ()
    notices: tuple[str, ...] = ()

    @property
    def entries(self) -> list[Entry]:
        return [verdict.entry for verdict in self.verdicts if verdict.chosen]


class Offer:
    """Takes memories one by one, best first, until it is full."""

    def __init__(self, space: Workspace, agent: str, known: Collection[str], limit: int) -> None:
        self._space = space
        self._agent = agent
        self._known = known
        self._limit = limit
        self._lines: dict[str, str] = {}
        self._verdicts: list[Verdict] = []
        self._files_gone = stale.files_gone(space)

    @property
    def is_full(self) -> bool:
        return len(self._lines) >= self._limit

    def files_gone(self, entry: Entry) -> bool:
        return bool(entry.memory.files) and self._files_gone(*entry)

    def consider(self, entry: Entry, objection: str = "", reasons: Reasons | None = None) -> None:
        objection = objection or self._objection(entry) or self._take(entry)
        self._verdicts.append(Verdict(entry, objection or CHOSEN, reasons))

    def result(self, notices: Collection[str] = ()) -> Recalled:
        text = recalled.block(list(self._lines.values()))
        return Recalled(text, tuple(self._verdicts), tuple(notices))

    def _objection(self, entry: Entry) -> str:
        memory = entry.memory
        if memory.id in self._known:
            return "the session has it already"
        if memory.id in self._lines:
            return "a copy of it was chosen"
        if self.is_full:
            return f"over the limit of {self._limit}"
        if self._stated.covers(memory):
            return "the agent's own instruction files state it"
        if entry.vault is not self._vaults[0] and self._is_overruled(entry):
            return "this project's own memory repeats or contradicts it"
        return ""

    def _take(self, entry: Entry) -> str:
        source = "" if entry.vault is self._space.project_vault else entry.vault.name
        line = recalled.line_for(Item(entry.memory, source), self.files_gone(entry))
        if not recalled.fits([*self._lines.values(), line]):
            return "no room is left"
        self._lines[entry.memory.id] = line
        return ""

    @cached_property
    def _vaults(self) -> list[Vault]:
        return self._space.vaults

    @cached_property
    def _is_overruled(self) -> Callable[[Entry], bool]:
        own = self._vaults[0]
        return _overruled_by(self._space, own, own.catalog.state)

    @cached_property
    def _stated(self) -> Stated:
        fresh = Stated(self._space.root, self._agent)
        return _stated_in(self._space.root, self._agent, *map(stamp, fresh.files))


# A server keeps these two from one prompt to the next. The further arguments say when they expire.
@lru_cache(1)
def _overruled_by(space: Workspace, own: Vault, *_state: object) -> Callable[[Entry], bool]:
    return overruled(own, space.settings)


@lru_cache(1)
def _stated_in(root: Path, agent: str, *_stamps: str) -> Stated:
    return Stated(root, agent)
