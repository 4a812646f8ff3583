"""The frame around every write: lock, take in hand edits, change, render, commit, brief."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vaultmem import problems
from vaultmem.errors import VaultBusy, VaultmemError, explain
from vaultmem.files import stamp
from vaultmem.vault import names
from vaultmem.vault.content import Flaw
from vaultmem.vault.store import PATIENCE, Vault
from vaultmem.workflows.workspace import Workspace

#: The problems that keep an edit out of git until its owner acts.
HELD_BACK = ("secret", "vanished", "edits")


@contextmanager
def changing(space: Workspace, vault: Vault, patience: float = PATIENCE) -> Iterator[None]:
    """Call `vault.apply` inside. Nest two vaults only with `personal` as the inner one."""
    if vault.is_locked:
        yield
        return
    from vaultmem.vault.timeline import Timeline
    from vaultmem.workflows import hand_edits, pages
    from vaultmem.workflows.briefs import briefing
    from vaultmem.workflows.exchange import sharing, syncing

    index = vault.repo.git_dir / "index"
    before = stamp(index)
    with vault.locked(patience):
        vault.refresh()  # No watcher is trusted here: an edit that it missed would be lost.
        if vault.ledger.purge_path.exists():  # It was killed, and its files are no hand edits.
            from vaultmem.workflows.retention.erasing import finish

            finish(space, vault)
        hand_edits.take_in(vault)
        try:
            yield
        finally:
            pages.render_changed(vault)
            vault.commit()
            _report_secrets(vault)
    sharing.follow(space, vault)
    briefing.refresh(space)
    if stamp(index) != before:
        syncing.after_commit(space, vault)
    if vault.manifest.kind == "team" and not syncing.lock(vault).is_locked:
        return  # Its sync replaces these commits, and the timeline would then be made anew.
    with suppress(VaultmemError):  # Git is loaded by now, and `history` is then quick without it.
        Timeline.current(vault)


def catch_up(space: Workspace) -> list[str]:
    """Commit hand edits and whatever else waits. A reader never waits or fails for this.

    Returns what the user should know about the edits.
    """
    notices = []
    for vault in space.vaults:
        if vault.catalog.has_new_edits() or vault.has_unfinished_work:
            from vaultmem.workflows.hand_edits import moved_out

            edited = vault.catalog.hand_edits()
            flawed = [n for n in vault.catalog.flawed() if n.path in edited and n.flaw != "secret"]
            notices += [f"{vault.root / note.path}: {note.cause}." for note in flawed[:5]]
            try:
                if moved := moved_out(vault):
                    notices.append(moved.text)
                with changing(space, vault, patience=0):
                    problems.clear(vault.id, "edits")
            except VaultBusy:  # That writer does it.
                continue
            except Exception as error:
                problems.record(vault.id, "edits", explain(error, "Edits are not committed yet."))
        _report_secrets(vault)
    held = [p for p in problems.current(*(v.id for v in space.vaults)) if p.topic in HELD_BACK]
    return notices + [problem.text for problem in held]


def open_current(folder: str | Path | None = None) -> Workspace:
    """The workspace of `folder`, with hand edits taken in."""
    space = Workspace.open(folder)
    catch_up(space)
    return space


def _report_secrets(vault: Vault) -> None:
    """Name one note that holds a secret, a memory before any other."""
    notes = [note for note in vault.catalog.flawed() if note.flaw is Flaw.SECRET]
    if not notes:
        problems.clear(vault.id, "secret")
        return
    from vaultmem.redact import redact

    path, _, cause = min(notes, key=lambda note: not note.path.startswith(f"{names.MEMORIES}/"))
    others = f" `vaultmem doctor` names {len(notes) - 1:,} more." if notes[1:] else ""
    error = VaultmemError(
        f"Could not commit {vault.root / redact(path, vault.patterns)}: {cause}. "
        "The note is still on disk.",
        hint=f"Remove the secret.{others}",
    )
    if error.text not in (problem.text for problem in problems.current(vault.id)):
        problems.record(vault.id, "secret", error)
