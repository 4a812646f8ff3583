"""Merge what a model found in some turns with what the rules took from the same turns."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from vaultmem.extract.digest import MOST_CONCLUSIONS, MOST_OPEN_ITEMS
from vaultmem.extract.model.evidence import content
from vaultmem.extract.summarizer import Request, Summary
from vaultmem.memory import Candidate, Claim, Memory, MemoryType, Status
from vaultmem.reconcile import FateKind, Reconciler
from vaultmem.session import Digest
from vaultmem.vault import names
from vaultmem.vault.change import Change
from vaultmem.vault.store import Vault
from vaultmem.workflows.admit import Admission

#: The share of the shorter one's words that makes two claims from one turn the same claim.
SAME_CLAIM = 0.4


def revise(
    admission: Admission, request: Request, summary: Summary, drafted: Sequence[Candidate]
) -> None:
    """`drafted` is what the rules find in these turns: a memory that still reads so is a draft."""
    vault = admission.vault
    shown = {turn.id: " ".join(turn.text.split()) for turn in request.turns}
    taken = [
        (owner, memory)
        for owner in admission.space.vaults
        for memory in owner.catalog.memories_from(request.session)
        if memory.turn in shown
    ]
    own = [memory for owner, memory in taken if owner is vault]
    drafts = {memory.id: memory for memory in own if _is_draft(vault, memory, drafted)}
    pairs = _pair(summary.candidates, [memory for _, memory in taken])

    for memory_id in summary.finished:
        admission.finish(memory_id, request.turns[-1].time)
    upheld = set()
    for candidate in summary.candidates:
        if twin := pairs.get(candidate):
            upheld.add(twin.id)
            if twin in own:
                _rewrite(admission, twin.id, candidate, is_draft=twin.id in drafts)
        elif candidate.turn not in admission.buried_turns:
            upheld.add(admission.admit(candidate).id)

    rejected = [
        draft
        for draft in drafts.values()
        # Of a very long turn, the model may not have seen this part.
        if draft.id not in upheld and " ".join(draft.quote.split()) in shown[draft.turn or ""]
    ]
    # A model that throws out more than it finds is likelier to be wrong than the rules are.
    if len(rejected) <= sum(not candidate.doubtful for candidate in summary.candidates):
        for draft in rejected:
            _reject(admission, draft.id)


def with_memories(digest: Digest, memories: Sequence[Memory]) -> Digest:
    """A model's note, with its session's memories in their own words.

    The next session's recap leaves out a retired memory by its title, and would miss a paraphrase.
    """

    def merged(lines: Sequence[str], is_todo: bool, most: int) -> tuple[str, ...]:
        titles = [
            m.title for m in memories if m.is_active and (m.type is MemoryType.TODO) == is_todo
        ]
        others = [
            line for line in lines if all(_likeness(line, m.title) < SAME_CLAIM for m in memories)
        ]
        return (*titles[-most:], *others)[:most]

    return replace(
        digest,
        conclusions=merged(digest.conclusions, False, MOST_CONCLUSIONS),
        open_items=merged(digest.open_items, True, MOST_OPEN_ITEMS),
    )


def _is_draft(vault: Vault, memory: Memory, drafted: Sequence[Candidate]) -> bool:
    """Whether the rules wrote it unasked, and no one has touched it since."""
    if memory.pinned or memory.reviewed or memory.is_retired:
        return False
    as_drafted = any(_wording(one) == _wording(memory) and not one.explicit for one in drafted)
    return as_drafted and vault.file(memory.path).read_bytes() == vault.text_of(memory).encode()


def _wording(claim: Claim) -> tuple[object, ...]:
    return claim.turn, claim.type, claim.text.split(), claim.quote.split(), set(claim.tags)


def _pair(candidates: Sequence[Candidate], memories: Sequence[Memory]) -> dict[Candidate, Memory]:
    """For each candidate, the memory from the same turn that makes the same claim. Best first."""
    scored = [
        (_likeness(candidate.text, memory.text), candidate, memory)
        for candidate in candidates
        for memory in memories
        if candidate.turn == memory.turn
    ]
    pairs: dict[Candidate, Memory] = {}
    for likeness, candidate, memory in sorted(scored, key=lambda entry: -entry[0]):
        same_words = likeness > 0 and _likeness(candidate.quote, memory.quote) == 1
        is_free = candidate not in pairs and memory not in pairs.values()
        if is_free and (likeness >= SAME_CLAIM or same_words):
            pairs[candidate] = memory
    return pairs


def _likeness(one: str, other: str) -> float:
    first, second = content(one), content(other)
    return len(first & second) / (min(len(first), len(second)) or 1)


def _rewrite(admission: Admission, memory_id: str, candidate: Candidate, is_draft: bool) -> None:
    """A draft takes the model's words. Any memory retires what the model says that it replaces."""
    vault = admission.vault
    old = vault.catalog.memory(memory_id)
    if not old or old.is_retired:
        return
    is_settled = not (candidate.doubtful or admission.space.settings.approve_all)
    new = old
    if is_draft:
        new = replace(
            old,
            title=candidate.title,
            detail=candidate.detail or (old.detail if _is_lost(old.detail, candidate) else ""),
            quote=candidate.quote,
            type=candidate.type,
            tags=candidate.tags or old.tags,
            files=tuple(dict.fromkeys(old.files + candidate.files)),
        )
        # The rules' doubt is lifted, unless it was about a memory that the model does not replace.
        if is_settled and set(old.may_replace) <= set(candidate.replaces):
            new = replace(new, status=Status.ACTIVE, may_replace=())
    retired = _retired_by(vault, candidate) if is_settled and new.is_active else []
    new = replace(new, supersedes=(*new.supersedes, *(memory.id for memory in retired)))
    if new == old:
        return
    body = "\n".join(f"Replaces {memory.id}: {memory.title}" for memory in retired)
    change = Change(f"{'Reverse' if retired else 'Reword'}: {new.title}", body, said=new.created)
    if is_draft:  # The file keeps its name, so that every link to it holds.
        change.write(new.path, vault.text_of(new))
    else:
        change.patch(new.path, supersedes=[vault.link_to(other) for other in new.supersedes])
    for memory in retired:
        change.supersede(memory, new)
    admission.apply(change)


def _is_lost(reason: str, candidate: Candidate) -> bool:
    return _likeness(reason, candidate.title) < SAME_CLAIM


def _retired_by(vault: Vault, candidate: Candidate) -> Sequence[Memory]:
    named = [one for one in map(vault.catalog.memory, candidate.replaces) if one and one.is_active]
    fate = Reconciler(named).fate(replace(candidate, replaces=tuple(one.id for one in named)))
    return fate.others if fate.kind is FateKind.SUPERSEDES else ()


def _reject(admission: Admission, memory_id: str) -> None:
    """Hold a draft for review. What it had retired stands again until then."""
    vault = admission.vault
    draft = vault.catalog.memory(memory_id)
    if not (draft and draft.is_active):
        return
    earlier = [one for one in map(vault.catalog.memory, draft.supersedes) if one]
    restored = [memory for memory in earlier if memory.superseded_by == draft.id]
    change = Change(f"Hold for review: {draft.title}", "The model did not find it settled.")
    links = [names.link(memory.path) for memory in restored]
    change.patch(draft.path, status=Status.PENDING, supersedes=None, may_replace=links)
    for memory in restored:
        change.patch(memory.path, status=Status.ACTIVE, superseded_by=None)
    admission.apply(change)
