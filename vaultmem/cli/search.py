"""search, reindex."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import TYPES, Moment, choice, format_option, open_space, since_option
from vaultmem.cli.output import count, print_json, say, tell

if TYPE_CHECKING:
    from datetime import datetime

    from vaultmem.recall.hits import Hit

MODES = ("hybrid", "keyword", "semantic")
LAYERS = ("memory", "session", "raw")


# A query such as "-Wall" or "--force" is a query, so this command has no short options.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@click.option("--mode", type=choice(*MODES), default="hybrid", help="Default: hybrid.")
@click.option("--limit", type=click.IntRange(min=1), default=10, metavar="N", help="Default: 10.")
@click.option("--type", "types", type=choice(*TYPES), multiple=True, help="Only such memories.")
@click.option("--tag", "tags", multiple=True, help="May be repeated; all must match.")
@click.option("--layer", "layers", type=choice(*LAYERS), multiple=True, help="May be repeated.")
@since_option
@click.option("--until", type=Moment(end=True), help="Up to the end of that day.")
@click.option("--all-projects", is_flag=True, help="Every project that is not in privacy mode.")
@click.option("--context", is_flag=True, help="Print a block to paste into a prompt.")
@click.option(
    "--budget",
    type=click.IntRange(min=100),
    metavar="TOKENS",
    help="The most that the block may take. Default: 2000. Implies --context.",
)
@format_option
def search(
    query: tuple[str, ...],
    mode: str,
    limit: int,
    types: tuple[str, ...],
    tags: tuple[str, ...],
    layers: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    all_projects: bool,
    context: bool,
    budget: int | None,
    as_json: bool,
) -> None:
    """Search memories, session notes and raw turns.

    Words in double quotes must occur in a row. A date, such as "last week", lifts the hits from
    those days.
    """
    text = _query_text(query)
    if as_json and (context or budget):
        raise click.UsageError("--context prints text, so it cannot go with --format json.")
    from vaultmem.workflows.finding.search import Filters, Searcher, any_project

    space = (any_project() if all_projects else None) or open_space()
    filters = Filters.of(types=types, tags=tags, layers=layers, since=since, until=until)
    hits, notices = Searcher(space).search(
        text, mode=mode, limit=limit, filters=filters, all_projects=all_projects
    )
    for notice in notices:
        tell(notice)
    own = "" if all_projects else space.vault.name
    if as_json:
        print_json(hit.row() for hit in hits)
    elif not hits:
        tell("Nothing found.")
    elif context or budget:
        from vaultmem.render.hits import context_block

        say(context_block(hits, budget or 2000, own))
    else:
        say("\n".join(hit_lines(hit, own) for hit in hits))


@click.command()
def reindex() -> None:
    """Build the search index again from the files."""
    from vaultmem.workflows.finding.search import Layer, reindex

    for name, counts in reindex(open_space()).items():
        say(
            f"Indexed {name}: {count(counts[Layer.MEMORY], 'memory')}, "
            f"{count(counts[Layer.SESSION], 'session note')} "
            f"and the raw turns of {count(counts[Layer.RAW], 'session')}."
        )


def hit_lines(hit: Hit, own: str) -> str:
    from vaultmem.dates import local_day
    from vaultmem.render.hits import kind, marks

    name = hit.id if hit.type else hit.id[:8]
    title = "" if hit.type else click.style(f"  {hit.title[:80]}", dim=True)
    note = f"  [{', '.join(found)}]" if (found := marks(hit, own)) else ""
    text, highlights = hit.snippet()
    for start, end in reversed(highlights):
        text = text[:start] + click.style(text[start:end], fg="yellow", bold=True) + text[end:]
    return f"{name:12}  {local_day(hit.date)}  {kind(hit)}{note}{title}\n    {text}"


def _query_text(words: tuple[str, ...]) -> str:
    context = click.get_current_context()
    if words == ("-h",):
        say(context.get_help())
        context.exit()
    # Beside other words it is more likely a mistyped option.
    if len(words) > 1 and (unknown := [w for w in words if w.startswith("--") and " " not in w]):
        raise click.UsageError(f"No such option: {unknown[0]}. To search for it, quote the query.")
    return " ".join(words)
