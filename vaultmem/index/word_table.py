"""Turn a published model into a small static one, in model2vec's format, that opens at once."""

from __future__ import annotations

import json
import mmap
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vaultmem.errors import VaultmemError
from vaultmem.index.models import CONFIG, FORMAT, TOKENIZER, WEIGHTS, script_of

#: Where model2vec, and sentence-transformers' static models, keep their vectors.
STATIC_TABLES = ("embeddings", "embedding.weight")
#: A model knows a script if it has this many pieces of it, and not just the alphabet.
PIECES_OF_A_KNOWN_SCRIPT = 1000
#: Loading takes time in proportion to the vocabulary, so each script keeps its commonest pieces.
PIECES_A_SCRIPT = 30_000
USUAL_SCRIPTS = ("LATIN", "CJK")
WORD_START, UNKNOWN = "▁", "[UNK]"
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I8": "i1", "I32": "<i4", "I64": "<i8"}


def map_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """The tensors of a safetensors file, left on disk: the library would copy each one."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    tensors = {}
    for name, entry in json.loads(data[8:start]).items():
        if dtype := _DTYPES.get(entry.get("dtype")):
            first, last = entry["data_offsets"]
            raw = memoryview(data)[start + first : start + last]
            tensors[name] = np.frombuffer(raw, dtype).reshape(entry["shape"])
    return tensors


def convert(source: Path, target: Path, name: str, scripts: Collection[str] = ()) -> None:
    """Write the model in `source` to `target`. `scripts` are kept beside the usual ones."""
    from safetensors.numpy import save

    tokenizer = json.loads((source / TOKENIZER).read_bytes())
    if tokenizer["model"].get("type") == "Unigram":
        pieces = _commonest(tokenizer["model"]["vocab"], {*USUAL_SCRIPTS, *scripts})
        tokenizer = _longest_match_tokenizer(list(pieces))
    else:
        pieces = dict(sorted(tokenizer["model"]["vocab"].items(), key=lambda piece: piece[1]))
        tokenizer |= {"truncation": None, "padding": None, "post_processor": None}
    vectors = _vectors(map_tensors(source / WEIGHTS), np.array(list(pieces.values())), name)
    piece_scripts = [_script_of_piece(piece.removeprefix("##")) for piece in pieces]
    counts = Counter(piece_scripts)
    known = sorted(s for s, count in counts.items() if s and count >= PIECES_OF_A_KNOWN_SCRIPT)
    known = known or [script for script, _ in counts.most_common(2) if script][:1]
    # Punctuation says nothing of a subject, and an unknown script's letters are noise.
    vectors[[not (s in known or p.lstrip("#▁").isdigit()) for p, s in zip(pieces, piece_scripts, strict=True)]] = 0

    scales = np.abs(vectors).max(axis=1) / 127
    vectors /= np.maximum(scales, 1e-12)[:, None]
    weights = save({"embeddings": vectors.round().astype(np.int8), "weights": scales})
    config = {
        "model_type": "model2vec",
        "normalize": True,
        "max_length": None,
        "hidden_dim": vectors.shape[1],
        "format": FORMAT,
        "name": name,
        "digest": sha256(weights).hexdigest()[:12],
        "scripts": known,
    }
    (target / WEIGHTS).write_bytes(weights)
    (target / TOKENIZER).write_text(json.dumps(tokenizer, ensure_ascii=False), encoding="utf-8")
    (target / CONFIG).write_text(json.dumps(config, indent=1), encoding="utf-8")


def _vectors(
    tensors: dict[str, NDArray[Any]], rows: NDArray[np.int_], name: str
) -> NDArray[np.float32]:
    vectors: NDArray[np.float32]
    if static := next((key for key in STATIC_TABLES if key in tensors), None):
        mapped = tensors["mapping"][rows] if "mapping" in tensors else rows
        vectors = tensors[static][mapped].astype(np.float32, copy=False)
        if "weights" in tensors:
            vectors *= tensors["weights"][rows, None]
        return vectors
    key = next((key for key in tensors if key.endswith("word_embeddings.weight")), None)
    if key is None:
        raise VaultmemError(
            f"{name} has no table of word vectors.",
            hint="Choose a model2vec model, or a sentence-transformers one of the BERT family.",
        )
    vectors = tensors[key][rows].astype(np.float32, copy=False)
    # What all words share would make any two texts look alike.
    vectors -= vectors.mean(axis=0)
    return vectors


def _commonest(vocabulary: list[tuple[str, float]], scripts: set[str]) -> dict[str, int]:
    """The pieces to keep, in lower case, each with its row. The commonest come first."""
    kept = {UNKNOWN: 0, WORD_START: 0}
    counts: Counter[str] = Counter()
    for row in np.argsort([-score for _, score in vocabulary], kind="stable").tolist():
        piece = vocabulary[row][0]
        word = piece.removeprefix(WORD_START)
        script = "DIGIT" if word.isdigit() and word.isascii() else _script_of_piece(word)
        if script not in scripts and script != "DIGIT":
            continue
        if counts[script] >= PIECES_A_SCRIPT and len(word) > 1:
            continue
        piece = word if script == "CJK" else piece.lower()
        if piece not in kept:
            kept[piece] = row
            counts[script] += 1
    return kept


def _script_of_piece(piece: str) -> str:
    if piece.isascii():
        return "LATIN" if piece.isalpha() else ""
    scripts = set(map(script_of, piece))
    return scripts.pop() if len(scripts) == 1 else ""


def _longest_match_tokenizer(pieces: list[str]) -> dict[str, Any]:
    """Split by longest match. Unigram's own trie takes ten times as long to build."""
    letters = "".join(sorted(piece for piece in pieces if len(piece) == 1 and piece != WORD_START))
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [
                {"type": "NFKC"},
                {"type": "Lowercase"},
                # One unknown character would make its whole clause unknown.
                {"type": "Replace", "pattern": {"Regex": f"[^{letters}]"}, "content": " "},
                {"type": "Replace", "pattern": {"Regex": _LATIN_AFTER_OTHER}, "content": " "},
            ],
        },
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [
                {"type": "WhitespaceSplit"},
                {"type": "Metaspace", "replacement": WORD_START, "prepend_scheme": "always"},
            ],
        },
        "model": {
            "type": "WordPiece",
            "unk_token": UNKNOWN,
            "continuing_subword_prefix": "",
            "max_input_chars_per_word": 200,
            "vocab": {piece: row for row, piece in enumerate(pieces)},
        },
    }


_LATIN_AFTER_OTHER = "(?<=[\u3040-\u9fff])(?=[a-z])"
