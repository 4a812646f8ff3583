"""What need not be injected: the agent has it already, or a nearer vault says otherwise."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import replace

from vaultmem import agents, dates
from vaultmem.config import Settings
from vaultmem.memory import Candidate, Memory
from vaultmem.projects import CLAUDE_CODE
from vaultmem.reconcile import FateKind, Reconciler
from vaultmem.reconcile.stance import content
from vaultmem.render import block
from vaultmem.vault.store import Vault
from vaultmem.workflows.reconciling import reconciler_of
from vaultmem.workflows.workspace import Entry

#: How much of each instruction file is compared, and the longest line that counts as a rule.
MOST_BYTES, LONGEST_RULE = 200_000, 600
#: A rule that differs from ours in no more terms than this gives the same thing another value.
OTHER_VALUE = 2

_MARKUP = re.compile(r"^[\s>#]*(?:[-*+]|\d+[.)])?\s*|\*\*|\]\([^()]*\)")


class Stated:
    """The rules in the files that an agent loads by itself: CLAUDE.md, AGENTS.md, auto memory."""

    def __init__(self, root: Path, agent: str = CLAUDE_CODE) -> None:
        self.files = agents.instruction_files(agent, root)

    def covers(self, memory: Memory) -> bool:
        if not self._rules:
            return False
        if memory.source and any(memory.source.endswith(file.name) for file in self._imported):
            return True
        return self._rules.fate(_as_candidate(memory, detail="")).kind is FateKind.DUPLICATE

    @cached_property
    def _imported(self) -> list[Path]:
        return [file for file in self.files if file.parent.name == "memory" and file.is_file()]

    @cached_property
    def _rules(self) -> Reconciler | None:
        lines = []
        for path in filter(Path.is_file, self.files):
            with path.open("rb") as file:
                text = file.read(MOST_BYTES).decode("utf-8-sig", errors="replace")
            lines += [line for line in block.without(text).splitlines() if len(line) < LONGEST_RULE]
        plain = [_MARKUP.sub("", line) for line in lines]
        sentences = [part for line in plain for part in re.split(r"(?<=[.。])\s+", line)]
        rules = filter(None, dict.fromkeys([*plain, *sentences]))
        now = dates.now()
        memories = [Memory(id=str(n), title=rule, created=now) for n, rule in enumerate(rules)]
        return Reconciler(memories) if memories else None


def overruled(vault: Vault, settings: Settings) -> Callable[[Entry], bool]:
    """A test for a collection's memory that `vault` repeats or contradicts."""

    @cache
    def own() -> Reconciler:
        return reconciler_of(vault, settings, lambda memory: memory.is_active)

    def is_overruled(entry: Entry) -> bool:
        if entry.vault is vault:
            return False
        candidate = _as_candidate(entry.memory, entry.memory.detail)
        fate = own().fate(candidate)
        if fate.kind is not FateKind.NEW:
            return fate.others[0].origin.is_person
        # Two vaults never word a rule as a change to each other's, so ask as if this one did.
        rivals = own().fate(replace(candidate, reverses=True, created=dates.now())).others
        said = set(content(candidate.title))
        return any(
            rival.origin.is_person and len(said - set(content(rival.text))) <= OTHER_VALUE
            for rival in rivals
        )

    return is_overruled


def _as_candidate(memory: Memory, detail: str) -> Candidate:
    return Candidate(title=memory.title, detail=detail, type=memory.type, created=memory.created)
