"""Text to vectors, with a static model: the mean of one stored vector for each piece of a word."""

from __future__ import annotations

import json
import os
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
from vaultmem.index.model_format import INSIDE_WORD, LONGEST_PIECE, LONGEST_WORD, WEIGHTS, script_of
from vaultmem.words import fold

if TYPE_CHECKING:
    from vaultmem.config import Settings

Vectors = NDArray[np.float32]

#: One character of these scripts says about as much as several letters.
DENSE_SCRIPTS = {"CJK": 3, "HANGUL": 2}
#: From this many characters on, model2vec's speed repays the 60 ms and 30 MB that it takes to load.
#: Text without spaces has no words to look up again, so it counts five times.
BULK = 150_000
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
        if sum(len(text) * (1 if text.isascii() else 5) for text in texts) >= BULK:
            return self._encode_in_bulk(texts)
        groups = [list(chain(*map(self._known_run, self._runs(text)))) for text in texts]
        position = {row: at for at, row in enumerate(set(chain(*groups)))}
        vectors = self._table.read(list(position))
        sums = np.zeros((len(texts), self.dimensions), np.float32)
        for total, group in zip(sums, groups, strict=True):
            if len(group) == 1:  # Most words are one piece.
                total += vectors[position[group[0]]]
                continue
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
            unknown = (ord(char) for char in set(text) if char not in self.model.alphabet)
            text = text.translate(dict.fromkeys(unknown, " "))
        return _RUN.findall(text)

    def _split_run(self, run: str) -> tuple[int, ...]:
        """The rows of its pieces: the longest each time, as the stored tokenizer takes them."""
        inside = b"" if script_of(run[0]) == "CJK" else INSIDE_WORD.encode()
        rest, prefix, found = run.encode() if len(run) <= LONGEST_WORD else b"", b"", []
        while rest:
            piece, row = self._table.longest(prefix + rest[: LONGEST_PIECE - len(prefix)])
            if len(piece) > len(prefix):
                found.append(row)
                rest = rest[len(piece) - len(prefix) :]
            else:
                rest = rest.decode()[1:].encode()
            prefix = inside
        return tuple(found)

    def _encode_in_bulk(self, texts: Sequence[str]) -> Vectors:
        from model2vec_rs import StaticModel

        try:
            model = StaticModel.from_pretrained(self.model.folder, max_length=None)
        except (ValueError, RuntimeError) as error:
            raise _damaged(self.model.folder) from error
        return model.encode([t if t.isascii() else " ".join(self._runs(t)) for t in texts])

    @cached_property
    def _table(self) -> _Table:
        try:
            return _Table(Path(self.model.folder))
        except (ValueError, LookupError, MemoryError, OverflowError, FileNotFoundError) as error:
            raise _damaged(self.model.folder) from error


class _Table:
    """A model's files, read a row at a time: a mapped table soon counts whole as our memory."""

    def __init__(self, folder: Path) -> None:
        self._lock = Lock()
        self._file = (folder / WEIGHTS).open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        # A safetensors file is the length of a JSON header, that header, and the tensors' bytes.
        length = int.from_bytes(self._file.read(8), "little")
        header = json.loads(self._file.read(length))
        self._starts = {key: 8 + length + header[key]["data_offsets"][0] for key in header}
        height, self._width = header["embeddings"]["shape"]
        self._scales = np.frombuffer(self._bytes("weights", 0, 4 * height), "<f4")
        self._rows = np.frombuffer(self._bytes("piece_rows", 0, 4 * height), "<i4")
        pieces = self._bytes("pieces", 0, LONGEST_PIECE * height)
        self._pieces = np.frombuffer(pieces, f"S{LONGEST_PIECE}")
        end = 8 + length + max(entry["data_offsets"][1] for entry in header.values())
        if os.fstat(self._file.fileno()).st_size < end:
            raise ValueError("cut short")

    def longest(self, text: bytes) -> tuple[bytes, int]:
        """The longest piece that `text` starts with, and its row; empty if there is none."""
        while text and (at := int(self._pieces.searchsorted(text, "right"))):
            piece: bytes = self._pieces.item(at - 1)
            if text.startswith(piece):
                return piece, self._rows.item(at - 1)
            # A shorter piece that fits sorts before this one, so it starts this one too.
            text = text[:-1]
            while not piece.startswith(text):
                text = text[:-1]
        return b"", 0

    def read(self, rows: list[int]) -> Vectors:
        with self._lock:
            raw = b"".join([self._bytes("embeddings", r * self._width, self._width) for r in rows])
        values = np.frombuffer(raw, np.int8).reshape(-1, self._width)
        vectors: Vectors = values * self._scales[rows, None]
        return vectors

    def _bytes(self, tensor: str, offset: int, size: int) -> bytes:
        self._file.seek(self._starts[tensor] + offset)
        return self._file.read(size)


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-24)[..., None]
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
        if script := script_of(char):
            shares[script] += count * DENSE_SCRIPTS.get(script, 1)
    return shares


def _damaged(folder: str) -> VaultmemError:
    return VaultmemError(
        f"The embedding model in {folder} is damaged.", hint="Run `vaultmem models pull`."
    )


#: Vaults that use one model share its memory.
_embedder = lru_cache(2)(Embedder)
