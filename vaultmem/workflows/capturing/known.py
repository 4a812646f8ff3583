"""Which stored memories a model is shown beside a window of turns."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from vaultmem import projects
from vaultmem.memory import Memory, MemoryType, Status
from vaultmem.reconcile import Reconciler
from vaultmem.session import Role, Turn
from vaultmem.workflows.workspace import Workspace

#: How many stored memories a cloud model is shown, and how many of those may be open items.
MOST_KNOWN, MOST_OPEN = 40, 8


def known_before(
    space: Workspace, session: str, turns: Sequence[Turn], shown: Sequence[Turn], is_cloud: bool
) -> list[Memory]:
    """The memories of this vault that stood before `turns`, and are nearest to what is `shown`."""
    space.vault.refresh()
    everything = space.vault.catalog.memories()
    ids = {turn.id for turn in turns}
    drafts = {memory.id for memory in everything if memory.turn in ids}
    may_show_all = not (is_cloud and _vault_is_private(space))
    stood = [
        memory
        for memory in everything
        if (memory.status is Status.ACTIVE or memory.superseded_by in drafts)
        and memory.id not in drafts
        and memory.created <= turns[-1].time
        and (may_show_all or memory.session == session)
    ]
    most = MOST_KNOWN if is_cloud else MOST_KNOWN // 2
    if len(stood) > most:
        stood = _nearest(stood, shown, most)
    return sorted(stood, key=lambda memory: (memory.created, memory.title))


def _vault_is_private(space: Workspace) -> bool:
    """Whether some project in privacy mode writes to this vault too."""
    private = [project for project in projects.every() if project.settings.get("local_only")]
    if space.vault is not space.project_vault:  # Any of them may write to a collection.
        return bool(private)
    return any(Path(project.vault).resolve() == space.vault.root.resolve() for project in private)


def _nearest(memories: Sequence[Memory], turns: Sequence[Turn], most: int) -> list[Memory]:
    """Each of the user's turns gets its nearest memory before any gets its second."""
    standing = [replace(memory, status=Status.ACTIVE) for memory in memories]
    open_items = Reconciler([memory for memory in standing if memory.type is MemoryType.TODO])
    found = list(open_items.nearest(" ".join(turn.text for turn in turns), MOST_OPEN))
    reconciler = Reconciler(standing)
    # "Yes" says nothing by itself, so each turn is read with the end of the one before.
    texts = [
        f"{before.text[-500:]} {turn.text}"
        for before, turn in zip([turns[0], *turns], turns, strict=False)
        if turn.role is Role.USER
    ]
    ranked = [list(reconciler.nearest(text, most)) for text in texts]
    found += [near[rank] for rank in range(most) for near in ranked if rank < len(near)]
    return list({memory.id: memory for memory in found}.values())[:most]
