"""Home, search, decisions over time, one day, and what the agent gets."""

from __future__ import annotations

from datetime import date
from functools import lru_cache

from flask import Blueprint, render_template, request, url_for
from markupsafe import Markup

from vaultmem import dates
from vaultmem.memory import MEMORY_ID, MemoryType, Status
from vaultmem.recall.snippets import snippet
from vaultmem.vault.fields import split_tags
from vaultmem.vault.selection import Selection
from vaultmem.web import context, markup
from vaultmem.web.context import visit
from vaultmem.workflows.finding.recall import recall
from vaultmem.workflows.finding.search import Filters, Hit, Layer, Mode, Results
from vaultmem.workflows.setup import status
from vaultmem.workflows.viewing import derived, given, overview, paging

blueprint = Blueprint("pages", __name__)

NEWEST, WAITING = 7, 3
HITS, MOST_PAGES = 15, 20


@blueprint.get("/")
def home() -> str:
    catalog = visit().vault.catalog
    return render_template(
        "home.html",
        counts=catalog.counts(),
        session_count=catalog.session_count(),
        days=overview.activity(visit().vault, date.today()),
        newest=catalog.select(Selection(status=Status.ACTIVE), limit=NEWEST),
        waiting=derived.waiting(visit().space),
        shown=WAITING,
        health=status.health(visit().space),
    )


@blueprint.get("/search")
def search() -> str:
    query, number = request.args.get("q", "").strip(), min(context.page_asked(), MOST_PAGES)
    since, until = context.day_asked("since"), context.day_asked("until")
    filters = Filters.of(
        types=context.choice("type", tuple(MemoryType)).split(),
        layers=context.choice("layer", tuple(Layer)).split(),
        tags=split_tags(request.args.get("tag", "")),
        since=dates.start_of(since) if since else None,
        until=overview.end_of(until) if until else None,
    )
    mode = context.choice("mode", tuple(Mode), Mode.HYBRID)
    # One hit more than is shown tells whether there is another page.
    limit = min(HITS * number + 1, HITS * MOST_PAGES)
    only = visit().vault if visit().place.collection else None
    found = Results([], [])
    if query:
        found = visit().searcher.search(
            query, mode=mode, limit=limit, filters=filters, only=only, unfinished=True
        )
    return render_template(
        "search.html",
        query=query,
        page=paging.page_of(found.hits, number, HITS),
        notices=found.notices,
        layers=Layer,
        types=MemoryType,
        modes=Mode,
        highlighted=_highlighted,
        session_url=_session_url,
    )


@blueprint.get("/decisions")
def decisions() -> str:
    vault, today = visit().vault, date.today()
    on = context.day_asked("on") or today
    first = vault.catalog.first_said()
    return render_template(
        "decisions.html",
        on=on,
        first=min(dates.local_day(first), today) if first else today,
        last=today,
        page=overview.standing(vault, on, context.page_asked()),
    )


@blueprint.get("/days/<on>")
def day(on: str) -> str:
    when = context.read_day(on)
    page, notes = overview.day(visit().vault, when, context.page_asked())
    return render_template("day.html", on=when, page=page, notes=notes)


@blueprint.get("/agent")
def agent() -> str:
    # An agent works in a project, whichever of its collections is being looked at.
    project = context.library().visit() if visit().place.collection else visit()
    prompt = request.args.get("prompt", "").strip()
    opening = given.opening(project.space)
    return render_template(
        "agent.html",
        settings=project.space.settings,
        opening=opening,
        shown=_linked_brief(opening, request.args.get("in", "")),
        prompt=prompt,
        recalled=recall(project.searcher, prompt, explain=True) if prompt else None,
        page=given.by_session(project.space, context.page_asked()),
    )


@lru_cache(8)
def _linked_brief(opening: given.Opening, _place: str) -> Markup:
    """The brief with each id as a link. It is kept: each key typed asks for the page again."""

    def page_of(memory_id: str) -> tuple[str, str] | None:
        is_given = memory_id in opening.brief.ids
        return (url_for("memories.one", memory_id=memory_id), memory_id) if is_given else None

    text = MEMORY_ID.sub(r"[[\g<0>]]", opening.brief.text)
    return markup.markdown(f"{text}\n\n{opening.recap}".strip(), page_of, top=3)


def _highlighted(text: str, hit: Hit) -> Markup:
    return markup.code_spans(markup.marked(*snippet(text, hit.terms)))


def _session_url(hit: Hit) -> str:
    if hit.position is None:
        return url_for("sessions.one", session=hit.id)
    return context.turn_url(hit.id, hit.position)
