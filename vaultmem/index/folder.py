"""The index on disk. Replacing the manifest is the one step that makes an update count."""

from __future__ import annotations

import mmap
import os
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary
from zlib import crc32

import msgspec
from msgspec import Struct

from vaultmem.files import list_folder, remove_file, write_file
from vaultmem.index.segment import Segment
from vaultmem.index.vectors import Chance

#: Change it along with the files' layout, the passages or the analyzer.
FORMAT = 6
#: Seconds to wait for another process that is writing the index.
PATIENCE = 600

_MANIFEST = "manifest.json"
#: A segment is checked and mapped once, however many readers a process has.
_in_use: WeakValueDictionary[tuple[object, ...], Segment] = WeakValueDictionary()


class Part(Struct, frozen=True):
    """A segment, as one state of the index has it."""

    name: str
    size: int
    #: The size, time and checksum of each of its files. One that differs is never opened.
    files: dict[str, tuple[int, int, int]]
    deleted: list[int] = []


class Manifest(Struct, frozen=True, kw_only=True):
    format: int
    model: str
    #: The identity and version of the catalog and of the journal that it has caught up with.
    catalog: tuple[str, int]
    journal: tuple[str, int]
    chance: Chance = Chance()
    generation: int = 0
    parts: list[Part] = []


class Folder:
    def __init__(self, path: str) -> None:
        self.path = Path(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The lock is the system's, so it ends with its process."""
        from filelock import FileLock

        with FileLock(f"{self.path}.lock", timeout=PATIENCE, poll_interval=0.01):
            if not self.path.is_dir():
                remove_file(self.path)
            yield

    def read(self) -> tuple[Manifest, dict[str, Segment]] | None:
        """What is on disk, or None if any of it is missing, damaged or of another format."""
        try:
            manifest = msgspec.json.decode((self.path / _MANIFEST).read_bytes(), type=Manifest)
            if manifest.format != FORMAT or not self.holds(manifest):
                return None
            return manifest, {part.name: self.open(part) for part in manifest.parts}
        except (OSError, ValueError, KeyError, msgspec.DecodeError):
            return None

    def holds(self, manifest: Manifest) -> bool:
        """Whether its files are as they were: reading a mapped file that was cut is fatal."""
        return all(map(self._is_whole, manifest.parts))

    def open(self, part: Part) -> Segment:
        key = self.path, *part.files.items()
        if not (segment := _in_use.get(key)):
            files = {name: self._map(name, seal[2]) for name, seal in part.files.items()}
            segment = _in_use[key] = Segment(part.name, files)
        return segment

    def add(self, segment: Segment) -> Part:
        """Write a segment, which counts for nothing until a manifest names it."""
        for name, content in segment.files.items():
            write_file(self.path / name, bytes(content))
        seals = {name: (*self._stamp(name), crc32(data)) for name, data in segment.files.items()}
        return Part(segment.name, len(segment.rows), seals)

    def commit(self, manifest: Manifest) -> None:
        from vaultmem.index.whoosh_files import write_contents

        listed = [(part.name, part.size, part.deleted) for part in manifest.parts]
        files = write_contents(manifest.generation, listed)
        files[_MANIFEST] = msgspec.json.encode(manifest)
        for name, content in files.items():
            write_file(self.path / name, content)
        self.clear(but={*files, *(name for part in manifest.parts for name in part.files)})

    def clear(self, but: Container[str] = ()) -> None:
        for path in list_folder(self.path):
            if os.path.basename(path) not in but:
                # Windows keeps a file that another process has open; a later commit removes it.
                with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
                    os.remove(path)

    def _is_whole(self, part: Part) -> bool:
        try:
            return all(self._stamp(name) == seal[:2] for name, seal in part.files.items())
        except OSError:
            return False

    def _stamp(self, name: str) -> tuple[int, int]:
        stat = os.stat(f"{self.path}/{name}")
        return stat.st_size, stat.st_mtime_ns

    def _map(self, name: str, checksum: int) -> memoryview:
        with (self.path / name).open("rb") as file:
            # After a power cut a file can have its size and time, and not its bytes. It is read in
            # pieces, since what is read through a map counts as this process's memory.
            found = 0
            while piece := file.read(1 << 18):
                found = crc32(piece, found)
            if found != checksum:
                raise ValueError(f"{name} is damaged")
            if not file.tell():
                return memoryview(b"")
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
