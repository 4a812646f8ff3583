"""Text to vectors, with a static model: the mean of one stored vector for each piece of a word."""

from __future__ import annotations

import json
import re
import weakref
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vaultmem.errors import VaultmemError
from vaultmem.index import models
from vaultmem.index.models import INSIDE_WORD, LONGEST_WORD
from vaultmem.words import fold

if TYPE_CHECKING:
    from vaultmem.config import Settings

Vectors = NDArray[np.float32]

#: One character of these scripts says about as much as several letters.
DENSE_SCRIPTS = {"CJK": 3, "HANGUL": 2}
#: From this many characters on, model2vec's speed repays the 60 ms and 30 MB that it takes to load.
BULK = 200_000
_RUN = re.compile(rf"[a-z0-9]+|[^\0-\x7f]{{1,{LONGEST_WORD}}}")


class Embedder:
    """Opens its files on first use, so it costs nothing to ask for its id."""

    def __init__(self, model: models.Model) -> None:
        self.model = model
        #: Changes whenever the vectors would.
        self.id = f"{model.name}@{model.digest}"
        self.dimensions = model.dimensions
        self._known_run = lru_cache(1 << 13)(self._split_run)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One unit row a text, however long; a zero row if it has no piece that the model knows."""
        if sum(map(len, texts)) >= BULK:
            return self._encode_in_bulk(texts)
        groups = [list(chain(*map(self._known_run, self._runs(text)))) for text in texts]
        position = {row: at for at, row in enumerate(set(chain(*groups)))}
        vectors = self._table.read(list(position))
        sums = np.zeros((len(texts), self.dimensions), np.float32)
        for total, group in zip(sums, groups, strict=True):
            counts = Counter(map(position.__getitem__, group))
            total += np.array(list(counts.values()), np.float32) @ vectors[list(counts)]
        return unit(sums)

    def covers(self, text: str) -> bool:
        """Say whether most of `text` is in scripts that the model knows."""
        if text.isascii():
            return "LATIN" in self.model.scripts
        shares = scripts_in(text)
        return 2 * sum(shares[script] for script in self.model.scripts) > shares.total()

    def _runs(self, text: str) -> list[str]:
        text = fold(text)
        if not text.isascii():
            text = text.translate(dict.fromkeys(map(ord, set(text) - self._alphabet), " "))
        return _RUN.findall(text)

    def _split_run(self, run: str) -> tuple[int, ...]:
        """The rows of its pieces: the longest each time, as the stored tokenizer takes them."""
        unspaced = models.script_of(run[0]) == "CJK"
        rows, found, start = self._table.rows, [], 0
        while start < len(run) <= LONGEST_WORD:
            prefix = INSIDE_WORD if start and not unspaced else ""
            end = min(len(run), start + (8 if unspaced else 24))
            while end > start + 1 and prefix + run[start:end] not in rows:
                end -= 1
            if row := rows.get(prefix + run[start:end]):
                found.append(row)
            start = end
        return tuple(found)

    def _encode_in_bulk(self, texts: Sequence[str]) -> Vectors:
        from model2vec_rs import StaticModel

        try:
            model = StaticModel.from_pretrained(self.model.folder, max_length=None)
        except (ValueError, RuntimeError) as error:
            raise _damaged(self.model.folder) from error
        return model.encode([t if t.isascii() else " ".join(self._runs(t)) for t in texts])

    @cached_property
    def _alphabet(self) -> set[str]:
        return set("".join(self._table.pieces))

    @cached_property
    def _table(self) -> _Table:
        try:
            return _Table(Path(self.model.folder))
        except (ValueError, LookupError, MemoryError, OverflowError, FileNotFoundError) as error:
            raise _damaged(self.model.folder) from error


class _Table:
    """A model's files, read a row at a time: a mapped table soon counts whole as our memory."""

    def __init__(self, folder: Path) -> None:
        self.pieces = (folder / models.PIECES).read_text(encoding="utf-8").split(" ")
        self.rows = dict(zip(self.pieces, range(len(self.pieces)), strict=True))
        self._lock = Lock()
        self._file = (folder / models.WEIGHTS).open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        # A safetensors file is the length of a JSON header, that header, and the tensors' bytes.
        length = int.from_bytes(self._file.read(8), "little")
        header = json.loads(self._file.read(length))
        self._starts = {key: 8 + length + header[key]["data_offsets"][0] for key in header}
        height, self._width = header["embeddings"]["shape"]
        self._scales = np.frombuffer(self._bytes("weights", 0, 4 * height), "<f4")
        if height != len(self.pieces) or not self._bytes("embeddings", height * self._width - 1, 1):
            raise ValueError("cut short")

    def read(self, rows: list[int]) -> Vectors:
        with self._lock:
            raw = b"".join([self._bytes("embeddings", r * self._width, self._width) for r in rows])
        values = np.frombuffer(raw, np.int8).reshape(-1, self._width)
        return np.multiply(values, self._scales[rows, None], dtype=np.float32)

    def _bytes(self, tensor: str, offset: int, size: int) -> bytes:
        self._file.seek(self._starts[tensor] + offset)
        return self._file.read(size)


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def load(settings: Settings, language: str) -> Embedder | None:
    """The model that `settings` choose, or None if it is not on this machine. Never downloads."""
    try:
        model = models.find(settings.embedding_model, language)
    except VaultmemError:  # Keywords still work, and `status` gives the reason.
        return None
    return _embedder(model) if model else None


def scripts_in(text: str) -> Counter[str]:
    """How much of the start of `text` is in each script."""
    shares: Counter[str] = Counter()
    for char, count in Counter(text[:1000]).items():
        if script := models.script_of(char):
            shares[script] += count * DENSE_SCRIPTS.get(script, 1)
    return shares


def _damaged(folder: str) -> VaultmemError:
    return VaultmemError(
        f"The embedding model in {folder} is damaged.", hint="Run `vaultmem models pull`."
    )


#: Vaults that use one model share its memory.
_embedder = lru_cache(2)(Embedder)
