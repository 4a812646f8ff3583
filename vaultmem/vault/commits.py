"""Read commits and objects in bulk: one git process for thousands of them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import NamedTuple

from vaultmem import places
from vaultmem.files import stamp
from vaultmem.vault.repo import BATCH_BYTES, Repo

_FORMAT = "%x00".join(["%H %P", "%an <%ae> %ad", "%cn <%ce> %cd", "%B"])
_LOG = (
    *("log", "-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-notes", "--no-mailmap"),
    *("--diff-merges=first-parent", "--date=raw", "--date-order", "--reverse"),
    f"--format={_FORMAT}",
)
#: With replacements, git would show other objects than those that are stored.
AS_STORED = {"GIT_NO_REPLACE_OBJECTS": "1"}


class FileChange(NamedTuple):
    path: str
    mode: str
    #: Object ids. `old` is empty for a new file, and `new` for a deleted one.
    old: str
    new: str


class Commit(NamedTuple):
    id: str
    parents: list[str]
    #: Each is `Name <address> seconds zone`.
    author: str
    committer: str
    message: str
    #: Against the first parent.
    changes: list[FileChange]


def log(repo: Repo, *revisions: str, paths: Iterable[str] = ()) -> list[Commit]:
    """Parents come before their children."""
    tokens = iter(repo.run(*_LOG, *revisions, "--", *paths, env=AS_STORED).split(b"\0"))
    commits: list[Commit] = []
    for token in tokens:
        words = token.decode().split()
        if words and words[0].startswith(":"):
            _, mode, old, new, _ = words
            old, new = (name if name.strip("0") else "" for name in (old, new))
            commits[-1].changes.append(FileChange(os.fsdecode(next(tokens)), mode, old, new))
        elif words:
            author, committer, message = (text_of(next(tokens)) for _ in range(3))
            commits.append(Commit(words[0], words[1:], author, committer, message, []))
    return commits


def contents(repo: Repo, ids: Iterable[str], most: int = 0) -> Iterator[tuple[str, bytes]]:
    """The content of each object that exists and, with `most`, is no larger than that."""
    asked = "".join(f"{name}\n" for name in dict.fromkeys(ids)).encode()
    if not asked:
        return
    listed = repo.run("cat-file", "--batch-check", "--buffer", stdin=asked, env=AS_STORED)
    batches: list[list[tuple[str, int]]] = []
    room = 0
    for name, *_, size in map(str.split, listed.decode().splitlines()):
        if size.isdigit() and not 0 < most < int(size):
            if room <= 0:
                batches.append([])
                room = BATCH_BYTES
            batches[-1].append((name, int(size)))
            room -= int(size)
    for batch in batches:
        asked = "".join(f"{name}\n" for name, _ in batch).encode()
        answer = BytesIO(repo.run("cat-file", "--batch", "--buffer", stdin=asked, env=AS_STORED))
        for name, length in batch:
            answer.readline()
            yield name, answer.read(length + 1)[:-1]


def head_sign(repo: Repo) -> str:
    """A value that changes whenever HEAD does, read without running git."""
    own = repo.root / (places.read_line(str(repo.git_dir)).removeprefix("gitdir: ") or ".git")
    common = own / places.read_line(str(own / "commondir"))
    head = places.read_line(str(own / "HEAD"))
    tip = places.read_line(str(common / head.removeprefix("ref: ")))
    stores = [common / "packed-refs", common / "reftable/tables.list", own / "reftable/tables.list"]
    return f"{head} {tip or list(map(stamp, stores))}"


def text_of(data: bytes) -> str:
    """Text from which `bytes_of` gives back the very same bytes."""
    return data.decode(errors="surrogateescape")


def bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
