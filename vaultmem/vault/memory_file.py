"""A memory as a Markdown file: written one way, and read however people type it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from vaultmem import snapshot
from vaultmem.memory import MEMORY_ID, Memory, MemoryType, Origin, Status
from vaultmem.redact import redact
from vaultmem.vault import names
from vaultmem.vault.fields import Fields
from vaultmem.vault.patch import front_matter

STATUSES: Mapping[str, Status] = {
    **{status.value: status for status in Status},
    **dict.fromkeys(["accepted", "open", "current"], Status.ACTIVE),
    **dict.fromkeys(["draft", "proposed"], Status.PENDING),
    **dict.fromkeys(["closed", "completed", "finished"], Status.DONE),
    **dict.fromkeys(
        ["superceded", "replaced", "deprecated", "obsolete", "retired", "rejected", "archived"],
        Status.SUPERSEDED,
    ),
}
TYPES = {name: kind for kind in MemoryType for name in (kind.value, f"{kind}s")}
ORIGINS = {origin.value: origin for origin in Origin}

_OURS = {*Memory.__struct_fields__, "tag", "date"} - {"path", "detail", "quote", "properties"}
_HEADING = re.compile(r"#{1,6}\s+")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.S)
_INLINE_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")


def read(
    path: str, keys: dict[str, Any], body: str, undated: Callable[[], datetime]
) -> tuple[Memory, list[str]]:
    """The memory, and its doubtful values. A link is left as a file name for the catalog."""
    fields = Fields(keys)
    title, detail, quote = _read_body(body, fields.text("title"))
    successor = next(iter(fields.links("superseded_by")), None)
    inline_tags = _INLINE_TAG.findall(_CODE.sub("", detail or title)) if "#" in body[1:] else []
    memory = Memory(
        id=own_id(path, keys) or names.derived_id(fields.text("id") or names.stem(path)),
        path=path,
        title=title or names.stem(path),
        detail=detail,
        quote=quote,
        type=fields.choice("type", TYPES) or MemoryType.FACT,
        status=fields.choice("status", STATUSES)
        or (Status.SUPERSEDED if successor else Status.ACTIVE),
        origin=fields.choice("origin", ORIGINS) or Origin.MANUAL,
        created=fields.moment("created") or fields.moment("date") or undated(),
        session=fields.text("session"),
        turn=fields.text("turn"),
        tags=tuple(dict.fromkeys([*fields.tags(), *map(str.lower, inline_tags)])),
        files=tuple(file.replace("\\", "/") for file in fields.items("files")),
        branch=fields.text("branch"),
        source=fields.text("source"),
        pinned=snapshot.is_on(fields.text("pinned")),
        supersedes=fields.links("supersedes"),
        superseded_by=successor,
        may_replace=fields.links("may_replace"),
        closed=fields.moment("closed"),
        reviewed=fields.moment("reviewed", quiet=True),
        author=fields.text("author"),
        properties=" ".join(text for key in keys if key not in _OURS for text in fields.texts(key)),
    )
    return memory, fields.doubts


def own_id(path: str, keys: dict[str, Any]) -> str | None:
    given = (Fields(keys).text("id") or "").lower()
    return given if MEMORY_ID.fullmatch(given) else names.id_ending(names.stem(path))


def write(memory: Memory, link_to: Callable[[str], str]) -> str:
    """`link_to` turns an id into a wiki link."""
    keys = front_matter(
        {
            "id": memory.id,
            "type": memory.type,
            "status": memory.status,
            "created": memory.created,
            "origin": memory.origin,
            "author": memory.author,
            "source": memory.source,
            "session": memory.session,
            "turn": memory.turn,
            "branch": memory.branch,
            "tags": memory.tags,
            "files": memory.files,
            "supersedes": [link_to(other) for other in memory.supersedes],
            "superseded_by": memory.superseded_by and link_to(memory.superseded_by),
            "may_replace": [link_to(other) for other in memory.may_replace],
            "closed": memory.closed,
            "reviewed": memory.reviewed,
            "pinned": memory.pinned,
        }
    )
    return keys + _write_body(memory.title, memory.detail, memory.quote)


def _write_body(title: str, detail: str, quote: str) -> str:
    quoted = "\n".join(f"> {line}".rstrip() for line in quote.strip().splitlines())
    if not quoted and detail.strip().rpartition("\n")[2].startswith(">"):
        quoted = ">"  # Otherwise the text's own last lines would be read back as evidence.
    parts = [f"# {' '.join(title.split())}", detail.strip("\n").rstrip(), quoted]
    # Each part is clean, but the file is read as a whole.
    return redact("\n\n".join(filter(None, parts))) + "\n"


def text_end(text: str) -> int:
    """Where a file's own text ends: before its closing quote, if it has one."""
    lines = text.rstrip().split("\n")
    while lines and lines[-1].startswith(">"):
        lines.pop()
    return len("\n".join(lines).rstrip())


def _read_body(body: str, given_title: str | None) -> tuple[str, str, str]:
    lines = body.strip().split("\n")
    text_end = len(lines)
    while text_end and lines[text_end - 1].startswith(">"):
        text_end -= 1
    text_end = text_end or len(lines)  # A note that is all quotation is its own text.
    quote = "\n".join(line[1:].removeprefix(" ") for line in lines[text_end:]).strip()
    heading = _HEADING.match(lines[0])
    if given_title and not (heading and lines[0].startswith("# ")):
        title, rest = given_title, lines[:text_end]
    else:
        title, rest = lines[0][heading.end() if heading else 0 :], lines[1:text_end]
    return " ".join(title.split()), "\n".join(rest).strip("\n").rstrip(), quote
