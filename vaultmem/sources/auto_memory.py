"""Claude Code's own memory folder: one fact a file, and MEMORY.md as their index."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from vaultmem.memory import Memory, MemoryType, Origin
from vaultmem.sources.found import Found, modified, notes_in
from vaultmem.vault import markdown, names
from vaultmem.vault.fields import Fields

INDEX = "MEMORY.md"
SOURCE = "auto-memory"
TYPES = {"user": MemoryType.PREFERENCE, "feedback": MemoryType.PREFERENCE}

#: A list item with what is indented under it, or a paragraph.
_FACT = re.compile(
    r"^```.*?(?:^```|\Z)|^(?:[-*+]|\d+[.)]) +([^\n]+(?:\n[ \t]+\S[^\n]*)*)"
    r"|^([^\W\d][^\n]*(?:\n[^\W\d][^\n]*)*)",
    re.M | re.S,
)
_POINTER = re.compile(r"(?:see )?\[[^]]*]\([^)]*\.md\)", re.I)
_PROSE_VALUE = re.compile(r"^((?:name|description): +)([^\s\"'|>].*+)(?!\n[ \t])", re.M)


def is_folder(folder: Path) -> bool:
    return (folder / INDEX).is_file() or (folder.name == "memory" and any(folder.glob("*.md")))


def read(files: list[Path]) -> Found:
    found = Found()
    for file, keys, body in notes_in(files, found, _with_prose_quoted):
        if file.name == INDEX:  # Older versions kept the facts themselves here.
            facts = [" ".join(item.split()) for item in map("".join, _FACT.findall(body)) if item]
            found.memories += [
                _memory(file, fact, fact, "", {}) for fact in facts if not _POINTER.match(fact)
            ]
        elif body.strip() or keys.get("description"):
            first, _, rest = body.strip().partition("\n")
            title = Fields(keys).text("description")
            detail = body if title and title != first.strip() else rest
            title = title or first.lstrip("# ")
            found.memories.append(_memory(file, "", title, detail.strip(), keys))
    return found


def _with_prose_quoted(text: str) -> str:
    """A model types these values as prose, in which YAML would misread `: ` and ` #`."""
    start, end, _ = markdown.locate(text)
    keys = _PROSE_VALUE.sub(
        lambda found: found[1] + json.dumps(found[2].strip(), ensure_ascii=False), text[start:end]
    )
    return text[:start] + keys + text[end:]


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
