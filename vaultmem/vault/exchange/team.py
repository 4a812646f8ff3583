"""The one way out of a team's collection: what of a file may be published."""

from __future__ import annotations

import getpass
import re
from collections.abc import Mapping

from vaultmem.memory import Memory, MemoryType
from vaultmem.vault import markdown, names
from vaultmem.vault.exchange import notes, screen
from vaultmem.vault.repo import Repo

#: Keys that tell of the author's sessions and machine.
PRIVATE_KEYS = ("session", "turn", "branch", "source")
#: Never published, so git is told to ignore them in a team's collection.
LOCAL = (
    *(names.SESSIONS, names.ARCHIVE, names.SUMMARIES, names.REPORTS, names.HOME_PAGE),
    *(names.DECISIONS_PAGE.partition("/")[0], ".gitignore"),
)
_SESSION_NOTE = re.compile(rb"^(session_id:|<!-- session )", re.M)


def author(repo: Repo) -> str:
    name = repo.identity["GIT_AUTHOR_NAME"]
    return getpass.getuser() if name == "vaultmem" else name


def published(path: str, data: bytes, by: str, is_new: bool) -> bytes | None:
    """The file as the team gets it, or None if it stays on this device."""
    if path == names.MANIFEST or screen.is_record(path):
        return data
    memory = notes.memory_in(path, data)
    if not memory or _SESSION_NOTE.search(data) or (is_new and _is_unmeant(memory)):
        return None
    keys = {key: None for key in PRIVATE_KEYS if getattr(memory, key)}
    signed = {"author": by} if is_new and not memory.author else {}
    try:
        data = notes.with_keys(data, **keys, **signed) if keys or signed else data
    except markdown.UnreadableNote:
        return None
    return _without_quote(data) if memory.quote else data


def message(changes: Mapping[str, bytes | None]) -> str:
    """A commit message made of nothing but what is published."""
    memories = (notes.memory_in(path, data) for path, data in list(changes.items())[:200] if data)
    titles = [memory.title[:60] for memory in memories if memory]
    if not titles:
        is_forgetting = any(path.startswith(f"{names.FORGOTTEN}/") for path in changes)
        return "Forget" if is_forgetting else "Update the collection"
    if len(titles) == 1:
        return f"Share: {titles[0]}"
    return "\n".join(["Share several memories", "", *titles])


def _is_unmeant(memory: Memory) -> bool:
    """A habit that a session revealed, or an agent's own note: no person chose to share it."""
    is_habit = memory.type is MemoryType.PREFERENCE and bool(memory.session)
    return not memory.author and (is_habit or not memory.origin.is_person)


def _without_quote(data: bytes) -> bytes:
    lines = data.decode().rstrip().replace("\r\n", "\n").replace("\r", "\n").split("\n")
    while lines[-1].startswith(">"):
        lines.pop()
    text = "\n".join(lines).rstrip()
    # An empty quote keeps the text's own closing quotation from being read as evidence.
    return (text + ("\n\n>\n" if text.rpartition("\n")[2].startswith(">") else "\n")).encode()
