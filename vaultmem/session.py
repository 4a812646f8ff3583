"""A session: its turns, and the note that sums it up."""

from __future__ import annotations

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"


class Turn(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One message by the person or the agent. Tool output and the client's text are no turns."""

    #: The same in every copy of the conversation.
    id: str
    role: Role
    #: A paste stays inside its <pasted_content> tags. Empty if the agent only used tools.
    text: str
    #: In UTC.
    time: datetime
    branch: str | None = None
    #: Files that the agent changed in this turn, relative to the folder that it worked in.
    files: tuple[str, ...] = ()


class Digest(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a session note says. It grows with the session, up to a fixed size."""

    title: str = ""
    background: str = ""
    discussion: tuple[str, ...] = ()
    conclusions: tuple[str, ...] = ()
    open_items: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    #: How many of the session's turns it covers.
    turns: int = 0


class SessionNote(Struct, frozen=True, kw_only=True):
    session_id: str
    project: str
    #: When the session began, in UTC.
    date: datetime
    digest: Digest
    agent: str = ""
    #: Relative to the vault. The notes of one month share a path once they are archived.
    path: str = ""
