"""The AGENTS.md files that the brief's file would hide from Claude Code."""

import pytest

pytestmark = pytest.mark.pitfall(4)


@pytest.fixture
def app(box):
    box.write("AGENTS.md", "Root instructions.")
    box.init().remember("Prices are stored in cents")
    return box.write("app/a.py", "").parent


@pytest.mark.pitfall(14)
def test_a_file_too_long_for_the_hook_is_named_instead(box, app):
    box.write("AGENTS.md", "🦉" * 6000)
    box.write("app/AGENTS.md", "App instructions.")

    context = box.context("SessionStart", cwd=app)

    assert f"Read {box.root / 'AGENTS.md'}" in context and "App instructions." in context
    assert "🦉" not in context


@pytest.mark.parametrize("name", ["CLAUDE.md", "app/CLAUDE.md", "CLAUDE.local.md"])
def test_nothing_is_added_where_the_users_own_file_hides_it_anyway(box, app, name):
    assert "Root instructions." in box.context("SessionStart", cwd=app)
    box.write(name, "Mine.\n")

    assert "Root instructions." not in box.context("SessionStart", cwd=app)


def test_a_link_out_of_the_project_is_not_followed(box, app):
    (app / "AGENTS.md").symlink_to(box.write(box.home / "diary.txt", "Dear diary."))

    assert "Dear diary." not in box.context("SessionStart", cwd=app)
