"""The manual is checked against the code. After a change to any help, run with REWRITE=1."""

import os
import re
from importlib.util import find_spec

import click
import pytest

from tests.fixtures import manual
from tests.fixtures.manual import CHECKOUT, FOR_DEVELOPERS, PAGES
from vaultmem import config
from vaultmem.cli.main import SECTIONS, cli

REFERENCE = CHECKOUT / "docs/commands.md"
REWRITE = bool(os.environ.get("REWRITE"))
#: test_install.py runs the first, and test_examples.py the others.
RUN = {"bash", "sh", "console", "python", "json", "yaml", "markdown"}
COMMAND = re.compile(r"(\$ |[A-Z_]+=\S+ )*(\S*/)?(vaultmem|claude|codex|git|pipx?|uv|python3?) ")


@pytest.mark.parametrize("page", sorted({*PAGES} - {REFERENCE}), ids=lambda page: page.name)
def test_no_command_stands_in_a_block_that_is_not_run(page):
    for language, text in manual.blocks(page):
        assert language in RUN | {"text"}
        for line in text.splitlines() if language == "text" else ():
            assert FOR_DEVELOPERS.search(line) or not COMMAND.match(line.strip()), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_benchmarks_and_tests_that_a_page_names_exist(page):
    text = page.read_text("utf-8")
    for module in re.findall(r"python -m (tests[\w.]+)", text):
        assert find_spec(module), module
    for path in re.findall(r"\btests/[\w/]+(?:\.py|/)(?![\w*-])", text):
        assert (CHECKOUT / path).exists(), path


def commands(group=cli, path=("vaultmem",)):
    """Each command with its context, those of groups too."""
    parent = click.Context(group, info_name=" ".join(path), terminal_width=92, max_content_width=92)
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path[1:], name), click.Context(command, parent, name)


def test_the_command_reference_is_the_help():
    lines = ["# Commands", "", INTRODUCTION]
    for section, names in SECTIONS.items():
        lines += ["", f"## {section}"]
        for path, context in commands():
            if path[0] in names:
                text = re.sub(r"\n(Options:\n)? +--help .*", "", context.get_help()).strip()
                lines += ["", f"### {' '.join(path)}", "", "```text", text, "```"]
    expected = "\n".join(lines) + "\n"
    if REWRITE:
        REFERENCE.write_text(expected, "utf-8")
    assert REFERENCE.read_text("utf-8") == expected


INTRODUCTION = """\
This page is made from `--help`. A command exits with 0 on success (no hits included), 1 on failure
and 2 on bad usage. Results go to stdout and progress to stderr. Nothing prompts without a terminal.
`--format json` prints one array, whose rows have at least these keys:

| Command | Keys |
|---|---|
| `memories`, `remember`, `recall` | `id`, `type`, `status`, `text`, `tags`, `created`, `session`, \
`collection`, `path` |
| `list` | `session_id`, `date`, `project`, `title`, `conclusion`, `open_items`, `tags`, `path` |
| `search` | `id`, `layer`, `text`, `score`, `status`, `session`, `path` |
| `history` | `commit`, `date`, `change`, `id`, `text` |
| `doctor` | `check`, `ok`, `detail`, `fix` |"""


def test_every_setting_is_described():
    described = re.findall(
        r"^\| `([a-z_]+)` \|", (CHECKOUT / "docs/settings.md").read_text("utf-8"), re.M
    )
    assert sorted(described) == sorted(config.FIELDS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_resolve(page):
    prose = re.sub(r"`[^`]*`", "", manual.prose(page))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
