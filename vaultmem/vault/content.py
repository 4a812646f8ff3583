"""What a file of the vault turned out to hold."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from vaultmem.memory import Memory
from vaultmem.session import SessionNote

MAX_NOTE_BYTES = 2 * 1024 * 1024

#: None is any other note: a generated page, or the owner's own.
Content = Memory | list[SessionNote] | None


class Flaw(StrEnum):
    #: Left untouched, unread and uncommitted.
    UNREADABLE = "unreadable"
    #: Read without the secret, and not committed.
    SECRET = "secret"
    #: Read and committed, with a default in place of a value.
    DOUBTFUL = "doubtful"


class Reading(NamedTuple):
    content: Content
    flaw: Flaw | None = None
    cause: str = ""


def line_end(text: str) -> str:
    """How the lines of someone's file end, so that what is added to it matches."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
