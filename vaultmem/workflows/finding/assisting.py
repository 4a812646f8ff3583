"""What an agent may do through MCP, in one project whose indexes stay warm."""

from __future__ import annotations

import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

from vaultmem import snapshot
from vaultmem.dates import parse_start
from vaultmem.errors import VaultmemError
from vaultmem.index import embedding
from vaultmem.index.follower import Follower
from vaultmem.memory import Origin
from vaultmem.render import recalled
from vaultmem.render.hits import context_block, disarmed, fenced
from vaultmem.render.templates import line
from vaultmem.workflows import browse
from vaultmem.workflows.finding import recall
from vaultmem.workflows.finding.search import Filters, Searcher
from vaultmem.workflows.workspace import Entry, Workspace

#: An answer stays in the agent's context, so each has a limit: in tokens, characters and sessions.
SEARCH_BUDGET, LONGEST_NOTE, MOST_SESSIONS = 4000, 20_000, 20
#: With this many notes and turns to index, another process does it.
LARGE_BACKLOG = 300


class Desk:
    """Threads may share it. Each method returns the text that the agent reads."""

    def __init__(self, folder: str) -> None:
        space = Workspace.open(folder)
        _index_apart(space)
        self._searcher = Searcher(space, watch=True)
        self._writing = threading.Lock()

    def warm_up(self) -> None:
        """Load now what the first prompt would otherwise wait for."""
        recall.recall(self._searcher, "Which tests cover the database?")

    def close(self, patience: float) -> None:
        """Let a write finish. One that takes longer is completed by the vault's next writer."""
        self._writing.acquire(timeout=patience)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        return recall.answer(self._searcher, request)

    def search(
        self,
        query: str,
        mode: str,
        limit: int,
        *,
        type: str | None,
        tag: str | None,
        layer: str | None,
        since: str | None,
    ) -> str:
        types, tags, layers = ([value] if value else [] for value in (type, tag, layer))
        moment = parse_start(since) if since else None
        filters = Filters.of(types=types, tags=tags, layers=layers, since=moment)
        hits, notices = self._searcher.search(query, mode=mode, limit=limit, filters=filters)
        block = context_block(hits, SEARCH_BUDGET, self._searcher.space.vault.name)
        return "\n".join([block or "Nothing matches.", *notices])

    def recall(self, prompt: str) -> str:
        found = recall.recall(self._searcher, prompt)
        return "\n".join([found.text or "No memory bears on this.", *found.notices])

    def remember(self, text: str, type: str | None, quote: str, supersedes: Sequence[str]) -> str:
        from vaultmem.workflows.remember import remember

        if len(text) > LONGEST_NOTE:
            raise VaultmemError(
                f"A memory takes at most {LONGEST_NOTE:,} characters, so nothing was stored.",
                hint="State one claim, in a sentence or two.",
            )
        with self._writing:
            space = self._space()
            if not snapshot.captures(space.values):
                raise VaultmemError(
                    "Capture is off in this project, so nothing was stored.",
                    hint="The user can turn it on again, or run `vaultmem remember`.",
                )
            _, memory = remember(
                space, text, type=type, quote=quote, supersedes=supersedes, origin=Origin.ASSISTANT
            )
        title = line(memory.title, 200)
        lines = [f"Stored as {memory.id} ({memory.type}, {memory.status}): {title}"]
        if memory.supersedes:
            lines.append(f"It replaces {', '.join(memory.supersedes)}.")
        if not memory.origin.is_person:
            lines.append(
                "It counts as your own note, and replaces nothing, until its quote is found in "
                "the user's words or the user confirms it."
            )
        return "\n".join(lines)

    def forget(self, reference: str) -> str:
        from vaultmem.workflows.curating.forget import forget

        with self._writing:
            space = self._space()
            memory = space.find(reference).memory
            if memory.pinned:
                raise VaultmemError(
                    f"{memory.id} is pinned, so only the user can forget it.",
                    hint=f"They can run `vaultmem forget {memory.id}`.",
                )
            forget(space, memory.id)
        return f"Forgot {memory.id}. The user can undo that with `vaultmem restore {memory.id}`."

    def show(self, reference: str) -> str:
        space = self._space()
        found = browse.find(space, reference)
        text = browse.text_of(space, found)
        identity = found.memory.id if isinstance(found, Entry) else found.note.session_id
        return _as_notes(f"{identity} in {found.vault.name}\n\n{text}")

    def history(self, reference: str | None) -> str:
        from vaultmem.render.events import as_text
        from vaultmem.workflows.past.history import history

        text = as_text(history(self._space(), reference))
        return _as_notes(text) if text else "Nothing has changed."

    def sessions(self, since: str | None) -> str:
        moment = parse_start(since) if since else None
        found = browse.sessions(self._space(), moment, MOST_SESSIONS + 1)
        more = [f"These are the newest {MOST_SESSIONS}."] * (len(found) > MOST_SESSIONS)
        notes = [session.note for session in found[:MOST_SESSIONS]]
        return "\n".join([recalled.sessions(notes) or "No sessions match.", *more])

    def _space(self) -> Workspace:
        """The workspace, level with its files and its settings."""
        with self._searcher.current():
            return self._searcher.space


def _as_notes(text: str) -> str:
    """A note may have come from a teammate's vault, so it is fenced as a recalled one is."""
    rest = "\n[cut short]" if len(text) > LONGEST_NOTE else ""
    return fenced([f"{disarmed(text[:LONGEST_NOTE].rstrip())}{rest}\n"])


def _index_apart(space: Workspace) -> None:
    """The memory that a large build takes would stay with the server for the whole session."""
    followers = (Follower(v, embedding.load(space.settings, v.language)) for v in space.vaults)
    if any(follower.lags_by(LARGE_BACKLOG) for follower in followers):
        command = [sys.executable, "-P", "-m", "vaultmem", "reindex"]
        # If it fails, the first search builds the index after all, and reports the cause.
        subprocess.run(command, cwd=space.root, stdin=subprocess.DEVNULL, capture_output=True)
