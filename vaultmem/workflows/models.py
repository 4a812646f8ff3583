"""Getting the embedding model onto this machine, and saying which one is in use."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from vaultmem.errors import VaultmemError, explain
from vaultmem.index import models

if TYPE_CHECKING:
    from vaultmem.config import Settings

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
    progress: models.Progress | None = None,
    texts: Iterable[str] = (),
) -> models.Model:
    """Download and prepare the chosen model, keeping the scripts that `texts` are written in."""
    from vaultmem.index.embedding import scripts_in

    names = models.candidates(settings.embedding_model, language)
    scripts = {s for text in islice(texts, SAMPLE) for s, _ in scripts_in(text).most_common(1)}
    # Projects share a model, so one project's pull must not drop another's scripts.
    earlier = [model.scripts for model in map(models.installed, names) if model]
    return models.fetch(names, scripts.union(*earlier), progress)


def ensure(settings: Settings, language: str, progress: models.Progress | None = None) -> str:
    """Pull the model if it is missing and that is allowed, and say how things stand."""
    names = models.candidates(settings.embedding_model, language)
    if names and not settings.local_only and not any(map(models.installed, names)):
        try:
            models.fetch(names, progress=progress)
        except (VaultmemError, OSError) as error:
            failure = explain(error)
            return f"{describe(settings, language).line}. {failure.message} {failure.hint}"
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
        return Description(None, keywords_only, f"{error.message} {error.hint}")
    sample = [text for text in islice(texts, SAMPLE) if any(map(str.isalpha, text))]
    if all(map(embedder.covers, sample)):
        return Description(model.name, model.name)
    offer = (
        "Some text is in a language that this model does not cover, and ranks by keywords alone. "
        "For the multilingual model, run `vaultmem models pull multilingual`."
    )
    return Description(model.name, model.name, offer)
