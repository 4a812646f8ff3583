"""Whether a remote is the right one for a vault."""

from __future__ import annotations

import shlex
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from vaultmem import places, projects
from vaultmem.errors import VaultmemError
from vaultmem.vault import manifest, names
from vaultmem.vault.content import MAX_NOTE_BYTES
from vaultmem.vault.exchange import address
from vaultmem.vault.exchange.remote import Head, Refused, Remote, Unconfirmed
from vaultmem.vault.exchange.trees import read_small
from vaultmem.vault.manifest import Kind, Manifest
from vaultmem.vault.repo import GitError, Repo
from vaultmem.vault.store import Vault
from vaultmem.workflows.workspace import PERSONAL, Workspace, collection_name

HOLDS: dict[Kind, tuple[str, str]] = {
    "project": ("a project's vault", "vaultmem init --from URL"),
    "personal": ("a personal collection", "vaultmem sync --collection personal --remote URL"),
    "team": ("a team's collection", "vaultmem collection add NAME --remote URL"),
}


def kind_of(vault: Vault) -> Kind:
    """It goes by where the vault is, which no remote can change."""
    name = collection_name(vault.root)
    return "personal" if name == PERSONAL else "team" if name else "project"


def peek(url: str) -> Manifest:
    """What the vault at `url` says about itself."""
    with TemporaryDirectory(prefix="vaultmem-") as folder:
        remote = Remote(Repo(Path(folder)), url)
        remote.repo.create()
        head = remote.look()
        if not head.commit:
            raise Refused(
                f"{remote.shown} holds no vault yet.",
                hint="Run `vaultmem sync --remote URL` on the device that has the memories.",
            )
        remote.fetch(head, "--depth=1")
        return manifest_at(remote, head)


def holds(vault: Vault, head: Head) -> bool:
    """A commit that was synced before is gone again after a purge."""
    try:
        vault.repo.run("merge-base", "--is-ancestor", head.commit, "HEAD")
    except GitError:
        return False
    return True


def manifest_at(remote: Remote, head: Head) -> Manifest:
    name = f"{head.commit}:{names.MANIFEST}"
    found = read_small(remote.repo, {name: MAX_NOTE_BYTES}).get(name)
    if found is None:
        remote.repo.run("cat-file", "-e", head.commit)  # Or was it replaced during the fetch?
        raise Refused(
            f"{remote.shown} is someone else's repository, not a vault. Nothing was changed.",
            hint="Use a repository of its own that is empty, without even a README.",
        )
    try:
        return manifest.parse(found, remote.shown)
    except VaultmemError as error:
        is_newer = "Upgrade" in error.hint
        raise Refused(error.message, error.hint if is_newer else "Repair it there.") from None


def refuse_other_vault(vault: Vault, remote: Remote, theirs: Manifest, joined: bool) -> None:
    """Two vaults of one kind become one when they first meet, and only then."""
    if theirs.kind != kind_of(vault):
        what, command = HOLDS[theirs.kind]
        raise Refused(
            f"{remote.shown} holds {what}, and {vault.name} is {HOLDS[kind_of(vault)][0]}. "
            "Nothing was changed.",
            hint=f"Give each a repository of its own. To use that one, run `{command}`.",
        )
    if joined and theirs.id != manifest.read(vault.root).id:
        raise Refused(
            f"{remote.shown} now holds another vault than before. Nothing was changed.",
            hint="To join that one, run `vaultmem sync --disconnect`, and name the remote again.",
        )


def refuse_code_remote(space: Workspace, vault: Vault, remote: Remote) -> None:
    roots = {space.project.root, *(project.root for project in projects.every())}
    taken = {address.place(url) for root in roots for url in _code_remotes(root)}
    if address.place(remote.resolved) in taken | {address.place(str(vault.root))}:
        raise Refused(
            f"{remote.shown} is the repository of a project's own code, or the vault itself. "
            "Nothing was pushed.",
            hint="Memory needs a repository of its own. Make an empty, private one.",
        )


def refuse_public(vault: Vault, remote: Remote) -> None:
    if remote.is_public():
        raise Unconfirmed(
            f"{remote.shown} is public: it can be read without credentials. Nothing was pushed.",
            hint="Make it private, or confirm with "
            f"`vaultmem sync --collection {shlex.quote(vault.name)} --yes`.",
        )


def _code_remotes(root: str) -> list[str]:
    """The project's repository, and every address that it fetches from or pushes to."""
    common_dir = places.git_common_dir(root)
    if not common_dir:
        return []
    repo, found = Repo(Path(root)), [root, common_dir]
    repo.git_dir = Path(common_dir)
    with suppress(GitError):
        for line in repo.text("remote", "--verbose").splitlines():
            url = line.partition("\t")[2].rpartition(" (")[0]
            found.append(str(Path(root, url)) if address.folder(url) == url else url)
    return found
