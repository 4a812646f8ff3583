"""Named collections, and joining a vault that is on a remote already."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from vaultmem.errors import VaultmemError
from vaultmem.vault.store import Vault
from vaultmem.workflows.briefs import briefing
from vaultmem.workflows.changing import changing
from vaultmem.workflows.workspace import PERSONAL, Workspace, collection_path

if TYPE_CHECKING:
    from vaultmem.vault.manifest import Manifest


def add(space: Workspace, name: str) -> Vault:
    """Make a collection, unless there is one of that name. No project reads it yet."""
    if not Vault.exists(collection_path(name)):
        Vault.create(collection_path(name), space.project_vault.language)
    vault = space.collection(name)
    with changing(space, vault):
        return vault


def attach(space: Workspace, name: str) -> None:
    """Have this project's brief, recall and search take in a collection."""
    space.collection(name)
    if name != PERSONAL and name not in space.project.collections:
        space.project.change(collections=[*space.project.collections, name])
    briefing.refresh(space)


def detach(space: Workspace, name: str) -> None:
    """The collection itself stays."""
    if name == PERSONAL:
        raise VaultmemError("`personal` holds in every project, so it cannot be detached.")
    if name not in space.project.collections:
        raise VaultmemError(
            f"{name[:60]!r} is not attached to this project.",
            hint="`vaultmem collection list` shows what is.",
        )
    space.project.change(collections=[one for one in space.project.collections if one != name])
    briefing.refresh(space)


def join(space: Workspace, url: str, theirs: Manifest) -> list[str]:
    """Sync with `url` as the kind of vault that `theirs` says it holds. Return what to tell."""
    from vaultmem.vault.exchange.remote import Unconfirmed
    from vaultmem.workflows.exchange.sync import exchange

    vault = space.project_vault
    if theirs.kind != "project":
        vault = add(space, PERSONAL if theirs.kind == "personal" else _name_for(space, url))
        attach(space, vault.name)
    outcome = exchange(space, vault, url)
    if outcome.error and not isinstance(outcome.error, Unconfirmed):
        raise outcome.error
    waiting = [outcome.error.text] if outcome.error else []
    joined = f"{vault.name} follows {outcome.remote}. Memories received: {outcome.received:,}."
    return [joined, *outcome.notices, *waiting]


def _name_for(space: Workspace, url: str) -> str:
    """The collection that has this remote, or else a free name like the repository's."""
    from vaultmem.vault.exchange import address
    from vaultmem.workflows.exchange.syncing import states

    place = address.place(address.checked(url))
    for state in states(space):
        if state.remote and address.place(state.remote) == place:
            return state.path.name
    name = re.sub(r"[^\w-]+", "-", Path(place).name).strip("-")[:50] or "team"
    names = (name, *(f"{name}-{number}" for number in range(2, 1000)))
    return next(one for one in names if one != PERSONAL and not collection_path(one).exists())
