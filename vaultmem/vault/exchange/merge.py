"""Merge what two sides did to a vault's files. It never fails, and never asks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from vaultmem.memory import MEMORY_ID, Memory
from vaultmem.vault import names, tombstones
from vaultmem.vault.exchange import notes, rivals

Files = dict[str, bytes]


class Sides(NamedTuple):
    """Each has every path that either side changed, unless there is no such file in it."""

    base: Files
    ours: Files
    theirs: Files


class Rules(NamedTuple):
    #: Whether an id has a tombstone that neither side touched.
    was_buried: Callable[[str], bool]
    #: If more memories than this are gone with no tombstone, that is taken for an accident.
    most_vanished: int


class Result(NamedTuple):
    files: Files
    #: The memories that the remote had lost, and that stay.
    rescued: int


class _Note(NamedTuple):
    """Where one note is on each side."""

    base: str | None
    ours: str | None
    theirs: str | None


def merge(sides: Sides, rules: Rules) -> Result:
    """Theirs is published already, so it keeps its place wherever both cannot."""
    base, _, theirs = sides
    followed = list(_follow(sides))
    vanished = {
        note.ours
        for note in followed
        if note.base and note.ours and not note.theirs
        if (memory_id := _memory_id(note.base, base[note.base]))
        and tombstones.path_of(memory_id) not in theirs
    }
    rescued = vanished if len(vanished) > rules.most_vanished else set()
    files: Files = {}
    new_here: list[str] = []
    new_there: list[str] = []
    for note in sorted(followed, key=lambda note: note.theirs in (None, note.base)):
        for path, content in _merge_note(sides, note, note.ours in rescued).items():
            path = notes.beside(path, content) if files.get(path, content) != content else path
            files[path] = content
            if not note.base and not (note.ours and note.theirs):
                (new_here if note.ours else new_there).append(path)
    if new_here and new_there:
        _bury_repeats(files, new_here, new_there)
        _bury_repeats(files, new_there, new_here)
    _drop_forgotten(files, sides, rules)
    if new_here and new_there:
        rivals.settle(files, _memories(files, new_here), _memories(files, new_there))
    return Result(files, len(rescued))


def _drop_forgotten(files: Files, sides: Sides, rules: Rules) -> None:
    """A tombstone wins over whatever either side did to its memory."""
    base, ours, theirs = sides
    touched = [path for path in files if not base.get(path) == ours.get(path) == theirs.get(path)]
    for path in touched:
        if memory_id := _memory_id(path, files[path]):
            stone = tombstones.path_of(memory_id)
            if stone in files or (stone not in base and rules.was_buried(memory_id)):
                del files[path]


def _merge_note(sides: Sides, note: _Note, rescued: bool) -> Files:
    old, mine, yours = (side.get(path or "") for side, path in zip(sides, note, strict=True))
    path = (note.ours if note.theirs in (None, note.base) else None) or note.theirs or ""
    if mine is None or yours is None:  # An edit outlives a deletion, though not a tombstone.
        left = yours if mine is None else mine
        return {} if left is None or (left == old and not rescued) else {path: left}
    # A generated page gives way, and is rendered again afterwards.
    if yours in (old, mine) or (mine != old and yours.startswith(names.PAGE_MARK)):
        return {path: mine}
    if mine == old or mine.startswith(names.PAGE_MARK) or not path.lower().endswith(".md"):
        return {path: yours}
    merged = notes.merge(path, old or b"", yours, mine)
    return {path: merged.content, **merged.aside}


def _follow(sides: Sides) -> Iterator[_Note]:
    """Every note, through renames on either side."""
    base, ours, theirs = sides
    our_moves, their_moves = _moves(base, ours), _moves(base, theirs)
    for path in base:
        here = path if path in ours else our_moves.get(path)
        yield _Note(path, here, path if path in theirs else their_moves.get(path))
    added_here = sorted(ours.keys() - base.keys() - set(our_moves.values()))
    added_there = theirs.keys() - base.keys() - set(their_moves.values())
    known = {p: _identity(p, theirs[p]) for p in sorted(added_there)} if added_here else {}
    by_identity = {one: path for path, one in known.items() if path not in ours}
    for path in added_here:
        identity = _identity(path, ours[path]) if known else ""
        twin = path if known.get(path) == identity else by_identity.pop(identity, None)
        added_there.discard(twin or "")
        yield _Note(None, path, twin)
    yield from (_Note(None, None, path) for path in sorted(added_there))


def _moves(base: Files, side: Files) -> dict[str, str]:
    """The new path of each note that moved. One with no id is known by its bytes."""
    gone = sorted(path for path in base.keys() - side.keys() if path.lower().endswith(".md"))
    if not gone:
        return {}
    by_identity = {_identity(path, base[path]): path for path in gone}
    by_content = {base[path]: path for path in gone}
    moves: dict[str, str] = {}
    for path in sorted(side.keys() - base.keys()):
        if old := by_identity.get(_identity(path, side[path])) or by_content.get(side[path]):
            moves.setdefault(old, path)
    return moves


def _identity(path: str, data: bytes) -> str:
    named = names.id_ending(names.stem(path))
    if named and f"\nid: {named}\n".encode() in data[:100]:  # Most files need no parsing.
        return named
    content = notes.content_of(path, data)
    if isinstance(content, Memory):
        return content.id
    is_session = content and not path.startswith(f"{names.ARCHIVE}/")
    return f"session {content[0].session_id}" if content and is_session else f"file {path}"


def _memory_id(path: str, data: bytes) -> str | None:
    identity = _identity(path, data)
    return identity if MEMORY_ID.fullmatch(identity) else None


def _memories(files: Files, paths: list[str]) -> list[Memory]:
    return list(filter(None, (notes.memory_in(p, files[p]) for p in paths if p in files)))


def _bury_repeats(files: Files, captured: list[str], forgotten: list[str]) -> None:
    """One side captured the very turn whose memory the other has forgotten."""
    stones = [files[path] for path in forgotten if path.startswith(f"{names.FORGOTTEN}/")]
    by_turn = {tombstones.parse(stone).turn: stone for stone in stones}
    by_turn.pop(None, None)
    for memory in _memories(files, captured) if by_turn else ():
        if memory.turn in by_turn:
            files[tombstones.path_of(memory.id)] = by_turn[memory.turn]
