"""SessionStart: hand over the ready-made brief, and say what went wrong in the background."""

from __future__ import annotations

from vaultmem import injections, problems, queue, ready
from vaultmem.errors import explain
from vaultmem.hooks.news import announce
from vaultmem.hooks.payload import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vaultmem.projects import Project

#: Seconds to spend on a brief that is out of date, before the old one is used.
DEADLINE = 8


def on_start(
    payload: dict[str, Any], project: Project, values: dict[str, Any], agent: str
) -> tuple[str, str]:
    """What the model gets, and what the user is told."""
    session, source = str(payload.get("session_id") or ""), payload.get("source")
    start = ready.load(project, agent)
    if not start or _is_capturing(project, source) or not start.is_current(project, values):
        try:
            start = within(DEADLINE, lambda: _prepare(project, values, agent))
        except TimeoutError:  # The worker, which starts next, finishes it.
            if not start:
                ready.ask_for(project, agent)
            elif start.basis != ready.basis(project, values):
                start = None
        except Exception as error:
            problems.record(project.id, "brief", explain(error, "The brief is out of date."))
    failures = problems.current(project.id, *(start.vault_ids if start else ()))
    message = "\n".join(f"vaultmem: {failure.text}" for failure in failures[:3])
    if not start:
        return "", message
    resumed = source == "resume"  # Its context is still there.
    if not resumed:
        injections.record(project.id, session, injections.BRIEF, start.ids, start.chars)
    if news := announce(project.id, start.arrivals):
        message = f"{message}\nvaultmem: {news}".strip()
    parts = [start.brief, "" if resumed else start.recap, news]
    return "\n\n".join(filter(None, parts)), message


def _is_capturing(project: Project, source: object) -> bool:
    """Whether the last session's final words may still be on their way into the vault."""
    # After /clear or a compaction, the Stop before it has taken care of them.
    events = ("Stop",) if source in ("clear", "compact") else ("Stop", "SessionEnd")
    return any(job.event in events and not job.tries for job in queue.jobs(project.id))


def _prepare(project: Project, values: dict[str, Any], agent: str) -> ready.Start:
    from vaultmem.workflows.briefs.starting import prepare_start

    return prepare_start(project, values, agent)
