"""One vault: its files, and the only way to change them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from msgspec.structs import replace

from vaultmem import places, problems
from vaultmem.config import Language
from vaultmem.errors import VaultBusy, VaultmemError, explain
from vaultmem.files import remove_file, write_file
from vaultmem.memory import Memory
from vaultmem.session import Turn
from vaultmem.vault import manifest, names
from vaultmem.vault.catalog import Catalog
from vaultmem.vault.content import MAX_NOTE_BYTES, Flaw
from vaultmem.vault.journal import Journal
from vaultmem.vault.repo import Repo

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from vaultmem.vault.change import Change, Operation
    from vaultmem.vault.ledger import Ledger
    from vaultmem.vault.manifest import Manifest

IGNORED = b".obsidian/workspace*\n.obsidian/cache\n.trash/\n.DS_Store\n*.vaultmem-tmp\n"
#: Seconds to wait for another writer, and at least for a git that has outlived one.
PATIENCE, ORPHAN_PATIENCE = 600, 5


class Vault:
    def __init__(self, root: Path, name: str, patterns: Sequence[str] = ()) -> None:
        """`name` labels its memories for people. `patterns` are the user's own secret patterns."""
        self.root = root
        self.name = name
        self.patterns = patterns
        if not Vault.exists(root):
            raise VaultmemError(
                f"There is no vault at {root}.",
                hint="Put it back, or run `vaultmem init --vault DIR` with its new place.",
            )
        self.manifest = manifest.read(root)
        self.repo = Repo(root)
        #: One that has joined another keeps its journal, caches and lock under its earlier id.
        self.id = places.read_line(str(self.repo.git_dir / names.LOCAL_ID)) or self.manifest.id
        # Two clones of one vault have one id, and each needs a cache and a ledger of its own.
        self._copy = places.file_name(str(root.resolve()))[-8:]
        self.catalog = Catalog(root, self.state(), patterns, self.repo.added_dates)
        self.journal = Journal(self.id)
        self._squashed: list[str] | None = None
        self._is_half_done = False

    @staticmethod
    def exists(root: Path) -> bool:
        return (root / names.MANIFEST).is_file()

    @staticmethod
    def create(root: Path, language: Language = "en", like: Manifest | None = None) -> None:
        """Make `root` a vault, unless it is one. Its first commit is made with its first change."""
        from filelock import FileLock

        places.make_home()
        with FileLock(places.home("creating.lock"), timeout=PATIENCE):
            if Vault.exists(root):
                return
            (root / names.MEMORIES).mkdir(parents=True, exist_ok=True)
            Repo(root).create()
            with (root / ".gitignore").open("a+b") as ignored:
                ignored.seek(0)
                if IGNORED not in (own := ignored.read()):
                    ignored.write(b"\n" * bool(own) + IGNORED)
            salt = places.new_id("s") + places.new_id("")
            made = like or manifest.Manifest(id=places.new_id("v"), language=language, salt=salt)
            write_file(root / names.MANIFEST, manifest.write(made))

    @property
    def language(self) -> Language:
        return self.manifest.language

    def state(self, *parts: str) -> str:
        """A place for this vault's caches. They are redacted, so other patterns have others."""
        return places.state(self.id, self._copy + _mark(self.patterns), *parts)

    def other_states(self, in_use: Iterable[Sequence[str]]) -> set[Path]:
        """The folders of the caches that were made with none of these lists of patterns."""
        folder = Path(places.state(self.id))
        used = {folder / (self._copy + _mark(one)) for one in (self.patterns, *in_use)}
        return set(folder.glob(f"{self._copy}*")) - used

    def refresh(self, paths: Collection[str] | None = None) -> bool:
        """See what has changed on disk, at or under `paths` or anywhere. Say if anything has."""
        self.journal.db.reopen_if_replaced()
        return self.catalog.refresh(paths)

    def turns(self, session: str, start: int = 0, stop: int | None = None) -> list[Turn]:
        """The journal's turns, less the matches of patterns that may be newer than they are."""
        turns = self.journal.turns(session, start, stop)
        if not self.patterns:
            return turns
        from vaultmem.redact import redact

        return [replace(turn, text=redact(turn.text, self.patterns)) for turn in turns]

    def file(self, path: str) -> Path:
        """The file at a path inside the vault. No link is followed out of it."""
        file = self.root / path
        inside = Path(os.path.realpath(file))
        root = self.root.resolve()
        if not inside.is_relative_to(root) or ".git" in inside.relative_to(root).parts:
            raise VaultmemError(f"{file} points out of the vault.", "Remove that link.")
        return file

    def link_to(self, memory_id: str) -> str:
        memory = self.catalog.memory(memory_id)
        return names.link(memory.path if memory else memory_id)

    def text_of(self, memory: Memory) -> str:
        """The file for a memory that vaultmem writes whole."""
        from vaultmem.vault import memory_file

        return memory_file.write(memory, self.link_to)

    @cached_property
    def ledger(self) -> Ledger:
        from vaultmem.vault.ledger import Ledger

        return Ledger(os.path.join(self.id, self._copy))

    @property
    def is_locked(self) -> bool:
        """Whether this thread is the vault's writer."""
        return self._lock.is_locked

    @property
    def has_unfinished_work(self) -> bool:
        """Whether a writer left something for the next one to do."""
        left = (self.repo.git_dir / names.LANDING, self.repo.locks.marker)
        return self.ledger.is_waiting() or any(map(Path.exists, left)) or not self.repo.is_whole

    @contextmanager
    def locked(self, patience: float = PATIENCE) -> Iterator[None]:
        """Be the only writer, and finish what a killed one began. Not for use over a network."""
        from filelock import Timeout

        try:
            self._lock.acquire(timeout=patience, poll_interval=0.01)
        except Timeout:
            raise VaultBusy(f"Another vaultmem is writing {self.root}.", "Try again.") from None
        try:
            if self._lock.lock_counter == 1:
                self._mend_git(patience)
                self._catch_up_with_sync()
                self._finish_change()
            yield
        finally:
            self._lock.release()

    @contextmanager
    def squashing(self, subject: str) -> Iterator[None]:
        """Make one commit of all the changes inside, with their subjects as its body."""
        from vaultmem.vault.change import Change

        subjects: list[str] = []
        self._squashed = subjects
        try:
            yield
        finally:
            self._squashed = None
            self.apply(Change(subject, "\n".join(subjects)))

    def apply(self, change: Change) -> None:
        """Change the files now. The commit follows with the next change, or with `commit`."""
        from vaultmem.vault.change import Patch
        from vaultmem.vault.ledger import Entry

        if self._is_half_done:
            self._finish_change()
        message, operations = change.message, change.operations
        if self._squashed is not None and message:
            self._squashed.append(message.partition("\n")[0])
            message = ""
        if message:
            self.commit()
        for operation in operations:  # Whatever can be refused is refused before the first write.
            self.file(operation.path)
            if isinstance(operation, Patch):
                self._patched(operation.path, operation.keys)
        paths = [operation.path for operation in operations] + change.included
        logged = operations if len(operations) > 1 else []
        self.ledger.append(Entry(message, paths, change.said, logged))
        try:
            self._perform(operations[:1])
        except OSError:  # Nothing is done yet, so the change is dropped instead of finished later.
            self.ledger.replace(self.ledger.entries()[:-1])
            raise
        self._is_half_done = True  # If the disk fills up now, nothing may come before the rest.
        self._perform(operations[1:])
        self._is_half_done = False
        if logged:
            self.ledger.append(Entry())

    def commit(self) -> bool:
        """Commit the changes that wait. False means that git is not free, so they still do."""
        if self._is_half_done:
            self._finish_change()
        entries = self.ledger.entries()
        if not any(entry.message for entry in entries):
            return True
        held = {note.path for note in self.catalog.flawed() if note.flaw is not Flaw.DOUBTFUL}
        try:
            while commits := [entry for entry in entries if entry.message]:
                entry, entries = commits[0], commits[1:]
                loose = {p for one in self.ledger.entries() if not one.message for p in one.paths}
                self.repo.commit(entry.message, {*entry.paths, *loose} - held, entry.said)
                self.ledger.replace(entries)
        except (VaultmemError, OSError) as error:
            problems.record(self.id, "commit", explain(error, "A commit waits."))
            return False
        problems.clear(self.id, "commit")
        return True

    @cached_property
    def _lock(self) -> BaseFileLock:
        from filelock import FileLock

        # Not in the state folder: deleting that while a writer runs must not let a second one in.
        return FileLock(places.journal(self.id, "writer.lock"))

    def _mend_git(self, patience: float) -> None:
        # Even a reader waits a little: unlike a writer, a git by itself finishes nothing for us.
        self.repo.locks.recover(max(patience, ORPHAN_PATIENCE))
        if not self.repo.git_dir.exists():
            lost = VaultmemError(
                f"{self.root} had no .git folder, so its history starts afresh.",
                hint="The notes are whole. If it had a remote, name that again with `vaultmem "
                "sync --remote URL`. `vaultmem capture` clears this notice.",
            )
            problems.record(self.id, f"{problems.NOTICE}history", lost)
        self.repo.create()
        self.repo.mend_index()

    def _finish_change(self) -> None:
        """Do the rest of a change of several files that a kill or a failure cut short."""
        entries = self.ledger.entries()
        if entries and (operations := entries[-1].operations):
            self._perform([one for one in operations if not self._is_overtaken(one)], again=True)
            self.ledger.replace(entries)
        self._is_half_done = False

    def _is_overtaken(self, operation: Operation) -> bool:
        """Whether its file has been written since, by the operation itself or by the owner."""
        from vaultmem.vault.change import Patch

        file = self.root / operation.path
        is_whole_file = file.is_file() and not isinstance(operation, Patch)
        return is_whole_file and file.stat().st_ctime_ns > self.ledger.path.stat().st_ctime_ns

    def _catch_up_with_sync(self) -> None:
        if (self.repo.git_dir / names.LANDING).exists():
            from vaultmem.vault.exchange import landing

            landing.finish(self.repo, self.catalog)
        self.manifest = manifest.read(self.root)

    def _perform(self, operations: Sequence[Operation], again: bool = False) -> None:
        from vaultmem.vault.change import Patch, Write

        written, patched = [], []
        for operation in operations:
            file = self.file(operation.path)
            if isinstance(operation, Write):
                write_file(file, operation.text)
                written.append(operation.path)
            elif isinstance(operation, Patch):
                try:
                    write_file(file, self._patched(operation.path, operation.keys))
                except VaultmemError:
                    if not again:  # After a kill, the owner may have changed it; theirs stands.
                        raise
                patched.append(operation.path)
            else:
                remove_file(file)
                written.append(operation.path)
        if operations:
            self.catalog.record(written, patched)

    def _patched(self, path: str, keys: dict[str, str | None]) -> str:
        from vaultmem.vault.change import TooLarge
        from vaultmem.vault.markdown import UnreadableNote, decode
        from vaultmem.vault.patch import patch

        try:
            text = patch(decode(self.file(path).read_bytes()), keys)
        except (UnreadableNote, FileNotFoundError) as error:
            raise VaultmemError(
                f"Could not change {self.root / path}: {getattr(error, 'message', 'it is gone')}. "
                "The file is untouched.",
                hint="Correct it in an editor, then try again.",
            ) from None
        if len(text.encode()) > MAX_NOTE_BYTES:  # It could not be read any more.
            raise TooLarge(
                f"That would take {self.root / path} over the limit of 2 MB a note.",
                hint="The file is untouched. Shorten it in an editor, then try again.",
            )
        return text


def _mark(patterns: Sequence[str]) -> str:
    return f"-{crc32(ascii(sorted(patterns)).encode()):08x}" if patterns else ""
