"""Turn a published model into a small static one, in model2vec's format, that opens at once.

Every model ends up with the same kind of vocabulary: folded pieces of words, found by longest
match. A Unigram tokenizer of 250,000 pieces takes over a second to build; this takes none.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from vaultmem.errors import VaultmemError
from vaultmem.index.model_format import (
    CONFIG,
    FORMAT,
    INSIDE_WORD,
    LONGEST_PIECE,
    LONGEST_WORD,
    TOKENIZER,
    WEIGHTS,
    script_of,
)
from vaultmem.words import fold, keywords

#: Where model2vec, and sentence-transformers' static models, keep their vectors.
STATIC_TABLES = ("embeddings", "embedding.weight")
USUAL_SCRIPTS = ("LATIN", "CJK")
#: A model knows a script if it has this many words of it, and not just the alphabet.
WORDS_OF_A_KNOWN_SCRIPT = 200
#: Each script keeps its commonest pieces. The rest would take room and seldom be read.
PIECES_A_SCRIPT = 45_000
#: The commoner a piece, the less it says: this one, counted from the commonest, has half weight.
HALF_WEIGHT_RANK = 200
STOP_WORD_WEIGHT = 0.1
#: A word that comes in several pieces is still one word.
INSIDE_WORD_WEIGHT = 0.5
#: No rarer piece is a stop word.
COMMON_RANK = 10_000
#: Row 0, which is all zeros.
UNKNOWN = "[UNK]"


def convert(source: Path, target: Path, name: str, scripts: Collection[str] = ()) -> None:
    """Write the model in `source` to `target`. `scripts` are kept beside the usual ones."""
    try:
        splitter = json.loads((source / TOKENIZER).read_bytes())["model"]
        by_script = _prune(_pieces(splitter), {*USUAL_SCRIPTS, *scripts})
        rows = {piece: row for pieces in by_script.values() for piece, row in pieces.items()}
        vectors, static = _vectors(source / WEIGHTS, np.array([0, *rows.values()]))
    except (FileNotFoundError, ValueError, LookupError, TypeError, SafetensorError) as error:
        raise VaultmemError(
            f"Could not read {name} as an embedding model.",
            hint=f"It needs a {TOKENIZER} and a {WEIGHTS}: choose a model2vec model, "
            "or a sentence-transformers one of the BERT family.",
        ) from error
    pieces = [UNKNOWN, *rows]
    alphabet = "".join(sorted(set("".join(rows)) - set(INSIDE_WORD)))
    spellings = _spellings(pieces, by_script.get("CJK", {}), alphabet)
    if not static:
        _weigh(vectors, by_script)
    vectors[0] = 0
    scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)) / 127
    vectors /= np.maximum(scales, 1e-12)[:, None]
    mapping = np.array(list(spellings.values()), np.int32)
    spelled = np.array([piece.encode() for piece in pieces], f"S{LONGEST_PIECE}")
    order = spelled.argsort()
    tensors = {
        "embeddings": vectors.round(out=vectors).astype(np.int8),
        "mapping": mapping,
        "weights": scales[mapping],
        # Beyond model2vec's tensors: the vocabulary in order, to be searched without being parsed.
        "pieces": spelled[order].view(np.uint8),
        "piece_rows": order.astype(np.int32),
    }
    weights = save(tensors)
    config = {
        "model_type": "model2vec",
        "normalize": True,
        "max_length": None,
        "format": FORMAT,
        "name": name,
        "digest": sha256(weights).hexdigest()[:12],
        "dimensions": vectors.shape[1],
        "scripts": sorted(by_script),
        "alphabet": alphabet,
    }
    (target / WEIGHTS).write_bytes(weights)
    (target / TOKENIZER).write_bytes(json.dumps(_tokenizer(spellings), ensure_ascii=False).encode())
    (target / CONFIG).write_bytes(json.dumps(config, indent=1).encode())


def _pieces(splitter: dict[str, Any]) -> Iterator[tuple[str, bool, int]]:
    """Each piece, commonest first, with whether it starts a word, and its row."""
    vocabulary = splitter["vocab"]
    if isinstance(vocabulary, list):  # Unigram: each piece has a log probability.
        order = np.argsort([-score for _, score in vocabulary], kind="stable").tolist()
        vocabulary = {vocabulary[row][0]: row for row in order}
    else:
        vocabulary = dict(sorted(vocabulary.items(), key=lambda piece: piece[1]))
    inside = splitter.get("continuing_subword_prefix")
    for piece, row in vocabulary.items():
        bare = piece.removeprefix(inside) if inside else piece.lstrip("▁Ġ")
        yield bare, (bare == piece) == bool(inside), row


def _prune(pieces: Iterator[tuple[str, bool, int]], scripts: set[str]) -> dict[str, dict[str, int]]:
    """For each of `scripts` that the model knows, its pieces and their rows. No punctuation."""
    kept: dict[str, dict[str, int]] = {script: {} for script in sorted(scripts)}
    words: Counter[str] = Counter()
    for bare, starts, row in pieces:
        script = "LATIN" if bare.isascii() else script_of(bare[0])
        if script not in kept or (len(kept[script]) >= PIECES_A_SCRIPT and len(bare) > 1):
            continue
        folded = fold(bare)
        if folded.isalnum() if folded.isascii() else set(map(script_of, folded)) == {script}:
            piece = folded if starts or script == "CJK" else INSIDE_WORD + folded
            if len(piece.encode()) <= LONGEST_PIECE:
                kept[script].setdefault(piece, row)
            words[script] += len(folded) > 1
    if not words:
        raise ValueError("no words")
    least = min(WORDS_OF_A_KNOWN_SCRIPT, max(words.values()))
    return {script: found for script, found in kept.items() if words[script] >= least}


def _vectors(path: Path, rows: NDArray[np.int_]) -> tuple[NDArray[np.float32], bool]:
    """Those rows of the table, and whether it is a static model's."""
    vectors: NDArray[np.float32]
    with safe_open(path, "numpy") as file:
        keys = list(file.keys())
        static = [key for key in STATIC_TABLES if key in keys]
        key = (static or [key for key in keys if key.endswith("word_embeddings.weight")])[0]
        mapped = file.get_tensor("mapping")[rows] if "mapping" in keys else rows
        table = file.get_slice(key)
        height, width = table.get_shape()
        if mapped.max() >= height:
            raise ValueError("the tokenizer is another model's")
        vectors = np.empty((len(rows), width), np.float32)
        for start in range(0, height, 8192):  # The whole table can be 500 MB.
            here = np.flatnonzero(mapped // 8192 == start // 8192)
            if len(here):
                vectors[here] = table[start : min(start + 8192, height)][mapped[here] - start]
        if "weights" in keys:
            vectors *= file.get_tensor("weights")[rows, None]
    return vectors, bool(static)


def _weigh(vectors: NDArray[np.float32], by_script: dict[str, dict[str, int]]) -> None:
    """Make the mean of a transformer's words useful, as training did for a static model's."""
    # What all words share would make any two texts look alike.
    vectors -= vectors.mean(axis=0)
    ranks = np.concatenate([[0], *(np.arange(len(kept)) + 1 for kept in by_script.values())])
    weights = ranks / (ranks + HALF_WEIGHT_RANK) / np.linalg.norm(vectors, axis=1).clip(1e-12)
    pieces = (piece for kept in by_script.values() for piece in kept)
    for row, piece in enumerate(pieces, 1):
        if piece.startswith(INSIDE_WORD):
            weights[row] *= INSIDE_WORD_WEIGHT
        elif ranks[row] < COMMON_RANK and not keywords(piece):
            weights[row] *= STOP_WORD_WEIGHT
    vectors *= weights[:, None].astype(np.float32)


def _spellings(pieces: list[str], unspaced: Collection[str], alphabet: str) -> dict[str, int]:
    """The row of each entry of the tokenizer. It begins with `pieces`, in order."""
    spellings = {piece: row for row, piece in enumerate(pieces)}
    spellings |= {INSIDE_WORD + piece: spellings[piece] for piece in unspaced}
    # One letter with no entry would make the tokenizer drop its whole word.
    for letter in alphabet:
        spellings.setdefault(letter, 0)
        spellings.setdefault(INSIDE_WORD + letter, 0)
    return spellings


def _tokenizer(spellings: dict[str, int]) -> dict[str, Any]:
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": False,
            "strip_accents": False,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": UNKNOWN,
            "continuing_subword_prefix": INSIDE_WORD,
            "max_input_chars_per_word": LONGEST_WORD,
            "vocab": {spelling: number for number, spelling in enumerate(spellings)},
        },
    }
