"""Claude Code's memory folder, as a model writes it."""

import pytest

from vaultmem.sources import auto_memory


def titles(file, text):
    file.write_text(text, encoding="utf-8")
    return [memory.title for memory in auto_memory.read([file]).memories]


@pytest.mark.parametrize(
    "description", ["Testing: never mock the database", "`make ci` is slow since #412", "测试"]
)
def test_a_description_is_read_as_prose(tmp_path, description):
    text = f"---\nname: t\ndescription: {description}\ntype: feedback\n---\nBody"
    assert titles(tmp_path / "t.md", text) == [description]


def test_facts_in_the_index_are_taken_and_its_pointers_are_not(tmp_path):
    text = (
        "# Memory\n\n- Run make first\n1. Ports start at 8000\n\nThe API is in\nservices/api.\n\n"
        "```\nmake test\n```\n- See [debugging](debugging.md)\n- [T](t.md) — hint\n"
    )
    facts = ["Run make first", "Ports start at 8000", "The API is in services/api."]
    assert titles(tmp_path / "MEMORY.md", text) == facts
