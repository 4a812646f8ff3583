"""Carry out a purge in one vault. Every step can be done again, so a killed one is just rerun."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vaultmem import places, problems
from vaultmem.errors import VaultmemError
from vaultmem.files import TEMPORARY_SUFFIX, read_file, remove_file, write_file
from vaultmem.session import Digest, Turn
from vaultmem.vault import manifest, names, purges, rewrite, tombstones
from vaultmem.vault.change import Change
from vaultmem.vault.commits import text_of
from vaultmem.vault.eraser import Eraser, Target
from vaultmem.vault.journal import SessionRecord
from vaultmem.vault.purges import Record
from vaultmem.vault.store import Vault
from vaultmem.workflows import hand_edits, pages
from vaultmem.workflows.briefs import brief_files, briefing
from vaultmem.workflows.workspace import Workspace


class Plan(Struct, frozen=True):
    """Kept beside the ledger until the purge is done. It is the last copy of the phrases."""

    target: Target
    #: By their paths in the vault.
    records: dict[str, Record]
    #: The salts that they retire, and what vault.yaml says afterwards.
    retired: list[str]
    epoch: int
    salt: str
    #: Files that only borrow a purged id.
    copies: list[str] = []
    #: A fetched ref that has had this purge already.
    spared: str = ""


def require_git(vault: Vault) -> None:
    """Commit whatever waits, or refuse: history cannot be rewritten under another git program."""
    with vault.repo.writing():
        pass
    if vault.ledger.entries():
        vault.apply(Change("Save session notes"))
    if not vault.commit():
        raise VaultmemError(f"A commit waits in {vault.root}.", "`vaultmem doctor` says why.")


def begin(vault: Vault, plan: Plan) -> None:
    """From here on the purge is certain: each writer of the vault first finishes it."""
    write_file(vault.ledger.purge_path, msgspec.json.encode(plan))


def finish(space: Workspace, vault: Vault, surveyor: Eraser | None = None) -> None:
    """Do the purge that was begun. The vault must be locked.

    What `surveyor`, an eraser of the same target, found nothing in is not searched again.
    """
    from vaultmem.workflows.past.report import write_finished

    plan = msgspec.json.decode(vault.ledger.purge_path.read_bytes(), type=Plan)
    eraser = Eraser(plan.target, plan.retired, plan.copies)
    eraser.untouched |= surveyor.untouched if surveyor else set()
    try:
        purges.keep_salts(vault.id, plan.retired)
        _forget(vault, plan)
        require_git(vault)
        _erase_journal(vault, eraser)
        _erase_files(vault, eraser)
        with vault.repo.writing():
            rewrite.keep_stashes(vault.repo)
            tips = {k: v for k, v in rewrite.refs(vault.repo).items() if k != plan.spared}
            rewrite.rewrite(vault.repo, eraser, tips)
            vault.repo.run("read-tree", "--reset", "HEAD")
        _record(vault, plan)
        with vault.repo.writing():
            rewrite.collect(vault.repo)
        _erase_caches(vault, eraser)
        hand_edits.take_in(vault)
        pages.render_changed(vault, everything=True)
        if (vault.root / names.REPORTS).is_dir():
            write_finished(space, vault)
        vault.apply(Change("Write the pages again"))
        vault.commit()
        for reader in [space, *space.other_readers(vault)]:
            _erase_briefs(reader, eraser)
    except VaultmemError as error:
        raise VaultmemError(
            f"A purge is not finished. {eraser.text(error.message)}",
            hint=f"{error.hint} The next vaultmem command goes on with it.".strip(),
        ) from None
    for leftover in vault.ledger.purge_path.parent.glob(f".*{TEMPORARY_SUFFIX}"):
        remove_file(leftover)
    remove_file(vault.ledger.purge_path)


def files_of(vault: Vault) -> Iterator[tuple[str, bytes]]:
    """Every file in the vault's folder, git's aside, with its content. A link has none."""
    for folder, folders, files in os.walk(vault.root):
        folders[:] = sorted(name for name in folders if name != ".git")
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(vault.root).parts)
        for name in sorted({*files} - {".git"}):
            file = os.path.join(folder, name)
            yield prefix + name, read_file(file) if S_ISREG(os.lstat(file).st_mode) else b""


def erased_turn(eraser: Eraser, turn: Turn) -> Turn:
    return replace(
        turn,
        text="" if turn.id in eraser.target.turns else eraser.text(turn.text),
        branch=turn.branch and eraser.text(turn.branch),
        files=tuple(map(eraser.text, turn.files)),
    )


def erased_record(eraser: Eraser, record: SessionRecord) -> dict[str, object]:
    """The fields of a session's record that change."""

    def erased(digest: Digest) -> Digest:
        lists = ("discussion", "conclusions", "open_items", "tags")
        lines = {name: tuple(map(eraser.text, getattr(digest, name))) for name in lists}
        texts = {name: eraser.text(getattr(digest, name)) for name in ("title", "background")}
        return replace(digest, **lines, **texts)

    fields = {
        "title": eraser.text(record.title),
        "digest": erased(record.digest),
        "model_digest": erased(record.model_digest),
    }
    return {name: value for name, value in fields.items() if value != getattr(record, name)}


