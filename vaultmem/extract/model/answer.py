"""The schema that every model answers in."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from vaultmem.extract.model.backend import Nonsense
from vaultmem.memory import MemoryType

LINE_LENGTH = 300
NOTE_LINES = 8
MOST_MEMORIES = 24

# The limits keep a small model from rambling. An answer that passes them is cut, not refused.
Line = Annotated[str, Meta(extra_json_schema={"maxLength": LINE_LENGTH})]
Word = Annotated[str, Meta(extra_json_schema={"maxLength": 40})]
Lines = Annotated[list[Line], Meta(extra_json_schema={"maxItems": NOTE_LINES})]
Words = Annotated[list[Word], Meta(extra_json_schema={"maxItems": NOTE_LINES})]


# The evidence comes first, so that a model writes the claim with the quote in view.
class Item(Struct, forbid_unknown_fields=True):
    turn: int
    quote: Line
    title: Line
    reason: Line
    type: MemoryType
    tags: Words
    explicit: bool
    certain: bool
    replaces: Words


class Finished(Struct, forbid_unknown_fields=True):
    label: Word
    quote: Line


class Note(Struct, forbid_unknown_fields=True):
    title: Line
    background: Line
    discussion: Lines
    conclusions: Lines
    open_items: Lines
    tags: Words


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
