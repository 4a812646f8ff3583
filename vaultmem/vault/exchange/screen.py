"""Which of a remote's files may be written to disk, which stay in git only, and which go."""

from __future__ import annotations

import os
import re
from pathlib import Path

from vaultmem.vault import markdown, names, purges
from vaultmem.vault.exchange.trees import File

#: Notes, and attachments that no program runs or takes settings from.
_INERT = re.compile(r".*\.(md|base|canvas|png|jpe?g|gif|webp|pdf)", re.I | re.S)
_RECORD = re.compile(rf"{names.FORGOTTEN}/m-[0-9a-z]{{10}}|{purges.PATH.pattern}")
#: An agent loads these, and whatever they import, when the vault is inside its project.
_INSTRUCTIONS = re.compile(r"(claude|agents|gemini)(\.\w+)?\.md", re.I)
#: Windows and macOS read several spellings as .git, .gitattributes or .gitmodules.
_GITS_OWN = re.compile(r"\.git(attributes|modules)?([ .]*|:.*)|(gi\w{1,4})~\d+[ .]*", re.I)
_ODD = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_FOLDERS = {
    *(names.MEMORIES, names.FORGOTTEN, names.SESSIONS, names.ARCHIVE, names.SUMMARIES),
    *(names.REPORTS, names.DECISIONS_PAGE.partition("/")[0], names.PURGED),
}
LONGEST_NAME, LONGEST_PATH = 255, 700


def is_record(path: str) -> bool:
    """Whether it is a tombstone, or the record of a purge."""
    return bool(_RECORD.fullmatch(path))


def belongs_on_disk(path: str) -> bool:
    """Whether a remote may write or delete the file at `path`."""
    if path == names.MANIFEST or is_record(path):
        return True
    is_hidden = "/." in f"/{path}" or _INSTRUCTIONS.fullmatch(path.rpartition("/")[2])
    return bool(_INERT.fullmatch(path)) and not is_hidden and _is_plain(path)


def objection(root: Path, path: str, file: File, content: bytes | None) -> str:
    """Why a file that arrives may not even stay in the vault's tree, or nothing if it may."""
    if not file.is_regular:
        return "it is a link or a submodule"
    if not _is_plain(path):
        return "its path is not allowed"
    if is_in_the_way(root, path):
        return "a folder or a link is in its place"
    if belongs_on_disk(path) and content is None:
        return "it is over the limit of 2 MB a note"
    if content and path.lower().endswith(".md") and markdown.conflict_line(content):
        return "it has conflict markers"
    return ""


def _is_plain(path: str) -> bool:
    *folders, name = parts = path.split("/")
    if _ODD.search(path) or len(path.encode()) > LONGEST_PATH:
        return False
    # A file must not take the name of a folder that vaultmem will need, nor the other way round.
    if parts[0].lower() in _FOLDERS and "." not in name and not is_record(path):
        return False
    if any(_INERT.fullmatch(part) for part in folders) or is_record("/".join(folders[:2])):
        return False
    return all(
        part.strip(". ") and len(part.encode()) <= LONGEST_NAME and not _GITS_OWN.fullmatch(part)
        for part in parts
    )


def is_in_the_way(root: Path, path: str) -> bool:
    at, (*folders, name) = os.fspath(root), path.split("/")
    for folder in folders:
        at = os.path.join(at, folder)
        if os.path.islink(at) or os.path.isfile(at):
            return True
    at = os.path.join(at, name)
    return os.path.islink(at) or os.path.isdir(at)
