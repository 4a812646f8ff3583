"""Architecture decision records, in the MADR and the Nygard layout."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, pairwise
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
OUTCOMES = ("decision outcome", "decision", "decisions", "决策结果", "决策", "决定")
#: The first of these words in a status decides it: what follows is often its history.
STATUSES = {
    Status.PENDING: r"not (?:yet )?\w+|proposed|draft|未\w\w",
    Status.SUPERSEDED: r"super[sc]eded|deprecated|rejected|obsolete|withdrawn|replaced by"
    r"|废弃|被[^\n]{0,80}取代|已取代|拒绝",
    Status.ACTIVE: r"accepted|approved|adopted|decided|implemented|active|super[sc]edes"
    r"|接受|通过|采纳",
}

_STATUS = re.compile("|".join(f"(?P<{s.name}>{words})" for s, words in STATUSES.items()), re.I)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|~~[^~\n]*~~", re.S)
_NUMBER = re.compile(r"^\[?(?:adr[-_ ]?)?0*(\d{1,5})(?:[-–—_.:：\] ]+|$)", re.I)
_ORNAMENT = re.compile(r"^[\W\d]*(?:the )?")
_LABELS = {"status": "status", "date": "date", "状态": "status", "日期": "date"}
_LABELLED = re.compile(
    rf"^[-*>|# ]{{0,6}}({'|'.join(_LABELS)})[* ]*[:：|][* ]*([^|\n]+)", re.I | re.M
)
_TABLE = re.compile(r"^(\|.*)\n\|[-:| ]+\n(\|.*)", re.M)
_NO_RECORD = re.compile(r"(?:^|adr[-_]|^\d+[-_])template$|^(?:readme|_?index)$", re.I)
_PLACEHOLDER = re.compile(r"^(?:\{[^\n]*\}|\[[^]\n]*\]|<[^\n]*>|(?:NUMBER\W+)?TITLE)$")
_RELATION = re.compile(
    r"(?<!partially )(?<!partly )(super[sc]eded by|replaced by|super[sc]edes|replaces)"
    r"((?:(?!amend|extend|relate|super[sc]ede).)*)",
    re.I,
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
        for is_replaced, link, number in _relations(status_text):
            other = (file.parent / unquote(link)).resolve() if link else None
            other = other if other in memories else numbered.get((file.parent, number))
            if other and other != file:
                old, new = (file, other) if is_replaced else (other, file)
                memories[old], memories[new] = _linked(memories[old], memories[new])
    found.memories = list(memories.values())
    return found


def _relations(status_text: str) -> Iterator[tuple[bool, str, str]]:
    """For each record that it names: whether that one replaces this, and its link or number."""
    for relation, rest in _RELATION.findall(status_text):
        for link, number in _REFERENCE.findall(rest):
            yield relation.lower().endswith("by"), link, number


def _read_record(
    file: Path, keys: dict[str, Any], body: str, root: Path, found: Found
) -> tuple[Memory, str] | None:
    """The decision, and the text in which it may name the records before and after it."""
    body = _HIDDEN.sub("", body)
    sections = _sections(body)
    title = _title(sections.get("#") or Fields(keys).text("title") or file.stem, file)
    if _NO_RECORD.search(file.stem) or _PLACEHOLDER.match(title):
        return None
    outcome = next((sections[name] for name in OUTCOMES if sections.get(name)), "")
    headed = {label: sections[name] for name, label in _LABELS.items() if name in sections}
    fields = Fields(_labelled(sections.get("", "")) | headed | keys)
    status_text = fields.text("status") or ""
    if not outcome:
        if status_text:
            found.unreadable.append(f"{file}: it has a status, but no section named Decision")
        return None
    for key in ("superseded_by", "superseded-by", "supersedes"):
        status_text += "".join(f"\n{re.sub('[-_]', ' ', key)} {one}" for one in fields.texts(key))
    source = f"adr:{shown_path(file, root)}"
    own_id = fields.text("vaultmem") or ""  # It is one that `export` wrote.
    memory = Memory(
        id=own_id if MEMORY_ID.fullmatch(own_id) else names.derived_id(source),
        title=title,
        detail=outcome,
        type=MemoryType.DECISION,
        status=_status(fields.text("status") or ""),
        origin=Origin.IMPORT,
        created=fields.moment("date") or modified(file),
        tags=fields.tags(),
        source=source,
    )
    found.unreadable += [
        f"{file}: {doubt}; the file's own date was used" for doubt in fields.doubts
    ]
    return memory, "\n".join([status_text, sections.get("links", "")])


def _title(heading: str, file: Path) -> str:
    """Without the record's number. A number that is neither marked nor the file's is a word."""
    number, own = _NUMBER.match(heading), _NUMBER.match(file.stem)
    is_bare = number and re.fullmatch(r"[1-9]\d*[- ]", number[0])
    is_own = number and own and own[1] == number[1]
    return (heading if is_bare and not is_own else _NUMBER.sub("", heading)).strip()


def _sections(body: str) -> dict[str, str]:
    """Text by lower-case heading. "#" has the title, and "" what comes before the first section."""
    from markdown_it import MarkdownIt

    lines = body.split("\n")
    tokens = MarkdownIt().disable("inline").parse(body)
    headings = [
        (token.tag, inline.content, token.map[0], token.map[1])
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]
    sections = {}
    if headings and headings[0][0] == "h1":
        sections["#"] = headings.pop(0)[1]
    starts = [start for _, _, start, _ in headings] + [len(lines)]
    sections[""] = "\n".join(lines[: starts[0]])
    for index, (tag, heading, _, end) in enumerate(headings):
        name, *inline_text = re.split("[:：]", heading, maxsplit=1)
        text = "\n".join([*inline_text, *lines[end : starts[index + 1]]]).strip()
        if not text:  # All that it says is under its subheadings.
            peers = (
                start for level, _, start, _ in islice(headings, index + 1, None) if level <= tag
            )
            text = "\n".join(lines[end : next(peers, None)]).strip()
        sections.setdefault(_ORNAMENT.sub("", name.lower()).strip("* "), text)
    return sections


def _labelled(opening: str) -> dict[str, Any]:
    """The status and date, from lines of `Label: value` or from a table in either direction."""
    pairs = _LABELLED.findall(opening)
    for names_row, values_row in _TABLE.findall(opening):
        columns = [name.strip("* ").lower() for name in names_row.split("|")]
        if not _LABELLED.match(values_row):  # The labels run across, and not down.
            pairs += zip(columns, values_row.split("|"), strict=False)
    return {_LABELS[name.lower()]: value for name, value in pairs if name.lower() in _LABELS}


def _status(text: str) -> Status:
    """A record with no status is in force. One that is proposed or on hold waits for review."""
    if not text:
        return Status.ACTIVE
    if re.search(r"^\W*(?:super[sc]eded|replaced) by.*\d|^\W*deprecated", text, re.I | re.M):
        return Status.SUPERSEDED  # It is often added under the earlier status.
    found = _STATUS.search(text)
    return Status[found.lastgroup] if found and found.lastgroup else Status.PENDING


def _linked(old: Memory, new: Memory) -> tuple[Memory, Memory]:
    if new.status is Status.PENDING and old.is_active:  # A proposal has replaced nothing yet.
        return old, replace(new, may_replace=tuple(dict.fromkeys([*new.may_replace, old.id])))
    return (
        replace(old, status=Status.SUPERSEDED, superseded_by=new.id),
        replace(new, supersedes=tuple(dict.fromkeys([*new.supersedes, old.id]))),
    )
