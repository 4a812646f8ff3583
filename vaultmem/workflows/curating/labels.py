"""Pin and tag a memory."""

from __future__ import annotations

from collections.abc import Sequence

from vaultmem.errors import VaultmemError
from vaultmem.vault.change import Change
from vaultmem.vault.fields import Fields, split_tags
from vaultmem.workflows.curating.holding import holding, reread
from vaultmem.workflows.workspace import Entry, Workspace

LONGEST_TAG, MOST_TAGS = 100, 200


def pin(space: Workspace, reference: str, on: bool = True) -> Entry:
    """A pinned memory leads the brief for as long as it is active."""
    with holding(space, reference) as entry:
        vault, memory = entry
        if memory.pinned != on:
            change = Change(f"{'Pin' if on else 'Unpin'}: {memory.title}")
            vault.apply(change.patch(memory.path, pinned=on))
    return reread(entry)


def tag(space: Workspace, reference: str, tags: Sequence[str], remove: bool = False) -> Entry:
    named = _checked(space, tags)
    with holding(space, reference) as entry:
        vault, memory = entry
        listed, own = _listed(entry)
        if remove:
            if inline := [tag for tag in named if tag in memory.tags and tag not in listed]:
                raise VaultmemError(
                    f"#{inline[0]} is in the text of {memory.id}, not in its front matter.",
                    hint=f"Take it out with `vaultmem edit {memory.id}`.",
                )
            wanted = [tag for tag in listed if tag not in named]
        else:
            wanted = [*listed, *(tag for tag in named if tag not in memory.tags)]
        if wanted != listed:
            # The owner's own spelling of a tag stays.
            spelled = [own.get(tag, tag) for tag in wanted]
            change = Change(f"{'Untag' if remove else 'Tag'}: {memory.title}", ", ".join(named))
            vault.apply(change.patch(memory.path, tags=spelled, tag=None))
    return reread(entry)


def retag(space: Workspace, reference: str, had: str, wanted: str) -> Entry:
    """Make the difference between two lists of tags one commit. A tag added meanwhile stays."""
    old, new = split_tags(had), _checked(space, [wanted]) if split_tags(wanted) else ()
    with holding(space, reference) as entry, entry.vault.squashing(f"Tag: {entry.memory.title}"):
        if dropped := [name for name in old if name not in new]:
            tag(space, reference, dropped, remove=True)
        if added := [name for name in new if name not in old]:
            tag(space, reference, added)
    return reread(entry)


def _listed(entry: Entry) -> tuple[list[str], dict[str, str]]:
    """The tags in the front matter, and how each is spelled there."""
    from vaultmem.vault import markdown

    fields = Fields(markdown.split(markdown.decode(entry.file.read_bytes()))[0])
    return list(fields.tags()), {item.lower(): item for item in fields.items("tags")}


def _checked(space: Workspace, tags: Sequence[str]) -> tuple[str, ...]:
    from vaultmem.redact import find

    named = split_tags(*tags)
    if not named:
        raise VaultmemError("There is no tag to set.", "Give one or more words.")
    if len(named) > MOST_TAGS or max(map(len, named)) > LONGEST_TAG:
        raise VaultmemError(
            f"That is over the limit of {MOST_TAGS} tags of {LONGEST_TAG} characters.",
            hint="Give fewer or shorter ones.",
        )
    if secrets := find(" ".join(tags), space.settings.redact_patterns):
        raise VaultmemError(f"That tag looks like {secrets[0].kind}.", "Choose another.")
    return named
