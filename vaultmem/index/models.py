"""Which embedding model is meant, and where its prepared copy is kept."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

import msgspec

from vaultmem import places
from vaultmem.errors import VaultmemError
from vaultmem.files import read_json, stamp
from vaultmem.index import hub
from vaultmem.index.hub import Progress, Stalled
from vaultmem.index.model_format import CONFIG, FORMAT, TOKENIZER, WEIGHTS

#: Each choice is a list: the first model that can be had is used.
CHOICES = {
    "english": ("minishlab/potion-base-8M", "sentence-transformers/all-MiniLM-L6-v2"),
    "multilingual": (
        "minishlab/potion-multilingual-128M",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "none": (),
}


class Model(msgspec.Struct, frozen=True):
    """A prepared model on this machine."""

    name: str
    digest: str
    dimensions: int
    #: The writing systems that it knows, as `script_of` names them.
    scripts: frozenset[str]
    #: Every character that occurs in a piece.
    alphabet: str
    folder: str


def candidates(setting: str, language: str) -> tuple[str, ...]:
    """The hub names, or the one folder, that the embedding_model setting stands for."""
    choice = setting or ("english" if language == "en" else "multilingual")
    return CHOICES.get(choice.lower(), (os.path.expanduser(choice),))


def is_folder(name: str) -> bool:
    """A mistyped path must never be sent to the hub as a name."""
    return os.path.isdir(name) or os.path.isabs(name) or name[0] == "." or name.count("/") != 1


def find(setting: str, language: str) -> Model | None:
    """The model to use now. A folder is prepared on first use; nothing is downloaded."""
    names = candidates(setting, language)
    if not setting:  # The other language's model is better than none.
        names += CHOICES["english"] + CHOICES["multilingual"]
    for name in names:
        if model := installed(name):
            return model
        if os.path.isdir(name):
            return prepare(name, Path(name))
    return None


def installed(name: str) -> Model | None:
    """The prepared copy of `name`. A folder that vaultmem prepared elsewhere is used in place."""
    return (_prepared_in(name) if is_folder(name) else None) or _prepared_in(_folder(name))


def _prepared_in(folder: str) -> Model | None:
    config = read_json(os.path.join(folder, CONFIG))
    whole = all(stamp(os.path.join(folder, file)) for file in (TOKENIZER, WEIGHTS))
    if config.get("format") != FORMAT or not whole:
        return None
    return msgspec.convert(config | {"folder": os.path.abspath(folder)}, Model)


def prepare(name: str, source: Path, scripts: Collection[str] = ()) -> Model:
    """Store the model whose files are in `source`, replacing an earlier copy."""
    from tempfile import TemporaryDirectory

    from vaultmem.index.word_table import convert

    places.make_home()
    folder = Path(_folder(name))
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as draft:
        convert(source, Path(draft), name, scripts)
        for file in (WEIGHTS, TOKENIZER, CONFIG):  # The config marks the rest as whole.
            os.replace(Path(draft, file), folder / file)
    return msgspec.convert(read_json(folder / CONFIG) | {"folder": str(folder)}, Model)


def fetch(
    names: tuple[str, ...], scripts: Collection[str] = (), progress: Progress | None = None
) -> Model:
    """Prepare the first of `names` that the hub, or its cache on this machine, has."""
    failure = VaultmemError("The embedding_model setting is none.", "Choose another one first.")
    for name in names:
        if is_folder(name):
            if not os.path.isdir(name):
                raise VaultmemError(
                    f"The embedding model {name} is not a folder, nor a name like owner/model.",
                    hint="Correct it with `vaultmem config embedding_model VALUE`.",
                )
            return _prepared_in(name) or prepare(name, Path(name), scripts)
        try:
            offline = isinstance(failure, Stalled)
            hub.download(name, TOKENIZER, progress, offline=offline)
            weights = hub.download(name, WEIGHTS, progress, offline=offline)
        except VaultmemError as error:
            failure = failure if isinstance(failure, Stalled) else error
        else:
            return prepare(name, weights.parent, scripts)
    raise failure


def _folder(name: str) -> str:
    if os.path.isdir(name):  # New files in a folder make it a new model.
        name = f"{stamp(os.path.join(name, WEIGHTS))} {os.path.realpath(name)}"
    return places.home("models", places.file_name(name))
