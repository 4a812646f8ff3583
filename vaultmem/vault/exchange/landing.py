"""Move the work tree and the head to a merge that is complete already.

The move is written down first. After a kill, the next writer finishes it before all else.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.files import read_json, remove_file, write_file, write_json
from vaultmem.vault import names
from vaultmem.vault.catalog import Catalog
from vaultmem.vault.exchange import notes, screen
from vaultmem.vault.exchange.plan import Plan
from vaultmem.vault.exchange.trees import EXECUTABLE, Difference, Trees, limit_for
from vaultmem.vault.repo import GitError, Repo

#: After more changes than this, git is told at once what the new files look like.
MANY = 200


class _Move(msgspec.Struct):
    start: str
    end: str
    withheld: tuple[str, ...]
    #: Set once the files are written: the paths that are in the commit, and not on disk.
    unwritten: list[str] | None = None


def land(trees: Trees, catalog: Catalog, plan: Plan) -> None:
    """The vault must be locked."""
    move = _Move(trees.head, plan.commit, plan.withheld)
    with trees.repo.writing():
        _save(trees.repo, move)
        _move_files(trees, catalog, move, plan.changes)
        _move_head(trees.repo, move, plan.changes)


def finish(repo: Repo, catalog: Catalog) -> None:
    """Complete the move of a sync that was killed."""
    trees = Trees(repo)
    move = msgspec.convert(read_json(repo.git_dir / names.LANDING) or None, _Move | None)
    if not move or move.start != trees.head:  # It was done, or the owner has committed since.
        remove_file(repo.git_dir / names.LANDING)
        return
    try:
        changes = trees.diff(move.start, move.end)
    except GitError:  # Git has collected the merge since. The next sync makes it again.
        remove_file(repo.git_dir / names.LANDING)
        return
    if move.unwritten is None:
        on_disk = filter(screen.belongs_on_disk, changes)
        trees.load((path, file) for path in on_disk for file in changes[path])
        _move_files(trees, catalog, move, changes)
    # While git is not free, memories are still saved, and their commits wait behind this.
    with suppress(VaultmemError), repo.writing():
        _move_head(repo, move, changes)


def _save(repo: Repo, move: _Move) -> None:
    write_json(repo.git_dir / names.LANDING, msgspec.structs.asdict(move))


def _move_files(
    trees: Trees, catalog: Catalog, move: _Move, changes: dict[str, Difference]
) -> None:
    root, unwritten, written, has_edits = trees.repo.root, [], [], False
    paths = changes.keys() - set(move.withheld)
    # Deletions come first: where case is ignored, a new name may be an old one.
    for path in sorted(paths, key=lambda path: (changes[path].new is not None, path)):
        new = changes[path].new
        is_unread = new and trees.content(new) is None  # It is a link, or over its limit.
        if screen.belongs_on_disk(path) and _can_write(root, path) and not is_unread:
            if _move_file(trees, path, changes[path]):
                written.append(path)
            else:
                has_edits = True
        elif new:
            unwritten.append(path)
    _date_undated(trees, move, {path: changes[path] for path in written})
    catalog.record((), written)  # As patched files, so that they are checked for secrets.
    if has_edits:
        catalog.refresh()
    move.unwritten = unwritten
    _save(trees.repo, move)


def _date_undated(trees: Trees, move: _Move, written: dict[str, Difference]) -> None:
    """A note that names no date is dated by its file, which must not say when it arrived here."""
    undated = [
        path
        for path, (old, new) in written.items()
        if not old and path.endswith(".md") and not path.startswith(names.GENERATED)
        if b"\ncreated:" not in (trees.content(new) or b"")
    ]
    added = trees.repo.added_dates(f"{move.start}..{move.end}") if undated else {}
    for path in added.keys() & undated:
        os.utime(trees.repo.root / path, (added[path].timestamp(),) * 2)


def _can_write(root: Path, path: str) -> bool:
    is_illegal = os.name == "nt" and any(char in path for char in '<>:"|?*')
    return not (is_illegal or screen.is_in_the_way(root, path))


def _move_file(trees: Trees, path: str, change: Difference) -> bool:
    """Say whether the file is as committed now. If not, it holds an edit, which stays."""
    root, new = trees.repo.root, trees.content(change.new)
    file = root / path
    if file.exists() and file.stat().st_size > limit_for(path):
        return False
    found = file.read_bytes() if file.exists() else None
    is_edited = found not in (None, new, trees.content(change.old))
    if found is not None and is_edited and path != names.MANIFEST:
        is_note = path.lower().endswith(".md") and not found.startswith(names.PAGE_MARK)
        if new is not None and is_note:
            merged = notes.merge(path, trees.content(change.old) or b"", found, new)
            for other, content in (*merged.aside.items(), (path, merged.content)):
                if _can_write(root, other) and content != found:
                    write_file(root / other, content)
        return False
    if new is None:
        remove_file(file)
    elif new != found:
        write_file(file, new)
    if new is not None and change.old and change.old.mode == EXECUTABLE:
        file.chmod(file.stat().st_mode & ~0o111)
    return True


def _move_head(repo: Repo, move: _Move, changes: dict[str, Difference]) -> None:
    """Only the changed entries of the index are touched, so what the owner staged stays."""
    absent = ("0", "0" * len(move.start))
    entries = [f"{' '.join(change.new or absent)}\t{path}\0" for path, change in changes.items()]
    if entries:
        repo.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(entries)))
    if move.unwritten:
        listed = os.fsencode("\0".join(move.unwritten))
        repo.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=listed)
    if len(entries) > MANY:
        repo.run("update-index", "-q", "--refresh")
    repo.run("update-ref", "-m", "sync", "HEAD", move.end, move.start, env=repo.identity)
    remove_file(repo.git_dir / names.LANDING)
