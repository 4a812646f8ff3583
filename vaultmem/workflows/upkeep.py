"""What the worker does so that nobody has to wait for it later."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from vaultmem import config, injections, places, queue, ready
from vaultmem.files import TEMPORARY_SUFFIX, remove_file
from vaultmem.queue import Job
from vaultmem.workflows.changing import catch_up
from vaultmem.workflows.workspace import Workspace

#: Days for which the record of what each session was given is kept.
INJECTION_DAYS = 180
_TEMPORARY = f".*{TEMPORARY_SUFFIX}"


def index(space: Workspace, job: Job) -> None:
    from vaultmem.workflows.finding.file_recall import list_named_files
    from vaultmem.workflows.finding.search import refresh_index

    refresh_index(space)
    list_named_files(space)


def run(space: Workspace, job: Job) -> None:
    """Runs after each session start."""
    from vaultmem.workflows.briefs import briefing
    from vaultmem.workflows.curating import stale
    from vaultmem.workflows.finding.file_recall import list_named_files
    from vaultmem.workflows.past import report
    from vaultmem.workflows.retention import prune

    catch_up(space)
    for vault in space.vaults:
        with vault.locked():
            for pattern in (_TEMPORARY, f"[!.]*/**/{_TEMPORARY}"):
                _remove_leftovers(vault.root.glob(pattern), older_than=0)
            vault.repo.tidy()
    _remove_outdated_caches(space)
    owners = (space.project.id, *(vault.id for vault in space.vaults))
    folders = [Path(place(owner)) for owner in owners for place in (places.journal, places.state)]
    _remove_leftovers(file for folder in folders for file in folder.rglob(_TEMPORARY))
    _remove_leftovers(space.root.glob(_TEMPORARY))
    queue.drop_ruined(space.project.id)
    space.project.mend()
    for log in injections.logs(space.project.id):
        if os.path.getmtime(log) < time.time() - INJECTION_DAYS * 86400:
            remove_file(log)
    report.write_finished(space, space.project_vault)
    prune.prune_by_setting(space)
    stale.check(space)
    list_named_files(space)
    # What was done here may have touched the catalog, and the next hook would have to do this.
    starts = ready.every(space.project.id)
    if not all(one.is_current(space.project, space.values) for one in starts):
        briefing.refresh(space)


def _remove_outdated_caches(space: Workspace) -> None:
    """Those that were made before a secret pattern was set may hold its matches."""
    usual = Workspace(space.project, config.layered(space.project, environment=False))
    for vault in space.vaults:
        in_use = [one.settings.redact_patterns for one in (usual, *space.other_readers(vault))]
        for folder in vault.other_states(in_use):
            shutil.rmtree(folder, ignore_errors=True)


def _remove_leftovers(temporaries: Iterable[Path], older_than: float = 60) -> None:
    """Of killed writes. Where no lock is held, a young one may be a write in progress."""
    for file in temporaries:
        with suppress(FileNotFoundError):
            if abs(time.time() - file.stat().st_mtime) >= older_than:
                file.unlink()
