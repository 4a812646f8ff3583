"""Search memories, session notes and raw turns; keep, rebuild or drop the index."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from vaultmem import projects
from vaultmem.errors import VaultmemError
from vaultmem.index import embedding
from vaultmem.index.follower import THOROUGH, Follower, folder_of
from vaultmem.index.passages import Layer
from vaultmem.memory import Memory
from vaultmem.recall.completion import completed
from vaultmem.recall.hits import Collector, Hit
from vaultmem.recall.meaning import Meaning
from vaultmem.recall.query import LONGEST_QUERY, Filters, Mode, Query, parse
from vaultmem.recall.ranking import Ranking
from vaultmem.vault.store import Vault
from vaultmem.workflows.curating import stale
from vaultmem.workflows.finding.shelves import Shelf, Shelves, shelf_of
from vaultmem.workflows.workspace import Workspace

__all__ = ["Filters", "Hit", "Layer", "Mode", "Results", "Searcher", "Shelf"]

NO_MODEL = "No embedding model, so this search used keywords only. Run `vaultmem models pull`."
NOT_COVERED = (
    "The embedding model does not cover this language, so this search used keywords only. "
    "`vaultmem status` names a model that does."
)
NO_PHRASE = "Nothing has the quoted words in a row, so they were searched for one by one."


class Results(NamedTuple):
    hits: list[Hit]
    #: What the person should know about how the search went.
    notices: list[str]


class Searcher(Shelves):
    """Hold one to search many times: the indexes and the model stay loaded."""

    def search(
        self,
        text: str,
        *,
        mode: Mode | str = Mode.HYBRID,
        limit: int = 10,
        filters: Filters | None = None,
        all_projects: bool = False,
        only: Vault | None = None,
        unfinished: bool = False,
        today: date | None = None,
    ) -> Results:
        """With `unfinished`, the last word may be only the start of one."""
        if mode not in tuple(Mode):
            raise VaultmemError(f"There is no search mode {mode!r}.", f"Use {', '.join(Mode)}.")
        if limit < 1:
            raise VaultmemError("The limit must be at least 1.")
        query = parse(text, today or date.today())
        mode, filters, notices = Mode(mode), filters or Filters(), []
        if len(text) > LONGEST_QUERY:
            notices.append(f"Only the first {LONGEST_QUERY:,} characters were searched for.")
        with self.current() as shelves:
            shelves = [shelf for shelf in shelves if shelf.vault is only] or shelves
            if mode is not Mode.KEYWORD and not shelves[0].embedder:
                notices.append(NO_MODEL)
            own = None if all_projects else shelves[0].index
            shelves += _other_projects(shelves, notices) if all_projects else []
            shelves = [shelf for shelf in shelves if shelf.index.live_count]
            indexes = [shelf.index for shelf in shelves]
            query = completed(query, text, indexes) if unfinished else query
            meanings = _meanings(shelves, query, mode, notices)
            files_gone = stale.files_gone(self.space, look=True)

            def weigh(vault: Vault, memory: Memory) -> float:
                return stale.WEIGHT if files_gone(vault, memory) else 1

            def hits_for(query: Query) -> list[Hit]:
                ranking = Ranking(indexes, meanings, query, mode, filters, limit, own)
                return Collector(indexes, ranking, query.phrases, weigh).best(limit)

            hits = hits_for(query)
            # A question often quotes a title from memory, and its other words may still find it.
            if not hits and query.phrases and not query.only_phrases:
                hits = hits_for(query.loosened())
                notices += [NO_PHRASE] if hits else []
        return Results(hits, notices)


def any_project() -> Workspace | None:
    """Outside every project, one from which to search them all."""
    return None if projects.find(os.getcwd()) else next(iter(Workspace.everywhere()), None)


def refresh_index(space: Workspace) -> None:
    """Index what is new now, so that the next search need not."""
    for vault in space.vaults:
        shelf_of(_follower(space, vault), THOROUGH)


def reindex(space: Workspace) -> dict[str, Counter[Layer]]:
    """Build each vault's index afresh, and count what each now holds."""
    counts = {}
    for vault in space.vaults:
        index = _follower(space, vault).rebuild()
        counts[vault.name] = Counter({layer: index.count(layer) for layer in Layer})
    return counts


def drop_index(vault: Vault) -> None:
    """Remove every file of the index, so that no word of a purged text stays in one."""
    folder = folder_of(vault)
    with folder.locked():
        folder.clear()


def _follower(space: Workspace, vault: Vault) -> Follower:
    return Follower(vault, embedding.load(space.settings, vault.language))


def _other_projects(shelves: Sequence[Shelf], notices: list[str]) -> list[Shelf]:
    seen, found = {shelf.vault.root for shelf in shelves}, []
    for space in Workspace.everywhere():
        try:
            if space.project_vault.root not in seen:
                found.append(shelf_of(_follower(space, space.project_vault)))
        except VaultmemError as error:
            notices.append(f"{space.project.name} was not searched. {error.message}")
    return found


def _meanings(
    shelves: Sequence[Shelf], query: Query, mode: Mode, notices: list[str]
) -> list[Meaning | None]:
    """The query as each shelf's model sees it, or None. Adds to `notices` what went wrong."""
    known: dict[object, Meaning] = {}
    embedders = dict.fromkeys(shelf.embedder for shelf in shelves if shelf.embedder)
    for embedder in embedders if mode is not Mode.KEYWORD and query.terms else ():
        try:
            if embedder.covers(query.text):
                known[embedder] = Meaning(query, embedder)
            elif embedder is shelves[0].embedder:
                notices.append(NOT_COVERED)
        except VaultmemError as error:
            notices.append(f"{error.message} This search used keywords only. {error.hint}")
    return [known.get(shelf.embedder) for shelf in shelves]
