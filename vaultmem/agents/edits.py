"""Changes to other programs' settings files: all are worked out before any is written.

Removing an entry also removes each table, file and folder that it leaves empty, except those that
were there, and empty, before `init`. Those are remembered in the vaultmem home.
"""

from __future__ import annotations

import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from vaultmem import places
from vaultmem.agents import json_text, toml_text
from vaultmem.errors import VaultmemError
from vaultmem.files import read_json, write_file, write_json

BOM = "\ufeff"


class Edits:
    def __init__(self) -> None:
        #: Facts that `uninstall` needs and that the files cannot tell.
        self.marks: set[str] = set(read_json(_marks_path()).get("marks", []))
        self._marks_before = set(self.marks)
        self._before: dict[Path, str | None] = {}
        self._after: dict[Path, str | None] = {}

    @property
    def changed(self) -> list[Path]:
        return [path for path, text in self._after.items() if text != self._before[path]]

    def is_new(self, path: Path) -> bool:
        return path in self.changed and self._before[path] is None

    def text(self, path: Path) -> str | None:
        if path not in self._after:
            if path.exists() and not path.is_file():
                _refuse(path, "it is not a file")
            found = path.read_bytes().decode(errors="surrogateescape") if path.exists() else None
            self._before[path] = self._after[path] = found
        return self._after[path]

    def put(self, path: Path, text: str) -> None:
        """Set the file's text. A file that is left empty goes, unless it began so."""
        before = self.text(path)
        if text == (before or ""):
            return
        if before is None and path.parent.is_dir() and not any(path.parent.iterdir()):
            self.marks.add(str(path.parent))
        elif before is not None and _is_blank(before):
            self.marks.add(str(path))
        stays = not _is_blank(text) or self.take(str(path)) or path.is_symlink()
        self._after[path] = text if stays else None

    def take(self, mark: str) -> bool:
        """Say whether `mark` was set, and clear it."""
        was_set = mark in self.marks
        self.marks.discard(mark)
        return was_set

    @contextmanager
    def document(self, path: Path) -> Iterator[Document]:
        """A JSON or TOML file, to change in place."""
        whole = self.text(path) or ""
        bom = BOM if whole.startswith(BOM) else ""
        text = whole.removeprefix(BOM)
        document = Document(self, path, _parse(path, text))
        yield document
        if document.data == _parse(path, text):
            return
        if path.suffix == ".toml":
            try:
                self.put(path, bom + toml_text.rewrite(text, document.data))
            except ValueError:
                _refuse(path, "each MCP server needs a [table] of its own, with a key on one line")
        else:
            self.put(path, bom + json_text.rewrite(text if text.strip() else "{}\n", document.data))

    def check(self) -> None:
        for path in self.changed:
            target = Path(os.path.realpath(path))
            folder = next(parent for parent in target.parents if parent.exists())
            if not folder.is_dir():
                _refuse(path, f"{folder} is not a folder")
            if not all(os.access(one, os.W_OK) for one in (target, folder) if one.exists()):
                _refuse(path, "it is read-only")

    def write(self) -> None:
        self.check()
        for path in self.changed:
            text = self._after[path]
            if text is not None:
                write_file(os.path.realpath(path), text.encode(errors="surrogateescape"))
                # Clients go on to keep account details and keys in the user's own files.
                if self.is_new(path) and path.parent == Path.home():
                    path.chmod(0o600)
                continue
            path.unlink()
            folder = path.parent
            is_empty = not any(folder.iterdir()) and not folder.is_symlink()
            if is_empty and not self.take(str(folder)) and folder.name in (".claude", ".codex"):
                folder.rmdir()
        if self.marks != self._marks_before:
            places.make_home()
            write_json(_marks_path(), {"marks": sorted(self.marks)})


class Document:
    def __init__(self, edits: Edits, path: Path, data: dict[str, Any]) -> None:
        self.edits, self.path, self.data = edits, path, data

    def get(self, *keys: str, kind: type = dict) -> Any:
        """The table or list at `keys`, or a new empty one that is not in the document."""
        found: Any = self.data
        for depth, key in enumerate(keys, 1):
            expected = kind if depth == len(keys) else dict
            found = found.get(key, expected())
            if not isinstance(found, expected):
                name = "a list" if expected is list else "an object"
                _refuse(self.path, f"{'.'.join(keys[:depth])} should be {name}")
        return found

    def make(self, *keys: str, kind: type = dict) -> Any:
        """The table or list at `keys`, which is added if missing."""
        self.get(*keys, kind=kind)
        found: Any = self.data
        for depth, key in enumerate(keys, 1):
            if key not in found:
                found[key] = kind() if depth == len(keys) else {}
            elif not found[key]:
                self.edits.marks.add(self.mark(*keys[:depth]))
            found = found[key]
        return found

    def prune(self, *keys: str) -> None:
        """After a removal at `keys`, drop what it has left empty."""
        for depth in range(len(keys), 0, -1):
            parent, key = self.get(*keys[: depth - 1]), keys[depth - 1]
            if parent[key] or self.edits.take(self.mark(*keys[:depth])):
                return
            del parent[key]

    def mark(self, *keys: str) -> str:
        return json.dumps([str(self.path), *keys])


def read_document(path: Path) -> Document:
    edits = Edits()
    return Document(edits, path, _parse(path, (edits.text(path) or "").removeprefix(BOM)))


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        text.encode()
        if path.suffix == ".toml":
            return tomllib.loads(text)
        data = json.loads(text, parse_constant=int) if text.strip() else {}  # NaN is not JSON.
    except UnicodeError:
        _refuse(path, "it is not UTF-8")
    except (ValueError, RecursionError) as error:
        _refuse(path, f"it is not valid {path.suffix[1:].upper()} ({error})")
    if not isinstance(data, dict):
        _refuse(path, "it should hold one JSON object")
    return data


def _is_blank(text: str) -> bool:
    return text.removeprefix(BOM).strip() in ("", "{}")


def _refuse(path: Path, why: str) -> NoReturn:
    raise VaultmemError(
        f"Cannot use {path}: {why}. Nothing was changed.",
        hint="Correct that file, then run the command again.",
    ) from None


def _marks_path() -> str:
    return places.home("installed.json")
