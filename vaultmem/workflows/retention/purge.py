"""Remove a memory or a phrase for good: from the files, the journal, caches and git history."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from vaultmem import dates, places, queue
from vaultmem.errors import VaultBusy, VaultmemError
from vaultmem.vault import commits, manifest, names, purges, rewrite
from vaultmem.vault.commits import text_of
from vaultmem.vault.eraser import Eraser, Target
from vaultmem.vault.exchange.link import has_remote
from vaultmem.vault.purges import Record
from vaultmem.vault.store import PATIENCE, Vault
from vaultmem.workflows.briefs import brief_files
from vaultmem.workflows.changing import changing
from vaultmem.workflows.exchange import syncing
from vaultmem.workflows.retention import erasing, purge_target
from vaultmem.workflows.workspace import PERSONAL, Workspace

_TURN_LINE = re.compile(rb"""^turn: ["']?([^\s"']{1,200})""", re.M)


class Finding(Struct):
    """Where one vault holds what is to be purged."""

    vault: Vault
    files: int = 0
    raw_turns: int = 0
    #: Versions of files, paths, commit messages and tags.
    in_history: int = 0
    #: The turns that held it or made a memory that did, and the sessions whose records did.
    turns: set[str] = set()
    sessions: set[str] = set()

    @property
    def is_any(self) -> bool:
        return bool(self.files or self.raw_turns or self.in_history or self.sessions)


class Outcome(Struct):
    findings: list[Finding]
    #: What a purge cannot reach, each a sentence that quotes nothing of it.
    unreached: list[str]


def purge(
    space: Workspace, reference: str | None = None, phrase: str = "", dry_run: bool = False
) -> Outcome:
    """Purge the memory `reference`, or else `phrase`, from each vault that this project reads."""
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(_no_worker(space))
            for vault in sorted(space.vaults, key=lambda vault: vault.name == PERSONAL):
                stack.enter_context(changing(space, vault))
        target, vaults = _aim(space, reference, phrase)
        eraser = Eraser(target, copies=[p for vault in vaults for p in copies(vault, target)])
        findings = [one for vault in vaults if (one := _survey(vault, eraser)).is_any]
        stashed = [f.vault for f in findings if f.vault.repo.text("stash", "list")]
        if not dry_run:
            _carry_out(space, eraser, findings)
    notes = [f"The stashes of {vault.root} become branches named stash-*." for vault in stashed]
    return Outcome(findings, [*_unreached(space, eraser, findings, dry_run), *notes])


def copies(vault: Vault, target: Target) -> list[str]:
    return [path for memory_id in target.memories for path in vault.catalog.copies(memory_id)]


def _aim(space: Workspace, reference: str | None, phrase: str) -> tuple[Target, list[Vault]]:
    if reference is None:
        return purge_target.of_phrase(phrase), space.vaults
    target, vaults = purge_target.of_memory(space, reference)
    # A personal memory was said in this project, whose journal and notes have the conversation.
    return target, list(dict.fromkeys([*vaults, space.vault]))


@contextmanager
def _no_worker(space: Workspace) -> Iterator[None]:
    """A job that has read a turn before the purge must not write it back afterwards."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        for kind in queue.KINDS:
            lock = FileLock(places.journal(space.project.id, f"{kind}.lock"), timeout=PATIENCE)
            try:
                stack.enter_context(lock)
            except Timeout:
                raise VaultBusy(
                    f"A {kind} job is running. Nothing was purged.", "Try again."
                ) from None
        yield
    if queue.jobs(space.project.id):  # Their own workers found the locks taken, and left.
        queue.start_worker(space.project.id)


def _carry_out(space: Workspace, eraser: Eraser, findings: Sequence[Finding]) -> None:
    try:
        for finding in findings:
            erasing.require_git(finding.vault)
    except VaultmemError as error:
        raise VaultmemError(
            f"Nothing was purged. {error.message}", "Run it again once git is free there."
        ) from None
    for finding in findings:
        erasing.begin(finding.vault, _plan(finding, eraser.target))
    for finding in findings:
        erasing.finish(space, finding.vault, eraser)


def _plan(finding: Finding, target: Target) -> erasing.Plan:
    vault = finding.vault
    current = manifest.read(vault.root)
    salt = current.salt or current.id
    record = Record(
        time=dates.now(),
        check=purges.check_of(salt),
        fingerprints=[purges.fingerprint(salt, phrase) for phrase in target.phrases],
        memories=target.memories,
        dropped=target.turns,
        turns=sorted(finding.turns - {*target.turns}),
        sessions=sorted(finding.sessions),
    )
    records = {f"{names.PURGED}/{places.new_id('x')}.json": record}
    after = current.epoch + 1, purges.next_salt(salt)
    return erasing.Plan(target, records, [salt], *after, copies(vault, target))


def _survey(vault: Vault, eraser: Eraser) -> Finding:
    found = Finding(vault)

    def holds(path: str, data: bytes) -> bool:
        erased = eraser.file(path, data)
        # A memory that only links to a purged one, or shares its quote, keeps its turn.
        if erased is None or (erased != data and not eraser.target.memories):
            found.turns.update(turn.decode(errors="replace") for turn in _TURN_LINE.findall(data))
        return erased != data

    for path, data in erasing.files_of(vault):
        found.files += holds(path, data) or eraser.path(path) != path
    for record in vault.journal.sessions():
        turns = vault.journal.turns(record.id)
        held = [turn.id for turn in turns if erasing.erased_turn(eraser, turn) != turn]
        found.turns.update(held)
        found.raw_turns += len(held)
        if erasing.erased_record(eraser, record):
            found.sessions.add(record.id)
    changes = [c for one in commits.log(vault.repo, "--all", "--reflog") for c in one.changes]
    paths = {change.new: change.path for change in changes}
    found.in_history += sum(eraser.path(path) != path for path in {c.path for c in changes})
    found.in_history += sum(eraser.text(name) != name for name in rewrite.refs(vault.repo))
    for name, kind, data in rewrite.stored_objects(vault.repo):
        if kind == "commit":  # The ids and times of its header are not text.
            data = re.sub(rb"(?m)^(?:tree|parent) \w+$|> \d+ [+-]\d{4}$", b"", data)
        found.in_history += holds(paths.get(name, f"object {name[:7]}"), data)
    return found


def _unreached(
    space: Workspace, eraser: Eraser, findings: Sequence[Finding], dry_run: bool
) -> Iterator[str]:
    yield (
        "The agent's own transcripts and memory (such as ~/.claude/projects), sessions that are "
        "still open, other projects' vaults, exports and backups."
    )
    if eraser.target.memories:
        yield (
            "Other turns and notes that speak of it in other words. Find them with `vaultmem "
            "search`, and purge a phrase with `vaultmem purge --stdin`."
        )
    for vault in (space.collection(path.name) for path in syncing.collections()):
        # It may be a team's, whose history is not rewritten from a project that does not use it.
        if vault not in space.vaults and _survey(vault, Eraser(eraser.target)).is_any:
            yield (
                f"The collection {vault.name}, which holds it but is not attached. Run "
                f"`vaultmem collection attach {vault.name}`, and purge again."
            )
    if echoes := sorted(eraser.echoes - {*eraser.target.memories}):
        yield f"Other memories that say the same, until you purge them too: {', '.join(echoes)}."
    for path in sorted(eraser.binaries):
        yield f"{eraser.path(path)}, which is not a text file."
    for vault in (finding.vault for finding in findings):
        if has_remote(vault.root) or vault.repo.text("remote"):
            yield (
                f"The remote of {vault.name} and its other clones, until each has run `vaultmem "
                "sync`. A git host may keep old commits even then: ask it to drop them."
            )
        if any((vault.repo.git_dir / n).exists() for n in ("worktrees", "objects/info/alternates")):
            yield f"Other work trees or repositories that share the git objects of {vault.root}."
    for damaged in (one for vault in space.vaults for one in vault.journal.set_aside()):
        yield f"{damaged}, a damaged journal that was set aside. Delete it."
    if space.project.shared_file:
        yield f"The project's own git history, if {space.project.shared_file} was committed."
    for root in places.work_trees(space.project.root) if not dry_run else []:
        for file in filter(Path.is_file, map(Path, brief_files.candidates(Path(root)))):
            if not echoes and eraser.text(text := text_of(file.read_bytes())) != text:
                yield f"{file}, where it is outside this vault's block."
