"""status, doctor."""

from __future__ import annotations

import os
import sys

import click

from vaultmem.cli.options import format_option
from vaultmem.cli.output import count, print_json, say


@click.command()
@format_option
def status(as_json: bool) -> None:
    """Show the vault, what is in it, and how capture is doing."""
    from vaultmem.workflows.changing import open_current
    from vaultmem.workflows.setup.status import RECALL_DAYS, overview

    space = open_current()
    seen = overview(space)
    if as_json:
        print_json([seen.row()])
        return
    health, use = seen.health, seen.recall
    last = health.last_capture
    counts = [f"{number:,} {name}" for name, number in seen.counts.items() if number]
    privacy = ", privacy mode (local only)" if space.settings.local_only else ""
    failed = f", {health.failed} failed" if health.failed else ""
    lines = {
        "Project": f"{space.project.name} ({space.root})",
        "Vault": str(seen.vault),
        "Memories": ", ".join(counts) or "none yet",
        "Sessions": f"{seen.sessions:,}",
        "Capture": f"{health.capture}, level {space.settings.level}{privacy}",
        "Last capture": f"{last.astimezone():%Y-%m-%d %H:%M}" if last else "never",
        "Queue": count(health.queued, "job") + failed,
        "Summarizer": seen.summarizer,
        "Usage": seen.usage,
        "Model": f"{seen.model} {seen.model_offer}".strip(),
        "Recall": f"spoke on {use.spoke:,} of {count(use.prompts, 'prompt')} and "
        f"{count(use.by_file, 'file')} in {RECALL_DAYS} days, about {use.recall_tokens:,} tokens",
        "Briefs": f"{use.briefs:,} in {RECALL_DAYS} days, about {use.brief_tokens:,} tokens",
        "Collections": f"\n{'':14}".join(seen.collections),
    }
    for label, text in lines.items():
        say(f"{click.style(f'{label:14}', bold=True)}{text}")
    troubles = [problem.text for problem in health.problems]
    if seen.flawed:
        troubles.append(f"{count(seen.flawed, 'note')} cannot be used. `vaultmem doctor` says why.")
    for trouble in troubles:
        say(f"{click.style('Problem'.ljust(14), fg='red', bold=True)}{trouble}")


@click.command()
@format_option
def doctor(as_json: bool) -> None:
    """Check the set-up, and say how to fix what fails.

    It runs the installed hook command, and makes one small call to the summarizer.
    """
    from vaultmem.workflows.setup.doctor import examine

    checks = examine(os.getcwd())
    if as_json:
        print_json(check._asdict() for check in checks)
    else:
        for check in checks:
            mark = click.style("ok  ", fg="green") if check.ok else click.style("FAIL", fg="red")
            say(f"{mark}  {check.check}: {check.detail}")
            if check.fix:
                say(f"      {'' if check.ok else 'Fix: '}{check.fix}")
    if not all(check.ok for check in checks):
        sys.exit(1)
