"""`import`: tell what each path is, or find this project's past, and bring it in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from msgspec import Struct

from vaultmem import agents, config, projects
from vaultmem.errors import VaultmemError, explain
from vaultmem.sources import adr, auto_memory, claude_mem, export
from vaultmem.sources.found import Found
from vaultmem.workflows.changing import changing
from vaultmem.workflows.transfer import import_notes
from vaultmem.workflows.transfer.import_notes import Plan
from vaultmem.workflows.transfer.import_sessions import (
    Imported,
    Progress,
    import_sessions,
    past_sessions,
)
from vaultmem.workflows.workspace import Workspace

KINDS = (
    "Known kinds: Claude Code transcripts and Codex rollouts (.jsonl), Claude Code's auto memory "
    "folder, decision records (MADR, Nygard), a claude-mem database, and a vaultmem export."
)


class Sources(Struct):
    transcripts: list[Path] = []
    exports: list[Path] = []
    #: Other tools' notes: what to call them in a commit, and how to read them.
    notes: list[tuple[str, Callable[[], Found]]] = []
    #: Named paths that are of no use, and files of no known kind inside a named folder.
    failed: list[str] = []
    passed_over: list[Path] = []


def named(space: Workspace, paths: Sequence[Path], from_project: str | None = None) -> Sources:
    sources = Sources()
    for path in paths:
        try:
            _add(sources, path.expanduser().resolve(strict=True), space, from_project)
        except (VaultmemError, OSError) as error:
            sources.failed.append(explain(error).message)
    return sources


def usual(space: Workspace, from_project: str | None = None) -> Sources:
    """What this project has in the places where agents and other tools keep it."""
    sources = Sources(transcripts=past_sessions(space))
    loaded = agents.instruction_files("claude-code", space.root)
    if files := [file for file in loaded if file.parent.name == "memory" and file.is_file()]:
        sources.notes.append(("auto memory", partial(auto_memory.read, files)))
    for folder in adr.folders(space.root):
        # A cloned project may hold a link to any file of this machine.
        files = [f for f in _markdown(folder) if f.resolve().is_relative_to(space.root)]
        sources.notes.append(("decision records", partial(adr.read, files, space.root)))
    if (database := claude_mem.usual_place()).is_file():
        name = from_project or space.project.name
        sources.notes.append(("claude-mem", partial(claude_mem.read, database, name, False)))
    return sources


def with_summarizer(space: Workspace, summarizer: str) -> Workspace:
    return Workspace(space.project, space.values | {"summarizer": summarizer})


def every_project(register: bool) -> list[Workspace]:
    """Each project that has past sessions. Only a git repository is taken for a new project."""
    found = {}
    for folder in map(str, agents.recorded_folders()):
        project = projects.find(folder) if Path(folder).is_dir() else None
        if not project and register and Path(folder).is_dir() and projects.work_tree(folder):
            project = projects.register(folder)
        if project:
            found[project.id] = Workspace(project, config.layered(project, environment=False))
    return list(found.values())


def unregistered() -> list[str]:
    """The repositories with past sessions that `every_project` would make a vault for."""
    folders = [str(folder) for folder in agents.recorded_folders() if folder.is_dir()]
    roots = {projects.work_tree(folder) for folder in folders if not projects.find(folder)}
    return sorted(filter(None, roots))


def run(
    space: Workspace, sources: Sources, dry_run: bool = False, progress: Progress = lambda *_: None
) -> Imported:
    """With `dry_run`, the counts are of what would be added, and transcripts are not summarized."""
    done = import_sessions(space, sources.transcripts, progress, dry_run)
    done.failed += sources.failed
    done.unreadable += [f"{file} is of no known kind" for file in sources.passed_over]

    def plan_found(name: str, read: Callable[[], Found]) -> Plan:
        found = read()
        done.unreadable += found.unreadable
        return import_notes.plan_found(space, found, f"Import {name}")

    def plan_export(file: Path) -> Plan:
        if not dry_run:
            import_notes.store_turns(space, export.read(file, []))
        return import_notes.plan_export(space, export.read(file, done.unreadable), done.unreadable)

    planners = [partial(plan_found, *source) for source in sources.notes]
    for make_plan in [*planners, *(partial(plan_export, file) for file in sources.exports)]:
        try:
            with nullcontext() if dry_run else changing(space, space.vault):
                plan = make_plan()
                if plan.change.operations and not dry_run:
                    space.vault.apply(plan.change)
        except VaultmemError as error:
            done.failed.append(error.text)
            continue
        done.memories += plan.memories
        done.updated += plan.updated
        done.notes += plan.sessions
    return done


def _add(sources: Sources, path: Path, space: Workspace, from_project: str | None) -> None:
    if path.is_dir() and (path / claude_mem.FILE_NAME).is_file():
        path /= claude_mem.FILE_NAME
    is_note = path.suffix.lower() == ".md"
    if path.is_dir() or is_note:
        files = [path] if is_note else _markdown(path)
        if auto_memory.is_folder(path.parent if is_note else path):
            sources.notes.append(("auto memory", partial(auto_memory.read, files)))
            return
        records = adr.read(files, space.root)
        transcripts = [] if is_note else sorted(path.rglob("*.jsonl"))
        if not records.memories and not transcripts:
            causes = "".join(f" {cause}." for cause in records.unreadable[:3])
            raise VaultmemError(f"{path} holds nothing of a known kind.{causes} {KINDS}")
        sources.notes += [("decision records", lambda: records)] if records.memories else []
        for file in transcripts:
            try:
                _add(sources, file.resolve(), space, from_project)
            except (VaultmemError, OSError):
                sources.passed_over.append(file)
    elif not path.is_file():
        raise VaultmemError(f"{path} is not a file or a folder. {KINDS}")
    elif claude_mem.is_database(path):
        name = from_project or space.project.name
        sources.notes.append(("claude-mem", partial(claude_mem.read, path, name, True)))
    elif export.is_export(path):
        sources.exports.append(path)
    elif _is_transcript(path):
        sources.transcripts.append(path)
    else:
        raise VaultmemError(f"{path} is of no known kind. {KINDS}")


def _is_transcript(file: Path) -> bool:
    try:
        next(agents.read_transcript(file, until=1), None)
    except VaultmemError:
        return False
    return True


def _markdown(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*.md") if file.is_file())
