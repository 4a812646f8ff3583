"""`init`: give a project its vault, and have the agents call vaultmem."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vaultmem import config, places, projects
from vaultmem.agents import program, shell
from vaultmem.agents.edits import Edits
from vaultmem.agents.installer import Scope
from vaultmem.agents.registry import AGENTS
from vaultmem.config import Language
from vaultmem.errors import VaultmemError
from vaultmem.files import write_file
from vaultmem.projects import Project
from vaultmem.vault import manifest, names
from vaultmem.vault.change import Change
from vaultmem.vault.manifest import Manifest
from vaultmem.vault.repo import Repo
from vaultmem.vault.store import Vault
from vaultmem.workflows.briefs import brief_files, briefing
from vaultmem.workflows.briefs.stated import CLAUDE_CODE
from vaultmem.workflows.capturing import summarizers
from vaultmem.workflows.changing import changing
from vaultmem.workflows.exchange import collections, remotes
from vaultmem.workflows.setup import models, settings
from vaultmem.workflows.transfer.import_sessions import past_sessions
from vaultmem.workflows.workspace import PERSONAL, Workspace, collection_path

Progress = Callable[[str, int, int], None]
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
    root = project_root(folder, known)
    wanted = options.agents or (known.hooked if known else ()) or (CLAUDE_CODE,)
    agents = tuple(name for name in AGENTS if name in wanted)
    chosen = config.resolve(config.layered(known))
    is_for_project = options.scope is not Scope.USER or any(
        (options.vault, options.shared, options.remote)
    )
    given = options.vault or (chosen.vault if is_for_project else "")
    vault = _checked_vault(given, root) if given else None
    _edits(options, agents, root).check()
    theirs = remotes.peek(options.remote) if options.remote else None

    notices: list[str] = []
    space = None
    if options.local_only and options.scope is Scope.USER:
        settings.change("local_only", ["true"], for_all=True)
    if is_for_project:
        space = _set_up_project(options, folder, vault, notices, theirs)
    elif known or projects.work_tree(folder):
        space = _open(projects.register(folder), options.language)
    if options.scope is Scope.USER and options.language:
        Vault.create(collection_path(PERSONAL), options.language)
    # Worked out afresh, since a running client may have rewritten its files meanwhile.
    _install(_edits(options, agents, root), options.scope, agents, root, space)
    if space and theirs:
        notices += collections.join(space, options.remote, theirs)
    if space:
        briefing.refresh(space)
    return _report(options, agents, root, space, notices, progress)


def project_root(folder: str, project: Project | None) -> Path:
    return Path(project.root if project else projects.work_tree(folder) or os.path.realpath(folder))


def user_mark(agent: str) -> str:
    """The file that tells hooks that `agent` is set up for every project."""
    return places.home("user-hooks", agent)


def committed_mark(project: Project, agent: str) -> str:
    """Set if this user's `init` wrote the committed settings, and not a colleague's."""
    return f"committed {project.id} {agent}"


def _edits(options: Options, agents: tuple[str, ...], root: Path) -> Edits:
    edits = Edits()
    for agent in agents:
        installer = AGENTS[agent].installer
        scopes = [options.scope]
        if options.scope is Scope.PROJECT:
            if places.is_user_home(str(root)):
                raise VaultmemError("Your home folder is no project.", "Use `--scope user`.")
            # Committed settings cannot name this install, and are not read from a subfolder.
            scopes.append(Scope.LOCAL)
        # An agent runs two equal commands once, so those of the other scope are kept equal.
        other = Scope.LOCAL if options.scope is Scope.USER else Scope.USER
        if installer.commands(other, root):
            scopes.append(other)
        for scope in scopes:
            installer.install(edits, scope, root)
        list(installer.checks(own_scope(options.scope), root))  # Reads the remaining settings.
        if Scope.LOCAL in scopes:
            _refuse_if_tracked(installer.hooks_file(Scope.LOCAL, root), root)
    if options.shell:
        shell.install(edits, options.shell)
    return edits


def tree_holding(path: Path, root: Path) -> Path | None:
    """The work tree of the project at `root` that has the agent's settings file `path`."""
    tree = path.parent.parent
    is_ours = str(tree) in places.work_trees(str(root)) and places.git_common_dir(str(tree))
    return tree if is_ours and not places.is_user_home(str(tree)) else None


def _refuse_if_tracked(path: Path, root: Path) -> None:
    tree = tree_holding(path, root) if path.exists() else None
    if tree and Repo(tree).paths("ls-files", "-z", "--", path.relative_to(tree).as_posix()):
        raise VaultmemError(
            f"{path} is committed, and the hooks in it would name a path on this machine. "
            "Nothing was changed.",
            hint=f"Run `git rm --cached {path.relative_to(tree)}` first, or use `--scope user`.",
        )


