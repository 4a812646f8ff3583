"""The embedded summarizer: no model and no network, only the cues of each language."""

from __future__ import annotations

from vaultmem.config import Level
from vaultmem.extract.digest import Note
from vaultmem.extract.rules.exchange import in_exchange
from vaultmem.extract.rules.progress import OpenItems
from vaultmem.extract.rules.reading import candidate, findings, stated_candidate
from vaultmem.extract.summarizer import Request, Summary
from vaultmem.extract.wording import Finding
from vaultmem.memory import Candidate, Claim, MemoryType
from vaultmem.session import Turn

__all__ = ["Rules", "stated_candidate"]


class Rules:
    def summarize(self, request: Request) -> Summary:
        note = Note(request.digest, request.context)
        stored = [m for m in request.known if m.type is MemoryType.TODO and m.is_active]
        open_items = OpenItems(memory.title for memory in stored)
        for turn in request.context:
            open_items.finished_by(turn)
        candidates: list[Candidate] = []
        last_done: dict[str, Turn] = {}
        read = findings(request.context, request.turns)
        for at, (turn, found) in enumerate(zip(request.turns, read, strict=True)):
            open_items.add(note.open_before(turn))
            done = open_items.finished_by(turn)
            last_done |= dict.fromkeys(done, turn)
            kept = [finding for finding in found if _is_kept(finding, request.level)]
            new = [candidate(finding, turn, request.session) for finding in kept]
            note.add(turn, new, done)
            candidates += in_exchange(new, request, at)

        def is_done(item: Claim) -> bool:
            report = last_done.get(item.title) if item.type is MemoryType.TODO else None
            return report is not None and report.time >= item.created and report.id != item.turn

        return Summary(
            # Work that was put off and done within these turns leaves nothing open.
            candidates=[each for each in candidates if not is_done(each)],
            digest=note.digest(),
            finished=[memory.id for memory in stored if is_done(memory)],
        )


def _is_kept(finding: Finding, level: Level) -> bool:
    if level is Level.EXPLICIT:
        return finding.explicit
    return level is Level.AGGRESSIVE or not finding.minor
