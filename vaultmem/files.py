"""Whole-file writes that survive a kill, and cheap evidence that a file has changed."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    AnyPath = str | os.PathLike[str]

TEMPORARY_SUFFIX = ".vaultmem-tmp"


def write_file(path: AnyPath, content: str | bytes) -> None:
    """Replace `path` in one step, keeping its mode. Text is UTF-8, with its line ends as given."""
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    try:
        with open(temporary, "wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        if os.path.exists(path):
            os.chmod(temporary, os.stat(path).st_mode)
        os.replace(temporary, path)
    except OSError as error:
        remove_file(temporary)
        error.filename = os.fspath(path)
        raise


def read_file(path: AnyPath) -> bytes:
    """For loops over a whole vault, where making a `Path` would cost more than the reading."""
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def remove_file(path: AnyPath) -> None:
    if os.path.lexists(path):
        try:
            os.remove(path)
        except FileNotFoundError:  # Another process was quicker.
            return


def write_json(path: AnyPath, value: object) -> None:
    write_file(path, json.dumps(value, indent=1))


def read_json(path: AnyPath) -> dict[str, Any]:
    """Read one of our own small files. A missing or ruined one is empty."""
    try:
        with open(path, "rb") as file:
            value = json.loads(file.read())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def list_folder(folder: AnyPath, suffix: str = "") -> list[str]:
    """The paths in `folder` that end in `suffix`, in name order. A missing folder is empty."""
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [os.path.join(folder, name) for name in names if name.endswith(suffix)]


def stamp(path: AnyPath) -> str:
    """A value that changes whenever the file does; empty if there is no file."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ""


def stamp_of(stat: os.stat_result) -> str:
    # The change time gives away an edit that kept the size and restored the modification time.
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}"
