"""Bring what was fetched into a vault. This is the part of a sync that holds the lock."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from vaultmem import problems
from vaultmem.errors import VaultmemError
from vaultmem.files import write_file
from vaultmem.memory import Memory
from vaultmem.vault import manifest, names, tombstones
from vaultmem.vault.change import Change
from vaultmem.vault.content import Flaw
from vaultmem.vault.exchange import landing, team
from vaultmem.vault.exchange.merge import Rules
from vaultmem.vault.exchange.plan import Gate, Plan, plan
from vaultmem.vault.exchange.trees import Trees
from vaultmem.vault.manifest import Manifest
from vaultmem.vault.store import Vault
from vaultmem.workflows import hand_edits, pages
from vaultmem.workflows.briefs import brief_files
from vaultmem.workflows.exchange import arrivals, remotes
from vaultmem.workflows.workspace import Workspace

INCOMING = "refs/vaultmem/incoming"
RENDERING = "Render the pages"


class Merged(NamedTuple):
    #: What the remote is to have.
    commit: str
    #: A purge has rewritten the history that the remote still has.
    forced: bool
    received: int
    notices: tuple[str, ...]


def merge(space: Workspace, vault: Vault, fetched: str, theirs: Manifest | None) -> Merged:
    """Call it inside `changing`. `fetched` is empty for an empty remote."""
    kind = remotes.kind_of(vault)
    _refuse_while_vanished(vault)
    if vault.manifest.kind != kind:
        vault.manifest = replace(vault.manifest, kind=kind)
        vault.apply(Change().write(names.MANIFEST, manifest.write(vault.manifest)))
    _commit(vault, "Save the open notes")
    forced = False
    if theirs and (theirs.epoch or vault.manifest.epoch):
        fetched, forced = _follow_purges(space, vault, fetched)
    rules = Rules(
        was_buried=lambda memory_id: (vault.root / tombstones.path_of(memory_id)).exists(),
        most_vanished=hand_edits.MOST_VANISHED,
    )
    trees = Trees(vault.repo)
    planned = plan(
        trees, fetched, rules, _gate(vault) if kind == "team" else None, _is_blank(vault)
    )
    if planned.commit == trees.head:
        return Merged(trees.head, forced, 0, planned.notices)
    if theirs and theirs.id != vault.id and not (vault.repo.git_dir / names.LOCAL_ID).exists():
        write_file(vault.repo.git_dir / names.LOCAL_ID, vault.id)
    version = vault.catalog.version
    is_rendering = planned.commit == fetched and _is_rendering(trees, planned)
    received = _land(vault, trees, planned, announce=kind == "team")
    if is_rendering:  # Else two devices in different time zones would undo each other for ever.
        pages.accept(vault, version)
    if kind == "team":  # Its pages are not published, so they are left to the end of `changing`.
        return Merged(planned.commit, forced, received, planned.notices)
    is_rendered = _commit(vault, RENDERING)
    commit = vault.repo.text("rev-parse", "HEAD") if is_rendered else planned.commit
    return Merged(commit, forced, received, planned.notices)


def _refuse_while_vanished(vault: Vault) -> None:
    told = [problem for problem in problems.current(vault.id) if problem.topic == "vanished"]
    if told and len(hand_edits.vanished(vault)) > hand_edits.MOST_VANISHED:
        raise VaultmemError(told[0].message, told[0].hint)


def _is_blank(vault: Vault) -> bool:
    """Whether its history holds nothing but its own setting up."""
    if vault.catalog.memories(limit=1) or vault.catalog.session_count():
        return False
    subjects = vault.repo.text("log", "--max-count=4", "--format=%s").splitlines()
    has_forgotten = (vault.root / names.FORGOTTEN).exists()
    return len(subjects) < 4 and subjects[-1] == hand_edits.FIRST_SUBJECT and not has_forgotten


def _is_rendering(trees: Trees, planned: Plan) -> bool:
    """Whether all that arrives is pages, and vaultmem wrote them."""
    if not all(
        path.startswith((*names.GENERATED, f"{names.REPORTS}/")) for path in planned.changes
    ):
        return False
    subjects = trees.repo.text("log", "--format=%s", f"{trees.head}..{planned.commit}")
    return all(line.startswith((RENDERING, "Report: ")) for line in subjects.splitlines())


def _commit(vault: Vault, subject: str) -> bool:
    """Commit all that waits. Say if anything did."""
    pages.render_changed(vault)
    if not vault.ledger.entries():
        return False
    vault.apply(Change(subject))
    if not vault.commit():
        raise next(problem for problem in problems.current(vault.id) if problem.topic == "commit")
    return True


def _follow_purges(space: Workspace, vault: Vault, fetched: str) -> tuple[str, bool]:
    from vaultmem.workflows.retention.purge_following import align

    with vault.repo.writing():
        vault.repo.run("update-ref", INCOMING, fetched)
    try:
        forced = align(space, vault, INCOMING)
        return vault.repo.text("rev-parse", INCOMING), forced
    finally:
        with suppress(VaultmemError), vault.repo.writing():
            vault.repo.run("update-ref", "-d", INCOMING)


def _gate(vault: Vault) -> Gate:
    for path in team.LOCAL:
        brief_files.exclude(vault.root, path)
    secrets = {note.path for note in vault.catalog.flawed() if note.flaw is Flaw.SECRET}
    author = cache(lambda: team.author(vault.repo))
    return lambda path, data, is_new: (
        None if path in secrets else team.published(path, data, author(), is_new)
    )


def _land(vault: Vault, trees: Trees, planned: Plan, announce: bool) -> int:
    """Return how many memories changed. What only went through the gate is not counted."""

    def memories() -> dict[str, Memory]:
        found = map(vault.catalog.at, planned.arrived)
        return {memory.id: memory for memory in found if isinstance(memory, Memory)}

    before = memories()
    landing.land(trees, vault.catalog, planned)
    vault.manifest = manifest.read(vault.root)
    after = memories()
    if announce:
        arrivals.record(vault, [after[new] for new in after.keys() - before.keys()])
    return sum(before.get(one) != after.get(one) for one in before | after)
