"""The weekly report: print one, and keep those of finished weeks in the vault."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from vaultmem import dates
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, MemoryType, Status
from vaultmem.render import pages, weekly
from vaultmem.render.templates import render
from vaultmem.render.weekly import Part, Week
from vaultmem.vault import names
from vaultmem.vault.change import Change
from vaultmem.vault.selection import Selection
from vaultmem.vault.store import Vault
from vaultmem.workflows.changing import changing
from vaultmem.workflows.pages import REPORTED, store
from vaultmem.workflows.workspace import Workspace


def report(space: Workspace | None, week: str | None = None, all_projects: bool = False) -> str:
    """This week's Markdown, or that of `week`. `space` may be None for all projects."""
    wanted = Week.parse(week or "this")
    is_left_out = all_projects and space and space.settings.local_only
    vaults = {space.vault.root: space.vault} if space and not is_left_out else {}
    for other in Workspace.everywhere() if all_projects else []:
        vaults.setdefault(other.project_vault.root, other.project_vault)
    if not vaults:
        raise VaultmemError(
            "There is no project to report on. Those in privacy mode are left out.",
            hint="Run `vaultmem report` in a project, after `vaultmem init`.",
        )
    parts = [_Weeks(vault).part(vault.name, wanted) for vault in vaults.values()]
    parts = sorted((part for part in parts if part.sections), key=lambda p: p.name) or parts[:1]
    language = next(iter(vaults.values())).language
    return render(weekly.TEMPLATE, language, week=wanted, parts=parts).strip()


def write_finished(space: Workspace, vault: Vault) -> None:
    """Write the report of each finished week that has news, and correct those that are there."""
    this_week = Week.of(dates.now())
    done = vault.catalog.recall("reported in"), vault.catalog.recall(REPORTED)
    if done == (this_week.name, vault.catalog.version):
        return
    with changing(space, vault):
        weeks = _Weeks(vault)
        moments = [memory.created for memory in vault.catalog.memories()]
        moments += [memory.closed for memory in weeks.todos if memory.closed]
        written = (vault.root / names.REPORTS).glob("*-W[0-9][0-9].md")
        texts: dict[str, str | None] = {
            f"{names.REPORTS}/{file.name}": None
            for file in written
            if file.is_file() and file.read_bytes().startswith(pages.MARK)
        }
        for week in sorted(week for week in set(map(Week.of, moments)) if week < this_week):
            # Two clones may know the project by different names, and must write the same page.
            if (part := weeks.part("", week)).has_news:
                text = pages.generated(weekly.TEMPLATE, vault.language, week=week, parts=[part])
                texts[f"{names.REPORTS}/{week.name}.md"] = text
        version = vault.catalog.version
        store(vault, texts.items())
        if changed := [names.stem(path) for path, _ in vault.catalog.changed_since(version)]:
            vault.apply(Change(f"Report: {', '.join(sorted(changed, reverse=True))}"))
    vault.catalog.keep(REPORTED, vault.catalog.version)
    vault.catalog.keep("reported in", this_week.name)


class _Weeks:
    """What every week's report needs from one vault, read once."""

    def __init__(self, vault: Vault) -> None:
        self._catalog = catalog = vault.catalog
        self._replaced: dict[str, list[Memory]] = {}
        for old in catalog.memories(Status.SUPERSEDED):
            if old.superseded_by:
                self._replaced.setdefault(old.superseded_by, []).append(old)
        todos = catalog.select(Selection(types=(MemoryType.TODO,)))
        self.todos: Sequence[Memory] = [
            self._dated(one) for one in todos if one.origin.is_person and one.status != "pending"
        ]

    def part(self, name: str, week: Week) -> Part:
        said = self._catalog.memories(None, *week.period)
        return weekly.part(name, week, said, self._replaced, self.todos)

    def _dated(self, item: Memory) -> Memory:
        """An item that another replaced was open until then."""
        successor = self._catalog.memory(item.superseded_by) if item.superseded_by else None
        return replace(item, closed=successor.created) if successor else item
