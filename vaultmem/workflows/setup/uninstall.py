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
from vaultmem.workflows.briefs import briefing
from vaultmem.workflows.setup import hooking
from vaultmem.workflows.workspace import Workspace


class Removed(NamedTuple):
    files: list[Path]
    notices: list[str]


def uninstall(scope: Scope | None = None, agents: tuple[str, ...] = ()) -> Removed:
    """With no scope, remove all that this user's `init` made run in the current folder."""
    project = projects.find(os.getcwd())
    root = hooking.project_root(os.getcwd(), project)
    agents = agents or _in_use(project, root)
    for_project, for_user = scope is not Scope.USER, scope in (None, Scope.USER)
    # The agents that keep their hooks: for this project, for all, and for any project at all.
    here = set(project.hooked if project else ()) - set(agents if for_project else ())
    for_all = set(projects.user_agents()) - set(agents if for_user else ())
    anywhere = here | for_all | _hooked_elsewhere(project)

    edits = Edits()
    for agent in agents:
        installer = AGENTS[agent].installer
        if _takes_committed(edits, scope, project, agent):
            installer.remove(edits, Scope.PROJECT, root)
        if installer.hooks_file(Scope.LOCAL, root) == installer.hooks_file(Scope.USER, root):
            if agent not in anywhere:  # One set of hooks serves every project that chose it.
                installer.remove(edits, Scope.USER, root)
            continue
        if for_project:
            installer.remove(edits, Scope.LOCAL, root)
        if for_user:
            installer.remove(edits, Scope.USER, root)
    if not anywhere:
        shell.remove(edits)
    edits.write()

    for agent in agents:
        if agent not in for_all:
            remove_file(projects.user_mark(agent))
        own_file = AGENTS[agent].installer.hooks_file(Scope.LOCAL, root)
        # If the client has since put the user's choices there, the file is still not for git.
        if not own_file.exists():
            hooking.hide_from_git(own_file, root, wanted=False)
    if project:
        _release(project, sorted(here), is_used=bool(here or (for_all and not for_project)))
    return Removed(edits.changed, _notices(project, root, for_all))


def _in_use(project: Project | None, root: Path) -> tuple[str, ...]:
    """A broken file of an agent that was never set up must not stand in the way."""
    return tuple(
        name
        for name, agent in AGENTS.items()
        if projects.has_own_hooks(project, name) or agent.installer.is_mentioned(root)
    )


def _hooked_elsewhere(project: Project | None) -> set[str]:
    others = (one for one in projects.every() if not project or one.id != project.id)
    return {agent for one in others if os.path.isdir(one.root) for agent in one.hooked}


def _takes_committed(
    edits: Edits, scope: Scope | None, project: Project | None, agent: str
) -> bool:
    """Whether the committed settings go too. A colleague's do only when their scope is named."""
    if scope not in (None, Scope.PROJECT):
        return False
    was_ours = bool(project and edits.take(hooking.committed_mark(project, agent)))
    return was_ours or scope is Scope.PROJECT


def _release(project: Project, hooked: list[str], is_used: bool) -> None:
    project.change(hooked=hooked)
    if is_used or not project.initialised:
        return
    # First, so that a worker which is still running does not write the brief again.
    project.change(initialised=False)
    if Vault.exists(Path(project.vault)):
        briefing.withdraw(Workspace(project, config.layered(project, environment=False)))
    project.change(shared_file="")


def _notices(project: Project | None, root: Path, for_all: set[str]) -> list[str]:
    notices = [f"The vault stays at {project.vault}."] if project else []
    for agent in AGENTS.values():
        if agent.name in for_all:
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
