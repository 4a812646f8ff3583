"""Write the vault out: as JSON Lines that `import` reads back, or as decision records."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vaultmem.dates import local_day
from vaultmem.files import read_file, write_file
from vaultmem.memory import MemoryType, Status
from vaultmem.redact import redact
from vaultmem.render.templates import render
from vaultmem.vault import names, tombstones
from vaultmem.vault.manifest import FORMAT
from vaultmem.vault.patch import front_matter
from vaultmem.vault.store import Vault
from vaultmem.workflows.browse import Session
from vaultmem.workflows.workspace import Entry

_RECORD_ID = re.compile(rb"^vaultmem: (m-[0-9a-z]{10})\r?$", re.M)


def lines(vault: Vault, raw: bool = False) -> Iterator[dict[str, Any]]:
    """Every memory, session note and tombstone, oldest first. With `raw`, the raw turns too."""
    flawed = {note.path for note in vault.catalog.flawed()}

    def line(kind: str, path: str, row: dict[str, Any]) -> dict[str, Any]:
        # A file in the catalog is no link, and has been searched for secrets by the built-in rules.
        is_checked = kind != "tombstone" and path not in flawed and not vault.patterns
        text = read_file(f"{vault.root}/{path}" if is_checked else vault.file(path)).decode()
        text = text if is_checked else redact(text, vault.patterns)
        row.pop("path", None)  # It names this machine's folders.
        return {"vaultmem": FORMAT, "kind": kind, **row, "file": path, "content": text}

    for memory in reversed(vault.catalog.memories()):
        yield line("memory", memory.path, Entry(vault, memory).row())
    by_path = {note.path: note for note in reversed(vault.catalog.session_notes())}
    for path, note in by_path.items():
        is_archive = path.startswith(f"{names.ARCHIVE}/")
        yield (
            line("archive", path, {})
            if is_archive
            else line("session", path, Session(vault, note).row())
        )
    for memory_id in sorted(tombstones.read_all(vault.root)):
        yield line("tombstone", tombstones.path_of(memory_id), {"id": memory_id})
    for record in vault.journal.sessions() if raw else []:
        of_session = {
            "vaultmem": FORMAT,
            "kind": "turn",
            "session": record.id,
            "agent": record.agent,
        }
        yield from (of_session | {"raw": turn} for turn in vault.turns(record.id))


def decision_records(vault: Vault, folder: Path) -> list[Path]:
    """One MADR file a decision, without its quote. Records that are there keep their numbers."""
    decisions = [
        memory
        for memory in reversed(vault.catalog.memories())
        if memory.type is MemoryType.DECISION and memory.origin.is_person
    ]
    existing = sorted(folder.glob("[0-9]*.md"))
    files = {m[1].decode(): f for f in existing if (m := _RECORD_ID.search(f.read_bytes()))}
    number = max((int(n[0]) for f in existing if (n := re.match(r"\d+", f.name))), default=0)
    # A record that was imported from this folder is there already, in its authors' words.
    theirs = {file.name: file for file in existing if file not in files.values()}
    for memory in list(decisions):
        if original := theirs.get((memory.source or "").rpartition("/")[2]):
            decisions.remove(memory)
            files[memory.id] = original
        elif memory.id not in files:
            number += 1
            files[memory.id] = folder / f"{number:04}-{names.slug(memory.title)}.md"
    for memory in decisions:
        successor = files.get(memory.superseded_by or "")
        status = {Status.ACTIVE: "accepted", Status.PENDING: "proposed"}.get(
            memory.status, "deprecated"
        )
        if successor and memory.status is Status.SUPERSEDED:
            status = f"superseded by ADR-{successor.name.partition('-')[0]}"
        day = local_day(memory.created)
        keys = front_matter(
            {"status": status, "date": day, "tags": memory.tags, "vaultmem": memory.id}
        )
        body = render(
            "adr.md.j2",
            vault.language,
            memory=memory,
            successor=successor and successor.name,
            replaced=[files[old].name for old in memory.supersedes if old in files],
        )
        write_file(files[memory.id], keys + body)
    return [files[memory.id] for memory in decisions]
