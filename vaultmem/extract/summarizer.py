"""What every summarizer is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from vaultmem.config import Language, Level
from vaultmem.memory import Candidate, Memory
from vaultmem.session import Digest, Turn


class Request(Struct, frozen=True, kw_only=True):
    session: str
    #: The new turns, redacted.
    turns: Sequence[Turn]
    #: The few turns before them, which were read already: a "yes" needs its proposal.
    context: Sequence[Turn] = ()
    #: The session's note so far.
    digest: Digest = Digest()
    #: Stored memories that the turns may replace or finish.
    known: Sequence[Memory] = ()
    level: Level = Level.BALANCED
    language: Language = "en"


class Summary(Struct, frozen=True, kw_only=True):
    candidates: Sequence[Candidate]
    #: The request's digest, extended by the new turns.
    digest: Digest
    #: Ids of the known open items that these turns finished.
    finished: Sequence[str] = ()