def _checked_vault(given: str, root: Path) -> Path:
    path = Path(os.path.realpath(os.path.expanduser(given)))
    if not next(one for one in (path, *path.parents) if one.exists()).is_dir():
        raise VaultmemError(f"{path} cannot be a folder.", "Give --vault a folder.")
    holds_own = any(Path(one).resolve().is_relative_to(path) for one in (root, places.home()))
    if (holds_own and not Vault.exists(path)) or ".git" in path.parts:
        raise VaultmemError(
            f"A vault is a git repository of its own, so it cannot be {path}.",
            hint="Give --vault a folder for the vault alone, such as `--vault .memory`.",
        )
    tree = projects.work_tree(str(path)) if path.is_dir() and not Vault.exists(path) else None
    inside = path.relative_to(tree).as_posix() if tree else "."
    if tree and inside != "." and Repo(Path(tree)).paths("ls-files", "-z", "--", inside):
        raise VaultmemError(
            f"{path} has files that are committed in {tree}. As a vault it would be a repository "
            "of its own, which that one ignores.",
            hint="Give --vault a folder for the vault alone, such as `--vault .memory`.",
        )
    return path


def _set_up_project(
    options: Options, folder: str, vault: Path | None, notices: list[str], theirs: Manifest | None
) -> Workspace:
    project = projects.register(folder)
    root, before = Path(project.root), Path(project.vault)
    vault = vault or before
    shared_file = _shared_file(options.shared, project)
    if options.local_only:
        project.keep_private({"local_only": True})
    if not Vault.exists(vault) and next(vault.rglob("*.md"), None):
        notices.append(
            f"{vault} has notes already. vaultmem commits every Markdown file in it, and `sync` "
            "sends them all. To keep yours apart, run `init` again with a subfolder as --vault."
        )
    if project.initialised and vault == before and not Vault.exists(vault):
        notices.append(
            f"The vault at {vault} was gone, so an empty one starts there. If it has moved, run "
            "`vaultmem init --vault DIR` with its new place."
        )
    if places.is_user_home(project.root):
        notices.append("This project is your home folder. For all projects, use `--scope user`.")
    like = theirs if theirs and theirs.kind == "project" else None
    Vault.create(vault, options.language or (theirs.language if theirs else "en"), like)
    if Vault.exists(before) and (vault, shared_file) != (before, project.shared_file):
        briefing.withdraw(Workspace(project, config.layered(project, environment=False)))
        if vault != before:
            notices.append(f"The earlier vault stays at {before}.")
    # A home folder may be a repository too, and must not take in the raw turns.
    for own in (Path(places.home()).resolve(), vault.resolve()):
        if tree := projects.work_tree(str(own.parent)):
            brief_files.exclude(Path(tree), own.relative_to(tree).as_posix())
    # Sessions from a time without vaultmem are read only by `import`.
    was_on = project.initialised or any(os.path.exists(user_mark(agent)) for agent in AGENTS)
    since = project.since if was_on else time.time()
    project.change(
        initialised=True, root=str(root), vault=str(vault), since=since, shared_file=shared_file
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


def _install(
    edits: Edits, scope: Scope, agents: tuple[str, ...], root: Path, space: Workspace | None
) -> None:
    for agent in agents:
        own_file = AGENTS[agent].installer.hooks_file(Scope.LOCAL, root)
        if edits.is_new(own_file) and (tree := tree_holding(own_file, root)):
            brief_files.exclude(tree, own_file.relative_to(tree).as_posix())
        if space and scope is Scope.PROJECT:
            edits.marks.add(committed_mark(space.project, agent))
    edits.write()
    if scope is Scope.USER:
        places.make_home()
        for agent in agents:
            write_file(user_mark(agent), "")
    elif space:
        space.project.change(hooked=sorted({*space.project.hooked, *agents}))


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
        checks = agent.installer.checks(own_scope(options.scope), root)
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
        what = f"{found:,} past session{'' if found == 1 else 's'}"
        facts.append(("History", f"{what} to import{': run `vaultmem import`' if found else ''}"))
    return Report(facts, notices, _mcp_entry(space))


def own_scope(scope: Scope) -> Scope:
    """The scope whose hooks do the work for a user who ran `init` with `scope`."""
    return Scope.LOCAL if scope is Scope.PROJECT else scope


def _mcp_entry(space: Workspace | None) -> dict[str, Any]:
    server = program.mcp_server()
    if space:  # Other clients start their servers in a folder of their own choosing.
        server["args"] += ["--project", space.project.root]
    if os.environ.get("VAULTMEM_HOME"):
        server["env"] = {"VAULTMEM_HOME": places.home()}
    return {"mcpServers": {program.NAME: server}}
