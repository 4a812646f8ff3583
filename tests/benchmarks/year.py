"""Disk use after a year of 15 sessions a day, with retention on.

Each day's sessions are imported on that day, so that commits, pages and archives pile up as they
would in use. Each session has 40 turns of new text, and states one new rule. To save time the
worker's upkeep runs weekly, which leaves more on disk than in use, and the index is built once.
"""

import os
import random
from datetime import UTC, datetime, timedelta
from unittest import mock

from tests.benchmarks import corpus, measure

DAYS, SESSIONS, TURNS = 365, 15, 40


def session(box, chance, start):
    said = corpus.material("en")[0]
    turns = [corpus.passage("en", chance) if n % 2 else chance.choice(said) for n in range(TURNS)]
    turns[TURNS // 2] = "Remember: " + " ".join(corpus.passage("en", chance).split()[:14])
    return box.transcript(*turns, start=start, path=box.home / f"{chance.getrandbits(64):x}.jsonl")


def main():
    from vaultmem import dates, queue
    from vaultmem.workflows.transfer import import_sessions
    from vaultmem.workflows.worker import work
    from vaultmem.workflows.workspace import Workspace

    chance = random.Random(0)
    with measure.project() as box, mock.patch.dict(os.environ, box.env, clear=True):
        box.run("config", "auto_prune", "true")
        space = Workspace.open(box.root)
        for ago in range(DAYS, 0, -1):
            day = datetime.now(UTC).replace(hour=8, microsecond=0) - timedelta(days=ago)
            with mock.patch.object(dates, "now", return_value=day + timedelta(hours=10)):
                paths = [
                    session(box, chance, day + timedelta(minutes=30 * n)) for n in range(SESSIONS)
                ]
                import_sessions.import_sessions(space, paths)
                for path in paths:
                    path.unlink()
                if ago % 7 == 0:
                    space.enqueue(queue.UPKEEP)
                    work(space.project.id, (queue.UPKEEP,))
        box.run("search", "anything")
        assert "Problem" not in box.run("status")
        measure.table("A year of heavy use", "What", "Size")
        parts = {
            name: measure.megabytes(box.data / name) for name in ("vaults", "journal", "state")
        }
        for name, size in parts.items():
            measure.row(f"`{name}/`", f"{size:.0f} MB")
        commits = len(box.subjects())
        measure.row(
            f"All, with {len(box.texts()):,} memories and {commits:,} commits (target: 300 MB)",
            f"{sum(parts.values()):.0f} MB",
        )


if __name__ == "__main__":
    main()
