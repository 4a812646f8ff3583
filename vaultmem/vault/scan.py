"""Which notes the vault has, and a stamp for each that changes when the file does."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from pathlib import Path


def scan(root: Path, paths: Iterable[str] = ("",)) -> dict[str, int]:
    """The notes at or under `paths`. Links are listed, not followed; dot folders are left out."""
    found: dict[str, int] = {}
    for path in paths:
        if any(part.startswith(".") for part in path.split("/")):
            continue
        try:
            status = os.lstat(f"{root}/{path}") if path else os.stat(root)
        except OSError:
            continue
        if stat.S_ISDIR(status.st_mode):
            _scan_folder(os.path.join(root, path), f"{path}/" if path else "", found)
        elif _is_note(path):
            found[path] = _stamp(status)
    return found


def _scan_folder(folder: str, prefix: str, found: dict[str, int]) -> None:
    # Every command pays for this loop. With a descriptor, a stat need not walk the whole path.
    try:
        handle = os.open(folder, os.O_RDONLY) if os.scandir in os.supports_fd else folder
    except OSError:
        return
    try:
        for entry in os.scandir(handle):
            name = entry.name
            if name[0] == ".":
                continue
            if entry.is_dir(follow_symlinks=False):
                _scan_folder(os.path.join(folder, name), f"{prefix}{name}/", found)
            elif _is_note(name):
                try:
                    found[prefix + name] = _stamp(entry.stat(follow_symlinks=False))
                except FileNotFoundError:  # An editor is replacing it.
                    continue
    finally:
        if isinstance(handle, int):
            os.close(handle)


def _is_note(name: str) -> bool:
    # A name that is not valid Unicode could be neither stored nor printed.
    return name.endswith((".md", ".MD")) and (
        name.isascii() or name.encode(errors="ignore").decode() == name
    )


def _stamp(status: os.stat_result) -> int:
    return (status.st_ctime_ns + 3 * status.st_mtime_ns + 7 * status.st_size) & (2**63 - 1)
