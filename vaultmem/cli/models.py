"""models pull."""

from __future__ import annotations

import click

from vaultmem.cli.options import choice
from vaultmem.cli.output import progress_bar, say


@click.group()
def models() -> None:
    """Download the embedding model, or the local summarizer's."""


@models.command()
@click.argument("name", required=False)
@click.option("--lang", type=choice("en", "zh"), help="Default: the vault's language.")
@click.option("--llama", is_flag=True, help="The model for llama.cpp instead.")
def pull(name: str | None, lang: str | None, llama: bool) -> None:
    """Download a model from Hugging Face, even in privacy mode.

    NAME is english, multilingual, an owner/model or a folder. It becomes the embedding_model
    setting of this project or, outside a project, of all.
    """
    from vaultmem.workflows.setup.models import pull_chosen

    with progress_bar() as progress:
        for line in pull_chosen(name, lang, llama, progress):
            say(line)
