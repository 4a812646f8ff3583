"""The Flask application, and the one place where an error becomes a page."""

from __future__ import annotations

import os
from datetime import date, datetime
from typing import Any

from flask import Flask, g, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from vaultmem import dates, places
from vaultmem.errors import VaultmemError, explain
from vaultmem.vault.content import MAX_NOTE_BYTES
from vaultmem.web import changes, context, markup, memories, pages, sessions
from vaultmem.web.context import phrase
from vaultmem.web.guard import Guard
from vaultmem.workflows.viewing.library import Library, UnknownPlace

#: A note of the greatest size, with each byte spelled as a form spells it.
MOST_BYTES = 4 * MAX_NOTE_BYTES
#: The pages that are in no project or collection.
_PLACELESS = ("static", "changes.prefer")


def create_app(library: Library, guard: Guard) -> Flask:
    folder = os.path.join(next(filter(os.path.isdir, places.template_folders())), "web")
    app = Flask(__name__, template_folder=folder, static_folder=os.path.join(folder, "static"))
    app.config.update(MAX_FORM_MEMORY_SIZE=MOST_BYTES)
    app.extensions["library"] = library
    guard.protect(app)
    app.before_request(_enter)
    app.url_defaults(_keep_place)
    app.register_error_handler(Exception, _show_error)
    for module in (pages, memories, sessions, changes):
        app.register_blueprint(module.blueprint)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(
        _=phrase,
        counted=context.counted,
        here=context.here,
        language=context.language,
        chosen=context.chosen,
        visit=context.visit,
        places=library.places,
    )
    app.jinja_env.filters.update(
        markdown=context.rendered,
        code=markup.code_spans,
        marked=markup.marked,
        quoted=markup.quoted,
        short=context.short,
        day=_day,
        local_day=dates.local_day,
        clock=lambda moment: f"{moment.astimezone():%H:%M}",
        number="{:,}".format,
    )
    for name in app.jinja_env.list_templates(["html"]):  # So that no first visit waits for this.
        app.jinja_env.get_template(name)
    return app


def _enter() -> None:
    if request.endpoint not in _PLACELESS:
        g.visit = context.library().visit(request.args.get("in", ""))


def _keep_place(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint not in _PLACELESS and "visit" in g:
        values.setdefault("in", context.visit().place.key or None)


def _show_error(error: Exception) -> tuple[str, int]:
    g.language = context.chosen("language", context.language() if "visit" in g else "en")
    if isinstance(error, UnknownPlace) or getattr(error, "code", None) == 404:
        message = phrase("There is nothing at this address.")
        hint, status = phrase("It may have been forgotten or moved."), 404
    elif isinstance(error, HTTPException):
        message, hint, status = error.description or "", "", error.code or 500
    else:
        cause, is_refusal = explain(error), isinstance(error, VaultmemError)
        if not is_refusal and os.environ.get("VAULTMEM_DEBUG"):
            raise error
        message, hint, status = cause.message, cause.hint, 400 if is_refusal else 500
    return render_template("error.html", message=message, hint=hint), status


def _day(when: date | datetime, year: bool = True) -> str:
    day = dates.local_day(when) if isinstance(when, datetime) else when
    if context.language() == "zh":
        return f"{day.year}年{day.month}月{day.day}日" if year else f"{day.month}月{day.day}日"
    return f"{day.day} {day:%b} {day.year}" if year else f"{day.day} {day:%b}"
