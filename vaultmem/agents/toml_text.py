"""Adding, changing or removing a `[parent.name]` table of a TOML document, and no other byte."""

from __future__ import annotations

import json
import re
import tomllib
from typing import Any


def rewrite(text: str, value: dict[str, Any]) -> str:
    """`text` changed to hold `value`. Raises ValueError if its layout does not allow that."""
    old = tomllib.loads(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    for parent in _differing(old, value):
        before, after = old.get(parent, {}), value.get(parent, {})
        for name in _differing(before, after):
            header = rf"""^[ \t]*\[{re.escape(parent)}\.["']?{re.escape(name)}["']?"""
            if name not in after:
                text = _without_table(text, header)
            elif name not in before:
                lines = [f"[{parent}.{name}]", *(_line(*pair) for pair in after[name].items())]
                text += (newline if text else "") + newline.join(lines) + newline
            else:
                for key, item in after[name].items():
                    if before[name].get(key) != item:
                        text = _set(text, header, key, _line(key, item), newline)
    result = tomllib.loads(text)
    if any(result.get(key, {}) != value.get(key, {}) for key in result | value):
        raise ValueError
    return text


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def _without_table(text: str, header: str) -> str:
    """Its own tables go too. Comments after its last key are the next one's."""
    comments = r"(?:[ \t]*(?:#.*)?\r?\n)*"
    key = r"[ \t]*[^\s\[#].*(?:\n|\Z)"
    table = rf"(\r?\n)?{header}[.\]].*(?:\n|\Z)(?:{comments}{key})*"
    return re.sub(table, _what_must_stay, text, flags=re.MULTILINE)


def _what_must_stay(table: re.Match[str]) -> str:
    """The line end before a table goes with it, unless the lines around it would then join."""
    before, after = table.string[: table.start()], table.string[table.end() :]
    return (table[1] or "") if after and before and not before.endswith("\n") else ""


def _set(text: str, header: str, key: str, line: str, newline: str) -> str:
    present = rf"({header}\].*\n(?:(?![ \t]*\[).*\n)*?)[ \t]*{re.escape(key)}[ \t]*=[^\r\n]*"
    text, count = re.subn(present, lambda found: found[1] + line, text, flags=re.MULTILINE)
    if count:
        return text
    opening = rf"{header}\].*\n"
    return re.sub(opening, lambda found: found[0] + line + newline, text, flags=re.MULTILINE)


def _line(key: str, item: str | list[str]) -> str:
    return f"{key} = {json.dumps(item, ensure_ascii=False)}"
