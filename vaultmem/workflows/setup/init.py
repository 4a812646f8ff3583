"""`init`: give a project its vault, and have the agents call vaultmem."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vaultmem import config, places, projects
from vaultmem.agents import program
from vaultmem.agents.installer import Scope
from vaultmem.agents.registry import AGENTS
from vaultmem.config import Language
from vaultmem.index.hub import Progress
from vaultmem.projects import CLAUDE_CODE, Project
from vaultmem.vault import manifest, names
from vaultmem.vault.change import Change
from vaultmem.vault.manifest import Manifest
from vaultmem.vault.store import Vault
from vaultmem.workflows.briefs import brief_files, briefing
from vaultmem.workflows.capturing import summarizers
from vaultmem.workflows.changing import changing
from vaultmem.workflows.exchange import collections, remotes
from vaultmem.workflows.setup import hooking, models, settings, vault_folder
from vaultmem.workflows.transfer.import_sessions import past_sessions
from vaultmem.workflows.workspace import PERSONAL, Workspace, collection_path

#: As the value of --shared or --shell: let vaultmem choose.
AUTO = "auto"


class Options(NamedTuple):
    scope: Scope = Scope.LOCAL
    #: With none: the agents that are set up here already, or else Claude Code.
    agents: tuple[str, ...] = ()
    vault: str = ""
    language: Language | None = None
    local_only: bool = False
    #: The committed file for the brief.
    shared: str = ""
    shell: str = ""
    #: A git remote that holds the vault already.
    remote: str = ""


class Report(NamedTuple):
    #: Labelled lines on how things now stand.
    facts: list[tuple[str, str]]
    #: What the user should know or do next.
    notices: list[str]
    #: The entry to give any other MCP client.
    mcp_entry: dict[str, Any]


def init(options: Options, progress: Progress | None = None) -> Report:
    """Set up the project of the current folder. Whatever can be refused is, before any write."""
    folder = os.getcwd()
    known = projects.find_own(folder)
    root = hooking.project_root(folder, known)
    wanted = options.agents or (known.hooked if known else ()) or (CLAUDE_CODE,)
    agents = tuple(name for name in AGENTS if name in wanted)
    chosen = config.resolve(config.layered(known))
    names_own_place = bool(options.vault or options.shared or options.remote)
    is_for_project = options.scope is not Scope.USER or names_own_place
    given = options.vault or (chosen.vault if is_for_project else "")
    vault = vault_folder.checked(given, root) if given else None
    hooking.plan(options.scope, agents, root, options.shell)
    theirs = remotes.peek(options.remote) if options.remote else None

    notices: list[str] = []
    space = None
    if options.local_only and options.scope is Scope.USER:
        settings.change("local_only", ["true"], for_all=True)
    if is_for_project:
        project = projects.register(folder)
        vault = vault or Path(project.vault)
        notices += vault_folder.notices(project, vault)
        space = _set_up_project(project, vault, options, theirs)
    elif known or projects.work_tree(folder):
        space = _open(projects.register(folder), options.language)
    if options.scope is Scope.USER and options.language:
        Vault.create(collection_path(PERSONAL), options.language)
    # Worked out afresh, since a running client may have rewritten its files meanwhile.
    edits = hooking.plan(options.scope, agents, root, options.shell)
    hooking.install(edits, options.scope, agents, root, space.project if space else None)
    if is_for_project and places.is_user_home(str(root)):
        notices.append("This project is your home folder. For all projects, use `--scope user`.")
    if space and theirs:
        notices += collections.join(space, options.remote, theirs)
    if space:
        briefing.refresh(space)
    return _report(options, agents, root, space, notices, progress)


def _set_up_project(
    project: Project, vault: Path, options: Options, theirs: Manifest | None
) -> Workspace:
    before, shared_file = Path(project.vault), _shared_file(options.shared, project)
    if options.local_only:
        project.keep_private({"local_only": True})
    like = theirs if theirs and theirs.kind == "project" else None
    Vault.create(vault, options.language or (theirs.language if theirs else "en"), like)
    if Vault.exists(before) and (vault, shared_file) != (before, project.shared_file):
        briefing.withdraw(Workspace(project, config.layered(project, environment=False)))
    vault_folder.hide_from_git(vault)
    # Sessions from a time without vaultmem are read only by `import`.
    since = project.since if project.initialised or projects.user_agents() else time.time()
    project.change(
        initialised=True, root=project.root, vault=str(vault), since=since, shared_file=shared_file
    )
    return _open(project, options.language)


def _shared_file(asked: str, project: Project) -> str:
    if asked != AUTO:
        return asked or project.shared_file
    has = [name for name in ("CLAUDE.md", ".claude/CLAUDE.md") if Path(project.root, name).exists()]
    only_agents = not has and Path(project.root, brief_files.AGENTS_FILE).exists()
    return project.shared_file or (brief_files.AGENTS_FILE if only_agents else "CLAUDE.md")


def _open(project: Project, language: Language | None) -> Workspace:
    """The project's workspace, with its vault committed and in `language`."""
    Vault.create(Path(project.vault), language or "en")
    space = Workspace(project, config.layered(project))
    vault = space.project_vault
    with changing(space, vault):
        if language and language != vault.language:
            vault.manifest = msgspec.structs.replace(vault.manifest, language=language)
            change = Change(f"Set the language to {language}")
            vault.apply(change.write(names.MANIFEST, manifest.write(vault.manifest)))
    return space


def _report(
    options: Options,
    agents: tuple[str, ...],
    root: Path,
    space: Workspace | None,
    notices: list[str],
    progress: Progress | None,
) -> Report:
    facts = []
    if space:
        facts.append(("Vault", str(space.project_vault.root)))
        if space.project.initialised and (file := brief_files.place(space, agents[0])):
            facts.append(("Brief", str(file)))
    for agent in (AGENTS[name] for name in agents):
        hooks_file = agent.installer.hooks_file(options.scope, root)
        servers_file, _ = agent.installer.servers(options.scope, root)
        facts.append((agent.title, f"hooks in {hooks_file}, MCP server in {servers_file}"))
        checks = agent.installer.checks(hooking.own_scope(options.scope), root)
        notices += [f"{check.detail}. {check.fix}" for check in checks if not check.ok]
    if options.shell:
        facts.append(("Shell", "completion, and a capture after `claude`, from the next shell on"))
    chosen = space.settings if space else config.resolve(config.layered(None))
    summarizer = summarizers.choice(space, agents[0]).line if space else "rules, on this machine"
    facts.append(("Summarizer", summarizer))
    if chosen.local_only:
        facts.append(("Privacy", "local only: nothing is sent or downloaded"))
    language = space.project_vault.language if space else options.language or "en"
    facts.append(("Embeddings", models.ensure(chosen, language, progress)))
    if options.scope is Scope.USER:
        notices.append("Each git project gets a vault at its first session, filled by rules alone.")
    if space:
        found = len(past_sessions(space))
        what = f"{found:,} past session{'' if found == 1 else 's'} to import"
        facts.append(("History", f"{what}: run `vaultmem import`" if found else what))
    return Report(facts, notices, _mcp_entry(space))


def _mcp_entry(space: Workspace | None) -> dict[str, Any]:
    server = program.mcp_server()
    if space:  # Other clients start their servers in a folder of their own choosing.
        server["args"] += ["--project", space.project.root]
    if os.environ.get("VAULTMEM_HOME"):
        server["env"] = {"VAULTMEM_HOME": places.home()}
    return {"mcpServers": {program.NAME: server}}
