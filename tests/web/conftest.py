from types import SimpleNamespace

import pytest


@pytest.fixture
def add(shop):
    """Write a memory's file by hand, and return its id."""
    folder = shop.vault / "memories"

    def add(number, text, **keys):
        memory_id = f"m-{number:010}"
        lines = "".join(f"{key}: {value}\n" for key, value in ({"id": memory_id} | keys).items())
        shop.write(folder / f"note-{memory_id}.md", f"---\n{lines}---\n# {text}\n")
        return memory_id

    return add


@pytest.fixture
def story(shop, add):
    """A decision of 2 March that was reversed on 16 March, and one session in between."""
    mongo = add(
        1,
        "Orders live in MongoDB",
        type="decision",
        created="2026-03-02T10:00:00Z",
        status="superseded",
        superseded_by='"[[note-m-0000000002]]"',
    )
    postgres = add(
        2,
        "Orders live in PostgreSQL\n\nRefunds need transactions. See [[note-m-0000000001]].",
        type="decision",
        created="2026-03-16T10:00:00Z",
        tags="[database]",
        supersedes='["[[note-m-0000000001]]"]',
    )
    session = shop.say(
        "Why did the nightly invoice job fail?",
        "The lockfile was out of date.",
        "Remember: always use pnpm in this repo.",
        "Noted, the lockfile is rebuilt.",
    ).stem
    [pnpm] = [row["id"] for row in shop.rows("memories") if "pnpm" in row["text"]]
    return SimpleNamespace(mongo=mongo, postgres=postgres, pnpm=pnpm, session=session)
