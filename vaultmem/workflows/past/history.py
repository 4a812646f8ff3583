"""What happened to one decision and to those before and after it, or to the whole vault."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from vaultmem.dates import iso
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, Status
from vaultmem.vault import commits, names, tombstones
from vaultmem.vault.store import Vault
from vaultmem.vault.timeline import ADDED, Step, Timeline
from vaultmem.workflows.curating import holding
from vaultmem.workflows.workspace import Entry, Workspace

#: Changes that say nothing about why, and so have no reason.
_HOUSEKEEPING = ("pinned", "unpinned", "reviewed", "forgotten", "done", "linked")


class Event(NamedTuple):
    #: Empty while its commit waits.
    commit: str
    #: For a new memory, when it was said.
    date: datetime
    change: str
    #: As it was then.
    memory: Memory
    reason: str
    subject: str
    author: str

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def text(self) -> str:
        return self.memory.text

    @property
    def by_hand(self) -> bool:
        return " by hand" in self.subject.partition(":")[0]

    def row(self) -> dict[str, Any]:
        return {
            "commit": self.commit,
            "date": iso(self.date),
            "change": self.change,
            "id": self.id,
            "text": self.text,
            "reason": self.reason,
            "quote": self.memory.quote,
            "status": self.memory.status,
            "subject": self.subject,
            "author": self.author,
            "by_hand": self.by_hand,
        }


def history(space: Workspace, reference: str | None = None, limit: int = 50) -> list[Event]:
    """Newest first: a memory's whole chain, or the last `limit` events of the project's vault."""
    if reference is None:
        timeline = Timeline.current(space.vault)
        known = _knowing(space.vault, timeline)
        return [_event(step, known) for step in timeline.latest(limit)]
    vault, memory = _find(space, reference)
    timeline = Timeline.current(vault)
    known = _knowing(vault, timeline)
    steps: list[Step] = []
    for member in _chain(memory, timeline, known):
        waiting = Step("", member.created, "", "", ADDED, member, number=2**62)
        steps += timeline.of(member.id) or [waiting]
    return [_event(step, known) for step in sorted(steps, key=lambda step: -step.number)]


def diffs(space: Workspace, reference: str) -> list[tuple[Event, str]]:
    """Each commit of one memory, newest first, with a unified diff of its file."""
    from difflib import unified_diff

    from vaultmem.redact import redact

    vault, memory = _find(space, reference)
    timeline = Timeline.current(vault)
    steps = timeline.of(memory.id)
    blobs = [blob for step in steps for blob in (step.old, step.new) if blob]
    lines = {
        blob: redact(data.decode("utf-8-sig", errors="replace"), vault.patterns).splitlines()
        for blob, data in commits.contents(vault.repo, blobs)
    }
    found = []
    for step in steps:
        old, new, path = lines.get(step.old, []), lines.get(step.new, []), step.memory.path
        patch = "\n".join(unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm=""))
        found.append((_event(step, _knowing(vault, timeline)), patch))
    return found


def forgotten(space: Workspace, limit: int = 50) -> list[Event]:
    """The memories that `restore` can bring back, the last forgotten first."""
    steps = [
        step for vault in space.vaults for step in Timeline.current(vault).forgotten("", limit)
    ]
    steps.sort(key=lambda step: step.date, reverse=True)
    return [_event(step, lambda _: None) for step in steps[:limit]]


def find_forgotten(space: Workspace, reference: str) -> tuple[Vault, Step] | None:
    """The last step of the forgotten memory with this id, or this start of one."""
    name = reference.encode(errors="replace").decode().strip().lower()
    start = names.id_ending(name) or (name if name.startswith("m-") else f"m-{name}")
    found = {
        step.memory.id: (vault, step)
        for vault in reversed(space.vaults)
        for step in (Timeline.current(vault).forgotten(start, 10) if len(start) >= 5 else [])
    }
    if len(found) > 1:
        raise VaultmemError(f"{reference!r} fits {', '.join(found)}.", "Give the whole id.")
    buried = (vault.root / tombstones.path_of(start) for vault in space.vaults)
    if not found and names.id_ending(start) == start and any(file.exists() for file in buried):
        raise VaultmemError(
            f"{start} is gone, and git history does not have it.",
            hint="It was purged, or forgotten before it could be committed.",
        )
    return next(iter(found.values()), None)


def _find(space: Workspace, reference: str) -> Entry:
    if not space.lookup(reference) and (lost := find_forgotten(space, reference)):
        return Entry(lost[0], lost[1].memory)
    return holding.find(space, reference)


def _knowing(vault: Vault, timeline: Timeline) -> Callable[[str], Memory | None]:
    """Looks up a memory as it is or, if it was forgotten, as it last was."""

    def known(memory_id: str) -> Memory | None:
        last = (step.memory for step in timeline.of(memory_id)[:1])
        return vault.catalog.memory(memory_id) or next(last, None)

    return known


def _chain(
    start: Memory, timeline: Timeline, known: Callable[[str], Memory | None]
) -> list[Memory]:
    """Every memory that is, or ever was, linked to `start` by replacing or being replaced."""
    members, seen = [start], {start.id, ""}
    for member in members:
        for version in [member, *(step.memory for step in timeline.of(member.id))]:
            for other in [*version.supersedes, version.superseded_by or ""]:
                if other not in seen and (found := known(other)):
                    members.append(found)
                seen.add(other)
    return members


def _event(step: Step, known: Callable[[str], Memory | None]) -> Event:
    memory = step.memory
    reason = "" if step.change in _HOUSEKEEPING else memory.detail
    if step.change == "tagged":
        reason = ", ".join(memory.tags)
    elif step.change == "moved":
        reason = memory.path
    elif step.change == "followed":
        reason = ", ".join(memory.files)
    elif step.change == Status.SUPERSEDED:
        successor = known(memory.superseded_by or "")
        reason = f"Replaced by {successor.id}: {successor.title}" if successor else ""
    # A note with no date of its own is dated when it is read, which is later than its commit.
    date = min(memory.created, step.date) if step.change == ADDED else step.date
    return Event(step.commit, date, step.change, memory, reason, step.subject, step.author)
