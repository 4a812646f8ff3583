"""Make a purge hold between two clones, so that no merge brings back what either has purged."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from vaultmem.errors import VaultmemError
from vaultmem.vault import commits, manifest, names, purges, rewrite
from vaultmem.vault.commits import text_of
from vaultmem.vault.eraser import Eraser, Target
from vaultmem.vault.manifest import Manifest
from vaultmem.vault.purges import Record
from vaultmem.vault.repo import Repo
from vaultmem.vault.store import Vault
from vaultmem.workflows.retention import erasing
from vaultmem.workflows.retention.purge import copies
from vaultmem.workflows.workspace import Workspace


class _Side:
    def __init__(self, repo: Repo, revision: str) -> None:
        paths = repo.paths("ls-tree", "-r", "--name-only", "-z", revision, "--", names.PURGED)
        files = repo.files_at(revision, [names.MANIFEST, *paths])
        self.records = purges.parse_all(files)
        self.manifest = _manifest(files.get(names.MANIFEST, b""))
        history = commits.log(repo, "--full-history", revision, paths=[names.MANIFEST])
        blobs = [change.new for commit in history for change in commit.changes if change.new]
        versions = filter(None, (_manifest(data) for _, data in commits.contents(repo, blobs)))
        #: Every salt that its history shows.
        self.salts = {version.salt for version in versions} - {""}

    def lacks(self, records: dict[str, Record]) -> dict[str, Record]:
        """A record can also arrive by a plain `git pull`, which keeps the old history and salt."""
        shown = purges.retired(self.salts, records.values())
        return {p: r for p, r in records.items() if p not in self.records or r.check in shown}


def align(space: Workspace, vault: Vault, ref: str) -> bool:
    """Purge from this clone what the fetched `ref` has purged, and from `ref` what this clone has.

    Call it inside `changing`, before a merge. True means that `ref` was rewritten, so that the
    next push must be forced.
    """
    repo = vault.repo
    ours, theirs = _Side(repo, "HEAD"), _Side(repo, ref)
    records = theirs.records | ours.records
    known = {*ours.salts, *theirs.salts, *purges.kept_salts(vault.id), vault.id}
    salts = purges.retired(known, records.values())
    if lacking := ours.lacks(records):
        erasing.require_git(vault)
        target = _target(vault, lacking.values(), salts)
        sides = filter(None, [ours.manifest, theirs.manifest])
        latest = max(sides, key=lambda side: side.epoch, default=vault.manifest)
        salt = latest.salt or latest.id
        while salt in salts.values():
            salt = purges.next_salt(salt)
        retired, borrowed = [*salts.values()], copies(vault, target)
        plan = erasing.Plan(target, lacking, retired, latest.epoch, salt, borrowed, spared=ref)
        erasing.begin(vault, plan)
        erasing.finish(space, vault)
    if not (lacking := theirs.lacks(records)):
        return False
    target = _target(vault, lacking.values(), salts)
    fetched = repo.text("rev-parse", ref)
    with repo.writing():
        rewrite.keep_stashes(repo)
        rewrite.rewrite(
            repo, Eraser(target, [*salts.values()], copies(vault, target)), {ref: fetched}
        )
        rewrite.collect(repo)
    return repo.text("rev-parse", ref) != fetched


def _target(vault: Vault, records: Collection[Record], salts: dict[str, str]) -> Target:
    search = purges.Search(records, salts)
    for text in _texts(vault):
        if search.is_done:
            break
        search.look_in(text)
    memories = sorted({memory for record in records for memory in record.memories})
    return Target(search.found, memories, [turn for one in records for turn in one.dropped])


def _texts(vault: Vault) -> Iterator[str]:
    """All that this device has, each line once: a page has thousands of versions."""
    seen: set[int] = set()

    def new_part(text: str) -> str:
        lines = text.split("\n")
        is_new = [hash(line) not in seen for line in lines]
        seen.update(map(hash, lines))
        # A phrase may wrap, so a short text is read whole.
        if len(lines) < 200:
            return text * any(is_new)
        return "\n".join(line for line, new in zip(lines, is_new, strict=True) if new)

    for path, data in erasing.files_of(vault):
        yield new_part(f"{text_of(data)}\n{path}")
    yield from (new_part(text_of(data)) for _, _, data in rewrite.stored_objects(vault.repo))
    yield "\n".join({c.path for one in commits.log(vault.repo, "--all") for c in one.changes})
    for record in vault.journal.sessions():
        yield record.title
        for turn in vault.journal.turns(record.id):
            yield "\n".join([turn.text, turn.branch or "", *turn.files])


def _manifest(data: bytes) -> Manifest | None:
    try:
        return manifest.parse(data, names.MANIFEST)
    except VaultmemError:
        return None
