"""What one request asks for: its place, language and parameters, and the links that keep them."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import date
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from flask import abort, current_app, g, request, url_for

from vaultmem import dates
from vaultmem.render.templates import translator
from vaultmem.render.weekly import Week
from vaultmem.vault import names
from vaultmem.web import markup
from vaultmem.workflows.viewing import overview, paging
from vaultmem.workflows.viewing.library import Library, Visit
from vaultmem.workflows.workspace import Entry

PHRASES = "web/zh.json"
#: What the reader may choose. Each is kept in a cookie, which outlives the run and its port.
CHOICES = {"language": ("en", "zh"), "theme": ("auto", "light", "dark")}


def library() -> Library:
    found: Library = current_app.extensions["library"]
    return found


def visit() -> Visit:
    found: Visit = g.visit
    return found


def chosen(name: str, default: str) -> str:
    value = request.cookies.get(f"vaultmem-{name}", "")
    return value if value in CHOICES[name] else default


def language() -> str:
    if "language" not in g:
        g.language = chosen("language", visit().vault.language)
    return str(g.language)


def phrase(english: str, **values: object) -> str:
    text = translator(language(), PHRASES)(english)
    return text.format(**values) if values else text


def counted(number: int, one: str, many: str) -> str:
    return phrase(one if number == 1 else many, n=f"{number:,}")


def short(text: str, most: int) -> str:
    """The start of a text on one line, with each wiki link as its label."""
    line = " ".join(re.sub(r"\[\[(?:[^][|]*\|)?([^][|]*)\]\]", r"\1", text[: 4 * most]).split())
    return line if len(line) <= most else f"{line[: most - 1].rstrip()}…"


def choice(name: str, allowed: Collection[str], default: str = "") -> str:
    value = request.values.get(name) or default
    if value != default and value not in allowed:
        abort(400, phrase("“{name}” is one of: {allowed}.", name=name, allowed=", ".join(allowed)))
    return value


def read_day(text: str) -> date:
    return _date(text) or abort(400, phrase("Write a date as year-month-day, such as 2026-03-09."))


def day_asked(name: str) -> date | None:
    return read_day(request.args[name]) if request.args.get(name) else None


def page_asked() -> int:
    return min(max(request.args.get("page", 1, type=int), 1), 10**6)


def turn_url(session: str, position: int) -> str:
    number = position // paging.PAGE_SIZE + 1
    return url_for("sessions.one", session=session, page=number, _anchor=f"turn-{position}")


def here(**changes: Any) -> str:
    """This page's address with some parameters changed. None drops one."""
    values = request.args.to_dict() | changes | {"token": None}
    query = urlencode({name: value for name, value in values.items() if value})
    return f"{quote(request.path)}?{query}".removesuffix("?")


def rendered(text: str, top: int = 2) -> str:
    return markup.markdown(text, cache(_page_of), top)


def _page_of(link: str) -> tuple[str, str] | None:
    found = overview.linked(visit().space, link)
    if isinstance(found, Entry):
        return url_for("memories.one", memory_id=found.memory.id), found.memory.title
    if found:
        return url_for("sessions.one", session=found.note.session_id), found.note.digest.title
    name = names.link_target(link)
    if name in ("Home", "decisions"):
        return url_for("pages.home" if name == "Home" else "pages.decisions"), name
    if not (day := _date(name)):
        return None
    if "W" in name:
        return url_for("sessions.report", week=Week.of(dates.start_of(day)).name), name
    return url_for("pages.day", on=day), name


def _date(text: str) -> date | None:
    """A day, or the Monday of a week such as 2026-W11."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return None
    return day if 1900 < day.year < 9000 else None
