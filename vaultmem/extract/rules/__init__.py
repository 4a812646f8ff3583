"""The embedded summarizer: no model and no network, only the cues of each language."""

from __future__ import annotations

from vaultmem.config import Level
from vaultmem.extract.digest import Note
from vaultmem.extract.rules.progress import finishes
from vaultmem.extract.rules.reading import candidate, findings, stated_candidate
from vaultmem.extract.summarizer import Request, Summary
from vaultmem.extract.wording import Finding
from vaultmem.memory import Candidate, MemoryType

__all__ = ["Rules", "stated_candidate"]


class Rules:
    def summarize(self, request: Request) -> Summary:
        note = Note(request.digest)
        stored = [m for m in request.known if m.type is MemoryType.TODO and m.is_active]
        candidates: list[Candidate] = []
        finished: list[str] = []
        for turn, found in zip(
            request.turns, findings(request.context, request.turns), strict=True
        ):
            earlier = [m for m in stored if m.created < turn.time and m.turn != turn.id]
            done = finishes(turn.text, [*(m.title for m in earlier), *note.open_items])
            if done:
                finished += [m.id for m in earlier if m.title in done and m.id not in finished]
                # Work that was put off and done within these turns leaves nothing open.
                candidates = [each for each in candidates if each.title not in done]
            kept = [finding for finding in found if _is_kept(finding, request.level)]
            new = [candidate(finding, turn, request.session) for finding in kept]
            note.add(turn, new, done)
            candidates += new
        return Summary(candidates=candidates, digest=note.digest(), finished=finished)


def _is_kept(finding: Finding, level: Level) -> bool:
    if level is Level.EXPLICIT:
        return finding.explicit
    return level is Level.AGGRESSIVE or not finding.minor
