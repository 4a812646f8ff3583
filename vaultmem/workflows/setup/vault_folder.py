"""Where a project's vault may be, and what its owner should know about that place."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from vaultmem import places, projects
from vaultmem.errors import VaultmemError
from vaultmem.projects import Project
from vaultmem.vault.repo import Repo
from vaultmem.vault.store import Vault
from vaultmem.workflows.briefs import brief_files

_ALONE = "Give --vault a folder for the vault alone, such as `--vault .memory`."


def checked(given: str, root: Path) -> Path:
    """The folder that was given for the vault of the project at `root`."""
    path = Path(os.path.realpath(os.path.expanduser(given)))
    if not next(one for one in (path, *path.parents) if one.exists()).is_dir():
        raise VaultmemError(f"{path} cannot be a folder.", "Give --vault a folder.")
    is_new = not Vault.exists(path)
    holds_own = any(Path(one).resolve().is_relative_to(path) for one in (root, places.home()))
    if (is_new and holds_own) or ".git" in path.parts:
        message = f"A vault is a git repository of its own, so it cannot be {path}."
        raise VaultmemError(message, _ALONE)
    if is_new and path.is_dir() and (tree := projects.work_tree(str(path))):
        inside = path.relative_to(tree).as_posix()
        if inside != "." and Repo(Path(tree)).paths("ls-files", "-z", "--", inside):
            raise VaultmemError(
                f"{path} has files that are committed in {tree}. As a vault it would be a "
                "repository of its own, which that one ignores.",
                hint=_ALONE,
            )
    return path


def notices(project: Project, vault: Path) -> Iterator[str]:
    """Ask before `vault` is made, and before it becomes the project's."""
    before = Path(project.vault)
    if not Vault.exists(vault) and next(vault.rglob("*.md"), None):
        yield (
            f"{vault} has notes already. vaultmem commits every Markdown file in it, and `sync` "
            "sends them all. To keep yours apart, run `init` again with a subfolder as --vault."
        )
    if project.initialised and vault == before and not Vault.exists(vault):
        yield (
            f"The vault at {vault} was gone, so an empty one starts there. If it has moved, run "
            "`vaultmem init --vault DIR` with its new place."
        )
    if vault != before and Vault.exists(before):
        yield f"The earlier vault stays at {before}."


def hide_from_git(vault: Path) -> None:
    """A work tree around it must ignore it. A home folder may be one, around the raw turns too."""
    for own in (Path(places.home()).resolve(), vault.resolve()):
        if tree := projects.work_tree(str(own.parent)):
            brief_files.exclude(Path(tree), own.relative_to(tree).as_posix())
