"""Download one file from Hugging Face."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vaultmem.errors import VaultmemError

#: Seconds to wait for the hub's first answer, and then between the chunks of a file.
FIRST_ANSWER, NEXT_CHUNK = 20, 60

#: Called with a file's name, the bytes that have arrived and the bytes expected.
Progress = Callable[[str, int, int], None]


_RETRY = "Check the name and the connection, then run `vaultmem models pull`."


class Stalled(VaultmemError):
    """The hub stopped answering, so asking it for another model would only double the wait."""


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
