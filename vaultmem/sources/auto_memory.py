"""Claude Code's own memory folder: one fact a file, and MEMORY.md as their index."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from vaultmem.memory import Memory, MemoryType, Origin
from vaultmem.sources.found import Found, modified, notes_in
from vaultmem.vault import names
from vaultmem.vault.fields import Fields

INDEX = "MEMORY.md"
SOURCE = "auto-memory"
TYPES = {"user": MemoryType.PREFERENCE, "feedback": MemoryType.PREFERENCE}

_BULLET = re.compile(r"^[-*] +(.+(?:\n[ \t]+\S.*)*)", re.M)
_POINTER = re.compile(r"\[[^]]*]\([^)]*\.md\)")


def is_folder(folder: Path) -> bool:
    return (folder / INDEX).is_file() or (folder.name == "memory" and any(folder.glob("*.md")))


def read(files: list[Path]) -> Found:
    found = Found()
    for file, keys, body in notes_in(files, found):
        if file.name == INDEX:  # Older versions kept the facts themselves here, as a list.
            facts = [" ".join(item.split()) for item in _BULLET.findall(body)]
            found.memories += [
                _memory(file, fact, fact, "", {}) for fact in facts if not _POINTER.match(fact)
            ]
        elif body.strip() or keys.get("description"):
            first, _, rest = body.strip().partition("\n")
            title = Fields(keys).text("description")
            detail = (rest if not title or first.strip() == title else body).strip()
            found.memories.append(_memory(file, "", title or first.lstrip("# "), detail, keys))
    return found


def _memory(file: Path, key: str, title: str, detail: str, keys: dict[str, Any]) -> Memory:
    metadata = keys.get("metadata")
    kind = Fields(metadata if isinstance(metadata, dict) else keys).text("type") or ""
    source = f"{SOURCE}:{file.name}"
    return Memory(
        id=names.derived_id(source + key),
        title=title,
        detail=detail,
        type=TYPES.get(kind.lower(), MemoryType.FACT),
        origin=Origin.IMPORT,
        created=modified(file),  # These notes carry no date.
        source=source,
    )
