"""Render a template: the user's own if they have one, in a sandbox, in English or Chinese."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from vaultmem import dates, places, problems
from vaultmem.errors import VaultmemError
from vaultmem.vault import names

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDERS = tuple(map(Path, places.template_folders()))

_ACTIVE = re.compile(r"(`[^`]*`)|(^[#>]|<(?=[a-zA-Z!/?])|(?<=[\[!])\[)")


def render(name: str, language: str, **values: object) -> str:
    """A user's template is read from the vaultmem home alone: a vault may be a stranger's."""
    own = Path(places.home("templates", name))
    topic = f"template {name}"
    if own.is_file():
        try:
            template = _environment(language).from_string(own.read_text(encoding="utf-8-sig"))
            text = template.render(values)
        except Exception as error:  # A template can raise anything, and capture must go on.
            where = f"{own}, line {error.lineno}" if hasattr(error, "lineno") else own
            message = f"The template {where} failed ({error}), so the built-in one was used."
            failure = VaultmemError(message, "Correct or delete it.")
            problems.record(problems.MACHINE, topic, failure)
        else:
            problems.clear(problems.MACHINE, topic)
            return text
    else:
        problems.clear(problems.MACHINE, topic)
    return _environment(language).get_template(name).render(values)


@cache
def translator(language: str, table: str = "zh.json") -> Callable[[str], str]:
    """Templates are written in English, and `table` has the Chinese for each phrase."""
    if language != "zh":
        return str
    file = next(folder / table for folder in FOLDERS if (folder / table).is_file())
    phrases: dict[str, str] = json.loads(file.read_bytes())
    return lambda phrase: phrases.get(phrase, phrase)


def line(text: str, most: int = 0) -> str:
    """Text on one line that stays text in Markdown: no heading, HTML, image or wiki link."""
    text = " ".join((text[: most * 8] if most else text).split())
    if most and len(text) > most:
        text = text[: most - 1].rstrip() + "…"
    if not ("<" in text or "[" in text or text.startswith(("#", ">"))):  # A page has thousands.
        return text
    return _ACTIVE.sub(lambda found: found[1] or f"\\{found[2]}", text)


def wiki_link(path: str, label: str = "") -> str:
    label = line(label, 200).replace("|", "/").replace("[", "(").replace("]", ")")
    return f"[[{names.stem(path)}|{label}]]" if label else names.link(path)


@cache
def _environment(language: str) -> Environment:
    from jinja2 import FileSystemLoader, StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(FOLDERS),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(_=translator(language), language=language)
    environment.filters.update(
        line=line,
        link=wiki_link,
        day=lambda moment: str(dates.local_day(moment)),
        clock=lambda moment: f"{moment.astimezone():%H:%M}",
    )
    return environment
