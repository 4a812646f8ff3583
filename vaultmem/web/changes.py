"""Review, and everything else that changes a memory. Each change is one workflow and one commit."""

from __future__ import annotations

import re

from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from vaultmem.errors import VaultmemError
from vaultmem.web import context
from vaultmem.web.context import phrase, visit
from vaultmem.workflows.curating import edit as editing
from vaultmem.workflows.curating import labels
from vaultmem.workflows.curating import merge as merging
from vaultmem.workflows.curating import review as reviewing
from vaultmem.workflows.curating.forget import forget as forget_memory
from vaultmem.workflows.curating.restore import restore as restore_memory
from vaultmem.workflows.viewing import derived, paging
from vaultmem.workflows.workspace import Entry

blueprint = Blueprint("changes", __name__)

YEAR = 365 * 86400
#: A path of ours. A browser reads `//host` and `/\host` as other sites.
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\x7f]*")


@blueprint.get("/review")
def review() -> str:
    queue = derived.waiting(visit().space)
    page = paging.page_of(queue.items, context.page_asked(), size=1)
    return render_template("review.html", queue=queue, page=page)


@blueprint.get("/memories/<memory_id>/edit")
def edit(memory_id: str) -> str:
    return _editor(editing.draft(visit().space, memory_id))


@blueprint.post("/memories/<memory_id>/edit")
def save(memory_id: str) -> Response | tuple[str, int]:
    """A refused edit comes back in the editor, so that nothing typed is lost."""
    space, text, version = visit().space, request.form["text"], request.form["version"]
    try:
        return _done("Saved: {title}", editing.save(space, memory_id, text, version))
    except VaultmemError as error:
        refusal = error
    try:
        current = editing.draft(space, memory_id)
    except VaultmemError:  # The file has gone meanwhile, or can no longer be read.
        return _editor(None, refusal, text, version), 409
    if isinstance(refusal, editing.EditConflict):
        return _editor(current, refusal, text, version, conflict=True), 409
    return _editor(current, refusal, text, version), 400


@blueprint.post("/memories/<memory_id>/pin")
def pin(memory_id: str) -> Response:
    on = request.form["pinned"] == "yes"
    entry = labels.pin(visit().space, memory_id, on)
    return _done("Pinned: {title}" if on else "Unpinned: {title}", entry)


@blueprint.post("/memories/<memory_id>/tag")
def tag(memory_id: str) -> Response:
    entry = labels.retag(visit().space, memory_id, request.form["had"], request.form["tags"])
    return _done("Tagged: {title}", entry)


@blueprint.post("/memories/<memory_id>/forget")
def forget(memory_id: str) -> Response:
    return _done("Forgot: {title}", forget_memory(visit().space, memory_id), can_undo=True)


@blueprint.post("/memories/<memory_id>/restore")
def restore(memory_id: str) -> Response:
    return _done("Restored: {title}", restore_memory(visit().space, memory_id))


@blueprint.post("/memories/<memory_id>/keep")
def keep(memory_id: str) -> Response:
    entry = reviewing.keep(visit().space, memory_id, retire="both" not in request.form)
    return _done("Kept: {title}", entry)


@blueprint.post("/memories/<memory_id>/finish")
def finish(memory_id: str) -> Response:
    return _done("Done: {title}", reviewing.done(visit().space, memory_id))


@blueprint.post("/memories/<memory_id>/merge")
def merge(memory_id: str) -> Response:
    entry = merging.merge(visit().space, memory_id, request.form["into"])
    return _done("Merged into: {title}", entry)


@blueprint.post("/prefer")
def prefer() -> Response:
    response = redirect(_back(), 303)
    for name, allowed in context.CHOICES.items():
        if request.form.get(name) in allowed:
            response.set_cookie(f"vaultmem-{name}", request.form[name], YEAR, samesite="Lax")
    return response


def _editor(
    draft: editing.Draft | None,
    refusal: VaultmemError | None = None,
    text: str = "",
    version: str = "",
    conflict: bool = False,
) -> str:
    if draft and not refusal:
        text, version = draft.text, draft.version
    values = {"text": text, "version": version, "refusal": refusal, "conflict": conflict}
    return render_template("edit.html", draft=draft, back=_back(), **values)


def _done(english: str, entry: Entry, can_undo: bool = False) -> Response:
    text = phrase(english, title=context.short(entry.memory.title, 90))
    context.library().warm(visit().place.key)
    flash(text, entry.memory.id if can_undo else "")
    return redirect(_back(), 303)


def _back() -> str:
    given = request.values.get("back", "")
    if _OWN_PATH.fullmatch(given):
        return given
    return url_for("memories.one", **request.view_args) if request.view_args else "/"
