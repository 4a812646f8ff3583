"""What is left of a forgotten memory: where it came from, and none of its text."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

import msgspec

from vaultmem.memory import MEMORY_ID, Memory
from vaultmem.vault import names


class Tombstone(msgspec.Struct, frozen=True, omit_defaults=True):
    forgotten: datetime | None = None
    session: str | None = None
    turn: str | None = None


def path_of(memory_id: str) -> str:
    return f"{names.FORGOTTEN}/{memory_id}"


def write(memory: Memory, now: datetime) -> str:
    return msgspec.json.encode(Tombstone(now, memory.session, memory.turn)).decode() + "\n"


def parse(data: bytes) -> Tombstone:
    try:
        return msgspec.json.decode(data, type=Tombstone)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return Tombstone()


def read_all(root: Path) -> dict[str, Tombstone]:
    """By memory id. One that cannot be read still counts for its id."""
    found = {}
    for file in (root / names.FORGOTTEN).glob("m-*"):
        if MEMORY_ID.fullmatch(file.name) and not file.is_symlink():
            try:
                found[file.name] = parse(file.read_bytes())
            except OSError:
                found[file.name] = Tombstone()
    return found
