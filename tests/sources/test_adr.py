"""Decision records as teams write them."""

import pytest

from vaultmem.sources import adr

DECISION = "\n## Decision\n\nSo.\n"


def read(folder, text, name="0004-record.md"):
    (folder / name).write_text(text, encoding="utf-8")
    return adr.read(sorted(folder.glob("*.md")), folder)


@pytest.mark.parametrize(
    ("opening", "status"),
    [
        ("## Status\nNot accepted", "pending"),
        ("## Status: Proposed", "pending"),
        ("## 1. Status\nOn hold", "pending"),
        ("| | |\n|---|---|\n| **Status** | Proposed |", "pending"),
        ("| Status | Date |\n|---|---|\n| Rejected | 2024-01-05 |", "superseded"),
        ("> Status: Deprecated", "superseded"),
        ("## Status\n~~Accepted~~ Superseded", "superseded"),
        ("## Status\nAccepted\n\nSuperseded by ADR-0009", "superseded"),
        ("## Status\nAccepted\n\nOption 2 was rejected.", "active"),
        ("## Status\nAccepted\n\nSuperseded by: N/A", "active"),
        ("Status\n------\nActive", "active"),
    ],
)
def test_the_status_is_read_wherever_it_stands(tmp_path, opening, status):
    [memory] = read(tmp_path, f"# Use Redis\n\n{opening}\n{DECISION}").memories
    assert (memory.title, memory.detail, memory.status) == ("Use Redis", "So.", status)


@pytest.mark.parametrize(
    "heading",
    ["## 3. Decision", "## ✅ The Decision", "Decision\n--------", "## Decision\n### One"],
)
def test_the_decision_is_found_under_any_heading_for_it(tmp_path, heading):
    [memory] = read(tmp_path, f"# Use Redis\n\n{heading}\nSo.\n## Consequences\nNone.").memories
    assert memory.detail.endswith("So.")


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("ADR 4 – Use Redis", "Use Redis"),
        ("[ADR-0004] Use Redis", "Use Redis"),
        ("4 Use Redis", "Use Redis"),
        ("3 replicas for each shard", "3 replicas for each shard"),
    ],
)
def test_only_the_number_of_the_record_leaves_its_title(tmp_path, heading, title):
    assert read(tmp_path, f"# {heading}\n{DECISION}").memories[0].title == title


def test_a_record_that_is_amended_or_partly_replaced_stays_in_force(tmp_path):
    read(tmp_path, f"# A\nStatus: accepted\n{DECISION}", "0001-a.md")
    read(tmp_path, f"# B\nStatus: accepted, partially superseded by 4\n{DECISION}", "0002-b.md")
    read(tmp_path, f"---\nsuperseded_by: 0004-record.md\n---\n# C\n{DECISION}", "0003-c.md")
    found = read(tmp_path, f"# D\nStatus: Supersedes ADR-3, amends ADR-1\n{DECISION}")
    assert [memory.title for memory in found.memories if memory.is_active] == ["A", "B", "D"]


def test_a_record_without_a_decision_is_named_and_an_index_is_not(tmp_path):
    read(tmp_path, "# Log\n## Decisions\n- [Use Redis](0004-record.md)", "README.md")
    found = read(tmp_path, "# Use Redis\n## Status\nAccepted\n## Context\nSlow.")
    assert found.memories == [] and len(found.unreadable) == 1
    assert "no section named Decision" in found.unreadable[0]
