"""A memory, and a candidate for one."""

from __future__ import annotations

import re
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

MEMORY_ID = re.compile(r"m-[0-9a-z]{10}")


class MemoryType(StrEnum):
    DECISION = "decision"
    CONVENTION = "convention"
    PREFERENCE = "preference"
    GOTCHA = "gotcha"
    FACT = "fact"
    TODO = "todo"


class Status(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    PENDING = "pending"
    DONE = "done"


class Origin(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    MANUAL = "manual"
    IMPORT = "import"

    @property
    def is_person(self) -> bool:
        return self is not Origin.ASSISTANT


class Claim(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What was settled, and the evidence for it."""

    #: One line that stands alone.
    title: str
    #: The reason, or anything else under the title.
    detail: str = ""
    quote: str = ""
    type: MemoryType = MemoryType.FACT
    origin: Origin = Origin.MANUAL
    #: When it was said, in UTC.
    created: datetime
    session: str | None = None
    #: The turn that it came from or, for an import, a stable key of its source.
    turn: str | None = None
    tags: tuple[str, ...] = ()
    #: Project files that it names, relative to the work tree, with forward slashes.
    files: tuple[str, ...] = ()
    branch: str | None = None
    #: The tool or file that it was imported from.
    source: str | None = None

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.detail}" if self.detail else self.title


class Candidate(Claim, frozen=True, kw_only=True):
    """A claim on its way into the vault, with what the conversation says about its fate."""

    #: The user asked for it to be remembered.
    explicit: bool = False
    #: Ids of the memories that a person or a model says it replaces.
    replaces: tuple[str, ...] = ()
    #: It was worded as a change of course.
    reverses: bool = False
    #: What that wording gives up, such as "yarn" in "pnpm instead of yarn".
    gives_up: tuple[str, ...] = ()
    #: The words that led to it, such as a complaint or a proposal, and how the agent answered.
    occasion: str = ""
    reply: str = ""
    #: Sentences next to it that may be its reason. They help to reconcile it, and are not stored.
    remarks: str = ""
    #: The user said that it holds in every project.
    everywhere: bool = False
    #: The extractor is unsure of it, so it waits for review.
    doubtful: bool = False


class Memory(Claim, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    #: Relative to the vault, with forward slashes. Empty until it is stored.
    path: str = ""
    status: Status = Status.ACTIVE
    pinned: bool = False
    supersedes: tuple[str, ...] = ()
    superseded_by: str | None = None
    #: What it will supersede once a person confirms it.
    may_replace: tuple[str, ...] = ()
    #: When an open item was finished, or a memory was retired with no successor to date it.
    closed: datetime | None = None
    #: When a person last kept it in review.
    reviewed: datetime | None = None
    #: Who shared it with a team.
    author: str | None = None
    #: The values of the front matter keys that are its owner's own. They are searched too.
    properties: str = ""

    @property
    def is_active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def is_retired(self) -> bool:
        """It was replaced or finished. One that waits for review is neither this nor active."""
        return self.status in (Status.SUPERSEDED, Status.DONE)
