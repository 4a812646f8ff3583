"""llama.cpp as a back end. Each call is a process of its own, which gives its memory back."""

from __future__ import annotations

import os
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

import msgspec

from vaultmem import places
from vaultmem.config import Settings
from vaultmem.errors import VaultmemError
from vaultmem.extract.model import child, llama_process
from vaultmem.extract.model.backend import Babble, CallFailed, Prompt, Reply, Unavailable, quoted
from vaultmem.files import read_json, write_json

if TYPE_CHECKING:
    from vaultmem.index.hub import Progress

#: Apache-2.0, strong in English and Chinese for its 2.5 GB, and it answers with no thinking
#: phase, which a grammar would cut off.
DEFAULT_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
#: A laptop's processor at low priority needs minutes for what an API does in seconds.
TIMEOUT_FACTOR = 5
MODEL_HINT = "Run `vaultmem models pull --llama`, or `vaultmem config llama_model FILE.gguf`."


class Llama:
    name = "llama"
    is_cloud = False
    room = 3_000
    payer = "no one"

    def __init__(self, settings: Settings) -> None:
        self._setting = settings.llama_model or DEFAULT_MODEL
        self._is_named = bool(settings.llama_model)
        self.model = os.path.basename(self._setting)
        self._seconds = settings.summarizer_timeout * TIMEOUT_FACTOR

    @property
    def file(self) -> str:
        """Where the model is, or would be. Nothing is asked of the network."""
        pulled = read_json(_pulled_path()).get(self._setting)
        return str(pulled or os.path.abspath(os.path.expanduser(self._setting)))

    @property
    def is_wanted(self) -> bool:
        """Whether the user has named or pulled a model, so that its faults are worth reporting."""
        return self._is_named or os.path.isfile(self.file)

    def prepare(self) -> None:
        if not find_spec("llama_cpp"):
            raise Unavailable(
                "The summarizer is llama, but the local extra is not installed.",
                hint='Run `pip install ".[local]"` in a checkout, '
                "or `pipx inject vaultmem llama-cpp-python`.",
            )
        self._check_file()

    def pull(self, progress: Progress | None = None) -> str:
        """Download the model, unless the setting is a path. Returns its file."""
        from vaultmem.index.hub import download

        if not os.path.isfile(self.file) and _is_hub_name(self._setting):
            owner, repository, file = self._setting.split("/")
            try:
                path = download(f"{owner}/{repository}", file, progress)
            except VaultmemError as error:
                hint = f"Check the connection and the llama_model setting. {MODEL_HINT}"
                raise VaultmemError(error.message, hint) from None
            places.make_home()
            write_json(_pulled_path(), read_json(_pulled_path()) | {self._setting: str(path)})
        self._check_file()
        return self.file

    def ask(self, prompt: Prompt) -> Reply:
        from filelock import FileLock

        task = {"file": self.file, "seconds": self._seconds, **prompt._asdict()}
        argv = [sys.executable, "-P", "-m", llama_process.__name__]
        with FileLock(places.home("llama.lock")):  # One model in memory, however many projects.
            done = child.run("llama.cpp", argv, msgspec.json.encode(task).decode(), self._seconds)
        if done.status == llama_process.NO_LIBRARY:
            message = f"Could not load llama.cpp: {quoted(done.errors)}"
            raise Unavailable(message, "Install llama-cpp-python again.")
        if done.status == llama_process.NO_MODEL:
            message = (
                f"llama.cpp could not load {self.file}: the GGUF is broken, or too new for it."
            )
            raise Unavailable(message, f"Delete it, or update llama-cpp-python. {MODEL_HINT}")
        if done.status == llama_process.RAMBLED:
            raise Babble("The model talked nonsense: it rambled on and never ended its answer.")
        if done.status:
            raise CallFailed(
                f"llama.cpp stopped with status {done.status}: {quoted(done.errors[-300:])}",
                hint=f"The GGUF may be broken, or too large for this machine. {MODEL_HINT}",
            )
        return Reply(done.output, 0)

    def _check_file(self) -> None:
        if not os.path.isfile(self.file):
            where = self._setting if _is_hub_name(self._setting) else self.file
            raise Unavailable(f"The GGUF model {where} is missing.", MODEL_HINT)
        with open(self.file, "rb") as file:
            if file.read(4) != b"GGUF":
                raise Unavailable(f"{self.file} is not a GGUF model.", MODEL_HINT)


def _is_hub_name(setting: str) -> bool:
    """OWNER/REPOSITORY/FILE.gguf. A mistyped path must never be sent to the hub as a name."""
    parts = setting.split("/")
    return len(parts) == 3 and parts[0][:1].isalnum() and not os.path.exists(parts[0] + os.sep)


def _pulled_path() -> str:
    return places.home("models", "gguf.json")
