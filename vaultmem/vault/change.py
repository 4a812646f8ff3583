"""A change to a vault: the file operations of one commit, done wholly or not at all."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory
from vaultmem.vault import names
from vaultmem.vault.content import MAX_NOTE_BYTES

if TYPE_CHECKING:
    from vaultmem.vault.patch import Value

SUBJECT_LENGTH = 72


class TooLarge(VaultmemError):
    pass


class Write(Struct, tag=True):
    path: str
    #: Redacted already.
    text: str


class Patch(Struct, tag=True):
    path: str
    keys: dict[str, str | None]


class Remove(Struct, tag=True):
    path: str


Operation = Write | Patch | Remove


class Change:
    """With no subject it gets no commit of its own, and goes along with the next one."""

    def __init__(self, subject: str = "", body: str = "", said: datetime | None = None) -> None:
        subject = " ".join(subject.split())
        if len(subject) > SUBJECT_LENGTH:
            subject = subject[: SUBJECT_LENGTH - 1].rstrip() + "…"
        self.message = f"{subject}\n\n{body}".strip() if subject else ""
        #: The commit's author date.
        self.said = said
        self.operations: list[Operation] = []
        #: Files that are committed as they are.
        self.included: list[str] = []

    def write(self, path: str, text: str) -> Change:
        is_note = path.startswith((f"{names.MEMORIES}/", f"{names.SESSIONS}/"))
        if is_note and len(text.encode(errors="replace")) > MAX_NOTE_BYTES:
            raise TooLarge("That text is over the limit of 2 MB a note.", "Shorten it.")
        self.operations.append(Write(path, text))
        return self

    def patch(self, path: str, **keys: Value) -> Change:
        """Set front matter keys. An empty or false value removes its key."""
        from vaultmem.vault.patch import spell

        self.operations.append(Patch(path, {k: spell(v) if v else None for k, v in keys.items()}))
        return self

    def remove(self, path: str) -> Change:
        self.operations.append(Remove(path))
        return self

    def include(self, paths: Iterable[str]) -> Change:
        self.included.extend(paths)
        return self

    def supersede(self, old: Memory, new: Memory) -> Change:
        """Retire `old`. The link back from `new` is the caller's to write."""
        return self.patch(old.path, status="superseded", superseded_by=names.link(new.path))
