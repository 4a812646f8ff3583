"""Memories that were made apart: two that agree become one, and two that do not go to review."""

from __future__ import annotations

from contextlib import suppress

from vaultmem.memory import Candidate, Memory, Status
from vaultmem.vault import names
from vaultmem.vault.exchange import notes
from vaultmem.vault.markdown import UnreadableNote
from vaultmem.vault.patch import Value


def as_candidate(memory: Memory) -> Candidate:
    """It is explicit, so it counts as a repeat only if it says nothing more."""
    said = ("title", "detail", "type", "origin", "created", "session", "turn")
    return Candidate(**{key: getattr(memory, key) for key in said}, explicit=True)


def settle(files: dict[str, bytes], ours: list[Memory], theirs: list[Memory]) -> None:
    """`ours` and `theirs` are the memories in `files` that only that side had."""
    if not (ours and theirs):
        return
    from vaultmem.reconcile import FateKind, Reconciler

    reconciler = Reconciler(theirs)
    successors = {old: memory for memory in theirs for old in memory.supersedes}
    for mine in filter(lambda memory: memory.is_active, ours):
        fate = reconciler.fate(as_candidate(mine))
        if fate.kind is FateKind.DUPLICATE:
            _unite(files, mine, fate.others[0])
        else:  # Two replacements of one memory disagree, whatever their words.
            others = [*fate.others, *filter(None, map(successors.get, mine.supersedes))]
            for other in {one.id: one for one in others}.values():
                _question(files, mine, other)


def _unite(files: dict[str, bytes], mine: Memory, yours: Memory) -> None:
    is_weaker = yours.status is Status.PENDING or yours.origin.is_person < mine.origin.is_person
    kept, twin = (_current(files, one) for one in ((mine, yours) if is_weaker else (yours, mine)))
    if kept.superseded_by == twin.id or twin.status is Status.SUPERSEDED:
        return
    _set(files, twin, status=Status.SUPERSEDED, superseded_by=names.link(kept.path))
    if not set(twin.tags) <= set(kept.tags):
        _set(files, kept, tags=tuple(dict.fromkeys(kept.tags + twin.tags)))
    if twin.pinned:
        _set(files, kept, pinned=True)


def _question(files: dict[str, bytes], mine: Memory, yours: Memory) -> None:
    """The earlier one stands until a person confirms the later."""
    earlier, later = sorted(
        (_current(files, yours), _current(files, mine)), key=lambda m: m.created
    )
    if all(one.is_active and one.origin.is_person for one in (earlier, later)):
        _set(files, later, status=Status.PENDING, may_replace=[names.link(earlier.path)])


def _current(files: dict[str, bytes], memory: Memory) -> Memory:
    return notes.memory_in(memory.path, files[memory.path]) or memory


def _set(files: dict[str, bytes], memory: Memory, **keys: Value) -> None:
    with suppress(UnreadableNote):  # Front matter that cannot be patched stays as it is.
        files[memory.path] = notes.with_keys(files[memory.path], **keys)
