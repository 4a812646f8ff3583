"""Work out the commit that joins this clone's head with a remote's. No file is touched."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from vaultmem.vault import manifest, names
from vaultmem.vault.exchange import merge, screen, team
from vaultmem.vault.exchange.trees import Difference, File, Trees

Tree = dict[str, File | None]
#: Gives a file as it may be published, or None. The last argument says whether it is new.
Gate = Callable[[str, bytes, bool], bytes | None]


class Plan(NamedTuple):
    commit: str
    #: From the head to `commit`.
    changes: dict[str, Difference] = {}
    #: Paths that leave the commit, and stay on disk.
    withheld: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    #: The paths in `changes` that are due to the remote, and not to the gate.
    arrived: tuple[str, ...] = ()


def plan(trees: Trees, theirs: str, rules: merge.Rules, gate: Gate | None, is_blank: bool) -> Plan:
    """With a `gate`, none of our commits is published: one new commit holds what it lets through.

    A vault that `is_blank` takes over the history of one that it joins.
    """
    head = trees.head
    base = theirs if theirs == head else trees.fork(head, theirs)
    if theirs == head or (base == theirs and not gate):
        return Plan(head)
    here, there = trees.diff(base, head), trees.diff(base, theirs)
    old = {path: difference.old for path, difference in (here | there).items()}
    current = old | {path: difference.new for path, difference in here.items()}
    sent = old | {path: difference.new for path, difference in there.items()}
    on_disk = set(filter(screen.belongs_on_disk, old))
    trees.load((path, tree[path]) for tree in (old, current, sent) for path in on_disk)

    arrived, notices = _screened(trees, old, sent)
    ours, withheld = _gated(trees, gate, old, current) if gate else (current, [])
    if is_blank and not base:  # Its empty pages are nothing to keep.
        pages = [path for path in ours if _is_page(trees, ours[path])]
        ours = ours | {path: None for path in pages if arrived[path]}
    merged, rescued = _merged(trees, rules, on_disk, old, ours, arrived)
    if rescued:
        notices.append(f"{rescued} memories vanished from the remote, and were put back.")
    withheld = [path for path in withheld if merged[path] == old[path]]
    changes = {
        path: Difference(current.get(path), file)
        for path, file in merged.items()
        if file != current.get(path)
    }
    outgoing = {path: file for path, file in merged.items() if file != sent.get(path)}
    follows = gate or base == head or (is_blank and not base)
    due = tuple(path for path in changes if merged[path] != ours.get(path))
    planned = Plan(theirs, changes, tuple(withheld), tuple(notices), due)
    if follows and not outgoing:
        return planned
    subject = "Merge the work of another device"
    if gate:
        subject = team.message({path: trees.content(file) for path, file in outgoing.items()})
    parents = [one for one in ((theirs,) if follows else (head, theirs)) if one]
    commit = trees.commit(subject, parents, {path: one.new for path, one in changes.items()})
    return planned._replace(commit=commit)


def _is_page(trees: Trees, file: File | None) -> bool:
    return (trees.content(file) or b"").startswith(names.PAGE_MARK)


def _screened(trees: Trees, old: Tree, sent: Tree) -> tuple[Tree, list[str]]:
    """What was sent, as though each file that is refused had not been."""
    arrived, notices = dict(sent), []
    for path, file in sent.items():
        if not file or file == old[path]:
            continue
        if why := screen.objection(trees.repo.root, path, file, trees.content(file)):
            arrived[path] = old[path]
            notices.append(f"{path[:100]!r} was not taken from the remote: {why}.")
    more = [f"Nor were {len(notices) - 5} more files."] if len(notices) > 5 else []
    return arrived, notices[:5] + more


def _gated(trees: Trees, gate: Gate, old: Tree, current: Tree) -> tuple[Tree, list[str]]:
    ours, withheld = dict(current), []
    for path, file in current.items():
        if file and file != old[path]:
            content = trees.content(file) if screen.belongs_on_disk(path) else None
            passed = None if content is None else gate(path, content, old[path] is None)
            ours[path] = old[path] if passed is None else trees.add(passed)
            withheld += [path] if passed is None else []
    return ours, withheld


def _merged(
    trees: Trees, rules: merge.Rules, on_disk: set[str], old: Tree, ours: Tree, theirs: Tree
) -> tuple[Tree, int]:
    three = (old, ours, theirs)
    readable = {
        path
        for path in on_disk - {names.MANIFEST}
        if all(not tree[path] or trees.content(tree[path]) is not None for tree in three)
    }
    sides = (
        {path: trees.blobs[file.blob] for path in sorted(readable) if (file := tree[path])}
        for tree in three
    )
    result = merge.merge(merge.Sides(*sides), rules)
    # A file that is only carried along is not looked into. The published one stands.
    merged = {p: (ours if theirs[p] == old[p] else theirs)[p] for p in old.keys() - readable}
    merged |= dict.fromkeys(readable)
    merged |= {path: trees.add(content) for path, content in result.files.items()}
    if (path := names.MANIFEST) in old and theirs[path] != old[path]:
        merged[path] = trees.add(
            _manifest(trees.repo.root, *(trees.content(t[path]) for t in three))
        )
    return merged, result.rescued


def _manifest(root: Path, *contents: bytes | None) -> bytes:
    """Written anew, so that it holds our own keys and no others."""
    old, ours, theirs = (manifest.parse(one, root) if one else None for one in contents)
    assert ours and theirs
    chosen = ours if ours.id == theirs.id and ours.epoch > theirs.epoch else theirs
    language = ours.language if old and old.language == theirs.language else theirs.language
    return manifest.write(replace(chosen, language=language)).encode()
