"""recall."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import format_option, open_space
from vaultmem.cli.output import entry_line, print_json, say, tell

if TYPE_CHECKING:
    from vaultmem.workflows.finding.offering import Verdict


# A prompt may start with a hyphen, so this command has no short options.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("prompt", nargs=-1, required=True)
@click.option("--explain", is_flag=True, help="Say why each near memory was or wasn't chosen.")
@click.option("--limit", type=click.IntRange(0, 50), metavar="N", help="Default: recall_limit.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Default: recall_threshold.")
@click.option("--after", "previous", default="", metavar="PROMPT", help="The prompt before this.")
@format_option
def recall(
    prompt: tuple[str, ...],
    explain: bool,
    limit: int | None,
    threshold: float | None,
    previous: str,
    as_json: bool,
) -> None:
    """Print the memories that a prompt would bring up.

    A PROMPT of - is read from stdin.
    """
    from vaultmem.workflows.finding.recall import recall_once

    text = sys.stdin.read() if prompt == ("-",) else " ".join(prompt)
    space = open_space()
    recalled = recall_once(
        space, text, previous=previous, limit=limit, threshold=threshold, explain=explain
    )
    if as_json:
        print_json(one.row() for one in (recalled.verdicts if explain else recalled.entries))
    elif explain:
        for verdict in recalled.verdicts:
            say(_explained(verdict, space.vault.name))
    elif recalled.text:
        say(recalled.text)
    if not recalled.text and not as_json:
        tell("No memory bears on this prompt.")
    for notice in recalled.notices:
        tell(notice)


def _explained(verdict: Verdict, own: str) -> str:
    lines = [click.style(entry_line(verdict.entry, own), bold=verdict.chosen)]
    if why := verdict.reasons:
        words, subjects = (
            f" ({', '.join(shared[:8])})" if shared else ""
            for shared in (why.shared_words, why.shared_subjects)
        )
        outcome = verdict.outcome if verdict.chosen else f"not chosen: {verdict.outcome}"
        lines.append(f"  confidence {why.confidence:.2f}, {outcome}")
        lines.append(
            f"  words {why.by_words:.2f}{words} + subjects {why.by_subjects:.2f}{subjects}"
            f" + meaning {why.by_meaning:.2f}, against a bar of {why.bar:.2f}"
        )
    return "\n".join(lines)
