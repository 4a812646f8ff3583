"""Recall on a prompt: the few memories that bear on it, or none. Also what the hooks ask."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from vaultmem import config, injections
from vaultmem.agents.claude_code.prompts import typed_words
from vaultmem.errors import VaultmemError
from vaultmem.projects import CLAUDE_CODE, Project
from vaultmem.session import Role
from vaultmem.workflows.curating import stale
from vaultmem.workflows.finding.file_recall import list_named_files, recall_files
from vaultmem.workflows.finding.offering import Offer, Recalled
from vaultmem.workflows.workspace import Entry, Workspace

if TYPE_CHECKING:
    from vaultmem.recall.silence import Match
    from vaultmem.workflows.finding.shelves import Shelf, Shelves

#: How many memories are looked at beyond the limit, since some will be passed over.
SPARE = 15
#: How many turns back the prompt before a short follow-up is looked for.
LOOK_BACK = 200
NO_MODEL = "No embedding model, so recall used keywords only. Run `vaultmem models pull`."
NOT_COVERED = "The embedding model does not cover this language, so recall used keywords only."
#: A server answers only the hooks of sessions that read the same vaults in the same way.
SHARED_SETTINGS = ("vault", "collection", "embedding_model", "redact_patterns")

_PASTE_TAG = re.compile(r"</?pasted_content\b[^<>\n]{0,200}>")


def recall(
    source: Shelves,
    prompt: str,
    *,
    previous: str = "",
    known: Collection[str] = (),
    agent: str = CLAUDE_CODE,
    limit: int | None = None,
    threshold: float | None = None,
    explain: bool = False,
) -> Recalled:
    """What a session that has the memories `known` is given. `previous` is its last prompt.

    With `explain`, the near misses get a verdict too.
    """
    from vaultmem.recall import silence

    parts = silence.parts_of(_PASTE_TAG.sub(" ", typed(prompt)))
    if previous and silence.is_follow_up(prompt):
        parts += [f"{part} {prompt}" for part in silence.parts_of(previous)[-1:]]
    with source.current() as shelves:
        space = source.space
        limit = space.settings.recall_limit if limit is None else limit
        threshold = space.settings.recall_threshold if threshold is None else threshold
        offer = Offer(space, agent, known, limit)
        matches, notices = _matches(parts, shelves, limit + SPARE)
        found = []
        for match in matches:
            shelf = shelves[match.shelf]
            if (explain or match.confidence >= threshold) and (m := shelf.index.memory(match.row)):
                entry = Entry(shelf.vault, m)
                found.append((match.scaled(stale.WEIGHT if offer.files_gone(entry) else 1), entry))
        for match, entry in sorted(found, key=lambda one: -one[0].margin):
            reasons = match.reasons(shelves[match.shelf].index) if explain else None
            offer.consider(entry, silence.objection(match, matches[0], threshold), reasons)
    return offer.result(notices)


def recall_once(space: Workspace, prompt: str, **options: Any) -> Recalled:
    from vaultmem.workflows.finding.shelves import Shelves

    return recall(Shelves(space), prompt, **options)


def typed(prompt: str) -> str:
    """The part of `prompt` that a person typed: none of a task notification."""
    return typed_words(prompt.encode(errors="replace").decode(), is_human=True)


def answer(source: Shelves, request: dict[str, Any]) -> dict[str, Any]:
    """A running server's answer to a hook. It is empty if the hook must find out for itself."""
    theirs = config.resolve(request["values"])
    with source.current():
        ours = source.space.settings
        if any(getattr(ours, key) != getattr(theirs, key) for key in SHARED_SETTINGS):
            return {}
        return _answer(source.space, source, request)


def answer_once(project: Project, request: dict[str, Any]) -> dict[str, Any]:
    """The answer to a hook that found no server."""
    return _answer(Workspace(project, request["values"]), None, request)


def _answer(space: Workspace, source: Shelves | None, request: dict[str, Any]) -> dict[str, Any]:
    settings, session, agent = (
        config.resolve(request["values"]),
        request["session"],
        request["agent"],
    )
    known, limit = injections.known_to(space.project.id, session), settings.recall_limit
    if "files" in request:
        recalled = recall_files(space, request["files"], agent, known, limit)
    elif prompt := typed(request["prompt"]):
        options = {
            "previous": _previous_prompt(space, session, prompt),
            "known": known,
            "agent": agent,
            "limit": limit,
            "threshold": settings.recall_threshold,
        }
        recalled = (
            recall(source, prompt, **options) if source else recall_once(space, prompt, **options)
        )
        list_named_files(space)  # Now, so that the tool calls of this turn find it ready.
    else:
        return {"text": "", "ids": [], "typed": False}
    ids = [entry.memory.id for entry in recalled.entries]
    return {"text": recalled.text, "ids": ids, "typed": True}


def _previous_prompt(space: Workspace, session: str, prompt: str) -> str:
    """Read from the journal, so that no prompt is kept anywhere else."""
    from vaultmem.recall.silence import is_follow_up

    journal = space.vault.journal
    record = journal.session(session) if is_follow_up(prompt) else None
    turns = journal.turns(session, max(0, record.count - LOOK_BACK)) if record else []
    return next((t.text for t in reversed(turns) if t.role is Role.USER and t.text != prompt), "")


def _matches(
    parts: Sequence[str], shelves: Sequence[Shelf], most: int
) -> tuple[list[Match], list[str]]:
    from vaultmem.recall.silence import matches

    embedder = shelves[0].embedder
    notices = [] if embedder else [NO_MODEL]
    if embedder and not all(map(embedder.covers, parts)):
        notices.append(NOT_COVERED)
    try:
        return matches(parts, [(shelf.index, shelf.embedder) for shelf in shelves], most), notices
    except VaultmemError as error:  # The model's files are damaged.
        found = matches(parts, [(shelf.index, None) for shelf in shelves], most)
        return found, [f"{error.message} Recall used keywords only. {error.hint}"]
