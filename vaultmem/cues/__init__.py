"""The wording that rules look for, kept as data: one TOML file a language.

A cue is a list of regular expressions, matched against `plain` text. One that starts with `^` is
tried at the start only, and `<name>` stands for a list under [words] or for another cue.
"""

from __future__ import annotations

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "zh")
#: No cue is matched against more text than this, which keeps the work linear in any input.
LONGEST_SENTENCE = 600

_REFERENCE = re.compile(r"(?<!\?P)<([a-z_]+)>")
_HAN = re.compile("[\u4e00-\u9fff]")
_KANA = re.compile("[\u3041-\u30fa]")
_QUOTED = re.compile(
    r"""`[^`\n]{1,200}+`|"[^"\n]{1,400}+"|“[^“”\n]{1,400}+”|「[^「」\n]{1,400}+」"""
    r"|'(?<!\w')[^'\n]{1,200}+'(?!\w)"
)


class Cue:
    __slots__ = ("_pattern", "search")

    def __init__(self, patterns: list[str], *, spaced: bool) -> None:
        before, after = (r"(?<![\w'/.-])", r"(?![\w/]|[.'-]\w)") if spaced else ("", "")
        at_start = "|".join(each[1:] for each in patterns if each[0] == "^")
        anywhere = "|".join(each for each in patterns if each[0] != "^")
        parts = [rf"\A(?:{at_start})"] if at_start else []
        parts += [f"{before}(?:{anywhere})"] if anywhere else []
        self._pattern = re.compile(f"(?:{'|'.join(parts)}){after}", re.ASCII)
        #: Like `find`, for callers that have cut the text to length already.
        self.search = self._pattern.search if anywhere else self._pattern.match

    def find(self, text: str) -> re.Match[str] | None:
        return self.search(text, 0, LONGEST_SENTENCE)

    def find_all(self, text: str) -> list[re.Match[str]]:
        return list(self._pattern.finditer(text, 0, LONGEST_SENTENCE))


class Cues(dict[str, Cue]):
    """The cues of one language, by name. Each is compiled when it is first used."""

    def __init__(self, language: str) -> None:
        self._data = load(language)
        self.spaced: bool = self._data["spaced"]
        #: Phrases that titles are built from.
        self.phrases: dict[str, str] = self._data["phrases"]

    def __missing__(self, name: str) -> Cue:
        self[name] = Cue([*map(self._expand, self._data["cues"][name])], spaced=self.spaced)
        return self[name]

    def words(self, name: str) -> list[str]:
        listed: str = self._data["words"][name]
        return listed.split()

    def _expand(self, pattern: str) -> str:
        return _REFERENCE.sub(lambda found: f"(?:{'|'.join(self._choices(found[1]))})", pattern)

    def _choices(self, name: str) -> list[str]:
        if name in self._data["words"]:
            return sorted((word.replace("_", " ") for word in self.words(name)), key=len)[::-1]
        return [*map(self._expand, self._data["cues"][name])]


@cache
def load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def of_language(language: str) -> Cues:
    return Cues(language)


def of_text(text: str) -> Cues:
    """The cues for `text`. Japanese shares characters with Chinese but not their grammar."""
    chinese = not text.isascii() and _HAN.search(text) and not _KANA.search(text)
    return of_language("zh" if chinese else "en")


@lru_cache(8)
def shows(cue: str, text: str) -> bool:
    """Say whether the start of `text` has a cue, outside quotation marks."""
    return bool(of_text(text)[cue].find(plain(text[: 2 * LONGEST_SENTENCE])))


def mentions(cue: str, text: str) -> bool:
    """Like `shows`, but what is quoted counts too."""
    return bool(of_text(text)[cue].find(lowered(text)))


def lowered(text: str) -> str:
    """`text` in lower case, with every character still at its place."""
    return text.replace("İ", "i").lower().replace("’", "'")


def plain(text: str) -> str:
    """`lowered`, with what stands in quotation marks or backticks blanked: it is not being said."""
    return _QUOTED.sub(_blanked, lowered(text))


def _blanked(quoted: re.Match[str]) -> str:
    return f"`{'x' * (len(quoted[0]) - 2)}`"
