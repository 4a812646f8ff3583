"""The manual is run and checked. After a change to a command's help, run this with REWRITE=1."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import click
import pytest

from tests.fixtures.box import EXECUTABLE
from vaultmem import config
from vaultmem.cli.main import SECTIONS, cli

CHECKOUT = Path(__file__).parents[1]
PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])
REFERENCE = CHECKOUT / "docs/commands.md"
REWRITE = bool(os.environ.get("REWRITE"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=[page.name for page in found])


@pytest.fixture
def reader(box):
    """A project whose vault is a copy of the sample, with vaultmem on PATH."""
    vault = shutil.copytree(CHECKOUT / "sample-vault", box.home / "sample")
    box.git("init", "-qb", "main", cwd=vault)
    box.env["PATH"] = f"{Path(EXECUTABLE).parent}{os.pathsep}{box.env['PATH']}"
    return box.init("--vault", vault)


def run(box, *command):
    done = subprocess.run(command, cwd=box.root, env=box.env, capture_output=True, input=b"")
    assert done.returncode == 0, done.stderr.decode()


@pages_with("sh")
def test_the_shell_examples_run(reader, page):
    script = "".join(blocks(page, "sh"))
    if "| jq" in script and not shutil.which("jq"):
        pytest.skip("jq is not installed")
    run(reader, "bash", "-exo", "pipefail", "-c", script)


@pytest.mark.parametrize("name", ["api.md"])
def test_the_python_examples_run(reader, name):
    run(
        reader,
        Path(EXECUTABLE).with_name("python"),
        "-c",
        "".join(blocks(CHECKOUT / "docs" / name, "python")),
    )


def commands(group=cli, path=("vaultmem",)):
    """Each command with its context, those of groups too."""
    parent = click.Context(group, info_name=" ".join(path), terminal_width=92, max_content_width=92)
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path[1:], name), click.Context(command, parent, name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_a_page_names_exists(page):
    known = {path: {o for p in c.command.params for o in p.opts} for path, c in commands()}
    for line in (
        re.findall(r"(?:`|^(?:\$ )?)vaultmem ([a-z][^`\n|#$]*)", page.read_text("utf-8"), re.M)
        if page != REFERENCE
        else []
    ):
        if line.endswith(" ") or f"`vaultmem {line}`" in page.read_text("utf-8") or " --" in line:
            words = line.split()
            options = known.get(tuple(words[:2])) or known.get(tuple(words[:1]))
            assert options is not None or any(words[0] == path[0] for path in known), line
            assert {word for word in words if re.fullmatch(r"--[a-z-]+", word)} <= (
                options or set()
            ) | {"--help"}, line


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
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
