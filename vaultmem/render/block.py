"""Our block in someone else's Markdown file. Every byte outside its two markers stays."""

from __future__ import annotations

import re

from vaultmem.errors import VaultmemError
from vaultmem.vault.content import line_end

MARKER = "<!-- vaultmem:"
_MARKERS = re.compile(
    r"(?:^|(?<=\A\ufeff))<!-- vaultmem:(?:begin (\S+)[^\n]*?|end) -->(?=[ \t]*\r?$)", re.M
)


class BrokenBlock(VaultmemError):
    pass


def owner(text: str) -> str | None:
    """The id of the vault whose block is in `text`."""
    found = _find(text)
    return found[0][1] if found else None


def put(text: str, vault_id: str, content: str) -> str:
    newline = line_end(text)
    lines = [
        f"<!-- vaultmem:begin {vault_id} (generated: change the memories, not this block) -->",
        *content.replace(MARKER, "&lt;!-- vaultmem:").splitlines(),
        "<!-- vaultmem:end -->",
    ]
    if found := _find(text):
        return text[: found[0].start()] + newline.join(lines) + text[found[1].end() :]
    # One line end goes before it, whatever the text ends with, so that `remove` can undo this.
    return newline.join([text, *lines] if text else lines) + newline


def remove(text: str) -> str:
    found = _find(text)
    if not found:
        return text
    before, after = text[: found[0].start()], text[found[1].end() :]
    newline = "\r\n" if after.startswith("\r\n") else "\n"
    after = after.removeprefix(newline)
    is_glued = after and not before.endswith(newline * 2)
    return before + after if is_glued else before.removesuffix(newline) + after


def without(text: str) -> str:
    """Like `remove`, for reading: a broken block is left in."""
    try:
        return remove(text)
    except BrokenBlock:
        return text


def _find(text: str) -> list[re.Match[str]]:
    found = list(_MARKERS.finditer(text))
    if found and [bool(marker[1]) for marker in found] != [True, False]:
        line = text.count("\n", 0, found[-1].start()) + 1
        raise BrokenBlock(
            f"the vaultmem marker on line {line} is not one of a single pair",
            hint="Delete the markers and the generated text between them. It is written again.",
        )
    return found
