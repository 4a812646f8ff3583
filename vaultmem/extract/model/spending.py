"""Tokens sent to cloud models today, counted for the whole machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from vaultmem import dates, places
from vaultmem.errors import VaultmemError
from vaultmem.files import read_json, write_json


class Usage(msgspec.Struct):
    day: str
    tokens: int = 0
    calls: int = 0


class CapReached(VaultmemError):
    """No failure: the work waits for another day."""


def today() -> Usage:
    day = dates.local_day(dates.now()).isoformat()
    try:
        usage = msgspec.convert(read_json(_path()), Usage)
    except msgspec.ValidationError:
        return Usage(day)
    return usage if usage.day == day else Usage(day)


def reserve(tokens: int, cap: int) -> None:
    """Count a call before it is made, so that workers running together cannot pass the cap."""
    with _counting() as usage:
        if usage.tokens + tokens > cap:
            raise CapReached(
                f"Today's cap of {cap:,} tokens leaves no room for another call "
                f"({usage.tokens:,} used). The rest waits for tomorrow.",
                hint="To go on now, raise `vaultmem config daily_tokens NUMBER`.",
            )
        usage.tokens += tokens
        usage.calls += 1


def settle(reserved: int, used: int) -> None:
    with _counting() as usage:
        usage.tokens = max(used, usage.tokens + used - reserved)


@contextmanager
def _counting() -> Iterator[Usage]:
    from filelock import FileLock

    places.make_home()
    with FileLock(places.home("usage.lock")):
        usage = today()
        yield usage
        write_json(_path(), msgspec.to_builtins(usage))


def _path() -> str:
    # Not under state/: deleting the caches must not reset the cap.
    return places.home("usage.json")
