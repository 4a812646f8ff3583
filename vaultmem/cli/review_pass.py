"""The keyboard pass of `review`. Each answer is a commit, so leaving early loses nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import click

from vaultmem.cli.editor import edit_memory
from vaultmem.cli.output import entry_line, say
from vaultmem.errors import VaultmemError
from vaultmem.memory import MemoryType
from vaultmem.workflows.curating import labels, review
from vaultmem.workflows.curating.forget import forget
from vaultmem.workflows.curating.merge import merge
from vaultmem.workflows.curating.review import Item, Reason
from vaultmem.workflows.workspace import Workspace

LONGEST = 1500
QUIT, SKIPPED = "quit", "skipped"
#: Space, Enter and the right arrow skip; Escape leaves.
ALIASES = {" ": "s", "\r": "s", "\n": "s", "\x1b[C": "s", "\x1b": "q"}


def go_through(space: Workspace, items: Sequence[Item]) -> None:
    tally: Counter[str] = Counter()
    keys = _Keys()
    try:
        for number, item in enumerate(items, 1):
            outcome = _ask(space, item, f"{number}/{len(items)}", keys)
            if outcome == QUIT:
                break
            if outcome:
                tally[outcome] += 1
    except (KeyboardInterrupt, EOFError, click.Abort):
        say()
    summary = ", ".join(f"{number} {outcome}" for outcome, number in tally.items())
    say(f"\nReviewed: {summary or 'nothing'}.")


class _Keys:
    """One key at a time, though a quick typist's may arrive together."""

    def __init__(self) -> None:
        self._waiting: list[str] = []

    def next(self) -> str:
        if not self._waiting:
            typed = click.getchar()
            is_one_key = typed.startswith("\x1b")  # An arrow is several characters.
            self._waiting = [typed] if is_one_key else list(typed or "q")
        key = self._waiting.pop(0)
        return ALIASES.get(key, key.lower())

    def line(self, question: str) -> str:
        self._waiting.clear()  # They were typed for the answer, and must not act as keys.
        return str(click.prompt(question, default="", show_default=False)).strip()


def _ask(space: Workspace, item: Item, place: str, keys: _Keys) -> str:
    """Show the item until a key settles it. Empty if an earlier answer has."""
    while current := item.as_it_stands():
        choices = _choices(current)
        _show(space, current, place, choices)
        while (key := keys.next()) not in choices:
            pass
        try:
            if outcome := _act(space, current, key, keys):
                return outcome
        except VaultmemError as error:
            say(click.style(error.text, fg="red"))
        except click.ClickException as error:  # The editor failed.
            say(click.style(error.format_message(), fg="red"))
    return ""


def _choices(item: Item) -> dict[str, str]:
    memory = item.entry.memory
    choices = {
        "k": "keep, and retire the other" if item.may_retire else "keep",
        "b": "both stand" if item.may_retire else "",
        "d": "done" if memory.type is MemoryType.TODO else "",
        "e": "edit",
        "t": "tag",
        "p": "unpin" if memory.pinned else "pin",
        "m": "merge",
        "f": "forget",
        "s": "skip",
        "q": "quit",
    }
    return {key: label for key, label in choices.items() if label}


def _show(space: Workspace, item: Item, place: str, choices: dict[str, str]) -> None:
    memory = item.entry.memory
    say("\n" + click.style(f"{place}  {item.reason}: {item.why}", fg="yellow"))
    say(click.style(entry_line(item.entry, space.vault.name), bold=True))
    lines = [
        memory.detail[:LONGEST],
        f"> {memory.quote[:LONGEST]}" if memory.quote else "",
        f"Tags: {', '.join(memory.tags)}" if memory.tags else "",
        f"Files: {', '.join(memory.files)}" if memory.files else "",
    ]
    label = "Repeats" if item.reason is Reason.DUPLICATE else "May replace"
    lines += [f"{label} {other.id}: {other.title[:300]}" for other in item.others]
    for line in "\n".join(filter(None, lines)).splitlines():
        say(f"  {line}")
    say("  ".join(f"[{click.style(key, bold=True)}] {label}" for key, label in choices.items()))


def _act(space: Workspace, item: Item, key: str, keys: _Keys) -> str:
    """What became of the item, or nothing if it is still to be settled."""
    memory = item.entry.memory
    match key:
        case "k" | "b":
            review.keep(space, memory.id, retire=key == "k")
            return "kept"
        case "d":
            review.done(space, memory.id)
            return "done"
        case "f":
            forget(space, memory.id)
            say(f"Forgot it. Undo with `vaultmem restore {memory.id}`.")
            return "forgotten"
        case "m":
            is_repeat = item.reason is Reason.DUPLICATE and item.others
            into = item.others[0].id if is_repeat else keys.line("Merge it into (id)")
            if into:
                merge(space, memory.id, into)
                return "merged"
        case "t":
            words = keys.line("Tags (-tag removes one)").split()
            if added := [word for word in words if not word.startswith("-")]:
                labels.tag(space, memory.id, added)
            if removed := [word[1:] for word in words if word.startswith("-")]:
                labels.tag(space, memory.id, removed, remove=True)
        case "p":
            labels.pin(space, memory.id, not memory.pinned)
        case "e":
            edit_memory(space, memory.id)
        case _:
            return QUIT if key == "q" else SKIPPED
    return ""
