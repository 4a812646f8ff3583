"""Commit what the owner did in an editor. Deleting a memory's file is forgetting it."""

from __future__ import annotations

from vaultmem import dates, problems
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory
from vaultmem.vault import names, tombstones
from vaultmem.vault.change import Change
from vaultmem.vault.content import Flaw
from vaultmem.vault.store import Vault
from vaultmem.workflows import pages

#: More deletions than this at once may be a slip, or a sync tool's fault, so the user is asked.
MOST_VANISHED = 10
_RECORDS = (f"{names.FORGOTTEN}/", f"{names.PURGED}/")
FIRST_SUBJECT = "Start the vault"


def take_in(vault: Vault, confirmed: bool = False) -> None:
    """The vault must be locked. `confirmed` forgets vanished memories, however many."""
    if not (vault.catalog.has_new_edits() or confirmed or _is_unborn(vault)):
        return
    edited = vault.catalog.hand_edits()
    status = vault.repo.status()
    gone = vanished(vault, status)
    if notice := moved_out(vault):
        problems.record(vault.id, f"{problems.NOTICE}moved", notice)
    in_doubt = len(gone) > MOST_VANISHED and not confirmed
    flawed = [note for note in vault.catalog.flawed() if note.flaw is not Flaw.DOUBTFUL]
    held = {note.path for note in flawed} | {memory.path for memory in gone if in_doubt}
    # What the user has staged is theirs to commit, and our own open session notes can wait.
    ours = {path for entry in vault.ledger.entries() for path in entry.paths} - edited.keys()
    paths = [
        path
        for path, letters in status.items()
        if letters[0] in " ?" and _is_kept(vault, path) and path not in held and path not in ours
    ]
    forgotten = [] if in_doubt else gone
    change = Change(_subject(vault, paths, status, forgotten)).include(paths)
    for memory in forgotten:
        bury(vault, change, memory)
    for path in paths:  # A file that its owner put back is no longer forgotten.
        back = vault.catalog.at(path)
        if isinstance(back, Memory) and (vault.root / tombstones.path_of(back.id)).exists():
            change.remove(tombstones.path_of(back.id))
    if paths or forgotten:
        vault.apply(change)
    if any(path.startswith(names.GENERATED) for path in paths):
        # Beginning another change commits the edit, before the page is rendered over it.
        vault.apply(Change("Render the generated pages again"))
    vault.catalog.settle(edited.keys() - held, held)
    _report_vanished(vault, len(gone) if in_doubt else 0)


def bury(vault: Vault, change: Change, memory: Memory) -> None:
    """Add a memory's tombstone to `change`, and take the memory out of its session's links."""
    change.write(tombstones.path_of(memory.id), tombstones.write(memory, dates.now()))
    for old in filter(None, map(vault.catalog.memory, memory.supersedes)):
        if old.superseded_by == memory.id and not old.closed:  # Only `memory` says when it ended.
            change.patch(old.path, closed=memory.created)
    note = vault.catalog.session_note(memory.session) if memory.session else None
    if note and note.path.startswith(f"{names.SESSIONS}/"):
        removed = {operation.path for operation in change.operations}
        others = vault.catalog.memories_from(note.session_id)
        kept = [one for one in others if tombstones.path_of(one.id) not in removed]
        change.patch(note.path, memories=[names.link(one.path) for one in kept])


def vanished(vault: Vault, status: dict[str, str] | None = None) -> list[Memory]:
    """Memories whose files are gone with no tombstone. A note that only moved is not one."""
    missing = _missing(vault, vault.repo.status() if status is None else status)
    return [memory for memory, new_path in missing if not new_path]


def moved_out(vault: Vault) -> VaultmemError | None:
    """What to tell if notes have stopped being memories by leaving `memories/`.

    Only an id in the file would keep one, and reading never changes a file.
    """
    moved = [(memory, path) for memory, path in _missing(vault, {}) if path]
    left = [(one, path) for one, path in moved if not isinstance(vault.catalog.at(path), Memory)]
    if not left:
        return None
    from vaultmem.redact import redact

    memory, path = left[0]
    more = f" The same goes for {len(left) - 1} more." if len(left) > 1 else ""
    return VaultmemError(
        f"{vault.root / redact(path)} is no longer a memory: it has left {names.MEMORIES}/, and "
        f"has no id.{more}",
        hint=f"To keep it one, move it back, or add `id: {memory.id}` to its front matter. "
        "`vaultmem capture` clears this notice.",
    )


