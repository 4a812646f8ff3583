"""What a purge leaves in the vault, so that other clones follow it and no import undoes it.

A record has ids, and a hash of each phrase keyed by the salt that vault.yaml had then. The purge
erases that salt from history and goes on with a hash of it. So a clone from before the purge can
find the phrase in its own files, and nobody who gets the vault later can even test a guess.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from vaultmem import places
from vaultmem.files import read_json, write_json
from vaultmem.session import Turn
from vaultmem.vault import names

if TYPE_CHECKING:
    from vaultmem.vault.phrases import Phrase

PATH = re.compile(rf"{names.PURGED}/x-[0-9a-z]{{10}}\.json")


class Fingerprint(Struct, frozen=True, array_like=True):
    length: Annotated[int, Meta(ge=1)]
    #: Of the first letter, which says where to look, and of them all.
    first: str
    digest: str
    whole: bool


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    time: datetime
    #: Tells which salt the hashes need.
    check: str
    fingerprints: list[Fingerprint] = []
    memories: list[Annotated[str, Meta(pattern=r"^m-[0-9a-z]{10}\Z")]] = []
    #: The turns that went whole, and those that held a phrase. Neither is ever read again.
    dropped: list[str] = []
    turns: list[str] = []
    #: Sessions whose titles held one.
    sessions: list[str] = []


def keyed(salt: str, text: str) -> str:
    return blake2b(f"{salt} {text}".encode(), digest_size=10).hexdigest()


def check_of(salt: str) -> str:
    return keyed(salt, "-check")


def next_salt(salt: str) -> str:
    return f"s-{keyed(salt, '-next')}"


def fingerprint(salt: str, phrase: Phrase) -> Fingerprint:
    first, digest = keyed(salt, phrase.letters[0]), keyed(salt, phrase.letters)
    return Fingerprint(len(phrase.letters), first, digest, phrase.whole)


def parse_all(files: Mapping[str, bytes]) -> dict[str, Record]:
    """By path. Whatever is not a record is left out."""
    found = {}
    for path, data in sorted(files.items()):
        try:
            if PATH.fullmatch(path):
                found[path] = msgspec.json.decode(data, type=Record)
        except (ValueError, msgspec.DecodeError):
            continue
    return found


def read_all(root: Path) -> dict[str, Record]:
    files = [f for f in (root / names.PURGED).glob("*.json") if f.is_file() and not f.is_symlink()]
    return parse_all({f"{names.PURGED}/{file.name}": file.read_bytes() for file in files})


def buried_turns(root: Path) -> set[str]:
    return {turn for one in read_all(root).values() for turn in (*one.dropped, *one.turns)}


def kept_salts(vault_id: str) -> list[str]:
    """The retired salts that this device has had. They are never in git."""
    return list(read_json(places.journal(vault_id, "salts.json")))


def keep_salts(vault_id: str, salts: Iterable[str]) -> None:
    write_json(
        places.journal(vault_id, "salts.json"), dict.fromkeys([*kept_salts(vault_id), *salts])
    )


def retired(salts: Iterable[str], records: Collection[Record]) -> dict[str, str]:
    """Of `salts` and those that follow from them, the ones that `records` need, by check."""
    checks, found = {record.check for record in records}, {}
    for salt in salts:
        for _ in range(len(checks) + 1):
            found[check_of(salt)], salt = salt, next_salt(salt)
    return {check: salt for check, salt in found.items() if check in checks}


class Search:
    """Finds the phrases of some records in texts that still hold them."""

    def __init__(self, records: Iterable[Record], salts: Mapping[str, str]) -> None:
        self.found: list[Phrase] = []
        self._wanted = [
            (salts[record.check], one)
            for record in records
            if record.check in salts
            for one in record.fingerprints
        ]
        self._first: dict[tuple[str, str], str] = {}

    @property
    def is_done(self) -> bool:
        return not self._wanted

    def look_in(self, text: str) -> None:
        from vaultmem.vault.phrases import Phrase, views

        for view in views(text) if self._wanted else ():
            letters, alphabet = view.letters, set(view.letters)
            for salt, wanted in list(self._wanted):
                first = next((c for c in alphabet if self._keyed(salt, c) == wanted.first), None)
                for start in re.finditer(first, letters) if first else ():
                    at = start.start()
                    if keyed(salt, letters[at : at + wanted.length]) != wanted.digest:
                        continue
                    places = view.places(at, wanted.length)
                    phrase = Phrase(view.text[places[0] : places[-1] + 1], wanted.whole)
                    # Letters that begin inside one word and end in another are there by chance.
                    if view.begins_word(places[0]) or not phrase.breaks or wanted.length > 11:
                        self.found.append(phrase)
                        self._wanted.remove((salt, wanted))
                        break

    def _keyed(self, salt: str, letter: str) -> str:
        if (salt, letter) not in self._first:
            self._first[salt, letter] = keyed(salt, letter)
        return self._first[salt, letter]


class Guard:
    """Keeps what was purged from coming in again with a transcript."""

    def __init__(self, root: Path, vault_id: str) -> None:
        self._records = list(read_all(root).values())
        self._buried = buried_turns(root) if self._records else set()
        salts = retired(kept_salts(vault_id), self._records) if self._records else {}
        self._searches = [(one.time, Search([one], salts)) for one in self._records]

    def turns(self, turns: list[Turn]) -> list[Turn]:
        """What is said again after a purge is new, and stays."""
        if not self._records:
            return turns
        return [
            replace(
                turn,
                text=self._clean(turn.text, turn.time),
                branch=turn.branch and self._clean(turn.branch, turn.time),
                files=tuple(self._clean(file, turn.time) for file in turn.files),
            )
            for turn in turns
            if turn.id not in self._buried
        ]

    def title(self, session: str, title: str) -> str:
        if any(session in record.sessions for record in self._records):
            return ""
        return self._clean(title, None)

    def _clean(self, text: str, said: datetime | None) -> str:
        for time, search in self._searches:
            if said is None or said <= time:
                search.look_in(text)
                if search.found:
                    from vaultmem.vault.eraser import Eraser, Target

                    text = Eraser(Target(search.found)).text(text)
        return text
