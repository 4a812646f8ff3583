"""Keep the generated pages in step with the memories and session notes."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, timedelta
from itertools import chain

from vaultmem import dates
from vaultmem.memory import Status
from vaultmem.render import pages
from vaultmem.vault import names
from vaultmem.vault.change import Change
from vaultmem.vault.store import Vault

BASE = "long_term/decisions.base"
#: The catalog keeps its version under these when the pages, and the reports, are written.
RENDERED, REPORTED = "rendered", "reported up to"


def render_changed(vault: Vault, everything: bool = False) -> None:
    """Render the pages that changes since the last time have touched. The vault must be locked."""
    catalog = vault.catalog
    since = 0 if everything else int(catalog.recall(RENDERED) or 0)
    if since and since == catalog.version:
        return
    changed = [path for path, _ in catalog.changed_since(since)]
    days = {date.fromtimestamp(moment) for moment in catalog.moments_since(since)}
    paths = {f"{names.SUMMARIES}/{day}.md": day for day in days}
    # To a new catalog every note is a change. If git knows of none, the days' pages are current.
    if not since and not everything and not vault.ledger.entries():
        paths = {path: day for path, day in paths.items() if not (vault.root / path).exists()}
    texts = {path: _day(vault, day) for path, day in paths.items()}
    if not since or any(not path.startswith((names.SESSIONS, names.SUMMARIES)) for path in changed):
        texts[names.DECISIONS_PAGE] = _decisions(vault)
    texts[names.HOME_PAGE] = pages.home(
        vault.language, catalog.counts(), catalog.pinned(), _recent_days(vault)
    )
    if not since and not (vault.root / BASE).exists():
        texts[BASE] = pages.base(vault.language)
    store(vault, texts.items())
    catalog.keep(RENDERED, catalog.version)


def accept(vault: Vault, since: int) -> None:
    """Let the pages that have come since that version of the catalog stand, as if made here."""
    for key in (RENDERED, REPORTED):
        if vault.catalog.recall(key) == since:
            vault.catalog.keep(key, vault.catalog.version)


def store(vault: Vault, texts: Iterable[tuple[str, str | None]]) -> None:
    """Write the generated pages that differ; None removes one. They join the next commit."""
    change = Change()
    for path, text in texts:
        file = vault.root / path
        current = file.read_bytes() if file.is_file() and not file.is_symlink() else None
        # An existing folder that was made a vault may have a home note of its owner's.
        if file.is_symlink() or (path == names.HOME_PAGE and current and pages.MARK not in current):
            continue
        if text is None and current is not None:
            change.remove(path)
        elif text is not None and text.encode() != current:
            change.write(path, text)
    if change.operations:
        vault.apply(change)


def _decisions(vault: Vault) -> str:
    by_type = [vault.catalog.of_type(kind, pages.MOST_LISTED + 1) for kind in pages.STANDING]
    standing = sorted(chain(*by_type), key=lambda memory: memory.created, reverse=True)
    return pages.decisions(vault.language, standing, vault.catalog.memory)


def _day(vault: Vault, day: date) -> str | None:
    period = dates.start_of(day), dates.start_of(day + timedelta(days=1))
    memories = vault.catalog.memories(None, *period, limit=pages.MOST_LISTED + 1)[::-1]
    notes = vault.catalog.session_notes(*period, limit=pages.MOST_LISTED + 1)[::-1]
    return pages.daily(vault.language, day, memories, notes) if memories or notes else None


def _recent_days(vault: Vault) -> list[date]:
    moments = [note.date for note in vault.catalog.session_notes(limit=50)]
    moments += [memory.created for memory in vault.catalog.memories(Status.ACTIVE, limit=50)]
    return sorted(set(map(dates.local_day, moments)), reverse=True)[:7]
