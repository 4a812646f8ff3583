"""A reconciler for all that a vault holds, at a cost that hardly grows with the vault."""

from __future__ import annotations

from collections.abc import Callable

from vaultmem.config import Settings
from vaultmem.memory import Memory
from vaultmem.reconcile import Reconciler
from vaultmem.vault.store import Vault

#: To analyse this many memories takes about as long as to open the search index.
FEW = 1000


def reconciler_of(
    vault: Vault, settings: Settings, is_wanted: Callable[[Memory], bool] = bool
) -> Reconciler:
    if sum(vault.catalog.counts().values()) <= FEW:
        return Reconciler(filter(is_wanted, vault.catalog.memories()))
    from vaultmem.index import embedding
    from vaultmem.index.follower import Follower
    from vaultmem.recall.neighbours import Neighbours

    follower = Follower(vault, embedding.load(settings, vault.language))
    _, indexed_version = follower.recent(FEW).manifest.catalog
    changed = (content for _, content in vault.catalog.changed_since(indexed_version))
    unindexed = [one for one in changed if isinstance(one, Memory) and is_wanted(one)]
    return Reconciler(unindexed, Neighbours(follower, is_wanted))
