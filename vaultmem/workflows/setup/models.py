"""Getting the embedding model onto this machine, and saying which one is in use."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from vaultmem import config, projects
from vaultmem.config import Settings
from vaultmem.errors import VaultmemError, explain
from vaultmem.index import models
from vaultmem.index.hub import Progress

#: How many texts are looked at to tell which languages a vault is in.
SAMPLE = 500


class Description(Struct, frozen=True):
    #: None if search and recall have only keywords.
    name: str | None
    line: str
    #: What the user could do to have more of their text understood, if anything.
    offer: str = ""


def pull(
    settings: Settings,
    language: str,
    progress: Progress | None = None,
    texts: Iterable[str] = (),
) -> models.Model:
    """Download and prepare the chosen model, keeping the scripts that `texts` are written in."""
    from vaultmem.index.embedding import scripts_in

    names = models.candidates(settings.embedding_model, language)
    scripts = {s for text in islice(texts, SAMPLE) for s, _ in scripts_in(text).most_common(1)}
    # Projects share a model, so one project's pull must not drop another's scripts.
    earlier = [model.scripts for model in map(models.installed, names) if model]
    return models.fetch(names, scripts.union(*earlier), progress)


def pull_chosen(
    name: str | None, language: str | None, llama: bool, progress: Progress
) -> Iterator[str]:
    """`models pull` in the current folder. Yields a line for each thing that is done."""
    from vaultmem.workflows.finding.search import refresh_index
    from vaultmem.workflows.setup import settings as saved
    from vaultmem.workflows.workspace import Workspace

    space = Workspace.open() if projects.find(os.getcwd()) else None
    settings = space.settings if space else config.resolve(config.layered(None))
    if name or not llama:
        name = os.path.abspath(name) if name and os.path.isdir(name) else name
        chosen = replace(settings, embedding_model=name or settings.embedding_model)
        memories = space.vault.catalog.memories(limit=SAMPLE) if space else []
        language = language or (space.vault.language if space else "en")
        model = pull(chosen, language, progress, (memory.text for memory in memories))
        yield f"Embedding model: {model.name}"
        if name and saved.change("embedding_model", [name]).overridden:
            yield "Another embedding_model setting overrides it: see `vaultmem config`."
        if space:
            refresh_index(Workspace.open())
    if llama or (not name and settings.summarizer == "llama"):
        yield _pull_llama(settings, progress)
    elif not name and _would_run_llama(settings):
        try:
            yield _pull_llama(settings, progress)
        except VaultmemError as error:
            yield f"{error.message} Rules will summarize instead."


def _would_run_llama(settings: Settings) -> bool:
    from importlib.util import find_spec

    return settings.summarizer == "auto" and settings.local_only and bool(find_spec("llama_cpp"))


def _pull_llama(settings: Settings, progress: Progress) -> str:
    from vaultmem.extract.model.llama import Llama

    return f"Model for llama.cpp: {Llama(settings).pull(progress)}"


def ensure(settings: Settings, language: str, progress: Progress | None = None) -> str:
    """Pull the model if it is missing and that is allowed, and say how things stand."""
    names = models.candidates(settings.embedding_model, language)
    if names and not settings.local_only and not any(map(models.installed, names)):
        try:
            models.fetch(names, progress=progress)
        except (VaultmemError, OSError) as error:
            return f"{describe(settings, language).line}. {explain(error).text}"
    description = describe(settings, language)
    return f"{description.line}. {description.offer}" if description.offer else description.line


def describe(settings: Settings, language: str, texts: Iterable[str] = ()) -> Description:
    """The model in use, and a better one if it does not cover some of `texts`."""
    from vaultmem.index.embedding import Embedder

    keywords_only = "none, so search and recall use keywords only"
    try:
        if not (model := models.find(settings.embedding_model, language)):
            wanted = models.candidates(settings.embedding_model, language)
            return Description(None, keywords_only, "Run `vaultmem models pull`." if wanted else "")
        embedder = Embedder(model)
        embedder.encode(["Opening it is the check."])
    except VaultmemError as error:
        return Description(None, keywords_only, error.text)
    sample = [text for text in islice(texts, SAMPLE) if any(map(str.isalpha, text))]
    if all(map(embedder.covers, sample)):
        return Description(model.name, model.name)
    offer = (
        "Some text is in a language that this model does not cover, and ranks by keywords alone. "
        "For the multilingual model, run `vaultmem models pull multilingual`."
    )
    return Description(model.name, model.name, offer)
