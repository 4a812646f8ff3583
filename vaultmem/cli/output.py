"""Results go to stdout, and progress and notices to stderr."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from vaultmem.workflows.workspace import Entry

#: A memory is untrusted text, and must not drive the terminal. Only our colours pass.
_CONTROL = re.compile(r"\x1b(?!\[(?:[0-2]|22|3[0-9])m)|[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    click.echo(_CONTROL.sub("", text))


def tell(text: str) -> None:
    click.echo(_CONTROL.sub("", text), err=True)


def print_json(rows: Iterable[object]) -> None:
    from msgspec import json

    click.echo(json.format(json.encode(list(rows)), indent=1))


def print_entries(entries: Iterable[Entry], as_json: bool, own: str = "") -> None:
    """One memory a line. Those from another vault than the one named `own` are labelled."""
    if as_json:
        print_json(entry.row() for entry in entries)
    elif lines := [entry_line(entry, own) for entry in entries]:
        say("\n".join(lines))


def entry_line(entry: Entry, own: str = "") -> str:
    memory = entry.memory
    marks = [
        "" if memory.is_active else memory.status,
        "pinned" if memory.pinned else "",
        "" if memory.origin.is_person else "agent's note",
        entry.vault.name if own and entry.vault.name != own else "",
    ]
    note = f"  [{', '.join(filter(None, marks))}]" if any(marks) else ""
    day = memory.created.astimezone().date()
    return f"{memory.id}  {day}  {memory.type:10}  {memory.title[:300]}{note}"


def tell_rivals(entry: Entry) -> None:
    """Name what a pending memory may replace."""
    for old in filter(None, map(entry.vault.catalog.memory, entry.memory.may_replace)):
        tell(f"It may replace {old.id}: {old.title}\nSettle that with `vaultmem review`.")


def count(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `show(step, done, total)`. Without a terminal, it prints a line at each quarter."""
    if not sys.stderr.isatty():
        shown: dict[str, int] = {}

        def name_step(step: str, done: int, total: int) -> None:
            quarter = 4 * done // max(total, 1)
            is_long = total > 50  # Only then is its start worth a line.
            if quarter != shown.get(step) and (quarter or is_long):
                shown[step] = quarter
                tell(f"{step}: {25 * quarter}%")

        yield name_step
        return
    from rich.console import Console
    from rich.progress import Progress, TaskID

    with Progress(console=Console(stderr=True), transient=True) as bar:
        tasks: dict[str, TaskID] = {}

        def show(step: str, done: int, total: int) -> None:
            if step not in tasks:
                tasks[step] = bar.add_task(step)
            bar.update(tasks[step], completed=done, total=total)

        yield show
