"""Have the agents call vaultmem: which of their settings change, and keeping those out of git."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from vaultmem import places, projects
from vaultmem.agents import shell
from vaultmem.agents.edits import Edits
from vaultmem.agents.installer import Scope
from vaultmem.agents.registry import AGENTS
from vaultmem.errors import VaultmemError
from vaultmem.files import write_file
from vaultmem.projects import Project
from vaultmem.vault.repo import Repo
from vaultmem.workflows.briefs import brief_files


def plan(scope: Scope, agents: Sequence[str], root: Path, shell_name: str) -> Edits:
    """Work out every change, and refuse what cannot be made. Nothing is written."""
    if scope is Scope.PROJECT and places.is_user_home(str(root)):
        raise VaultmemError("Your home folder is no project.", "Use `--scope user`.")
    edits = Edits()
    for agent in agents:
        installer = AGENTS[agent].installer
        scopes = list(dict.fromkeys([scope, own_scope(scope)]))
        # An agent runs two equal commands once, so those of the other scope are kept equal.
        other = Scope.LOCAL if scope is Scope.USER else Scope.USER
        if installer.commands(other, root):
            scopes.append(other)
        for one in scopes:
            installer.install(edits, one, root)
        list(installer.checks(own_scope(scope), root))  # Reads the remaining settings.
        if Scope.LOCAL in scopes:
            _refuse_if_tracked(installer.hooks_file(Scope.LOCAL, root), root)
    if shell_name:
        shell.install(edits, shell_name)
    edits.check()
    return edits


def install(
    edits: Edits, scope: Scope, agents: Sequence[str], root: Path, project: Project | None
) -> None:
    """Write what `plan` worked out, and note whose hooks are there now."""
    for agent in agents:
        own_file = AGENTS[agent].installer.hooks_file(Scope.LOCAL, root)
        if edits.is_new(own_file):
            hide_from_git(own_file, root)
        if project and scope is Scope.PROJECT:
            edits.marks.add(committed_mark(project, agent))
    edits.write()
    if scope is Scope.USER:
        places.make_home()
        for agent in agents:
            write_file(projects.user_mark(agent), "")
    elif project:
        project.change(hooked=sorted({*project.hooked, *agents}))


def own_scope(scope: Scope) -> Scope:
    """The scope whose hooks do the work for a user who ran `init` with `scope`.

    Committed settings cannot name this install, and are not read from a subfolder.
    """
    return Scope.LOCAL if scope is Scope.PROJECT else scope


def project_root(folder: str, project: Project | None) -> Path:
    return Path(project.root if project else projects.work_tree(folder) or folder).resolve()


def committed_mark(project: Project, agent: str) -> str:
    """Set if this user's `init` wrote the committed settings, and not a colleague's."""
    return f"committed {project.id} {agent}"


def hide_from_git(settings_file: Path, root: Path, wanted: bool = True) -> None:
    if tree := _tree_holding(settings_file, root):
        brief_files.exclude(tree, settings_file.relative_to(tree).as_posix(), wanted)


def _tree_holding(settings_file: Path, root: Path) -> Path | None:
    """The work tree that has the file, if it is one of the project at `root`."""
    tree = settings_file.parent.parent
    is_ours = str(tree) in places.work_trees(str(root)) and places.git_common_dir(str(tree))
    return tree if is_ours and not places.is_user_home(str(tree)) else None


def _refuse_if_tracked(path: Path, root: Path) -> None:
    tree = _tree_holding(path, root) if path.exists() else None
    if tree and Repo(tree).paths("ls-files", "-z", "--", path.relative_to(tree).as_posix()):
        raise VaultmemError(
            f"{path} is committed, and the hooks in it would name a path on this machine. "
            "Nothing was changed.",
            hint=f"Run `git rm --cached {path.relative_to(tree)}` first, or use `--scope user`.",
        )
