"""What `doctor` checks of the agents: are the hooks there, do they run, is the server known."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from vaultmem import __version__, projects
from vaultmem.agents import program
from vaultmem.agents.installer import TIMEOUTS, Check, Scope
from vaultmem.agents.registry import AGENTS, Agent
from vaultmem.errors import VaultmemError
from vaultmem.workflows.setup.hooking import project_root


def agent_checks(folder: str | Path) -> list[Check]:
    project = projects.find(str(folder))
    root = project_root(str(folder), project)
    checks = []
    for agent in AGENTS.values():
        chosen = {
            Scope.LOCAL: bool(project and agent.name in project.hooked),
            Scope.USER: agent.name in projects.user_agents(),
        }
        scopes = [scope for scope, is_chosen in chosen.items() if is_chosen]
        try:
            found = list(_own(agent, scopes, root) if scopes else _shared(agent, root))
        except VaultmemError as error:
            found = [Check("settings", False, error.message, "Correct that file.")]
        checks += [check._replace(check=f"{agent.title} {check.check}") for check in found]
    return checks or [Check("hooks", False, "no agent calls vaultmem here", "Run `vaultmem init`.")]


def _own(agent: Agent, scopes: list[Scope], root: Path) -> Iterator[Check]:
    installer, scope = agent.installer, scopes[0]
    repair = f"Run `vaultmem init --agent {agent.name} --scope {scope}`."
    file, commands = installer.hooks_file(scope, root), installer.commands(scope, root)
    if missing := [event for event in TIMEOUTS if event not in commands]:
        yield Check("hooks", False, f"{file} has none for {', '.join(missing)}", repair)
    elif any(installer.commands(other, root) not in ({}, commands) for other in scopes):
        yield Check("hooks", False, "the user's and this project's differ, so both run", repair)
    else:
        yield Check("hooks", True, str(file))
    if commands:
        yield _run(set(commands.values()), root, repair)
    server = installer.registered_server(scope, root)
    if server and shutil.which(server):
        yield Check("MCP server", True, str(installer.servers(scope, root)[0]))
    else:
        yield Check("MCP server", False, f"{server} is gone" if server else "not listed", repair)
    yield from installer.checks(scope, root)


def _shared(agent: Agent, root: Path) -> Iterator[Check]:
    """The plugin and committed settings find vaultmem on PATH."""
    installer = agent.installer
    is_committed = bool(installer.commands(Scope.PROJECT, root))
    if is_committed or installer.has_plugin(root):
        source = installer.hooks_file(Scope.PROJECT, root) if is_committed else "from the plugin"
        yield Check("hooks", True, str(source))
        # What a clone brings is never run from here, only the command that we would have written.
        command = program.hook_command("Stop", [*installer.hook_flags], committed=True)
        yield _run({command}, root, "Put vaultmem on PATH, or run `vaultmem init`.")
        yield from installer.checks(Scope.PROJECT, root)


def _run(commands: set[str], root: Path, repair: str) -> Check:
    for command in sorted(commands):
        if fault := _try_hook(command, root):
            return Check("hook command", False, fault, repair)
    return Check("hook command", True, "ran and answered")


def _try_hook(command: str, root: Path) -> str:
    """Run a hook's command as an agent would. Returns what is wrong, or nothing."""
    try:
        done = subprocess.run(
            [shutil.which("sh") or "/bin/sh", "-c", command],
            input=b'{"hook_event_name": "Doctor"}',
            cwd=root,
            capture_output=True,
            timeout=TIMEOUTS["SessionStart"],
        )
    except subprocess.TimeoutExpired:
        return "gave no answer in time"
    except OSError:
        return "needs `sh`, which was not found"
    answer = done.stdout.decode(errors="replace").strip()
    if answer == f"vaultmem {__version__}":
        return ""
    if answer.startswith("vaultmem "):
        return f"runs another install, {answer[:40]}"
    return "could not start vaultmem"
