"""Which memories a list holds, as a condition on the catalog: a page then costs only its rows."""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct

from vaultmem.memory import MemoryType, Status

#: When a retired memory stopped standing: when its successor was said, or when it was closed.
_ENDED = """+status IN ('superseded', 'done')
  AND coalesce((SELECT created FROM files AS next WHERE next.id = files.successor), closed)"""


class Selection(Struct, frozen=True, kw_only=True):
    id: str | None = None
    status: Status | None = None
    #: Any one of them; none means all.
    types: tuple[MemoryType, ...] = ()
    #: All of them.
    tags: tuple[str, ...] = ()
    since: datetime | None = None
    before: datetime | None = None
    #: Only what had been said by this moment, and was not yet replaced or finished.
    standing_at: datetime | None = None
    #: Only what had been replaced or finished by this moment.
    ended_by: datetime | None = None

    def where(self) -> tuple[str, list[object]]:
        conditions = ["created IS NOT NULL"]
        values: list[object] = []
        if self.id:
            conditions.append("id = ?")
            values.append(self.id)
        # The plus signs keep SQLite on the index that holds every column and is in date order.
        if self.status:
            conditions.append("+status = ?")
            values.append(self.status)
        if self.types:
            conditions.append(f"+type IN ({', '.join('?' * len(self.types))})")
            values += self.types
        for tag in self.tags:
            conditions.append("instr(tags, ?)")
            values.append(tag_column((tag,)))
        for condition, moment in (("created >= ?", self.since), ("created < ?", self.before)):
            if moment:
                conditions.append(condition)
                values.append(moment.timestamp())
        if self.standing_at:
            conditions.append(f"created <= ? AND (+status = 'active' OR {_ENDED} > ?)")
            values += [self.standing_at.timestamp()] * 2
        if self.ended_by:
            conditions.append(f"{_ENDED} <= ?")
            values.append(self.ended_by.timestamp())
        return " AND ".join(conditions), values


def tag_column(tags: tuple[str, ...]) -> str:
    """Each tag between two line ends, so that one is never found inside another."""
    return "\n".join(["", *tags, ""])
