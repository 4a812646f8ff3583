"""Which embedding model is meant, where it is kept, and fetching it from Hugging Face."""

from __future__ import annotations

import os
import time
import unicodedata
from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from vaultmem import places
from vaultmem.errors import VaultmemError
from vaultmem.files import read_json, stamp

#: Each choice is a list: the first model that can be had is used.
CHOICES = {
    "english": ("minishlab/potion-base-8M", "sentence-transformers/all-MiniLM-L6-v2"),
    "multilingual": (
        "minishlab/potion-multilingual-128M",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "none": (),
}
CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
FORMAT = 3
#: The mark of a piece that continues a word; the longest word in characters, and piece in bytes.
INSIDE_WORD, LONGEST_WORD, LONGEST_PIECE = "##", 100, 24
#: Seconds to wait for the hub's first answer, and then between the chunks of a file.
FIRST_ANSWER, NEXT_CHUNK = 20, 60

#: Called with a file's name, the bytes that have arrived and the bytes expected.
Progress = Callable[[str, int, int], None]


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


class Stalled(VaultmemError):
    """The hub stopped answering, so asking it for another model would only double the wait."""


@lru_cache(1 << 14)
def script_of(char: str) -> str:
    """The writing system of a letter, such as LATIN or CJK; empty for anything else."""
    if unicodedata.category(char)[0] not in "LM":
        return ""
    script = unicodedata.name(unicodedata.normalize("NFKC", char)[0], "?").split()[0]
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA", "IDEOGRAPHIC")) else script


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
            download(name, TOKENIZER, progress, offline=offline)
            weights = download(name, WEIGHTS, progress, offline=offline)
        except VaultmemError as error:
            failure = failure if isinstance(failure, Stalled) else error
        else:
            return prepare(name, weights.parent, scripts)
    raise failure


def download(
    repository: str, file: str, progress: Progress | None = None, *, offline: bool = False
) -> Path:
    """Bring one file into the Hugging Face cache. A download that stalls is given up."""
    from concurrent.futures import Future, wait
    from threading import Thread

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    deadline = time.monotonic() + FIRST_ANSWER
    result: Future[str] = Future()

    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self.update(0)

        def update(self, n: float | None = 1) -> None:
            nonlocal deadline
            deadline = time.monotonic() + NEXT_CHUNK
            self.n += int(n or 0)
            if progress:
                progress(f"{repository}/{file}", self.n, self.total or 0)

    def run() -> None:
        try:
            path = hf_hub_download(repository, file, tqdm_class=Meter, local_files_only=offline)
            result.set_result(path)
        except Exception as error:  # The hub's client raises from several unrelated families.
            result.set_exception(error)

    # The client's own time-outs come from the environment, and it retries each of them.
    Thread(target=run, daemon=True).start()
    while wait([result], timeout=0.2).not_done:
        if time.monotonic() > deadline:
            raise Stalled(f"The download of {repository} stalled.", _RETRY)
    if error := result.exception():
        raise VaultmemError(
            f"Could not download {repository} from Hugging Face.", _RETRY
        ) from error
    return Path(result.result())


_RETRY = "Check the name and the connection, then run `vaultmem models pull`."


def _folder(name: str) -> str:
    if os.path.isdir(name):  # New files in a folder make it a new model.
        name = f"{stamp(os.path.join(name, WEIGHTS))} {os.path.realpath(name)}"
    return places.home("models", places.file_name(name))
