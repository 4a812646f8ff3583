"""Past a thousand memories, the search index stands in for reading them all."""

import pytest

from vaultmem.workflows.reconciling import FEW


def note(title, day="2025-03-09"):
    return f"---\ntype: decision\ncreated: {day}\n---\n# {title}\n"


@pytest.fixture
def large(shop):
    folder = shop.vault / "memories"
    for at in range(FEW + 50):
        shop.write(folder / f"s{at}.md", note(f"Service {at} listens on port {8000 + at}"))
    shop.write(folder / "orders.md", note("Use postgresql for orders", "2024-01-05"))
    return shop


def replaced_by(box, text):
    return [box.rows("show", old)[0]["title"] for old in box.remember(text)["supersedes"]]


def test_the_oldest_memory_is_still_repeated_and_replaced(large):
    assert large.remember("service 7 listens on port 8007")["path"].endswith("s7.md")
    assert replaced_by(large, "Service 9 listens on port 99") == ["Service 9 listens on port 8009"]
    assert replaced_by(large, "Use MySQL for orders") == ["Use postgresql for orders"]


def test_newer_memories_with_the_same_words_crowd_out_neither(large):
    folder = large.vault / "memories"
    large.write(folder / "pnpm.md", note("Use pnpm", "2024-01-05"))
    for at in range(40):
        large.write(folder / f"p{at}.md", note(f"Use pnpm filter pkg{at} for its build"))
        large.write(folder / f"mysql-orders-postgresql-{at}.md", note(f"Cron {at} runs at night"))

    assert large.remember("Use pnpm")["path"].endswith("/pnpm.md")
    assert replaced_by(large, "Use MySQL for orders") == ["Use postgresql for orders"]


def test_what_the_index_lacks_or_still_has_makes_no_difference(large):
    large.run("reindex")
    large.write(large.vault / "memories/s3.md", note("The gateway listens on port 8443"))
    (large.vault / "memories/s4.md").unlink()

    assert replaced_by(large, "The gateway listens on port 443") == [
        "The gateway listens on port 8443"
    ]
    assert replaced_by(large, "Service 3 listens on port 99") == []
    assert replaced_by(large, "Service 4 listens on port 98") == []


def test_the_project_overrules_a_personal_memory(large):
    large.remember("Use MySQL for orders", "--collection", "personal")
    large.remember("Write commit subjects in the imperative", "--collection", "personal")

    brief = large.run("brief")

    assert "imperative" in brief and "MySQL" not in brief


def test_many_new_files_are_committed_as_a_pack(large):
    large.run("memories")

    counts = dict(line.split(": ") for line in large.git("count-objects", "-v").splitlines())
    assert int(counts["count"]) < 100 < FEW < int(counts["in-pack"])
    assert not large.git("status", "--porcelain") and not large.git("fsck", "--no-dangling")
