"""What the writer and the reader of a prepared model agree on."""

import unicodedata
from functools import lru_cache

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
FORMAT = 3
#: The mark of a piece that continues a word; the longest word in characters, and piece in bytes.
INSIDE_WORD, LONGEST_WORD, LONGEST_PIECE = "##", 100, 24


@lru_cache(1 << 14)
def script_of(char: str) -> str:
    """The writing system of a letter, such as LATIN or CJK; empty for anything else."""
    if unicodedata.category(char)[0] not in "LM":
        return ""
    script = unicodedata.name(unicodedata.normalize("NFKC", char)[0], "?").split()[0]
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA", "IDEOGRAPHIC")) else script
