"""What became of files that are no longer in the project's work tree."""

from __future__ import annotations

import os
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path

from vaultmem import places
from vaultmem.files import read_json, write_json
from vaultmem.projects import Project
from vaultmem.vault import commits
from vaultmem.vault.repo import Repo

#: How far back the project's history is read the first time. After that, only new commits are.
MOST_COMMITS = 10_000
#: Where the project's main line is, in order of trust.
MAIN_LINES = ("refs/heads/main", "refs/heads/master", "refs/heads/trunk")


class Fate(StrEnum):
    GONE = "gone"
    #: Under another name, in another folder, or on the main line.
    ELSEWHERE = "elsewhere"
    #: It never was a file of this branch.
    UNKNOWN = "unknown"


class ProjectFiles:
    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._repo = Repo(Path(project.root))
        self._folder = places.state(project.id, "files", places.file_name(project.root))
        saved = read_json(os.path.join(self._folder, "fates.json"))
        #: Of each missing file that has been looked for.
        self.fates: dict[str, str] = saved.get("fates", {})
        #: The new name of each file that was renamed for good.
        self.renamed: dict[str, str] = {}
        self._sign = saved.get("sign")

    def exists(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._root, name))

    def knows(self, names: Collection[str]) -> bool:
        return all(name in self.fates for name in names) and (
            self._sign == commits.head_sign(self._repo)
        )

    def look_for(self, names: Collection[str]) -> None:
        """Find out the fate of those of `names` that are missing, and save it."""
        sign = commits.head_sign(self._repo)
        missing = {name for name in {*names, *self.fates} if not self.exists(name)}
        past_file = os.path.join(self._folder, "past.json")
        past = read_json(past_file)
        if not places.git_common_dir(self._root):
            seen = {*past.get("seen", []), *(set(names) - missing)}
            past["seen"] = sorted(seen)
            self.fates = {name: Fate.GONE if name in seen else Fate.UNKNOWN for name in missing}
        elif missing and (head := self._repo.text("rev-parse", "--revs-only", "HEAD")):
            removed = past.get("removed", {}) | self._removals(head, past.get("head"))
            past = {"head": head, "removed": removed}
            self.fates = self._fates(missing, removed)
        else:
            self.fates = dict.fromkeys(missing, Fate.UNKNOWN)
        self._sign = sign
        write_json(past_file, past)
        write_json(os.path.join(self._folder, "fates.json"), {"sign": sign, "fates": self.fates})

    def _removals(self, head: str, known: str | None) -> dict[str, str]:
        """Each path that a new commit deleted, with the last commit that did."""
        revisions = [head, f"^{known}"] if known else [head]
        listed = self._repo.run("rev-list", f"-{MOST_COMMITS}", "--ignore-missing", *revisions)
        command = ("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--diff-filter=D")
        tokens = iter(os.fsdecode(self._repo.run(*command, stdin=listed)).split("\0"))
        removed: dict[str, str] = {}
        commit = ""
        for token in tokens:
            if token.startswith(":"):
                removed.setdefault(next(tokens), commit)
            else:
                commit = token
        return removed

    def _fates(self, missing: set[str], removed: dict[str, str]) -> dict[str, str]:
        repo = self._repo
        changes = repo.paths("diff-index", "-M", "--diff-filter=D", "--name-only", "-z", "HEAD")
        living = {*repo.paths("ls-tree", "-r", "--name-only", "-z", "HEAD")} - {*changes}
        alive = _by_ending(living | self._on_main_line())
        dead = _by_ending({*removed, *changes})
        renames: dict[str, dict[str, str]] = {}
        fates: dict[str, str] = {}
        for name in missing:
            ending = name.strip("/")
            if ending in alive or ending not in dead:
                fates[name] = Fate.ELSEWHERE if ending in alive else Fate.UNKNOWN
                continue
            trail = [dead[ending]]
            while (path := trail[-1]) in removed and path not in living:
                if removed[path] not in renames:
                    renames[removed[path]] = self._renames(removed[path])
                successor = renames[removed[path]].get(path)
                if not successor or successor in trail:
                    break
                trail.append(successor)
            fates[name] = Fate.ELSEWHERE if trail[-1] in living else Fate.GONE
            if trail[-1] in living and f"/{trail[0]}".endswith(f"/{ending}"):
                self.renamed[name] = trail[-1]
        return fates

    def _renames(self, commit: str) -> dict[str, str]:
        options = ("-r", "-z", "-M", "--no-commit-id", "--name-status", "--diff-filter=R")
        listed = self._repo.paths("diff-tree", *options, commit)
        return dict(zip(listed[1::3], listed[2::3], strict=True))

    def _on_main_line(self) -> set[str]:
        """The files of the main branch, if another is checked out: a branch may yet be dropped."""
        form = "--format=%(refname) %(HEAD) %(symref)"
        listed = self._repo.text("for-each-ref", form, "refs/heads", "refs/remotes/origin/HEAD")
        refs = {name: rest for name, *rest in map(str.split, listed.splitlines())}
        remote = "".join(refs.get("refs/remotes/origin/HEAD", []))
        wanted = [remote.replace("remotes/origin", "heads", 1), *MAIN_LINES]
        main = next((name for name in wanted if name in refs), remote)
        if not main or "*" in refs.get(main, []):
            return set()
        return {*self._repo.paths("ls-tree", "-r", "--name-only", "-z", main)}


def _by_ending(paths: set[str]) -> dict[str, str]:
    """People say `store.py` for orders/store.py, and name folders too. The whole path wins."""
    found = {}
    for path in sorted(paths):
        parts = path.split("/")
        for cut in range(1, len(parts)):
            found["/".join(parts[cut:])] = found["/".join(parts[:cut])] = path
    return found | {path: path for path in paths}
