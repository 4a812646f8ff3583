"""Where things are on disk. Paths are strings here: importing pathlib would slow every hook."""

from __future__ import annotations

import os

from vaultmem.files import list_folder

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def new_id(prefix: str) -> str:
    return spell_id(prefix, os.urandom(10))


def spell_id(prefix: str, seed: bytes) -> str:
    return f"{prefix}-" + "".join(ID_ALPHABET[byte % 32] for byte in seed[:10])


def home(*parts: str) -> str:
    root = os.environ.get("VAULTMEM_HOME") or "~/.vaultmem"
    return os.path.join(os.path.abspath(os.path.expanduser(root)), *parts)


def make_home() -> None:
    os.makedirs(home(), mode=0o700, exist_ok=True)


def is_user_home(folder: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))


def journal(owner_id: str, *parts: str) -> str:
    """What cannot be rebuilt and never goes into git, for a vault or a project."""
    return home("journal", owner_id, *parts)


def state(owner_id: str, *parts: str) -> str:
    """What is safe to delete, for a vault or a project."""
    return home("state", owner_id, *parts)


def template_folders() -> list[str]:
    """In the wheel the templates are inside the package, and in a checkout beside it."""
    package = os.path.dirname(os.path.abspath(__file__))
    return [os.path.join(folder, "templates") for folder in (package, os.path.dirname(package))]


def file_name(text: str) -> str:
    """A safe file name for an outside value, such as a session id or a path."""
    from zlib import crc32

    plain = "".join(char if char.isascii() and char.isalnum() else "-" for char in text[-48:])
    return f"{plain}-{crc32(text.encode(errors='replace')):08x}"


def ancestors(folder: str) -> list[str]:
    """`folder` and each folder above it, nearest first."""
    found = [os.path.realpath(folder)]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def git_common_dir(root: str) -> str | None:
    """The folder that all work trees of one repository share, if `root` is the top of one."""
    git_dir = os.path.join(root, ".git")
    if os.path.isfile(git_dir):
        git_dir = os.path.join(root, read_line(git_dir).removeprefix("gitdir: "))
    if not os.path.isfile(os.path.join(git_dir, "HEAD")):
        return None
    return os.path.realpath(os.path.join(git_dir, read_line(os.path.join(git_dir, "commondir"))))


def work_trees(root: str) -> list[str]:
    """The tops of all the work trees of the repository at `root`, that one first."""
    found = [root]
    if common_dir := git_common_dir(root):
        linked = list_folder(os.path.join(common_dir, "worktrees"))
        dot_gits = [os.path.join(one, read_line(os.path.join(one, "gitdir"))) for one in linked]
        found += [os.path.realpath(os.path.dirname(path)) for path in (common_dir, *dot_gits)]
    return [one for one in dict.fromkeys(found) if git_common_dir(one) == common_dir]


def read_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(8192)).strip()
