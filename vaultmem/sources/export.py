"""Our own export: JSON Lines, each with one file of the vault or one raw turn."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from vaultmem.errors import VaultmemError
from vaultmem.session import Turn
from vaultmem.vault.manifest import FORMAT

MOST_LINE_BYTES = 64 * 1024 * 1024


class Line(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What `import` needs of a line. For other readers it has the keys of `--format json` too."""

    vaultmem: int
    kind: Literal["memory", "session", "archive", "tombstone", "turn"]
    #: Its path in the vault, and its whole text.
    file: str = ""
    content: str = ""
    created: datetime | None = None
    session: str | None = None
    agent: str = ""
    raw: Turn | None = None


def is_export(file: Path) -> bool:
    with file.open("rb") as opened:
        return bool(re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"vaultmem":\s*\d', opened.read(64)))


def read(file: Path, unreadable: list[str]) -> Iterator[Line]:
    with file.open(encoding="utf-8-sig", errors="replace", newline="\n") as opened:
        for number, text in enumerate(iter(lambda: opened.readline(MOST_LINE_BYTES), ""), 1):
            if not text.strip():
                continue
            try:
                line = msgspec.json.decode(text, type=Line)
            except (msgspec.DecodeError, RecursionError):
                unreadable.append(f"{file}, line {number}: it is not a line of an export")
                continue
            if line.vaultmem > FORMAT:
                raise VaultmemError(f"{file} is from a newer vaultmem.", "Upgrade vaultmem.")
            yield line
