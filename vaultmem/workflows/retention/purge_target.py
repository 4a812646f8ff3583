"""Work out what a purge must look for: a phrase, or every wording of one memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory
from vaultmem.session import Digest, Role, Turn
from vaultmem.vault import names
from vaultmem.vault.eraser import Target, is_markup
from vaultmem.vault.phrases import SHORTEST, Phrase, letters
from vaultmem.vault.store import Vault
from vaultmem.vault.timeline import Timeline
from vaultmem.words import keywords
from vaultmem.workflows.curating import holding
from vaultmem.workflows.past import history
from vaultmem.workflows.workspace import Workspace

LONGEST_PHRASE = 10_000
#: In bytes of letters: a line shorter than this could be anyone's, and is not looked for alone.
TELLING = 12
#: Lines of one memory that are looked for elsewhere. Its own file goes whole, however long.
MOST_LINES = 200

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n| → ")


def of_phrase(text: str) -> Target:
    phrase = Phrase(text.encode(errors="replace").decode().removeprefix("\ufeff").strip())
    if len(phrase.text) > LONGEST_PHRASE:
        raise VaultmemError(
            f"That is over the limit of {LONGEST_PHRASE:,} characters a phrase.",
            hint="Purge it in parts.",
        )
    if phrase.size < SHORTEST:
        raise VaultmemError(
            "That phrase is too short to purge: it would be found inside other words.",
            hint=f"Give at least {SHORTEST} letters or digits, or 2 Chinese characters.",
        )
    if is_markup(phrase):
        raise VaultmemError(
            "That phrase is part of the vault's own markup, and cannot be purged.",
            hint="Give a longer phrase, or the id of a memory.",
        )
    lines = [line for line in map(Phrase, phrase.text.splitlines()) if line.size >= TELLING]
    return Target(_distinct([phrase, *lines]))


def of_memory(space: Workspace, reference: str) -> tuple[Target, list[Vault]]:
    """Also the vaults that have, or had, that memory."""
    memory_id = _id_of(space, reference)
    versions: dict[Vault, list[Memory]] = {}
    for vault in space.vaults:
        steps = Timeline.current(vault).of(memory_id)
        if found := [*filter(None, [vault.catalog.memory(memory_id)]), *(s.memory for s in steps)]:
            versions[vault] = found
    every = [memory for found in versions.values() for memory in found]
    phrases = _distinct([phrase for memory in every for phrase in _wordings(memory)])[:MOST_LINES]
    subject = {word for phrase in phrases for word in keywords(phrase.text)}
    turns: list[str] = []
    for vault in space.vaults:
        for session, turn in {(memory.session, memory.turn) for memory in every}:
            if session and (exchange := _exchange(vault, session, turn, subject)):
                turns += [one.id for one in exchange]
                lines = _lines_from(vault, session, exchange)
                phrases += [line for line in lines if subject.intersection(keywords(line.text))]
    ids = dict.fromkeys([memory_id, *(memory.id for memory in every)])
    return Target(_distinct(phrases), list(ids), sorted({*turns})), list(versions)


def _id_of(space: Workspace, reference: str) -> str:
    if not space.lookup(reference) and (lost := history.find_forgotten(space, reference)):
        return lost[1].memory.id
    return holding.find(space, reference).memory.id


def _wordings(memory: Memory) -> Iterator[Phrase]:
    stem = re.sub(r"-?m-[0-9a-z]{10}$", "", names.stem(memory.path))
    for name in (memory.title, stem):
        phrase = Phrase(name[:LONGEST_PHRASE], whole=True)
        # One short word, such as "Notes", stands for the memory only if that is all it says.
        is_telling = phrase.size >= TELLING or phrase.breaks or not phrase.letters.isascii()
        if phrase.size >= SHORTEST and (is_telling or memory.text == name):
            yield phrase
    for text in (memory.detail, memory.quote):
        for part in [text[:400], *text.splitlines(), *_SENTENCE_END.split(text)][:MOST_LINES]:
            if (phrase := Phrase(part[:LONGEST_PHRASE].strip(), whole=True)).size >= TELLING:
                yield phrase


def _exchange(vault: Vault, session: str, turn_id: str | None, subject: set[str]) -> list[Turn]:
    """The turn that a memory came from and the reply to it, which says it in other words.

    A reply goes on between tool calls. Of its later parts, only those on the `subject` are taken.
    """
    turns = [turn for turn in vault.journal.turns(session) if turn.text]
    at = next((number for number, turn in enumerate(turns) if turn.id == turn_id), len(turns))
    reply = list(takewhile(lambda turn: turn.role is Role.ASSISTANT, turns[at + 1 :]))
    later = [turn for turn in reply[1:] if subject.intersection(keywords(turn.text))]
    return turns[at : at + 1] + reply[:1] + later


def _lines_from(vault: Vault, session: str, exchange: list[Turn]) -> list[Phrase]:
    """The sentences that the session's note took from `exchange`, and no other note has."""
    said = letters(" ".join(turn.text for turn in exchange))
    record, notes = vault.journal.session(session), vault.catalog.session_notes()
    own = [note.digest for note in notes if note.session_id == session]
    own += [record.digest, record.model_digest] if record else []
    others = letters(" ".join(_text(n.digest) for n in notes if n.session_id != session))
    parts = _SENTENCE_END.split("\n".join([*map(_text, own), exchange[-1].text[:2000]]))
    lines = [Phrase(part.strip(), whole=True) for part in parts]
    return [p for p in lines if p.size >= TELLING and p.letters in said and p.letters not in others]


def _text(digest: Digest) -> str:
    lines = (*digest.discussion, *digest.conclusions, *digest.open_items)
    return "\n".join([digest.title, digest.background, *lines])


def _distinct(phrases: list[Phrase]) -> list[Phrase]:
    by_letters: dict[str, Phrase] = {}
    for phrase in phrases:
        if not is_markup(phrase):
            by_letters.setdefault(phrase.letters, phrase)
    return list(by_letters.values())
