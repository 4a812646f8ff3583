"""Keep one memory that a person, a script or an agent states outright."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from vaultmem import dates
from vaultmem.errors import VaultmemError
from vaultmem.extract.rules import stated_candidate
from vaultmem.memory import MemoryType, Origin
from vaultmem.redact import MARK, redact
from vaultmem.vault.content import MAX_NOTE_BYTES
from vaultmem.vault.exchange.link import has_remote
from vaultmem.vault.fields import split_tags
from vaultmem.workflows.admit import Admission
from vaultmem.workflows.capturing.distil import find_quote
from vaultmem.workflows.changing import changing
from vaultmem.workflows.workspace import PERSONAL, Entry, Workspace, collection_name

MOST_CHARACTERS = MAX_NOTE_BYTES
#: How far back an agent's quote is looked for. The turn in progress is checked at its Stop.
RECENT_TURNS = 200


def remember(
    space: Workspace,
    text: str,
    *,
    type: str | None = None,
    tags: Sequence[str] = (),
    supersedes: Sequence[str] = (),
    quote: str = "",
    origin: Origin = Origin.MANUAL,
    collection: str | None = None,
) -> Entry:
    """Return the new memory, or the one that already says this."""
    if len(text) + len(quote) > MOST_CHARACTERS:
        raise VaultmemError("That text is over the limit of 2 MB a note.", "Shorten it.")
    text, quote, *tags = (_clean(space, value) for value in (text, quote, *tags))
    if not text.replace(MARK, "").strip():
        raise VaultmemError(
            "There is nothing to remember"
            + (" but a secret, which is never stored." if text else "."),
            hint="Give the text of the memory.",
        )
    replaced = [space.find(reference) for reference in supersedes]
    candidate = stated_candidate(text, dates.now())
    candidate = replace(
        candidate,
        type=memory_type(type) if type else candidate.type,
        tags=split_tags(*tags) or candidate.tags,
        replaces=tuple(entry.memory.id for entry in replaced),
        quote=quote,
        origin=origin,
    )
    if collection:
        vault = space.collection(collection)
    elif replaced:
        vault = replaced[0].vault
        _refuse_unmeant_exit(space, replaced[0], origin)
    elif candidate.everywhere and origin.is_person and space.shares_habits:
        vault = space.collection(PERSONAL)
    elif space.team and origin is Origin.MANUAL and not space.settings.local_only:
        vault = space.collection(space.team)
    else:
        vault = space.vault
    for entry in replaced:
        if entry.vault is not vault:
            raise VaultmemError(
                f"{entry.memory.id} is in {entry.vault.name}, not in {vault.name}.",
                hint="A memory replaces only those of its own collection.",
            )
    with changing(space, vault):
        admission = Admission(space, vault)
        memory = admission.admit(candidate)
        if not memory.origin.is_person:
            for session, turn in space.vault.journal.latest(RECENT_TURNS):
                if evidence := find_quote(memory, session, [turn]):
                    memory = admission.confirm(memory, evidence)
                    break
    return Entry(vault, vault.catalog.memory(memory.id) or memory)


def _refuse_unmeant_exit(space: Workspace, old: Entry, origin: Origin) -> None:
    """A replacement goes where the old memory is, and that may be read outside this project."""
    name = "" if old.vault is space.vault else collection_name(old.vault.root)
    is_teams = name != PERSONAL and has_remote(old.vault.root)
    if name and (space.settings.local_only or (is_teams and not origin.is_person)):
        raise VaultmemError(
            f"Nothing was stored: {old.memory.id} is in {name}, which others read too.",
            hint="Leave out `supersedes` to keep it in this project, whose own memory wins. To "
            f"replace it there, a person adds `--collection {name}` to `vaultmem remember`.",
        )


def memory_type(name: str) -> MemoryType:
    try:
        return MemoryType(name.lower())
    except ValueError:
        raise VaultmemError(
            f"There is no type {name[:40]!r}.", f"Choose from {', '.join(MemoryType)}."
        ) from None


def _clean(space: Workspace, text: str) -> str:
    text = text.encode(errors="replace").decode().replace("\0", "").replace("\ufeff", "")
    return redact("\n".join(text.splitlines()).strip(), space.settings.redact_patterns)