def _missing(vault: Vault, status: dict[str, str]) -> list[tuple[Memory, str | None]]:
    """Each memory whose id is gone with no tombstone, and the path that its note has moved to."""
    edited = vault.catalog.hand_edits()
    # Git knows of deletions that the catalog was not there to see, and the other way round.
    deleted = [p for p, letters in status.items() if "D" in letters and p.lower().endswith(".md")]
    known = [memory for memory in edited.values() if memory]
    known += _as_committed(vault, [path for path in deleted if not edited.get(path)])
    missing = [
        memory
        for memory in known
        if not (vault.root / memory.path).exists()
        and not vault.catalog.memory(memory.id)
        and not (vault.root / tombstones.path_of(memory.id)).exists()
    ]
    if not missing:
        return []
    # A note with no id of its own is recognised by its file name or its text.
    arrived = [
        path for path, before in edited.items() if not before and (vault.root / path).exists()
    ]
    by_name = {names.stem(path): path for path in arrived}
    by_text = _by_text(vault, arrived)
    return [(one, by_name.get(names.stem(one.path)) or by_text.get(one.text)) for one in missing]


def _by_text(vault: Vault, paths: list[str]) -> dict[str, str]:
    """Each of these notes by the text that it has as a memory, or would have in `memories/`."""
    from vaultmem.vault.exchange.notes import memory_in

    flawed = {note.path for note in vault.catalog.flawed()}
    found = {}
    for path in paths:
        content = vault.catalog.at(path)
        if not content and path not in flawed:
            content = memory_in(f"{names.MEMORIES}/{path}", (vault.root / path).read_bytes())
        if isinstance(content, Memory):
            found[content.text] = path
    return found


def _as_committed(vault: Vault, paths: list[str]) -> list[Memory]:
    from vaultmem.vault.exchange.notes import memory_in

    files = vault.repo.files_at("HEAD", paths)
    return [memory for path, data in files.items() if (memory := memory_in(path, data, dates.now))]


def _is_unborn(vault: Vault) -> bool:
    return not (vault.repo.git_dir / "index").exists()


def _is_kept(vault: Vault, path: str) -> bool:
    """Only what was checked for secrets is committed. Attachments are left to their owner."""
    is_note = path.lower().endswith(".md") and "/." not in f"/{path}"
    is_ours = path in (names.MANIFEST, ".gitignore") or path.startswith(_RECORDS)
    is_ours = is_ours or (path == pages.BASE and _is_unborn(vault))
    return (is_note or is_ours) and not (vault.root / path).is_symlink()


def _subject(vault: Vault, paths: list[str], status: dict[str, str], gone: list[Memory]) -> str:
    if status.get(names.MANIFEST) == "??":
        return FIRST_SUBJECT
    if gone and len(paths) <= len(gone):
        return (
            f"Forget by hand: {gone[0].title}" if len(gone) == 1 else f"Forget {len(gone)} by hand"
        )
    present = [path for path in paths if "D" not in status[path]]
    if len(present) != 1 or len(paths) > 2:
        return f"Edit {len(paths)} notes by hand"
    content = vault.catalog.at(present[0])
    verb = "Move" if len(paths) == 2 else "Add" if status[present[0]] == "??" else "Edit"
    return f"{verb} by hand: {content.title if isinstance(content, Memory) else present[0]}"


def _report_vanished(vault: Vault, vanished_count: int) -> None:
    problems.clear(vault.id, "vanished")
    if vanished_count:
        error = VaultmemError(
            f"{vanished_count} memories vanished from {vault.root}. "
            "Nothing is forgotten or synced.",
            hint="Confirm with `vaultmem forget --missing`, "
            "or undo with `vaultmem restore --missing`.",
        )
        problems.record(vault.id, "vanished", error)
