"""Change some keys of a note's front matter, and leave every other byte."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import NamedTuple

import yaml

from vaultmem.dates import iso
from vaultmem.vault import markdown
from vaultmem.vault.content import line_end

Value = str | bool | int | date | list[str] | tuple[str, ...] | None

_PLAIN = re.compile(r"[^\W_](?:[\w./+-]*\w)?")
_NOT_TEXT = re.compile(r"true|false|yes|no|on|off|y|n|null|[\d._+e-]+|0[xob]\w+", re.I)
#: What YAML refuses, and what would be read back as the start of a template's placeholder.
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<={){|(?<=<)%")
_ENTANGLED = "its front matter cannot be changed one key at a time"


class Span(NamedTuple):
    """Offsets into the note: where an entry's key starts and ends, and where its value ends."""

    key: str
    start: int
    key_end: int
    end: int


def spell(value: Value) -> str:
    """`value` as YAML on one line."""
    if isinstance(value, date):
        return iso(value) if isinstance(value, datetime) else str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _NOT_TEXT.fullmatch(value):
        return str(value)
    quoted = json.dumps(value, ensure_ascii=False)
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def front_matter(keys: Mapping[str, Value]) -> str:
    """Front matter for a new note. Empty values are left out."""
    lines = [f"{key}: {spell(value)}\n" for key, value in keys.items() if value]
    return f"---\n{''.join(lines)}---\n"


def patch(text: str, keys: Mapping[str, str | None]) -> str:
    """Set each key to a value from `spell`, or remove it if that is None."""
    before, body = markdown.split(text)
    try:
        for key, value in keys.items():
            text = _patch_key(text, key, value)
    except yaml.YAMLError:  # Such as a mapping in braces, to which no line can be added.
        raise markdown.UnreadableNote(_ENTANGLED) from None
    # Anchors and other rare YAML can tie one key to another. Such a note is refused, not damaged.
    after, new_body = markdown.split(text)
    wanted, _ = markdown.split("".join(["---\n", *(f"{k}: {v}\n" for k, v in keys.items()), "---"]))
    expected = {k: v for k, v in (before | wanted).items() if keys.get(k, "") is not None}
    if after != expected or new_body != body:
        raise markdown.UnreadableNote(_ENTANGLED)
    return text


def patch_yaml(text: str, keys: Mapping[str, str | None]) -> str:
    """Like `patch`, for a whole YAML file."""
    newline = "\r\n" if "\r\n" in text else "\n"
    head = re.match(r"\ufeff?(?:---\r?\n)?", text)
    start, fence = head.end() if head else 0, f"---{newline}"
    ending = newline if text[start:] and not text.endswith("\n") else ""
    return (
        text[:start] + patch(fence + text[start:] + ending + fence, keys)[len(fence) : -len(fence)]
    )


def spans(text: str) -> list[Span]:
    """The top-level entries of the front matter, in order."""
    offset, stop, _ = markdown.locate(text)
    source = markdown.as_yaml(text[offset:stop])
    found: list[Span] = []
    depth, is_key = 0, True
    for event in yaml.parse(source, Loader=yaml.BaseLoader):  # The C parser counts bytes.
        start, end = (offset + mark.index for mark in (event.start_mark, event.end_mark) if mark)
        if depth == 1 and isinstance(event, yaml.NodeEvent):
            if is_key:
                found.append(Span(getattr(event, "value", "").lower(), start, end, end))
            is_key = not is_key
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        # The end of a block is reported at the next key, with no width, past any comments.
        if depth and found and (end > start or isinstance(event, yaml.ScalarEvent)):
            while text[end - 1].isspace():
                end -= 1
            found[-1] = found[-1]._replace(end=end)
    return found


def _patch_key(text: str, key: str, value: str | None) -> str:
    newline = line_end(text)
    start, stop, _ = markdown.locate(text)
    entries = spans(text)
    matching = [span for span in entries if span.key == key]
    for span in reversed(matching):
        if value is None:
            start_of_line, end_of_line = text.rfind("\n", 0, span.start), text.find("\n", span.end)
            text = text[:start_of_line] + text[end_of_line:]
        else:
            text = f"{text[: span.key_end]}: {value}{text[span.end :]}"
    if matching or value is None:
        return text
    line = f"{key}: {value}{newline}"
    if not start:
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        return f"{mark}---{newline}{line}---{newline}{text.removeprefix(mark)}"
    first = entries[0].start if entries else start
    indent = " " * (first - text.rfind("\n", 0, first) - 1)
    return text[:stop] + indent + line + text[stop:]
