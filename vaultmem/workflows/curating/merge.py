"""Fold one memory into another that says the same."""

from __future__ import annotations

from vaultmem import dates
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory
from vaultmem.vault import memory_file, names
from vaultmem.vault.change import Change
from vaultmem.vault.content import Flaw, line_end
from vaultmem.vault.patch import Value
from vaultmem.vault.store import Vault
from vaultmem.workflows import hand_edits
from vaultmem.workflows.curating import holding
from vaultmem.workflows.workspace import Entry, Workspace


def merge(space: Workspace, reference: str, into: str) -> Entry:
    """`into` gains the other's reason, tags, files, pin and past, and the other is forgotten."""
    with holding.holding(space, reference) as (vault, repeat):
        entry = holding.find(space, into)
        _check(vault, repeat, entry)
        kept = entry.memory
        change = Change(f"Merge: {kept.title}", f"Takes in {repeat.id}: {repeat.title}")
        if repeat.detail and repeat.detail.casefold() not in kept.text.casefold():
            change.write(kept.path, _with_paragraph(entry, repeat.detail))
        keys: dict[str, Value] = {"reviewed": dates.now()}
        for key in ("tags", "files", "supersedes"):
            joined = dict.fromkeys([*getattr(kept, key), *getattr(repeat, key)])
            values = [value for value in joined if value not in (kept.id, repeat.id)]
            if values != list(getattr(kept, key)):
                keys[key] = list(map(vault.link_to, values)) if key == "supersedes" else values
        change.patch(kept.path, **keys | ({"pinned": True} if repeat.pinned else {}))
        for old in filter(None, map(vault.catalog.memory, repeat.supersedes)):
            if old.superseded_by == repeat.id:
                change.patch(old.path, superseded_by=names.link(kept.path))
        hand_edits.bury(vault, change.remove(repeat.path), repeat)
        vault.apply(change)
    return holding.reread(entry)


def _check(vault: Vault, repeat: Memory, into: Entry) -> None:
    kept = into.memory
    if into.vault is not vault or kept.id == repeat.id:
        raise VaultmemError(
            f"{repeat.id} cannot be merged into {kept.id}.",
            hint="Name another memory of the same collection.",
        )
    if not kept.is_active:
        raise VaultmemError(f"{kept.id} is {kept.status}.", "Merge into an active memory.")
    if any(n.path == kept.path and n.flaw is Flaw.SECRET for n in vault.catalog.flawed()):
        raise VaultmemError(f"{into.file} holds a secret.", "Remove it, then merge.")


def _with_paragraph(entry: Entry, paragraph: str) -> str:
    """The file with `paragraph` at the end of its text, which is before its closing quote."""
    text = entry.file.read_bytes().decode()
    newline = line_end(text)
    end = memory_file.text_end(text) if entry.memory.quote else len(text.rstrip())
    rest = text[end:] if not text[end:].strip() else newline * 2 + text[end:].lstrip()
    return text[:end] + f"\n\n{paragraph}".replace("\n", newline) + rest
