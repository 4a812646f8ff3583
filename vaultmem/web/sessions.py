"""Session notes and weekly reports."""

from __future__ import annotations

from flask import Blueprint, Response, abort, render_template

from vaultmem.render.weekly import Week
from vaultmem.web import context
from vaultmem.web.context import visit
from vaultmem.workflows.viewing import derived, overview

blueprint = Blueprint("sessions", __name__)


@blueprint.get("/sessions")
def listed() -> str:
    page = overview.sessions(visit().vault, context.page_asked())
    return render_template("sessions.html", page=page)


@blueprint.get("/sessions/<path:session>")
def one(session: str) -> str:
    found = overview.session(visit().space, session, context.page_asked()) or abort(404)
    return render_template("session.html", **found._asdict())


@blueprint.get("/reports")
@blueprint.get("/reports/<week>")
def report(week: str | None = None) -> str:
    space = visit().space
    shown = Week.parse(week) if week else derived.latest_week(space.vault)
    return render_template(
        "report.html",
        week=shown,
        page=derived.weekly(space, shown).page(context.page_asked()),
        weeks=derived.weeks_around(space.vault, shown),
    )


@blueprint.get("/reports/<week>.md")
def report_text(week: str) -> Response:
    return Response(derived.weekly(visit().space, Week.parse(week)).markdown, mimetype="text/plain")
