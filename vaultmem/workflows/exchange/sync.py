"""Sync a vault with its remote: fetch, merge, push, and again if another device was quicker."""

from __future__ import annotations

import os
import random
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from vaultmem import places, problems
from vaultmem.errors import VaultmemError, explain
from vaultmem.queue import Job
from vaultmem.vault.exchange.link import Link
from vaultmem.vault.exchange.remote import TRANSFER, Head, Refused, Remote, Unconfirmed
from vaultmem.vault.store import Vault
from vaultmem.workflows.changing import changing
from vaultmem.workflows.exchange import merging, remotes, syncing
from vaultmem.workflows.workspace import Workspace

ROUNDS = 8


class Outcome(NamedTuple):
    vault: Vault
    remote: str = ""
    #: How many memories were added, changed or removed here.
    received: int = 0
    sent: bool = False
    notices: tuple[str, ...] = ()
    error: VaultmemError | None = None


def sync(
    space: Workspace, collection: str = "", remote: str = "", confirmed: bool = False
) -> list[Outcome]:
    """Sync one collection, or all that have a remote. One's failure does not stop the others.

    `remote` names one for good. `confirmed` allows a remote that anyone can read.
    """
    if collection or remote:
        vaults = [chosen(space, collection)]
    elif not (vaults := syncing.with_remote(space)):
        raise VaultmemError(
            "No remote is named, so there is nothing to sync with.",
            hint="Make an empty, private git repository, then run `vaultmem sync --remote URL`.",
        )
    return [exchange(space, vault, remote, confirmed) for vault in vaults]


def run(space: Workspace, job: Job) -> None:
    """A failure is recorded and the job ends: the next commit or session start tries again."""
    named = [space.collection(job.session)] if job.session else []
    for vault in named or syncing.with_remote(space, unattached=False):
        if syncing.goes_by_itself(space, vault):
            exchange(space, vault)


def disconnect(space: Workspace, collection: str = "") -> Vault:
    """Stop syncing. The vault and its remote both keep what they have."""
    vault = chosen(space, collection)
    with syncing.lock(vault).acquire(timeout=TRANSFER), vault.locked():
        if remote := Remote.of(vault.repo):
            remote.forget()
        Link().save(vault.root)
    problems.clear(vault.id, syncing.TOPIC)
    return vault


def chosen(space: Workspace, collection: str) -> Vault:
    name = collection or space.settings.collection
    if name == space.project.name and not Vault.exists(Path(places.home("vaults", name))):
        return space.project_vault
    return space.collection(name) if name else space.vault


def exchange(space: Workspace, vault: Vault, url: str = "", confirmed: bool = False) -> Outcome:
    """Sync one vault. A failure is returned, and kept for `status`."""
    try:
        with syncing.lock(vault).acquire(timeout=TRANSFER, poll_interval=0.02):
            return _Exchange(space, vault, confirmed).attempt(url)
    except Timeout:
        return Outcome(vault, error=VaultmemError("Another sync is running.", "Try later."))


class _Exchange:
    def __init__(self, space: Workspace, vault: Vault, confirmed: bool) -> None:
        self.space, self.vault, self.confirmed = space, vault, confirmed
        self.known = Remote.of(vault.repo)
        self.link = Link.load(vault.root)
        self.outcome = Outcome(vault)

    def attempt(self, url: str) -> Outcome:
        remote = Remote(self.vault.repo, url) if url else self.known
        if not remote:
            raise VaultmemError(
                f"{self.vault.name} has no remote.", "Name one with `--remote URL`."
            )
        self.outcome = self.outcome._replace(remote=remote.shown)
        try:
            self._rounds(remote)
        except Exception as error:
            if os.environ.get("VAULTMEM_DEBUG") and not isinstance(error, VaultmemError):
                raise
            return self.outcome._replace(error=self._record(remote, explain(error)))
        self.link.time, self.link.cause, self.link.hint = time.time(), "", ""
        self.link.save(self.vault.root)
        problems.clear(self.vault.id, syncing.TOPIC)
        return self.outcome

    def _rounds(self, remote: Remote) -> None:
        if not (self.link.remote == remote.shown and self.link.vetted):
            remotes.refuse_code_remote(self.space, self.vault, remote)
        head = remote.look()
        for round_number in range(ROUNDS):
            try:
                self._round(remote, head)
                return
            except (Refused, Unconfirmed):
                raise
            except VaultmemError:
                # A failure is worth another round only if the remote has moved meanwhile.
                time.sleep(random.random() * 0.05 * round_number)
                seen, head = head, remote.look()
                if head == seen or round_number == ROUNDS - 1:
                    raise

    def _round(self, remote: Remote, head: Head) -> None:
        space, vault = self.space, self.vault
        is_same = self.link.remote == remote.shown
        theirs = None
        if head.commit:
            if not (is_same and head.commit == self.link.head and remotes.holds(vault, head)):
                remote.fetch(head)
            theirs = remotes.manifest_at(remote, head)
            remotes.refuse_other_vault(
                vault, remote, theirs, joined=is_same and bool(self.link.head)
            )
        self._keep(remote)
        with changing(space, vault):
            merged = merging.merge(space, vault, head.commit, theirs)
        self.outcome = self.outcome._replace(
            received=self.outcome.received + merged.received,
            notices=tuple(dict.fromkeys(self.outcome.notices + merged.notices)),
        )
        if self.confirmed or (merged.commit != head.commit and not self.link.vetted):
            if not self.confirmed:
                remotes.refuse_public(vault, remote)
            self.link.vetted = True
        if merged.commit != head.commit:
            remote.push(merged.commit, head, merged.forced)
            self.outcome = self.outcome._replace(sent=True)
        self.link.head = merged.commit

    def _keep(self, remote: Remote) -> None:
        if not self.known or self.known.url != remote.url:
            with self.vault.locked():
                remote.save()
            self.known = remote
        if self.link.remote != remote.shown:
            self.link = Link(remote=remote.shown)

    def _record(self, remote: Remote, error: VaultmemError) -> VaultmemError:
        """A remote that could not be reached is kept for later, unless another one works."""
        if not isinstance(error, Refused) and not (self.known and self.link.time):
            with suppress(VaultmemError):  # Git is not free, which `error` may well say.
                self._keep(remote)
        if self.known and self.known.url != remote.url:
            error.message += f" The remote is still {self.known.shown}."
        elif self.known:
            failure = VaultmemError(f"{self.vault.name} is not synced. {error.message}", error.hint)
            problems.record(self.vault.id, syncing.TOPIC, failure)
        self.link.cause, self.link.hint = error.message, error.hint
        self.link.save(self.vault.root)
        return error
