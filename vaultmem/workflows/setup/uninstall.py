"""`uninstall`: take out what `init` added. Vaults, and each project's link to its own, stay."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultmem import config, projects
from vaultmem.agents import shell
from vaultmem.agents.edits import Edits
from vaultmem.agents.installer import Scope
from vaultmem.agents.registry import AGENTS
from vaultmem.errors import VaultmemError
from vaultmem.files import remove_file
from vaultmem.projects import Project
from vaultmem.vault.store import Vault
from vaultmem.workflows.briefs import brief_files, briefing
from vaultmem.workflows.setup.init import committed_mark, project_root, tree_holding, user_mark
from vaultmem.workflows.workspace import Workspace


class Removed(NamedTuple):
    files: list[Path]
    notices: list[str]


def uninstall(scope: Scope | None = None, agents: tuple[str, ...] = ()) -> Removed:
    """With no scope, remove all that this user's `init` made run in the current folder."""
    project = projects.find(os.getcwd())
    root = project_root(os.getcwd(), project)
    # A broken file of an agent that was never set up must not stand in the way.
    in_use = [
        name
        for name, agent in AGENTS.items()
        if (project and name in project.hooked)
        or os.path.exists(user_mark(name))
        or agent.installer.is_mentioned(root)
    ]
    agents = agents or tuple(in_use)
    for_project, for_user = scope is not Scope.USER, scope in (None, Scope.USER)
    hooked = [a for a in (project.hooked if project else ()) if not (for_project and a in agents)]
    users = [a for a in AGENTS if os.path.exists(user_mark(a)) and not (for_user and a in agents)]
    others = [
        one
        for one in projects.every()
        if not (project and one.id == project.id) and os.path.isdir(one.root)
    ]
    still_hooked = {*hooked, *(agent for one in others for agent in one.hooked)}

    edits = Edits()
    for agent in agents:
        installer = AGENTS[agent].installer
        was_ours = project and for_project and edits.take(committed_mark(project, agent))
        if scope is Scope.PROJECT or (was_ours and scope is None):
            installer.remove(edits, Scope.PROJECT, root)
        elif project and was_ours:
            edits.marks.add(committed_mark(project, agent))
        if installer.hooks_file(Scope.LOCAL, root) == installer.hooks_file(Scope.USER, root):
            # One set of hooks serves every project that chose this agent.
            if agent not in still_hooked and agent not in users:
                installer.remove(edits, Scope.USER, root)
            continue
        if for_project:
            installer.remove(edits, Scope.LOCAL, root)
        if for_user:
            installer.remove(edits, Scope.USER, root)
    if not still_hooked and not users:
        shell.remove(edits)
    edits.write()

    for agent in agents:
        if agent not in users:
            remove_file(user_mark(agent))
        own_file = AGENTS[agent].installer.hooks_file(Scope.LOCAL, root)
        # If the client has since put the user's choices there, the file is still not for git.
        if not own_file.exists() and (tree := tree_holding(own_file, root)):
            brief_files.exclude(tree, own_file.relative_to(tree).as_posix(), wanted=False)
    if project:
        _release(project, hooked, is_used=bool(hooked or (users and not for_project)))
    return Removed(edits.changed, _notices(project, root, users))


def _release(project: Project, hooked: list[str], is_used: bool) -> None:
    project.change(hooked=hooked)
    if is_used or not project.initialised:
        return
    # First, so that a worker which is still running does not write the brief again.
    project.change(initialised=False)
    if Vault.exists(Path(project.vault)):
        briefing.withdraw(Workspace(project, config.layered(project, environment=False)))
    project.change(shared_file="")


def _notices(project: Project | None, root: Path, users: list[str]) -> list[str]:
    notices = [f"The vault stays at {project.vault}."] if project else []
    for agent in AGENTS.values():
        if agent.name in users:
            notices.append(f"{agent.title} still runs vaultmem in every project (--scope user).")
        with suppress(VaultmemError):  # The agent cannot read a broken file either.
            if agent.installer.has_plugin(root):
                notices.append(f"The {agent.title} plugin still runs: remove it in /plugin.")
            if agent.installer.commands(Scope.PROJECT, root):
                file = agent.installer.hooks_file(Scope.PROJECT, root)
                notices.append(
                    f"The committed hooks in {file} still run vaultmem. `vaultmem pause` stops "
                    "capture for you; `vaultmem uninstall --scope project` removes them."
                )
    return notices