def _forget(vault: Vault, plan: Plan) -> None:
    """First as `forget` does it, so that links and pages are put right in the usual way."""
    for record in plan.records.values():
        for memory in filter(None, map(vault.catalog.memory, record.memories)):
            change = Change(f"Forget {memory.id}").remove(memory.path)
            hand_edits.bury(vault, change, memory)
            # Dated by the purge, so that every clone writes the same bytes.
            change.write(tombstones.path_of(memory.id), tombstones.write(memory, record.time))
            vault.apply(change)
            pages.render_changed(vault)


def _erase_journal(vault: Vault, eraser: Eraser) -> None:
    journal = vault.journal
    with journal.db.transaction():
        for record in journal.sessions():
            if any(erased_turn(eraser, turn) != turn for turn in journal.turns(record.id)):
                journal.rewrite(record.id, lambda turn: erased_turn(eraser, turn))
            if fields := erased_record(eraser, record):
                journal.update(record.id, **fields)
    journal.compact()


def _erase_files(vault: Vault, eraser: Eraser) -> None:
    taken: set[str] = set()
    moves = {}
    for path, data in files_of(vault):
        taken.add(path.lower())
        erased = eraser.file(path, data) if path != names.MANIFEST else data
        if erased is None:
            remove_file(vault.root / path)
        elif erased != data:
            write_file(vault.root / path, erased)
        if erased is not None and (new := eraser.path(path)) != path:
            moves[path] = new
    for path, new in moves.items():
        taken.add((new := rewrite.free_name(new, taken)).lower())
        vault.file(new).parent.mkdir(parents=True, exist_ok=True)
        (vault.root / path).rename(vault.root / new)
    for folder, _, _ in os.walk(vault.root, topdown=False):
        path = Path(folder).relative_to(vault.root).as_posix()
        if not path.startswith(".git/") and eraser.path(f"{path}/") != f"{path}/":
            with suppress(OSError):  # A repository inside the vault is not ours to empty.
                os.rmdir(folder)


def _record(vault: Vault, plan: Plan) -> None:
    # Not through the ledger, which would ask the catalog, and that still has the old files.
    text = (vault.root / names.MANIFEST).read_bytes().decode()
    text = re.sub(r"(?m)^(?:epoch|salt):.*\n?", "", text).rstrip()
    write_file(vault.root / names.MANIFEST, f"{text}\nepoch: {plan.epoch}\nsalt: {plan.salt}\n")
    vault.manifest = manifest.read(vault.root)
    for path, record in plan.records.items():
        write_file(vault.file(path), msgspec.json.encode(record) + b"\n")
    vault.repo.commit(f"Purge (epoch {plan.epoch})", [names.MANIFEST, *plan.records])


def _erase_caches(vault: Vault, eraser: Eraser) -> None:
    from vaultmem.workflows.finding.search import drop_index

    vault.catalog.scrub()
    drop_index(vault)
    # A vault that was moved has left caches under its old place too.
    for file in set(_state_files(vault.id)) - {Path(vault.catalog.db.path)}:
        if file.suffix not in (".json", ".jsonl") or _holds(eraser, file):
            remove_file(file)
    _remove_holders(problems.MACHINE, eraser)


def _remove_holders(owner_id: str, eraser: Eraser) -> None:
    for file in _state_files(owner_id):
        if _holds(eraser, file):
            remove_file(file)


def _state_files(owner_id: str) -> list[Path]:
    files = Path(places.state(owner_id)).rglob("*")
    return [file for file in files if file.is_file() and file.suffix != ".lock"]


def _holds(eraser: Eraser, file: Path) -> bool:
    text = text_of(file.read_bytes())
    return eraser.text(text) != text


def _erase_briefs(space: Workspace, eraser: Eraser) -> None:
    _remove_holders(space.project.id, eraser)
    for there in filter(None, map(space.at, places.work_trees(space.project.root))):
        if any(map(os.path.exists, brief_files.candidates(there.root))):
            with suppress(VaultmemError, OSError):  # `purge` names what still holds a phrase.
                briefing.prepare(there)
