"""One page of a list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import ceil
from typing import Generic, NamedTuple, TypeVar

PAGE_SIZE = 30

T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    rows: Sequence[T]
    #: From 1.
    number: int
    #: The rows of all pages.
    total: int
    size: int = PAGE_SIZE

    @property
    def last(self) -> int:
        return max(1, ceil(self.total / self.size))


def page(
    total: int, number: int, read: Callable[[int, int], Sequence[T]], size: int = PAGE_SIZE
) -> Page[T]:
    """`read` takes a limit and an offset. A number past either end gives the nearest page."""
    number = max(1, min(number, Page((), 1, total, size).last))
    return Page(read(size, (number - 1) * size), number, total, size)


def page_of(rows: Sequence[T], number: int, size: int = PAGE_SIZE) -> Page[T]:
    return page(len(rows), number, lambda limit, offset: rows[offset : offset + limit], size)
