"""Typed values out of front matter as people write it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeVar

from vaultmem.dates import parse_moment
from vaultmem.errors import VaultmemError
from vaultmem.vault import names

T = TypeVar("T")


class Fields:
    def __init__(self, keys: dict[str, Any]) -> None:
        self._keys = keys
        #: Values that could not be understood, and were treated as missing.
        self.doubts: list[str] = []

    def texts(self, key: str) -> list[str]:
        """A value or a list of them. An unquoted [[link]] is a list in a list to YAML."""
        if key not in self._keys:
            return []
        values = [self._keys[key]]
        while any(isinstance(value, list) for value in values):
            values = [item for v in values for item in (v if isinstance(v, list) else [v])]
        stripped = [value.strip() for value in values if isinstance(value, str)]
        return [text for text in stripped if text not in ("", "~", "null")]

    def text(self, key: str) -> str | None:
        return next(iter(self.texts(key)), None)

    def items(self, key: str) -> list[str]:
        """A list, or one value with commas."""
        texts = self.texts(key)
        if texts and isinstance(self._keys[key], str):
            return [item.strip() for item in re.split("[,，;]", texts[0]) if item.strip()]
        return texts

    def tags(self) -> tuple[str, ...]:
        return split_tags(*self.texts("tags"), *self.texts("tag"))

    def links(self, key: str) -> tuple[str, ...]:
        texts = self.texts(key)
        targets = [found for text in texts for found in re.findall(r"\[\[[^][]+]]", text) or [text]]
        return tuple(map(names.link_target, targets))

    def choice(self, key: str, choices: Mapping[str, T]) -> T | None:
        text = self.text(key)
        if not text:
            return None
        chosen = choices.get(re.sub(r"[\W_]", "", text.lower()))
        if chosen is None:
            known = ", ".join(dict.fromkeys(map(str, choices.values())))
            self.doubts.append(f"`{key}: {text[:40]}` is none of {known}")
        return chosen

    def moment(self, key: str, quiet: bool = False) -> datetime | None:
        text = self.text(key)
        if not text:
            return None
        try:
            if not re.search(r"\d", text):  # "yesterday" would be another day at each reading.
                raise VaultmemError(f"{text[:40]!r} is not a date.", "Try 2026-03-09.")
            return parse_moment(text.strip("[]"))
        except VaultmemError as error:
            if not quiet:
                self.doubts.append(f"`{key}`: {error.text}".rstrip("."))
            return None


def split_tags(*texts: str) -> tuple[str, ...]:
    """Tags are single words in lower case, as Obsidian compares them."""
    words = (word.lstrip("#") for text in texts for word in re.split(r"[\s,，、;]+", text.lower()))
    return tuple(dict.fromkeys(filter(None, words)))
