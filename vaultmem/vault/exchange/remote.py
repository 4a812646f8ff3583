"""Talk to a remote: never with a prompt, never for ever, and never under the vault's lock."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultmem import places
from vaultmem.dates import iso, now
from vaultmem.errors import VaultmemError
from vaultmem.vault.exchange import address, link
from vaultmem.vault.git_locks import GitLocks
from vaultmem.vault.repo import GitError, Repo

BRANCH = "refs/heads/main"
#: Seconds for a first answer or of silence, and for a whole transfer.
ANSWER, TRANSFER = 20, 900

#: Credential helpers and the ssh agent still work. Whatever would ask a person fails instead.
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": ":".join(address.PROTOCOLS),
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "SSH_ASKPASS": "false",
    "GCM_INTERACTIVE": "never",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
}
_NO_LOGIN = re.compile(
    r"could not read (Username|Password)|unable to get password|Authentication failed|"
    r"Permission denied \(|Host key verification|error: 40[13]|Access denied"
)


class Head(NamedTuple):
    branch: str
    #: Empty while the repository is.
    commit: str


class Refused(VaultmemError):
    """The remote is the wrong one for this vault, however often it is tried."""


class Unconfirmed(VaultmemError):
    """Anyone can read the remote, and the user has not said that this is meant."""


class Remote:
    def __init__(self, repo: Repo, url: str) -> None:
        self.repo = repo
        self.url = address.checked(url)
        self.shown = address.shown(self.url)

    @classmethod
    def of(cls, repo: Repo) -> Remote | None:
        """The one that the user named for this clone."""
        if not link.has_remote(repo.root):
            return None
        url = repo.text("config", "--local", "--default", "", f"{link.SECTION}.remote")
        return cls(repo, url) if url else None

    def save(self) -> None:
        """Hold the vault's lock around this, and around `forget`."""
        with self.repo.writing():
            os.chmod(self.repo.git_dir / "config", 0o600)  # The address may hold a password.
            self.repo.run("config", "--local", f"{link.SECTION}.remote", self.url)

    def forget(self) -> None:
        with self.repo.writing():
            self.repo.run("config", "--local", "--remove-section", link.SECTION)

    def look(self) -> Head:
        """The branch that holds the vault: `main`, or else the remote's default."""
        listed = self._talk("ls-remote", "--symref", "--", self.url, "HEAD", "refs/heads/*")
        heads = {name: commit for commit, name in re.findall(r"^(\w+)\t(refs/\S+)$", listed, re.M)}
        default = re.findall(r"^ref: (\S+)\tHEAD$", listed, re.M)
        branch = next((name for name in (BRANCH, *default, *heads) if name in heads), BRANCH)
        return Head(branch, heads.get(branch, ""))

    def fetch(self, head: Head, *options: str) -> None:
        """Get the objects alone. With no ref written, a kill leaves no lock behind."""
        quiet = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        self._talk("fetch", *quiet, *options, "--", self.url, head.branch)

    def push(self, commit: str, over: Head, forced: bool) -> None:
        """Even when `forced`, nothing is replaced but the commit that was seen."""
        lease = [f"--force-with-lease={over.branch}:{over.commit}"] if forced else []
        plain = ("--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no")
        if folder := address.folder(self.url):
            GitLocks(Path(folder)).clear_ref(over.branch)
        start = now()
        self._talk("push", "--quiet", *plain, *lease, "--", self.url, f"{commit}:{over.branch}")
        if folder and not over.commit:
            _make_default(Path(folder), over.branch)
        if folder and forced:
            _drop_replaced(Path(folder), start)

    @cached_property
    def resolved(self) -> str:
        """The address that git uses, after the user's `insteadOf` rules."""
        return self.repo.text("ls-remote", "--get-url", "--", self.url)

    def is_public(self) -> bool:
        """Whether it can be read over HTTP(S) with no credentials."""
        if not address.protocol(self.resolved).startswith("http"):
            return False
        unset = ("credential.helper", "http.extraHeader", "http.cookieFile")
        options = [part for key in unset for part in ("-c", f"{key}=")]
        try:
            asked = (*options, "ls-remote", "--", address.shown(self.resolved), "HEAD")
            self.repo.run(*asked, env=self._environment, timeout=ANSWER)
        except GitError as error:
            # Only a refusal shows that it is private: a lost connection shows nothing.
            if _NO_LOGIN.search(error.stderr) or re.search(r"not found|error: 4", error.stderr):
                return False
            raise self._explained("ls-remote", error) from None
        return True

    @cached_property
    def _environment(self) -> dict[str, str]:
        chosen = _ENVIRONMENT | {"GIT_HTTP_LOW_SPEED_TIME": str(3 * ANSWER)}
        if address.protocol(self.url) == "ssh":
            own = self.repo.text("config", "--default", "", "core.sshCommand")
            if not (own or os.environ.get("GIT_SSH_COMMAND") or os.environ.get("GIT_SSH")):
                chosen["GIT_SSH_COMMAND"] = f"ssh -oBatchMode=yes -oServerAliveInterval={ANSWER}"
        return chosen

    def _talk(self, command: str, *args: str) -> str:
        timeout = ANSWER if command == "ls-remote" else TRANSFER
        try:
            said = self.repo.run(command, *args, env=self._environment, timeout=timeout)
        except GitError as error:
            raise self._explained(command, error) from None
        return said.decode(errors="replace")

    def _explained(self, command: str, error: GitError) -> VaultmemError:
        lines = address.scrubbed(error.stderr, self.url).splitlines()
        told = [
            re.sub(r"^(fatal|error|remote): ", "", "".join(filter(str.isprintable, line))).strip()
            for line in lines
            if not line.startswith(("hint:", "To ", "Please make sure", "and the repository"))
        ]
        said = " ".join(" ".join(told).split())[:300].rstrip(".")
        if _NO_LOGIN.search(error.stderr):
            return VaultmemError(
                f"{self.shown} wants a password or key (authentication failed): {said}.",
                hint="vaultmem never prompts. Keep the login in a git credential helper, or the "
                "key in your ssh agent, until `git ls-remote` works without asking.",
            )
        if command == "push" and error.status:
            return VaultmemError(
                f"{self.shown} rejected the push: {said}.",
                hint="Nothing is lost. Check that you may push to that branch, then sync again.",
            )
        return VaultmemError(
            f"Could not reach {self.shown}: {said}.",
            hint="Nothing is lost. Check the address and the connection, then try again.",
        )


def _make_default(folder: Path, branch: str) -> None:
    """As a git host does at the first push. Else a clone of the bare folder would look empty."""
    current = places.read_line(str(folder / "HEAD"))
    if current.startswith("ref: ") and current != f"ref: {branch}":
        # A reflog there would keep whatever is purged later.
        _bare(folder).run("-c", "core.logAllRefUpdates=false", "symbolic-ref", "HEAD", branch)


def _drop_replaced(folder: Path, until: datetime) -> None:
    """No host will ever clear a purged history out of a folder.

    Objects that came after `until` stay, since they may be of another device's push in progress.
    """
    with suppress(GitError):  # The push stands, and `purge` has said that a remote may keep them.
        _bare(folder).run("repack", "-a", "-d", "-q", timeout=TRANSFER)
        _bare(folder).run("prune", f"--expire={iso(until)}")


def _bare(folder: Path) -> Repo:
    repo = Repo(folder)
    repo.git_dir = folder
    return repo
