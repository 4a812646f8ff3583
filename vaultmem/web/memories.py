"""The list of memories, and the page of one."""

from __future__ import annotations

from flask import Blueprint, abort, render_template, request

from vaultmem.memory import MemoryType, Status
from vaultmem.vault.fields import split_tags
from vaultmem.vault.selection import Selection
from vaultmem.web import context
from vaultmem.web.context import visit
from vaultmem.workflows import browse
from vaultmem.workflows.past import history
from vaultmem.workflows.viewing import overview, paging

blueprint = Blueprint("memories", __name__, url_prefix="/memories")

FORGOTTEN = "forgotten"
TABS = (*Status, "all", FORGOTTEN)
COMMITS = 10


@blueprint.get("")
def listed() -> str:
    status, number = context.choice("status", TABS, Status.ACTIVE), context.page_asked()
    values = {"statuses": TABS, "status": status, "counts": visit().vault.catalog.counts()}
    if status == FORGOTTEN:
        lost = history.forgotten(visit().space, limit=paging.PAGE_SIZE * number + 1)
        return render_template("memories.html", page=paging.page_of(lost, number), **values)
    selection = Selection(
        status=None if status == "all" else Status(status),
        types=tuple(map(MemoryType, context.choice("type", tuple(MemoryType)).split())),
        tags=split_tags(request.args.get("tag", ""))[:10],
    )
    page = overview.memories(visit().vault, selection, number)
    return render_template("memories.html", page=page, types=MemoryType, **values)


@blueprint.get("/<memory_id>")
def one(memory_id: str) -> str:
    entry = visit().space.lookup(memory_id)
    if not entry:
        lost = history.find_forgotten(visit().space, memory_id) or abort(404)
        return render_template("gone.html", step=lost[1])
    vault, memory = entry
    return render_template(
        "memory.html",
        entry=entry,
        memory=memory,
        turns=browse.conversation(entry),
        note=vault.catalog.session_note(memory.session) if memory.session else None,
        chain=overview.chain(entry),
    )


@blueprint.get("/<memory_id>/changes")
def changes(memory_id: str) -> str:
    """A page of its own, which the memory's page takes in, so that the text never waits for git."""
    page = paging.page_of(history.diffs(visit().space, memory_id), context.page_asked(), COMMITS)
    return render_template("changes.html", memory_id=memory_id, page=page)
