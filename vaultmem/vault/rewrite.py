"""Rewrite git history through an eraser, and delete every object that is left over.

Nothing here depends on the time or the device, so two clones rewrite a shared commit to the same
id, and a rewrite that was killed is finished by doing it again.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from vaultmem.vault import commits, names
from vaultmem.vault.commits import AS_STORED, Commit, bytes_of, text_of
from vaultmem.vault.eraser import MARK, Eraser
from vaultmem.vault.repo import BATCH_BYTES, Repo, data_block

#: `git fast-import` looks through a folder for each path, so more than this would take it long.
MOST_CHANGES = 500
_WORKING_REF = "refs/vaultmem/rewriting"
_SUBMODULE = "160000"
#: Files of git's own that quote messages, paths or content, or keep old commits alive.
_LEFTOVERS = (
    *("logs", "rr-cache", "lost-found", "*_HEAD", "AUTO_MERGE", "*MSG", "fast_import_crash_*"),
    *("objects/info/commit-graph*", "objects/pack/*.keep", "objects/pack/tmp_*", "info/refs"),
    *("objects/pack/.tmp-*", "objects/pack/multi-pack-index*", "gc.log"),
)


def refs(repo: Repo) -> dict[str, str]:
    """Each ref that is not symbolic, and a detached HEAD, with its object."""
    listed = text_of(repo.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)"))
    rows = [line.split(" ") for line in listed.splitlines()]
    found = {name: target for name, target, symbolic in rows if not symbolic}
    found.pop(_WORKING_REF, None)  # A killed rewrite left it.
    head, name = (*repo.text("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split(), "")[:2]
    return found | ({"HEAD": head} if name == "HEAD" else {})


def keep_stashes(repo: Repo) -> int:
    """Stashes live in a reflog, which must go, so each becomes a branch. Say how many did."""
    stashes = repo.text("stash", "list", "--format=%H %ct").splitlines()
    for number, (commit, time) in enumerate(map(str.split, stashes)):
        repo.run("update-ref", f"refs/heads/stash-{time}-{number}", commit)
    if stashes:
        repo.run("update-ref", "-d", "refs/stash")
    return len(stashes)


def rewrite(repo: Repo, eraser: Eraser, tips: dict[str, str]) -> None:
    """Point each of the refs `tips` at an erased copy of its history."""
    peeled = "".join(f"{target}^{{commit}}\n" for target in set(tips.values())).encode()
    listed = repo.run("cat-file", "--batch-check", stdin=peeled, env=AS_STORED).decode()
    starts = sorted(line.split()[0] for line in listed.splitlines() if " commit " in line)
    rewritten = _Rewriter(repo, eraser).run(commits.log(repo, *starts)) if starts else {}
    updates = {_WORKING_REF: f"delete {_WORKING_REF}"}
    for name, old in tips.items():
        new = rewritten.get(old) or _erased_object(repo, eraser, old, rewritten)
        if name.startswith("refs/replace/"):  # It names a commit that is no more.
            new = None
        kind, _, rest = name.removeprefix("refs/").partition("/")
        new_name = f"refs/{kind}/{eraser.text(rest)}" if rest else name
        if new_name != name and new_name in {*tips, *updates}:
            new_name += f"-{len(updates)}"
        if (new, new_name) != (old, name):
            updates[name] = f"delete {name}"
            updates |= {new_name: f"update {new_name} {new}"} if new else {}
            if new and new_name != name and repo.text("branch", "--show-current") == rest:
                repo.run("update-ref", new_name, new)
                repo.run("symbolic-ref", "HEAD", new_name)
    script = "".join(f"{line}\n" for line in updates.values())
    repo.run("update-ref", "--no-deref", "--stdin", stdin=bytes_of(script))


def collect(repo: Repo) -> None:
    """Delete the reflogs, and every object that no ref or index reaches."""
    for path in [path for pattern in _LEFTOVERS for path in repo.git_dir.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    repo.run("pack-refs", "--all", "--prune")
    repo.run("repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index", timeout=6 * 3600)
    repo.run("prune", "--expire=now")


def stored_objects(repo: Repo) -> Iterator[tuple[str, str, bytes]]:
    """The id, kind and content of every file, commit and tag, reachable or not."""
    every = ("--batch-all-objects", "--unordered")  # In the packs' order, which is quick to read.
    listed = repo.run("cat-file", *every, "--batch-check", "--buffer", env=AS_STORED).decode()
    kinds = {name: kind for name, kind, _ in map(str.split, listed.splitlines()) if kind != "tree"}
    return ((name, kinds[name], data) for name, data in commits.contents(repo, kinds))


def _erased_object(repo: Repo, eraser: Eraser, old: str, rewritten: dict[str, str]) -> str | None:
    """What stands for a tag, or for a file that a ref names outright. None if nothing can."""
    kind = repo.text("cat-file", "-t", old)
    if kind not in ("tag", "blob"):
        return old if kind == "commit" else None
    data = text_of(repo.run("cat-file", kind, old, env=AS_STORED))
    if kind == "tag":
        first, second, *lines = data.split("\n")
        tagged = first.removeprefix("object ")
        target = rewritten.get(tagged) or _erased_object(repo, eraser, tagged, rewritten)
        if not target:
            return None
        data = "\n".join([f"object {target}", second, eraser.text("\n".join(lines))])
    else:
        data = eraser.text(data)
    command = ("hash-object", "-t", kind, "-w", "--literally", "--stdin")
    return repo.run(*command, stdin=bytes_of(data)).decode().strip()


class _Rewriter:
    def __init__(self, repo: Repo, eraser: Eraser) -> None:
        self._repo, self._eraser = repo, eraser
        #: The new object of each version of a file that changes. Empty if it goes.
        self._blobs: dict[tuple[str, str], str] = {}
        self._paths: dict[str, str] = {}

    def run(self, history: Sequence[Commit]) -> dict[str, str]:
        """The new id of each commit."""
        changes = [change for commit in history for change in commit.changes]
        self._erase_files({(c.path, c.new) for c in changes if c.new and c.mode != _SUBMODULE})
        paths = dict.fromkeys(change.path for change in changes)
        taken = {path.lower() for path in paths}
        for path in paths:
            if (new := self._eraser.path(path)) != path:
                # Two names that end in one id are one memory, before and after another purge.
                is_unique = names.id_ending(names.stem(new))
                self._paths[path] = new if is_unique else free_name(new, taken)
                taken.add(self._paths[path].lower())
        marks: dict[str, str] = {}
        stream = []
        for commit in history:
            if made := self._commit(commit, marks, f":{len(marks) + 1}"):
                marks[commit.id] = f":{len(marks) + 1}"
                stream.append(made)
        unchanged = {commit.id: commit.id for commit in history}
        return unchanged | dict(zip(marks, self._import(stream), strict=True))

    def _erase_files(self, versions: set[tuple[str, str]]) -> None:
        paths: dict[str, list[str]] = {}
        for path, blob in sorted(versions):
            paths.setdefault(blob, []).append(path)
        waiting: dict[tuple[str, str], bytes] = {}
        size = 0
        for blob, data in commits.contents(self._repo, paths):
            for path in paths[blob]:
                erased = self._eraser.file(path, data)
                if erased is None:
                    self._blobs[path, blob] = ""
                elif erased != data:
                    waiting[path, blob] = b"blob\nmark :%d\n%s" % (
                        len(waiting) + 1,
                        data_block(erased),
                    )
                    size += len(erased)
            if size > BATCH_BYTES:
                self._blobs.update(zip(waiting, self._import([*waiting.values()]), strict=True))
                waiting, size = {}, 0
        self._blobs.update(zip(waiting, self._import([*waiting.values()]), strict=True))

    def _commit(self, commit: Commit, marks: dict[str, str], mark: str) -> bytes:
        """The commit for `git fast-import`, or nothing if it stays as it is."""
        erase = self._eraser.text
        author, committer = map(self._person, (commit.author, commit.committer))
        message = erase(commit.message, may_be_cut=len(commit.message) >= 500)
        removals, additions, notes = [], [], []
        is_same = (author, committer, message) == (commit.author, commit.committer, commit.message)
        for path, mode, old, new in commit.changes:
            blob, name = self._blobs.get((path, new), new), self._paths.get(path, path)
            is_same = is_same and (blob, name) == (new, path)
            if blob:
                additions.append(f"M {mode} {blob} {_quoted(name)}\n")
            else:
                removals.append(f"D {_quoted(name)}\n")
            is_purged = self._blobs.get((path, new or old)) == ""
            notes += [is_purged] if is_purged or path.startswith(f"{names.MEMORIES}/") else []
        if is_same and not marks.keys() & commit.parents:
            return b""
        if notes and all(notes):  # Its message is about that memory and nothing else.
            message = f"{MARK}\n"
        parents = [
            f"{'merge' if number else 'from'} {marks.get(parent, parent)}\n"
            for number, parent in enumerate(commit.parents)
        ]
        start = "" if parents else f"reset {_WORKING_REF}\n"
        head = (
            f"{start}commit {_WORKING_REF}\nmark {mark}\nauthor {author}\ncommitter {committer}\n"
        )
        is_large = len(commit.changes) > MOST_CHANGES
        edits = self._from_own_tree(commit) if is_large else [*removals, *additions]
        return (
            bytes_of(head)
            + data_block(bytes_of(message))
            + bytes_of("".join([*parents, *edits, "\n"]))
        )

    def _from_own_tree(self, commit: Commit) -> list[str]:
        """Edits that begin with the commit's old files, and name only those that are erased."""
        tree = self._repo.run("rev-parse", f"{commit.id}^{{tree}}", env=AS_STORED).decode().strip()
        removals, additions = [], []
        for entry in self._repo.run("ls-tree", "-r", "-z", tree, env=AS_STORED).split(b"\0")[:-1]:
            mode, _, old, path = re.split("[ \t]", os.fsdecode(entry), maxsplit=3)
            blob, name = self._blobs.get((path, old), old), self._paths.get(path, path)
            if (blob, name) != (old, path):
                removals.append(f"D {_quoted(path)}\n")
                additions += [f"M {mode} {blob} {_quoted(name)}\n"] if blob else []
        return [f'M 040000 {tree} ""\n', *removals, *additions]

    def _person(self, line: str) -> str:
        name, _, rest = line.partition(" <")
        address, _, time = rest.rpartition("> ")
        return f"{self._eraser.text(name)} <{self._eraser.text(address)}> {time}"

    def _import(self, items: list[bytes]) -> list[str]:
        """Store items that are marked 1, 2 and so on, and return their ids."""
        if not items:
            return []
        asks = [b"get-mark :%d\n" % number for number in range(1, len(items) + 1)]
        stream = b"".join([*items, *asks, b"done\n"])
        options = ("--quiet", "--force", "--done", "--date-format=raw-permissive")
        command = ("-c", "core.ignoreCase=false", "fast-import", *options)
        return self._repo.run(*command, stdin=stream, timeout=6 * 3600).decode().split()


def free_name(path: str, taken: Collection[str]) -> str:
    """Two names may be one once a phrase is out of them. `taken` is in lower case."""
    stem, ending = os.path.splitext(path)
    options = (f"{stem}-{number}{ending}" if number > 1 else path for number in count(1))
    return next(option for option in options if option.lower() not in taken)


def _quoted(path: str) -> str:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
