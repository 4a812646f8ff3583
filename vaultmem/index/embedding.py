"""Text to vectors, with a static model: the mean of one stored vector for each piece of a word."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vaultmem.errors import VaultmemError
from vaultmem.index import models
from vaultmem.index.word_table import map_tensors

if TYPE_CHECKING:
    from model2vec_rs import StaticModel

    from vaultmem.config import Settings

#: One character of these scripts says about as much as three letters.
DENSE_SCRIPTS = {"CJK": 3, "HANGUL": 2}


class Embedder:
    """Opens its files on first use, so it costs nothing to ask for its id."""

    def __init__(self, model: models.Model) -> None:
        self.model = model
        #: Changes whenever the vectors would.
        self.id = f"{model.name}@{model.digest}"

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit row a text, however long; a zero row if it has no piece that the model knows."""
        if not texts:
            return np.zeros((0, self.dimensions), np.float32)
        # A lone surrogate cannot cross into Rust.
        return self._static.encode([text.encode(errors="replace").decode() for text in texts])

    def covers(self, text: str) -> bool:
        """Say whether most of `text` is in scripts that the model knows."""
        if text.isascii():
            return "LATIN" in self.model.scripts
        shares = scripts_in(text)
        return 2 * sum(shares[script] for script in self.model.scripts) > shares.total()

    @property
    def dimensions(self) -> int:
        return self._static.dim

    @cached_property
    def _static(self) -> StaticModel:
        from model2vec_rs import StaticModel

        folder = Path(self.model.folder)
        try:
            tensors = map_tensors(folder / models.WEIGHTS)
            return StaticModel.from_arrays(
                (folder / models.TOKENIZER).read_text(encoding="utf-8"),
                tensors["embeddings"],
                weights=tensors["weights"],
                normalize=True,
                max_length=None,
            )
        except (ValueError, LookupError, RuntimeError) as error:
            raise VaultmemError(
                f"The embedding model in {folder} is damaged.", hint="Run `vaultmem models pull`."
            ) from error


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


#: Vaults that use one model share its memory.
_embedder = lru_cache(2)(Embedder)
