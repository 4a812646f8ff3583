"""Merge two versions of one note: key by key, and with neither text lost."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from vaultmem.memory import Memory, Status
from vaultmem.vault import markdown, names, patch, reading
from vaultmem.vault.content import Content
from vaultmem.vault.fields import Fields
from vaultmem.vault.markdown import UnreadableNote
from vaultmem.vault.memory_file import STATUSES

#: Of two changes of status, the one that takes a memory further from being injected stands.
STATUS_ORDER = (Status.ACTIVE, Status.PENDING, Status.DONE, Status.SUPERSEDED)
LISTS = ("tags", "files", "supersedes", "may_replace")


class Merged(NamedTuple):
    content: bytes
    #: A new note, by its path, that holds the text which could not be merged.
    aside: dict[str, bytes] = {}


class _Note(NamedTuple):
    front: str
    body: str
    keys: dict[str, Any]
    #: What it says, whatever its line ends.
    words: tuple[object, str]


def _epoch() -> datetime:
    """The date of a note that names none: the same on every device."""
    return datetime.fromtimestamp(0, UTC)


def content_of(path: str, data: bytes, undated: Callable[[], datetime] = _epoch) -> Content:
    try:
        is_note = path.lower().endswith(".md")
        return reading.parse(path, markdown.decode(data), undated)[0] if is_note else None
    except UnreadableNote:
        return None


def memory_in(path: str, data: bytes, undated: Callable[[], datetime] = _epoch) -> Memory | None:
    content = content_of(path, data, undated)
    return content if isinstance(content, Memory) else None


def with_keys(data: bytes, **keys: patch.Value) -> bytes:
    """Set front matter keys. An empty value removes its key."""
    spelled = {key: patch.spell(value) if value else None for key, value in keys.items()}
    return patch.patch(data.decode(), spelled).encode()


def merge(path: str, base: bytes, first: bytes, second: bytes) -> Merged:
    """Where the two cannot both stand, `first` keeps the place. `base` may be empty."""
    try:
        one, other = _read(first), _read(second)
        try:
            old = _read(base)
        except UnreadableNote:
            old = _read(b"")
        keys = _merged_keys(old, one, other) if one.front != old.front else {}
        front = other.front if one.front == old.front else one.front
        body, aside = one.body, {}
        if one.words == old.words:
            body = other.body
        elif other.words not in (old.words, one.words):
            if memory_in(path, first):
                aside = _set_aside(path, first, second)
            else:
                body = _merged_body(path, old.body, one.body, other.body)
        if front.strip("\ufeff") and not front.endswith("\n"):
            front += "\n"
        return Merged(patch.patch(front + body, keys).encode(), aside)
    except UnreadableNote:
        return Merged(first, _set_aside(path, first, second))


def merge_items(base: Sequence[str], first: Sequence[str], second: Sequence[str]) -> list[str]:
    """What either side added is there, after the item that it followed. What one removed is not."""
    old, one, other = map(_numbered, (base, first, second))
    added: dict[tuple[str, int] | None, list[str]] = {}
    before = None
    for item in other:
        if item in old and item in one:
            before = item
        elif item not in old and item not in one:
            added.setdefault(before, []).append(item[0])
    merged, waiting = [], added.get(None, [])
    for item in one:
        if item not in old:
            merged.append(item[0])
        elif item in other:
            merged += [*waiting, item[0]]
            waiting = added.get(item, [])
    return merged + waiting


def beside(path: str, content: bytes) -> str:
    """Another name for a note whose own is taken: the same on every device."""
    stem, _, ending = path.rpartition(".")
    folder, slash, name = stem.rpartition("/")
    mark = names.derived_id(content.decode(errors="replace"))[2:8]
    return f"{folder}{slash}{name[:50]}-{mark}.{ending}"


def _numbered(items: Sequence[str]) -> dict[tuple[str, int], None]:
    """Each item with how often it has come so far, in order, so that repeats stay distinct."""
    seen: Counter[str] = Counter()
    numbered: dict[tuple[str, int], None] = {}
    for item in items:
        seen[item] += 1
        numbered[item, seen[item]] = None
    return numbered


def _read(data: bytes) -> _Note:
    text = markdown.decode(data)
    keys, body = markdown.split(text)
    start = markdown.locate(text)[2]
    return _Note(text[:start], text[start:], keys, (keys.get("title"), body.strip()))


def _merged_keys(old: _Note, one: _Note, other: _Note) -> dict[str, str | None]:
    """The keys to change in `one`, each as `other` spells it if it is taken from there."""
    spelled = {
        span.key: other.front[span.key_end : span.end].partition(":")[2].removeprefix(" ")
        for span in patch.spans(other.front)
    }
    for key, value in other.keys.items():  # A block of lines cannot have a comment after it.
        if "\n" in spelled.get(key, "") and isinstance(value, str):
            spelled[key] = patch.spell(value)
    changes: dict[str, str | None] = {}
    for key in dict.fromkeys([*other.keys, *old.keys]):
        was, first, second = (note.keys.get(key) for note in (old, one, other))
        if second in (was, first) or (key == "title" and one.words != old.words):
            continue
        if first == was:
            changes[key] = spelled.get(key)
        elif key in LISTS or _is_list(first) or _is_list(second):
            items = merge_items(*(_items(note, key) for note in (old, one, other)))
            changes[key] = patch.spell(items) if items else None
        elif first is None or (key == "status" and _rank(other) > _rank(one)):
            changes[key] = spelled.get(key)
    return changes


def _is_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _items(note: _Note, key: str) -> list[str]:
    fields = Fields(note.keys)
    return list(fields.tags()) if key == "tags" else fields.items(key)


def _rank(note: _Note) -> int:
    return STATUS_ORDER.index(Fields(note.keys).choice("status", STATUSES) or Status.ACTIVE)


def _merged_body(path: str, *bodies: str) -> str:
    """An archive is merged by whole sessions, and any other note by lines."""
    is_archive = path.startswith(f"{names.ARCHIVE}/")
    start, gap = (r"(?m)^(?=<!-- session )", "\n\n") if is_archive else (r"(?m)^", "\n")
    pieces = [[one.rstrip("\n") for one in re.split(start, body) if one] for body in bodies]
    return gap.join(merge_items(*pieces)) + "\n"


def _set_aside(path: str, kept: bytes, other: bytes) -> dict[str, bytes]:
    """`other` as a memory of its own, which waits for review and may replace the one at `path`."""
    if memory := memory_in(path, other):
        new_id = names.derived_id((kept + other).decode(errors="replace"))
        cleared = dict.fromkeys(("supersedes", "superseded_by", "closed", "pinned", "turn"))
        try:
            rival = with_keys(
                other, id=new_id, status=Status.PENDING, may_replace=[names.link(path)], **cleared
            )
        except UnreadableNote:
            return {beside(path, other): other}
        return {names.memory_path(memory.title, new_id): rival}
    return {beside(path, other): other}
