"""What the worker does so that nobody has to wait for it later."""

from __future__ import annotations

import os
import time

from vaultmem import injections
from vaultmem.files import TEMPORARY_SUFFIX, remove_file
from vaultmem.queue import Job
from vaultmem.workflows.changing import catch_up
from vaultmem.workflows.workspace import Workspace

#: Days for which the record of what each session was given is kept.
INJECTION_DAYS = 180


def index(space: Workspace, job: Job) -> None:
    from vaultmem.workflows.search import refresh_index

    refresh_index(space)


def run(space: Workspace, job: Job) -> None:
    """Runs after each session start."""
    from vaultmem.workflows import prune, report, stale

    catch_up(space)
    for vault in space.vaults:
        with vault.locked():
            for leftover in vault.root.glob(f"[!.]*/**/.*{TEMPORARY_SUFFIX}"):  # Of a killed write.
                leftover.unlink()
            vault.repo.tidy()
    for log in injections.logs(space.project.id):
        if os.path.getmtime(log) < time.time() - INJECTION_DAYS * 86400:
            remove_file(log)
    report.write_finished(space, space.project_vault)
    prune.prune_by_setting(space)
    stale.check(space)
