"""Split a note into front matter and body, within the stated limits."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from vaultmem.errors import VaultmemError
from vaultmem.vault.content import MAX_NOTE_BYTES

MAX_DEPTH = 20
MAX_VALUES = 10_000

#: Scalars stay text, so that `no`, `0123` and `2031-05-04` mean what the key needs them to.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"\ufeff?\s{0,200}?^---[ \t]*\r?\n|\ufeff---[ \t]*\r?\n", re.M)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.M)
_FIRST_KEY = re.compile(r"[^\s:]{1,80}:")
_PLACEHOLDER = re.compile(r"\{\{[^{}\n]*\}\}|<%[^%\n]*%>")
_TAGS_BLOCK = re.compile(r"^tags?[ \t]*:.*(?:\n[ \t-].*)*", re.I | re.M)
#: Without these, short front matter is too flat to pass a limit, and need not be parsed twice.
_NESTING = re.compile(r"[*{?\r\x85\u2028\u2029]|^[ \t:-]|\[[^]\n]*[:\n]", re.M)
_CONFLICT = re.compile(rb"^<{7} ", re.M)


class UnreadableNote(VaultmemError):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(f"line {line}: {cause}")


def decode(data: bytes) -> str:
    """The note's text. A byte order mark stays, so that a patched note keeps it."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableNote("it is not UTF-8 text; save it as UTF-8", line) from None
    if "\0" in text:
        raise UnreadableNote("it is not UTF-8 text; save it as UTF-8")
    if "\n" not in text and text.lstrip("\ufeff").startswith("---\r"):
        raise UnreadableNote("its lines end in CR alone; save it with LF or CRLF")
    if line := conflict_line(data):
        raise UnreadableNote("it has a merge conflict", line)
    return text


def conflict_line(data: bytes) -> int:
    """The line of the first of git's conflict markers, or 0."""
    found = _CONFLICT.search(data) if b"\n>>>>>>> " in data else None
    return data.count(b"\n", 0, found.start()) + 1 if found else 0


def locate(text: str) -> tuple[int, int, int]:
    """Where the front matter starts and ends, and where the body starts. All 0 if there is none."""
    opening = _OPENING.match(text)
    if not opening:
        return 0, 0, 0
    if closing := _CLOSING.search(text, opening.end()):
        return opening.end(), closing.start(), closing.end()
    if _FIRST_KEY.match(text, opening.end()):
        raise UnreadableNote("the front matter has no closing `---`")
    return 0, 0, 0


def split(text: str) -> tuple[dict[str, Any], str]:
    """The front matter, with its keys in lower case, and the body with plain line ends."""
    start, end, body_start = locate(text)
    source = as_yaml(text[start:end])
    first_line = text.count("\n", 0, start) + 1
    try:
        if len(source) > MAX_VALUES or _NESTING.search(source) or source.count("[") >= MAX_DEPTH:
            _check_limits(source, first_line)
        keys = YAMLHandler().load(source, Loader=_LOADER) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        cause = f"the front matter is not YAML ({getattr(error, 'problem', 'control character')})"
        raise UnreadableNote(cause, first_line + (mark.line if mark else 0)) from None
    if not isinstance(keys, dict):
        raise UnreadableNote("the front matter is not lines of `key: value`", first_line)
    body = text[body_start:].removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return {key.lower(): value for key, value in keys.items()}, body


def as_yaml(source: str) -> str:
    """Blank out what editors write but YAML misreads. Every other character keeps its place."""
    source = _PLACEHOLDER.sub(lambda found: " " * len(found[0]), source)
    return _TAGS_BLOCK.sub(lambda found: re.sub(r"(?<!\w)#(?=\w)", " ", found[0]), source)


class _Size(NamedTuple):
    values: int = 0
    characters: int = 0
    depth: int = 0


def _check_limits(source: str, first_line: int) -> None:
    """Walk the parser's events, so that nothing past a limit is ever built. Aliases count whole."""
    values = characters = 0
    anchored: dict[str | None, _Size] = {}
    # For each open collection: its anchor, the counts before it, and its deepest child so far.
    unclosed: list[tuple[str | None, _Size]] = []
    for event in yaml.parse(source, Loader=_LOADER):
        size = _Size()
        if isinstance(event, yaml.ScalarEvent):
            size = anchored[event.anchor] = _Size(1, len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            size = anchored.get(event.anchor, _Size(1))
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, _Size(values, characters)))
            size = _Size(1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            size = _Size(depth=start.depth + 1)
            anchored[anchor] = _Size(
                values - start.values, characters - start.characters, size.depth
            )
        values, characters = values + size.values, characters + size.characters
        if unclosed and size.depth > unclosed[-1][1].depth:
            unclosed[-1] = unclosed[-1][0], unclosed[-1][1]._replace(depth=size.depth)
        if limit := _passed(_Size(values, characters, len(unclosed) + size.depth)):
            line = first_line + (event.start_mark.line if event.start_mark else 0)
            raise UnreadableNote(f"the front matter is over the limit of {limit}", line)


def _passed(size: _Size) -> str:
    if size.values > MAX_VALUES:
        return f"{MAX_VALUES:,} values"
    if size.depth > MAX_DEPTH:
        return f"{MAX_DEPTH} levels"
    return "2 MB a note, once its aliases are expanded" if size.characters > MAX_NOTE_BYTES else ""
