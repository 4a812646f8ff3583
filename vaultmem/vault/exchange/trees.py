"""Compare commits and make new ones, with neither the index nor the work tree."""

from __future__ import annotations

import hashlib
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from typing import NamedTuple

from vaultmem.vault.content import MAX_NOTE_BYTES
from vaultmem.vault.names import DECISIONS_PAGE
from vaultmem.vault.repo import GitError, Repo, data_block

PLAIN, EXECUTABLE = "100644", "100755"
MAX_PAGE_BYTES = 32 * MAX_NOTE_BYTES


class File(NamedTuple):
    mode: str
    blob: str

    @property
    def is_regular(self) -> bool:
        return self.mode in (PLAIN, EXECUTABLE)


class Difference(NamedTuple):
    old: File | None
    new: File | None


class Trees:
    """An empty string stands for no commit, whose tree is empty."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        #: The blobs that were read or made. One that is over its limit is never read.
        self.blobs: dict[str, bytes] = {}
        self._made: set[str] = set()
        self.head = repo.text("rev-parse", "HEAD")

    def fork(self, one: str, other: str) -> str:
        """The newest commit that both descend from."""
        try:
            return self.repo.text("merge-base", one, other) if other else ""
        except GitError as error:
            if error.status != 1:
                raise
            return ""

    def diff(self, old: str, new: str) -> dict[str, Difference]:
        if old == new:
            return {}
        empty = self._hash(b"", "tree")
        plain = ("-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
        fields = self.repo.paths("diff-tree", *plain, old or empty, new or empty)
        found = {}
        for entry, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = entry[1:].split()
            sides = File(old_mode, old_blob), File(new_mode, new_blob)
            found[path] = Difference(*(file if int(file.mode) else None for file in sides))
        return found

    def load(self, files: Iterable[tuple[str, File | None]]) -> None:
        """Read each file, given with its path, that is within the limit for that path."""
        limits = {file.blob: limit_for(path) for path, file in files if file and file.is_regular}
        self.blobs |= read_small(self.repo, limits)

    def content(self, file: File | None) -> bytes | None:
        return self.blobs.get(file.blob) if file and file.is_regular else None

    def add(self, content: bytes) -> File:
        blob = self.blob_id(content)
        if blob not in self.blobs:
            self.blobs[blob] = content
            self._made.add(blob)
        return File(PLAIN, blob)

    def blob_id(self, content: bytes) -> str:
        return self._hash(content, "blob")

    def commit(
        self, message: str, parents: Sequence[str], changes: Mapping[str, File | None]
    ) -> str:
        """A commit of the head's tree with `changes`. No ref points to it yet."""
        who = self.repo.identity
        name, email = (re.sub(r"[<>\n]", "", who[f"GIT_AUTHOR_{key}"]) for key in ("NAME", "EMAIL"))
        tree = self.repo.text("rev-parse", f"{self.head}^{{tree}}")
        stream = [
            b"commit refs/vaultmem/new\nmark :1\n",
            os.fsencode(f"committer {name} <{email}> {int(time.time())} +0000\n"),
            data_block(f"{message}\n".encode(errors="replace")),
            *(f"{'merge' if n else 'from'} {one}\n".encode() for n, one in enumerate(parents)),
            f'M 040000 {tree} ""\n'.encode(),
        ]
        for path, file in sorted(changes.items(), key=lambda change: change[1] is not None):
            quoted = re.sub(rb'["\\\n]', lambda c: b"\\%03o" % c[0][0], os.fsencode(path))
            if not file:
                stream.append(b'D "%s"\n' % quoted)
            elif file.blob in self._made:
                stream += [b'M 100644 inline "%s"\n' % quoted, data_block(self.blobs[file.blob])]
            else:
                stream.append(b'M %s %s "%s"\n' % (file.mode.encode(), file.blob.encode(), quoted))
        # A branch that is reset to nothing is not written.
        stream.append(b"\nget-mark :1\nreset refs/vaultmem/new\n\ndone\n")
        made = self.repo.run("fast-import", "--quiet", "--done", stdin=b"".join(stream))
        return made.decode().strip()

    def _hash(self, content: bytes, kind: str) -> str:
        header = f"{kind} {len(content)}\0".encode()
        algorithm = "sha1" if len(self.head) == 40 else "sha256"
        return hashlib.new(algorithm, header + content, usedforsecurity=False).hexdigest()


def limit_for(path: str) -> int:
    """The page of all decisions outgrows a note in a large vault."""
    return MAX_PAGE_BYTES if path == DECISIONS_PAGE else MAX_NOTE_BYTES


def read_small(repo: Repo, names: Mapping[str, int]) -> dict[str, bytes]:
    """Those of the named objects that are blobs within the size given for each."""
    if not names:
        return {}
    listed = repo.run("cat-file", "--batch-check", stdin="\n".join(names).encode()).splitlines()
    small = [
        name
        for name, (*_, kind, size) in zip(names, map(bytes.split, listed), strict=True)
        if kind == b"blob" and int(size) <= names[name]
    ]
    answer = BytesIO(repo.run("cat-file", "--batch", stdin="\n".join(small).encode()))
    return {name: answer.read(int(answer.readline().split()[-1]) + 1)[:-1] for name in small}
