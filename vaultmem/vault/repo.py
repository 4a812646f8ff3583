"""A git repository, driven through GitPython so that it never prompts, hangs or strays."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import cast

from vaultmem.dates import iso
from vaultmem.errors import VaultmemError
from vaultmem.files import read_file
from vaultmem.vault.git_locks import GitLocks

#: These override the user's own git settings, which are meant for work at a keyboard.
SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.autocrlf": "false",
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "color.ui": "false",
    "commit.gpgSign": "false",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "log.showSignature": "false",
    "gc.auto": "0",
    "gc.autoDetach": "false",
    "maintenance.auto": "false",
}
#: Loose objects that call for packing, and bytes of objects that are held at a time.
MOST_LOOSE, BATCH_BYTES = 500, 32 * 1024 * 1024
UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class GitError(VaultmemError):
    def __init__(self, command: str, status: int | None, stderr: str, stdout: bytes = b"") -> None:
        """`status` is None after a time-out."""
        from vaultmem.redact import redact

        self.status, self.stderr, self.stdout = status, redact(stderr), stdout
        super().__init__(f"git {command} failed: {' '.join(self.stderr.split())[:400]}")


class Repo:
    def __init__(self, root: Path) -> None:
        self.root = root
        #: In a linked work tree this is a file that names the folder, which git follows.
        self.git_dir = root / ".git"
        self.locks = GitLocks(self.git_dir)

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float = 600,
    ) -> bytes:
        """Run one git command and return what it printed."""
        import subprocess

        try:
            from git import Git
        except ImportError:
            raise VaultmemError("git was not found.", "Install git and put it on PATH.") from None
        options = [part for key, value in SETTINGS.items() for part in ("-c", f"{key}={value}")]
        running = Git(self.root).execute(
            [Git.GIT_PYTHON_GIT_EXECUTABLE, *options, *args],
            istream=subprocess.PIPE,
            as_process=True,
            env={**self._environment(), **(env or {})},
            pass_fds=self.locks.inherited,
            start_new_session=True,  # With no terminal, ssh cannot ask for a password either.
        )
        process = cast("subprocess.Popen[bytes]", running.proc)
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            if sys.platform != "win32":
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
            self.locks.git_died = True
            raise GitError(args[0], None, f"no answer within {timeout:g} seconds") from None
        if process.returncode:
            self.locks.git_died |= process.returncode < 0
            raise GitError(args[0], process.returncode, stderr.decode(errors="replace"), stdout)
        return stdout

    def text(self, *args: str) -> str:
        return self.run(*args).decode(errors="replace").rstrip("\n")

    def paths(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return [os.fsdecode(path) for path in self.run(*args).split(b"\0") if path]

    def create(self) -> None:
        """Make the repository, or whatever it lacks."""
        if not self.is_whole:
            self.git_dir.mkdir(exist_ok=True)
            with self.locks.holding():
                self.run("init", "--quiet", "--template=", "--initial-branch=main")

    @property
    def is_whole(self) -> bool:
        parts = ("HEAD", "config", "refs", "objects/info")
        return self.git_dir.is_file() or all((self.git_dir / part).exists() for part in parts)

    def mend_index(self) -> None:
        """Make a ruined or deleted index again from the last commit. No file changes."""
        index = self.git_dir / "index"
        if self.git_dir.is_file() or (index.exists() and _is_sound(index.read_bytes())):
            return
        with suppress(VaultmemError), self.writing():  # There is no commit yet, or git is busy.
            index.unlink(missing_ok=True)
            self.run("read-tree", "HEAD")

    @cached_property
    def identity(self) -> dict[str, str]:
        """The user's git name and address as variables, or ours where they have set none."""
        name = self.text("config", "--default", "", "user.name") or "vaultmem"
        email = self.text("config", "--default", "", "user.email") or "vaultmem@localhost"
        return {
            f"GIT_{role}_{key}": os.environ.get(f"GIT_{role}_{key}") or value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in (("NAME", name), ("EMAIL", email))
        }

    def commit(self, message: str, paths: Collection[str], said: datetime | None = None) -> None:
        """Commit `paths` as they are on disk, if changed. What the user staged stays staged."""
        if not paths:
            return
        with self.writing():
            if len(paths) > MOST_LOOSE:
                self._pack(paths)
            self.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=_listed(paths))
            staged = set(self.paths("diff", "--cached", "--name-only", "--no-renames", "-z"))
            ours = staged.intersection(paths)
            if not ours:
                return
            env = self.identity | ({"GIT_AUTHOR_DATE": iso(said)} if said else {})
            # Naming the paths costs time for each pair of path and file, so only when it matters.
            only = (
                []
                if ours == staged
                else ["--only", "--pathspec-from-file=-", "--pathspec-file-nul"]
            )
            self.run(
                *("commit", "--quiet", "--cleanup=whitespace", "-m", message[:8000], *only),
                stdin=_listed(ours) if only else b"",
                env=env,
            )

    def status(self) -> dict[str, str]:
        """Git's two letters (staged, unstaged) for each path that differs from the last commit."""
        entries = self.paths("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return {entry[3:]: entry[:2] for entry in entries}

    def files_at(self, revision: str, paths: Collection[str]) -> dict[str, bytes]:
        """The content of those of `paths` that are files in that commit."""
        asked = [path for path in paths if "\n" not in path]
        if not asked:
            return {}
        names = b"".join(os.fsencode(f"{revision}:{path}\n") for path in asked)
        answer = BytesIO(self.run("cat-file", "--batch", stdin=names))
        found = {}
        for path in asked:
            *_, kind, size = answer.readline().split()
            if size.isdigit() and (content := answer.read(int(size) + 1)) and kind == b"blob":
                found[path] = content[:-1]
        return found

    def added_dates(self, revision: str = "HEAD") -> dict[str, datetime]:
        """When each file was first committed."""
        try:
            log = self.paths(
                "log", "--diff-filter=A", "--format=/%at", "--name-only", "-z", revision, "--"
            )
        except VaultmemError:  # No commit yet, or no repository: the caller has other evidence.
            return {}
        dates, moment = {}, datetime.now(UTC)
        for entry in log:
            if entry.startswith("/"):
                moment = datetime.fromtimestamp(int(entry[1:]), UTC)
            else:
                dates[entry.lstrip("\n")] = moment
        return dates

    def tidy(self) -> None:
        """Pack loose objects once there are many."""
        with self.writing():
            self.run("-c", f"gc.auto={MOST_LOOSE}", "gc", "--auto", "--quiet")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Wait until git is free, or refuse. Hold the vault's lock around this."""
        if any((self.git_dir / name).exists() for name in UNFINISHED):
            raise VaultmemError(
                f"The vault {self.root} is in the middle of a merge or rebase.",
                hint="Finish or abort it with git. Memories are saved, and committed after that.",
            )
        with self.locks.holding():
            yield

    def _pack(self, paths: Collection[str]) -> None:
        """Store the files in a few packs. One object file each takes many times as long."""
        stream = bytearray()
        for file in (os.path.join(self.root, path) for path in sorted(paths)):
            if os.path.isfile(file) and not os.path.islink(file):
                stream += b"blob\n" + data_block(read_file(file))
            if len(stream) > BATCH_BYTES:
                self.run("fast-import", "--quiet", "--depth=0", stdin=bytes(stream))
                stream.clear()
        self.run("fast-import", "--quiet", "--depth=0", stdin=bytes(stream))

    def _environment(self) -> dict[str, str]:
        # GitPython cannot unset a variable, so each inherited location is pointed here.
        locations = {
            "GIT_COMMON_DIR": str(self.git_dir),
            "GIT_INDEX_FILE": str(self.git_dir / "index"),
            "GIT_OBJECT_DIRECTORY": str(self.git_dir / "objects"),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": "",
            "GIT_NAMESPACE": "",
        }
        return {
            **{name: value for name, value in locations.items() if name in os.environ},
            "GIT_DIR": str(self.git_dir),
            "GIT_WORK_TREE": str(self.root),
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_TERMINAL_PROMPT": "0",
        }


def data_block(content: bytes) -> bytes:
    """`content` as `git fast-import` reads it."""
    return b"data %d\n%s\n" % (len(content), content)


def _is_sound(index: bytes) -> bool:
    """It ends in its own checksum, or in zeros where the user has turned that off."""
    from hashlib import new

    sums = (("sha1", 20), ("sha256", 32))
    return index.startswith(b"DIRC") and any(
        index[-size:] in (bytes(size), new(name, index[:-size], usedforsecurity=False).digest())
        for name, size in sums
    )


def _listed(paths: Collection[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))
