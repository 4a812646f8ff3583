"""Store what was found in another tool's files, or in our own export."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable
from functools import partial
from hashlib import sha256
from itertools import groupby
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from vaultmem import dates
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory
from vaultmem.redact import redact
from vaultmem.render import pages
from vaultmem.sources.export import Line
from vaultmem.sources.found import Found
from vaultmem.vault import memory_file, names, tombstones
from vaultmem.vault.change import Change
from vaultmem.vault.patch import patch, spell
from vaultmem.vault.reading import parse
from vaultmem.vault.store import Vault
from vaultmem.workflows.capturing.distil import note_path
from vaultmem.workflows.workspace import Workspace

T = TypeVar("T")

_UNDATED = dates.parse_moment("1901-01-01T00:00:00Z")
#: A Markdown file or a tombstone, with no step out of the vault and no hidden folder.
_EXPORTED_PATH = re.compile(
    r"(?:[^./\\:\0][^/\\:\0]*/)*[^./\\:\0][^/\\\0]*\.(?i:md)|forgotten/m-\w{10}"
)


class Plan(msgspec.Struct):
    """What an import would write. Making one changes nothing."""

    change: Change
    memories: int = 0
    updated: int = 0
    sessions: int = 0


def plan_found(space: Workspace, found: Found, subject: str) -> Plan:
    vault, plan = space.vault, Plan(Change(subject))
    buried = tombstones.read_all(vault.root)
    stored = {memory.id: memory for memory in vault.catalog.memories()}
    texts = {memory.text for memory in stored.values()}
    incoming = []
    for memory in (_redacted(space, one) for one in found.memories if one.id not in buried):
        memory = replace(memory, title=" ".join(memory.title.split()))
        old = stored.get(memory.id)
        if old or memory.text not in texts:
            texts.add(memory.text)
            path = old.path if old else names.memory_path(memory.title, memory.id)
            incoming.append(replace(memory, path=path, turn=_fingerprint(memory)))
    paths = {memory.id: memory.path for memory in [*stored.values(), *incoming]}

    def link_to(memory_id: str) -> str:
        return names.link(paths.get(memory_id, memory_id))

    for memory in incoming:
        old = stored.get(memory.id)
        if old and (old.turn == memory.turn or old.source != memory.source):
            continue
        if not old or _is_as_imported(vault, old):
            kept = {"created": old.created, "pinned": old.pinned, "tags": old.tags} if old else {}
            plan.change.write(memory.path, memory_file.write(replace(memory, **kept), link_to))
        else:  # Both were changed: the owner's text stays, and the source's retirement counts.
            plan.change.patch(old.path, turn=memory.turn)
            if not memory.is_active:
                successor = memory.superseded_by and link_to(memory.superseded_by)
                plan.change.patch(old.path, status=memory.status, superseded_by=successor)
        if old:
            plan.updated += 1
        else:
            plan.memories += 1
    taken: set[str] = set()
    for note in (_redacted(space, one) for one in found.notes):
        if not vault.catalog.session_note(note.session_id):
            path = note_path(vault, note.session_id, note.date, note.digest.title, taken)
            taken.add(names.stem(path))
            made = [memory for memory in incoming if memory.session == note.session_id]
            plan.change.write(path, pages.session(vault.language, note, made))
            plan.sessions += 1
    return plan


def plan_export(space: Workspace, lines: Iterable[Line], unreadable: list[str]) -> Plan:
    """Files come back byte for byte. What this vault has, or has forgotten, stays as it is."""
    vault, plan = space.vault, Plan(Change("Import an export"))
    buried = tombstones.read_all(vault.root)
    for line in lines:
        try:
            if line.kind != "turn":
                _plan_file(space, line, plan, buried)
        except VaultmemError as error:
            unreadable.append(f"{redact(line.file)[:200]} in the export: {error.message}")
    return plan


def store_turns(space: Workspace, lines: Iterable[Line]) -> None:
    """An export's raw turns. They were summarized where they were captured."""
    journal = space.vault.journal
    for (session, agent), group in groupby(lines, lambda line: (line.session, line.agent)):
        turns = [_redacted(space, line.raw) for line in group if line.raw]
        if session and turns:
            with journal.db.transaction():
                journal.append(session, agent, "", journal.claim(turns))
                if record := journal.session(session):
                    journal.update(session, extracted=record.count, summarized=record.count)


def _plan_file(space: Workspace, line: Line, plan: Plan, buried: Container[str]) -> None:
    vault, path = space.vault, line.file
    clean = partial(redact, patterns=space.settings.redact_patterns)
    if not _EXPORTED_PATH.fullmatch(path):
        raise VaultmemError("its path is not one of a vault")
    text, exists = clean(line.content), (vault.root / path).exists()
    if line.kind == "tombstone":
        if not exists and not vault.catalog.memory(names.stem(path)):
            plan.change.write(path, text)
        return
    content, _ = parse(path, text, lambda: _UNDATED)
    if isinstance(content, Memory):
        if vault.catalog.memory(content.id) or content.id in buried:
            return
        if content.created == _UNDATED:  # Its date was that of its file, which does not travel.
            text = patch(text, {"created": spell(line.created or dates.now())})
        if exists or clean(path) != path:
            path = names.memory_path(content.title, content.id)
        plan.change.write(path, text)
        plan.memories += 1
    elif new := [n for n in content or [] if not vault.catalog.session_note(n.session_id)]:
        if exists or clean(path) != path:
            path = f"{path.partition('/')[0]}/{names.derived_id(text)[2:]}.md"
        plan.change.write(path, text)
        plan.sessions += len(new)


def _is_as_imported(vault: Vault, memory: Memory) -> bool:
    is_as_written = vault.file(memory.path).read_bytes().decode() == vault.text_of(memory)
    return is_as_written and memory.turn == _fingerprint(memory)


def _fingerprint(memory: Memory) -> str:
    """Stands in for a turn. It tells whether the source, or our copy, has changed since."""
    said = (memory.title, memory.detail, memory.status, memory.superseded_by, memory.supersedes)
    return "import-" + sha256(msgspec.json.encode(said)).hexdigest()[:16]


def _redacted(space: Workspace, value: T) -> T:
    """A copy of a struct with every text in it redacted."""

    def clean(text: str) -> str:
        valid = text.encode(errors="replace").decode().replace("\0", "")
        return redact("\n".join(valid.splitlines()), space.settings.redact_patterns)

    return msgspec.convert(_map_texts(msgspec.to_builtins(value), clean), type(value))


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
