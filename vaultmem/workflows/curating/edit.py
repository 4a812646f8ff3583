"""Edit a memory's file as a whole, without overwriting what changed meanwhile."""

from __future__ import annotations

from hashlib import sha256
from typing import NamedTuple

from vaultmem import dates, places
from vaultmem.errors import VaultmemError
from vaultmem.files import write_file
from vaultmem.memory import Memory
from vaultmem.redact import find, redact
from vaultmem.vault import markdown, names
from vaultmem.vault.change import Change
from vaultmem.vault.content import MAX_NOTE_BYTES, line_end
from vaultmem.vault.reading import parse
from vaultmem.workflows.curating import holding
from vaultmem.workflows.workspace import Entry, Workspace

_MARK = "\ufeff"


class EditConflict(VaultmemError):
    pass


class Draft(NamedTuple):
    entry: Entry
    #: The whole file, with plain line ends.
    text: str
    #: Give it back to `save`.
    version: str


def draft(space: Workspace, reference: str) -> Draft:
    entry = holding.find(space, reference)
    data = entry.vault.file(entry.memory.path).read_bytes()
    return Draft(entry, _plain(data.decode(errors="replace")), _version(data))


def save(space: Workspace, reference: str, text: str, version: str) -> Entry:
    """Replace the file with `text`, in the file's own line ends, unless it is past `version`."""
    if len(text) > MAX_NOTE_BYTES:
        raise VaultmemError("That text is over the limit of 2 MB a note.", "Shorten it.")
    if text.encode(errors="replace").decode() != text:
        raise VaultmemError("The edit was not saved: it is not UTF-8 text.", "Save it as UTF-8.")
    text = _plain(text)
    with holding.holding(space, reference) as entry:
        vault, memory = entry
        data = vault.file(memory.path).read_bytes()
        current = data.decode(errors="replace")
        if text == _plain(current):
            return entry
        if _version(data) != version:
            raise EditConflict(
                f"{memory.id} changed while you were editing it, so your edit was not saved.",
                hint="Open it again, and repeat the edit.",
            )
        edited = _checked(entry, current, text)
        text = text.replace("\n", line_end(current))
        if current.startswith(_MARK):
            text = _MARK + text
        vault.apply(Change(f"Edit by hand: {edited.title}").write(memory.path, text))
    return holding.reread(entry)


def keep_unsaved(draft: Draft, typed: bytes) -> str:
    """Put an edit that was refused where its author can find it, less any secret. Say where."""
    vault, memory = draft.entry
    path = places.state(vault.id, "unsaved", f"{memory.id}.md")
    write_file(path, redact(typed.decode(errors="replace"), vault.patterns))
    return path


def _checked(entry: Entry, current: str, text: str) -> Memory:
    vault, memory = entry
    if secrets := find(text, vault.patterns):
        raise VaultmemError(
            f"The edit was not saved: line {secrets[0].line} looks like {secrets[0].kind}.",
            hint="Remove the secret.",
        )
    try:
        edited, _ = parse(memory.path, markdown.decode(text.encode()), dates.now)
        body = markdown.split(text)[1]
    except markdown.UnreadableNote as error:
        raise VaultmemError(f"The edit was not saved: {error.message}.", "Correct that.") from None
    claimed = getattr(parse(memory.path, current, dates.now)[0], "id", memory.id)
    if not isinstance(edited, Memory) or edited.id != claimed:
        raise VaultmemError(
            f"The edit was not saved: it changes the id of {names.stem(memory.path)}.",
            hint="Put the `id` line back.",
        )
    if not body.strip() and markdown.split(current)[1].strip():
        raise VaultmemError(
            "The edit was not saved: it leaves no text.",
            hint=f"To drop the memory, run `vaultmem forget {memory.id}`.",
        )
    return edited


def _plain(text: str) -> str:
    return text.removeprefix(_MARK).replace("\r\n", "\n")


def _version(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]
