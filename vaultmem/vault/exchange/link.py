"""What one clone knows about its remote. It is kept in .git, so no remote can change it."""

from __future__ import annotations

from pathlib import Path

import msgspec

from vaultmem.files import read_json, write_json

#: Not one of git's own remotes: `git push` must not get round the checks that `sync` makes.
SECTION = "vaultmem"


class Link(msgspec.Struct, kw_only=True):
    #: The address without credentials. The rest holds only while the remote is this one.
    remote: str = ""
    #: Its head after the last sync that was completed, and when that was.
    head: str = ""
    time: float = 0
    #: It was found not to be public, or the user said that it may be.
    vetted: bool = False
    #: Why the last sync failed, and what to do.
    cause: str = ""
    hint: str = ""

    @classmethod
    def load(cls, root: Path) -> Link:
        try:
            return msgspec.convert(read_json(_path(root)), cls)
        except msgspec.ValidationError:
            return cls()

    def save(self, root: Path) -> None:
        write_json(_path(root), msgspec.structs.asdict(self))


def has_remote(root: Path) -> bool:
    """Every write asks this, so git is not started for it."""
    config = root / ".git" / "config"
    return config.is_file() and f"[{SECTION}]".encode() in config.read_bytes()


def _path(root: Path) -> Path:
    return root / ".git" / "vaultmem-sync.json"
