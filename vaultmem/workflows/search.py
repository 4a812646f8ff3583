"""Search memories, session notes and raw turns; keep, rebuild or drop the index."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from vaultmem.errors import VaultmemError
from vaultmem.index import embedding
from vaultmem.index.follower import THOROUGH, Follower, folder_of
from vaultmem.index.passages import Layer
from vaultmem.memory import Memory
from vaultmem.recall.hits import Collector, Hit
from vaultmem.recall.meaning import Meaning
from vaultmem.recall.query import LONGEST_QUERY, Filters, Mode, Query, parse
from vaultmem.recall.ranking import Ranking
from vaultmem.vault.store import Vault
from vaultmem.workflows.shelves import Shelf, Shelves, shelf_of
from vaultmem.workflows.workspace import Workspace

__all__ = ["Filters", "Hit", "Layer", "Mode", "Results", "Searcher", "Shelf"]

NO_MODEL = "No embedding model, so this search used keywords only. Run `vaultmem models pull`."
NOT_COVERED = (
    "The embedding model does not cover this language, so this search used keywords only. "
    "`vaultmem status` names a model that does."
)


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
        today: date | None = None,
    ) -> Results:
        if mode not in tuple(Mode):
            raise VaultmemError(f"There is no search mode {mode!r}.", f"Use {', '.join(Mode)}.")
        if limit < 1:
            raise VaultmemError("The limit must be at least 1.")
        query = parse(text, today or date.today())
        with self.current() as shelves:
            shelves = [shelf for shelf in shelves if shelf.vault is only] or shelves
            if all_projects:
                shelves += self._other_projects(shelves)
            results = self._search(shelves, query, Mode(mode), limit, filters or Filters())
        if len(text) > LONGEST_QUERY:
            results.notices.append(
                f"Only the first {LONGEST_QUERY:,} characters were searched for."
            )
        return results

    def _search(
        self, shelves: Sequence[Shelf], query: Query, mode: Mode, limit: int, filters: Filters
    ) -> Results:
        notices = [NO_MODEL] if mode is not Mode.KEYWORD and not shelves[0].embedder else []
        indexes = [shelf.index for shelf in shelves if shelf.index.live_count]
        meanings = _meanings([s for s in shelves if s.index.live_count], query, mode, notices)

        def hits_for(query: Query) -> list[Hit]:
            ranking = Ranking(indexes, meanings, query, mode, filters, limit)
            return Collector(indexes, ranking, query.phrases, self._files_gone).best(limit)

        hits = hits_for(query)
        # A question often quotes a title from memory, and its other words may still find it.
        if not hits and query.phrases and not query.only_phrases:
            hits = hits_for(query.loosened())
            notices += ["Nothing has the quoted words in a row; these have some."] * bool(hits)
        return Results(hits, notices)

    def _other_projects(self, shelves: Sequence[Shelf]) -> list[Shelf]:
        seen, found = {shelf.vault.root for shelf in shelves}, []
        for space in Workspace.everywhere():
            vault = space.project_vault
            if vault.root not in seen:
                found.append(shelf_of(_follower(space, vault)))
        return found

    def _files_gone(self, vault: Vault, memory: Memory) -> bool:
        # Only the project's own memories name files in this work tree.
        return False


def refresh_index(space: Workspace) -> None:
    """Index what is new now, so that the next search need not."""
    for vault in space.vaults:
        shelf_of(_follower(space, vault), THOROUGH)


def reindex(space: Workspace) -> dict[str, Counter[Layer]]:
    """Read every file again and build each vault's index afresh. Count what each now holds."""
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
