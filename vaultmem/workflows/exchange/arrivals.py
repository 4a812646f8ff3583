"""What colleagues have added, kept until each project has been told at a session start."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from vaultmem.files import read_json, write_json
from vaultmem.memory import Memory
from vaultmem.render.brief import inert
from vaultmem.render.templates import line

if TYPE_CHECKING:
    from vaultmem.vault.store import Vault

#: The newest are kept, by id alone, so that nothing is left of one that is forgotten or purged.
MOST, DAYS = 100, 60


def record(vault: Vault, memories: Sequence[Memory]) -> None:
    if memories:
        newest = sorted(memories, key=lambda memory: memory.created)[-MOST:]
        known = _read(vault) | {memory.id: time.time() for memory in newest}
        write_json(_path(vault), dict(list(known.items())[-MOST:]))


def lines(vaults: Sequence[Vault]) -> dict[str, str]:
    """A line for each that still stands, by its id, oldest first."""
    return {
        memory.id: _line(vault, memory)
        for vault in vaults
        for memory in map(vault.catalog.memory, _read(vault))
        if memory and memory.is_active and memory.origin.is_person
    }


def _line(vault: Vault, memory: Memory) -> str:
    author = f" by {line(memory.author, 40)}" if memory.author else ""
    text = inert(f"{line(memory.title, 160)} ({vault.name}{author}, {memory.id})")
    return "".join(filter(str.isprintable, text))


def _read(vault: Vault) -> dict[str, float]:
    since = time.time() - DAYS * 86400
    return {key: moment for key, moment in read_json(_path(vault)).items() if moment > since}


def _path(vault: Vault) -> str:
    return vault.state("arrivals.json")
