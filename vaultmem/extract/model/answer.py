"""The schema that every model answers in."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from vaultmem.extract.model.backend import Nonsense
from vaultmem.memory import MemoryType

LINE_LENGTH = 300
NOTE_LINES = 8
MOST_MEMORIES = 40

# The limit keeps a small model from rambling. An answer that passes it is cut, not refused.
Lines = Annotated[list[str], Meta(extra_json_schema={"maxItems": NOTE_LINES})]


# The evidence comes first, so that a model writes the claim with the quote in view.
class Item(Struct, forbid_unknown_fields=True):
    turn: int
    quote: str
    title: str
    reason: str
    type: MemoryType
    tags: Lines
    explicit: bool
    certain: bool
    replaces: Lines


class Finished(Struct, forbid_unknown_fields=True):
    label: str
    quote: str


class Note(Struct, forbid_unknown_fields=True):
    title: str
    background: str
    discussion: Lines
    conclusions: Lines
    open_items: Lines
    tags: Lines


class Answer(Struct, forbid_unknown_fields=True):
    memories: Annotated[list[Item], Meta(extra_json_schema={"maxItems": MOST_MEMORIES})]
    finished: Annotated[list[Finished], Meta(extra_json_schema={"maxItems": NOTE_LINES})]
    note: Note


def schema() -> dict[str, Any]:
    """With the root spelled out: a tool's schema may not be a reference."""
    parts = msgspec.json.schema(Answer)["$defs"]
    parts[MemoryType.__name__]["type"] = "string"
    return {**parts.pop(Answer.__name__), "$defs": parts}


def parse(text: str) -> Answer:
    try:
        return msgspec.json.decode(text.encode(errors="replace"), type=Answer)
    except msgspec.ValidationError:  # Its message may quote the answer.
        raise Nonsense("The model's answer does not fit the schema.") from None
    except (msgspec.DecodeError, RecursionError):
        raise Nonsense("The model's answer is invalid JSON.") from None
