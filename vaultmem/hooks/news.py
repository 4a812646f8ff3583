"""Announce, once in each project, what colleagues have added."""

from __future__ import annotations

from vaultmem import places
from vaultmem.files import read_json, write_json

SHOWN = 5


def announce(project_id: str, arrivals: dict[str, str]) -> str:
    """`arrivals` has a ready-made line for each memory that came lately, oldest first."""
    if not arrivals:
        return ""
    path = places.state(project_id, "announced.json")
    told = read_json(path).get("ids", [])
    new = [line for memory_id, line in arrivals.items() if memory_id not in told]
    if not new:
        return ""
    write_json(path, {"ids": list(arrivals)})
    more = ["- and more: `vaultmem memories` lists them"] if len(new) > SHOWN else []
    lines = [f"- {line}" for line in reversed(new[-SHOWN:])]
    return "\n".join(["New from your team since the last session:", *lines, *more])
