"""The real pipeline on bundled sessions, in a folder of its own."""

from __future__ import annotations

import json
import os
import tomllib
import uuid
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from vaultmem import config, dates, projects, snapshot
from vaultmem.errors import VaultmemError
from vaultmem.files import write_file
from vaultmem.index.hub import Progress
from vaultmem.memory import MemoryType
from vaultmem.vault import names
from vaultmem.vault.repo import Repo
from vaultmem.vault.store import Vault
from vaultmem.workflows import browse
from vaultmem.workflows.briefs import briefing
from vaultmem.workflows.changing import catch_up
from vaultmem.workflows.curating import labels
from vaultmem.workflows.finding.search import Hit, Searcher
from vaultmem.workflows.past import report
from vaultmem.workflows.setup import models
from vaultmem.workflows.transfer.import_sessions import import_sessions
from vaultmem.workflows.workspace import Entry, Workspace

QUERY = "which database holds the orders"
#: Shaped like a real token, to show redaction. No scanner should find it in the source.
TOKEN = "ghp_" + "Qm7xR2vK9pL4" * 3
WEEKS = 4
NOTE = """---
type: gotcha
created: {day}
tags: [payments]
checked: no  # typed by hand, and kept as it is
---
The payment sandbox accepts any card, so try a declined one in production before the launch.
"""


class Demo(NamedTuple):
    """The sample project, and what a tour of it shows."""

    space: Workspace
    sessions: int
    #: Oldest first, and the first of them that replaced another.
    memories: list[Entry]
    reversal: Entry
    log: str
    brief: str
    query: str
    hits: list[Hit]
    #: Which embedding model search uses, for a person to read.
    model: str


def build(folder: Path, start: date | None = None, progress: Progress | None = None) -> Demo:
    """Make a project and its vault in `folder`. This process then stays in the demo's home."""
    if folder.exists() and any(folder.iterdir()):
        raise VaultmemError(f"{folder} is not empty.", "Give a new folder.")
    _isolate(folder.resolve())
    root = folder.resolve() / "shop"
    root.mkdir(parents=True)
    Repo(root).create()
    project = projects.register(str(root))
    project.change(initialised=True, vault=str(root.with_name("vault")))
    Vault.create(Path(project.vault))
    space = Workspace.open(root)
    model = models.ensure(space.settings, "en", progress)
    today = dates.local_day(dates.now())
    start = start or today - timedelta(days=today.weekday(), weeks=WEEKS)
    script = tomllib.loads(Path(__file__).with_name("demo_sessions.toml").read_text("utf-8"))
    transcripts = [_record(session, start, root) for session in script["session"]]
    import_sessions(space, transcripts)
    _tend(space, start + timedelta(days=22))
    memories = browse.memories(space, status="all")[::-1]
    return Demo(
        space=space,
        sessions=len(transcripts),
        memories=memories,
        reversal=next(entry for entry in memories if entry.memory.supersedes),
        log=space.vault.repo.text("log", "--reverse", "--format=%h %as %s"),
        brief=briefing.brief(space).text,
        query=QUERY,
        hits=Searcher(space).search(QUERY, limit=3).hits,
        model=model,
    )


def _isolate(folder: Path) -> None:
    """Of the user's settings only two count: privacy mode, and the choice of model."""
    chosen = config.layered(None)
    for name in [n for n in os.environ if n.startswith(snapshot.PREFIX) or n in snapshot.ALIASES]:
        del os.environ[name]
    for key in chosen.keys() & {"local_only", "embedding_model"}:
        os.environ[snapshot.PREFIX + key.upper()] = str(chosen[key])
    os.environ["VAULTMEM_HOME"] = str(folder / "home")
    os.environ["VAULTMEM_SUMMARIZER"] = "rules"
    os.environ["CLAUDE_CONFIG_DIR"] = str(folder / "claude")


def _record(session: dict[str, Any], start: date, root: Path) -> Path:
    """Save a session as Claude Code would, and make the files that it worked on."""
    session_id = uuid.uuid5(uuid.NAMESPACE_OID, session["title"])
    began = datetime.combine(start + timedelta(days=session["day"]), session["time"])
    records: list[dict[str, Any]] = [{"type": "ai-title", "aiTitle": session["title"]}]
    for position, text in enumerate(session["turns"]):
        role = "assistant" if position % 2 else "user"
        content = [{"type": "text", "text": text.replace("{token}", TOKEN)}]
        records.append(
            {
                "type": role,
                "uuid": str(uuid.uuid5(session_id, str(position))),
                "timestamp": dates.iso(began + timedelta(minutes=3 * position)),
                "cwd": str(root),
                "gitBranch": "main",
                "message": {"role": role, "content": content},
            }
        )
    for name in session["files"]:
        write_file(root / name, "")
    path = root.with_name("transcripts") / f"{session_id}.jsonl"
    lines = [json.dumps(record | {"sessionId": str(session_id)}) + "\n" for record in records]
    write_file(path, "".join(lines))
    return path


def _tend(space: Workspace, day: date) -> None:
    """What the shop's owner did besides talking, and what the worker did after a session start."""
    conventions = space.vault.catalog.of_type(MemoryType.CONVENTION)
    labels.pin(space, conventions[-1].id)
    write_file(space.vault.root / names.MEMORIES / "Launch checklist.md", NOTE.format(day=day))
    space.refresh()
    catch_up(space)
    report.write_finished(space, space.vault)
