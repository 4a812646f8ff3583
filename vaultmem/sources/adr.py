"""Architecture decision records, in the MADR and the Nygard layout."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from vaultmem.memory import MEMORY_ID, Memory, MemoryType, Origin, Status
from vaultmem.sources.found import Found, modified, notes_in, shown_path
from vaultmem.vault import names
from vaultmem.vault.fields import Fields

#: Where projects keep them, under the root or under doc/ or docs/.
FOLDERS = ("adr", "adrs", "decisions", "architecture/decisions", "architecture/adr")
OUTCOMES = ("decision outcome", "decision", "决策结果", "决策", "决定")
STATUSES = {
    Status.SUPERSEDED: r"super[sc]eded|deprecated|rejected|obsolete|withdrawn|replaced by"
    r"|废弃|被.*取代|已取代|拒绝",
    Status.ACTIVE: r"accepted|approved|adopted|decided|implemented|super[sc]edes|接受|通过|采纳",
}

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_HEADING_OR_FENCE = re.compile(r"^(?:```.*?(?:^```|\Z)|(#{1,6}) +([^\n]*))", re.M | re.S)
_NUMBER = re.compile(r"^(?:adr[-_ ]?)?0*(\d{1,5})(?:[-_.:： ]+|$)", re.I)
_LABELLED = re.compile(r"^[-* ]{0,4}(status|date|状态|日期)\**[:：]\** *(.+)$", re.I | re.M)
_PLACEHOLDER = re.compile(r"^(?:\{[^\n]*\}|\[[^]\n]*\]|<[^\n]*>|(?:NUMBER\W+)?TITLE)$")
_RELATION = re.compile(
    r"(super[sc]eded by|replaced by|super[sc]edes|replaces)\W{0,4}?([^\n]*)", re.I
)
_REFERENCE = re.compile(r"\]\(([^()#]+\.md)|(?:adr[-_ ]?|^\W*)0*(\d{1,5})\b", re.I)


def folders(root: Path) -> list[Path]:
    usual = [root / parent / name for parent in ("", "doc", "docs") for name in FOLDERS]
    return [folder for folder in usual if folder.is_dir()]


def read(files: list[Path], root: Path) -> Found:
    """One memory a record. A file with no decision in it, such as an index, is left out."""
    found = Found()
    records: dict[Path, tuple[Memory, str]] = {}
    for file, keys, body in notes_in(files, found):
        if record := _read_record(file, keys, body, root, found):
            records[file] = record
    memories = {file: memory for file, (memory, _) in records.items()}
    numbered = {(f.parent, m[1]): f for f in records if (m := _NUMBER.match(f.stem))}
    for file, (_, status_text) in records.items():
        for relation, rest in _RELATION.findall(status_text):
            for link, number in _REFERENCE.findall(rest):
                other = (file.parent / unquote(link)).resolve() if link else None
                other = other if other in memories else numbered.get((file.parent, number))
                if other and other != file:
                    old, new = (file, other) if relation.lower().endswith("by") else (other, file)
                    memories[old], memories[new] = _linked(memories[old], memories[new])
    found.memories = list(memories.values())
    return found


def _read_record(
    file: Path, keys: dict[str, Any], body: str, root: Path, found: Found
) -> tuple[Memory, str] | None:
    sections = _sections(_HIDDEN.sub("", body))
    outcome = next((sections[name] for name in OUTCOMES if sections.get(name)), "")
    title = _NUMBER.sub("", sections.get("#") or Fields(keys).text("title") or file.stem).strip()
    if (
        not outcome
        or re.search(r"(^|adr[-_]|^\d+[-_])template$", file.stem, re.I)
        or _PLACEHOLDER.match(title)
    ):
        return None
    labelled = {
        {"状态": "status", "日期": "date"}.get(key, key.lower()): value
        for key, value in _LABELLED.findall(sections.get("", ""))
    }
    dated = {"date": sections["date"]} if "date" in sections else {}
    fields = Fields(dated | labelled | keys)
    status_text = fields.text("status") or sections.get("status") or sections.get("状态") or ""
    source = f"adr:{shown_path(file, root)}"
    own_id = fields.text("vaultmem") or ""  # It is one that `export` wrote.
    memory = Memory(
        id=own_id if MEMORY_ID.fullmatch(own_id) else names.derived_id(source),
        title=title,
        detail=outcome,
        type=MemoryType.DECISION,
        status=_status(status_text),
        origin=Origin.IMPORT,
        created=fields.moment("date") or modified(file),
        tags=fields.tags(),
        source=source,
    )
    found.unreadable += [
        f"{file}: {doubt}; the file's own date was used" for doubt in fields.doubts
    ]
    return memory, "\n".join([status_text, sections.get("links", "")])


def _sections(body: str) -> dict[str, str]:
    """Text by lower-case heading. "#" has the title, and "" what comes before the first section."""
    sections, name, start = {}, "", 0
    for heading in _HEADING_OR_FENCE.finditer(body):
        if heading[1] == "#" and "#" not in sections:
            sections["#"] = heading[2].strip()
        elif heading[1]:
            sections.setdefault(name, body[start : heading.start()].strip())
            name, start = heading[2].strip(" *:#").lower(), heading.end()
    sections.setdefault(name, body[start:].strip())
    return sections


def _status(text: str) -> Status:
    """A record with no status is in force. One that is proposed or on hold waits for review."""
    if not text:
        return Status.ACTIVE
    found = (status for status, words in STATUSES.items() if re.search(words, text, re.I))
    return next(found, Status.PENDING)


def _linked(old: Memory, new: Memory) -> tuple[Memory, Memory]:
    if new.status is Status.PENDING and old.is_active:  # A proposal has replaced nothing yet.
        return old, replace(new, may_replace=tuple(dict.fromkeys([*new.may_replace, old.id])))
    return (
        replace(old, status=Status.SUPERSEDED, superseded_by=new.id),
        replace(new, supersedes=tuple(dict.fromkeys([*new.supersedes, old.id]))),
    )
