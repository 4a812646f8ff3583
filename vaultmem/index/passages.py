"""What the index holds: a memory whole, and session notes and raw turns in passages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from vaultmem.memory import Memory, Status
from vaultmem.session import SessionNote, Turn
from vaultmem.vault import names

#: In characters. One vector for much more than a paragraph resembles nothing.
PASSAGE_SIZE = 1200

_LAST_BREAKS = [
    re.compile(f"(?s).*{mark}") for mark in ("\n", r"(?:[.!?]\s|[。！？])", r"[\s，、]")
]


class Layer(StrEnum):
    MEMORY = "memory"
    SESSION = "session"
    RAW = "raw"


class Passage(Struct, frozen=True, kw_only=True, gc=False):
    layer: Layer
    #: What the change feeds know it by: the path of its file or, for a raw turn, its session.
    source: str
    #: Passages with one owner are one hit: the session, or a memory's own path.
    owner: str
    text: str
    time: float
    #: The session that a memory was taken from.
    taken_from: str = ""
    #: The turn's place in its session.
    position: int = 0
    #: Where `text` begins in the turn or note.
    start: int = 0
    #: Further words that find it.
    keywords: str = ""
    labels: tuple[str, ...] = ()
    status: Status = Status.ACTIVE


def of_memory(memory: Memory) -> Passage:
    return Passage(
        layer=Layer.MEMORY,
        source=memory.path,
        owner=memory.path,
        text=memory.text,
        time=memory.created.timestamp(),
        taken_from=memory.session or "",
        keywords=keywords_of(memory),
        labels=(type_label(memory.type), *_tag_labels(memory.tags)),
        status=memory.status,
    )


def of_note(note: SessionNote) -> Iterator[Passage]:
    text = text_of(note)
    for start, end in cut(text):
        yield Passage(
            layer=Layer.SESSION,
            source=note.path,
            owner=note.session_id,
            text=text[start:end],
            time=note.date.timestamp(),
            start=start,
            keywords="" if start else " ".join(note.digest.tags),
            labels=_tag_labels(note.digest.tags),
        )


def of_turn(session: str, position: int, turn: Turn) -> Iterator[Passage]:
    text = said_in(turn)
    for start, end in cut(text):
        yield Passage(
            layer=Layer.RAW,
            source=session,
            owner=session,
            text=text[start:end],
            time=turn.time.timestamp(),
            position=position,
            start=start,
        )


def keywords_of(memory: Memory) -> str:
    name = names.stem(memory.path).removesuffix(memory.id)
    # Most file names only repeat the title, which must not count twice.
    title = memory.title.lower()
    name_words = [word for word in re.split(r"[-\s]", name) if word.lower() not in title]
    quote = "" if memory.quote in memory.text else memory.quote
    others = [memory.properties, memory.author or ""]
    return " ".join([*name_words, *memory.tags, *memory.files, quote, *others])


def text_of(note: SessionNote) -> str:
    digest = note.digest
    lines = [digest.title, digest.background, *digest.discussion]
    return "\n".join(filter(None, [*lines, *digest.conclusions, *digest.open_items]))


def said_in(turn: Turn) -> str:
    changed = f"\n[changed {', '.join(turn.files)}]" if turn.files else ""
    return f"{turn.text}{changed}".strip()


def cut(text: str) -> Iterator[tuple[int, int]]:
    """Where each passage of `text` starts and ends: at a line's end, or else at a sentence's."""
    start = 0
    while len(text) - start > PASSAGE_SIZE:
        earliest, latest = start + PASSAGE_SIZE // 2, start + PASSAGE_SIZE
        breaks = (pattern.match(text, earliest, latest) for pattern in _LAST_BREAKS)
        end = next((match.end() for match in breaks if match), latest)
        yield start, end
        start = end
    if start < len(text):
        yield start, len(text)


# A label has a space, so it is never a term of any text.
def type_label(memory_type: str) -> str:
    return f"type {memory_type}"


def tag_label(tag: str) -> str:
    return f"tag {tag.removeprefix('#').casefold()}"


def _tag_labels(tags: tuple[str, ...]) -> tuple[str, ...]:
    """As in Obsidian, db/orders is also under db."""
    return tuple({tag_label(name) for tag in tags for name in (tag, tag.partition("/")[0])})
