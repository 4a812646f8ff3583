"""The one prompt that every model is given."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import msgspec

from vaultmem import places
from vaultmem.extract.model import answer
from vaultmem.extract.model.backend import Prompt
from vaultmem.extract.summarizer import Request
from vaultmem.memory import Memory

if TYPE_CHECKING:
    from jinja2 import Template

TEMPLATE = "prompts/extract.md.j2"


def labelled(request: Request) -> dict[str, Memory]:
    """The known memories by label. A short label is harder to mistype than an id."""
    return {f"K{number}": memory for number, memory in enumerate(request.known, 1)}


def prompt_for(request: Request) -> Prompt:
    note = {name: getattr(request.digest, name) for name in answer.Note.__struct_fields__}
    template = _template()
    values = template.new_context(
        {
            "level": request.level,
            "language": request.language,
            "note_lines": answer.NOTE_LINES,
            "known": labelled(request),
            "note": note if any(note.values()) else None,
            "context": request.context,
            "turns": request.turns,
        }
    )
    instructions = "".join(template.blocks["instructions"](values))
    material = "".join(template.blocks["material"](values))
    return Prompt(instructions, material, answer.schema())


@cache
def _template() -> Template:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(places.template_folders()),
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    # One JSON line a turn: no text can pose as another turn, or as a heading of the prompt.
    environment.filters["json"] = lambda value: msgspec.json.encode(value).decode()
    return environment.get_template(TEMPLATE)
