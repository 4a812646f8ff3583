"""Each command that the manual shows is run as it is written, in a project with the sample vault.

Only placeholders are filled in. A remote is a folder, and the hub and the model's API are mocks.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.fixtures import manual
from tests.fixtures.box import EXECUTABLE, Box
from tests.fixtures.manual import CHECKOUT, PAGES
from tests.fixtures.summarizers import answer, blocks_for
from vaultmem.cli.main import MODULES

WITH_SCRIPTS = [page for page in PAGES if any(manual.scripts(page))]
PLACEHOLDER = re.compile(r"\b[A-Z]{2,}\b(?!\.)")


@pytest.fixture
def reader(box, hub):
    vault = shutil.copytree(CHECKOUT / "sample-vault", box.home / "sample")
    box.git("init", "-qb", "main", cwd=vault)
    box.env["PATH"] = f"{Path(EXECUTABLE).parent}{os.pathsep}{box.env['PATH']}"
    box.env |= hub.env | {"BROWSER": "true", "EDITOR": "true", "SHELL": "bash"}
    box.transcript("We decided to use Redis for the cache.", "Done.")
    return box.init("--vault", vault)


def follow(box, script):
    """Run `script` in the project. When it prints the viewer's address, look, and press Ctrl-C."""
    if "| jq" in script and not shutil.which("jq"):
        pytest.skip("jq is not installed")
    env = box.env | {"TMPDIR": str(box.home)}
    if "models pull" in script:
        del env["VAULTMEM_EMBEDDING_MODEL"]
    printed = []
    with subprocess.Popen(
        ["bash", "-exo", "pipefail", "-c", f"trap : INT\n{script}"],
        cwd=box.root,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    ) as shell:
        for line in shell.stdout:
            printed.append(line)
            if line.startswith("http://127.0.0.1:"):
                try:
                    build_opener(ProxyHandler({})).open(line.strip(), timeout=120).close()
                finally:
                    os.killpg(shell.pid, signal.SIGINT)
    assert shell.returncode == 0, "".join(printed)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize("page", WITH_SCRIPTS, ids=lambda page: page.name)
def test_the_shell_examples_run(reader, page, request):
    scripts = list(manual.scripts(page))
    if any("claude" in script for script in scripts):
        claude = request.getfixturevalue("claude")
        claude.api.respond = lambda asked: blocks_for(asked, answer())
        claude.put_on_path()
    for script in scripts:
        script = re.sub(r"git@example\.com:\w+", str(reader.home), script)
        script = re.sub(r"--port \d+", lambda _: f"--port {free_port()}", script)
        if "PATH_OR_GIT_URL" in script:
            for name in (".claude-plugin", "plugin"):
                shutil.copytree(CHECKOUT / name, reader.home / "checkout" / name)
            script = script.replace("PATH_OR_GIT_URL", str(reader.home / "checkout"))
        if "init --from" in script:
            other = Box(reader.home.with_name("other device"))
            other.env["PATH"] = reader.env["PATH"]
            follow(other, script)
            other.wait()
            assert other.texts() and set(other.texts()) <= set(reader.texts())
        else:
            follow(reader, script)


def commands_in_prose():
    """Those in backticks, less each that only names a part of another command that is run."""

    def words(command):
        return set(PLACEHOLDER.sub("", command).split())

    # A table may leave out the program's name, and write a choice as `en|zh`.
    spans = [span.removeprefix("vaultmem ") for page in PAGES for span in manual.code_spans(page)]
    named = {re.sub(r"\\?\|\S+", "", span) for span in spans if span.split()[0] in MODULES}
    lines = [line for page in PAGES for text in manual.scripts(page) for line in text.splitlines()]
    run = [words(line.partition("#")[0]) for line in lines]
    for command in sorted(named, key=lambda command: (-len(command), command)):
        if not any(words(command) <= other for other in run):
            run.append(words(command))
            yield f"vaultmem {command}"


def test_the_commands_in_the_text_run(reader):
    def fill(placeholder):
        name = f"{placeholder[0].lower()}-{os.urandom(4).hex()}"
        match placeholder[0]:
            case "ID" | "INTO":
                return reader.remember(f"Look into {name}", "--type", "todo")["id"]
            case "URL":
                reader.git("init", "-q", "--bare", name, cwd=reader.home)
                return str(reader.home / name)
            case "DATE":
                return "2026-03-15"
            case "NAME":
                return "personal"
        return name

    commands = list(commands_in_prose())
    assert "vaultmem doctor" in commands
    for command in commands:
        follow(reader, PLACEHOLDER.sub(fill, command))


def test_the_python_examples_run(reader):
    subprocess.run(
        [sys.executable, "-c", "".join(manual.texts("python"))], env=reader.env, check=True
    )


def test_the_mcp_entries_start_a_server(reader):
    for text in manual.texts("json"):
        text = text.replace("/path/to/vaultmem", EXECUTABLE)
        text = text.replace("/path/to/shop", str(reader.root))
        entry = json.loads(text)["mcpServers"]["vaultmem"]
        argv = [entry["command"], *entry["args"]]
        subprocess.run(argv, env=reader.env, cwd=reader.home, input=b"", check=True)


def test_the_example_files_are_read(shop):
    [settings], [memory] = manual.texts("yaml"), manual.texts("markdown")
    shop.write(shop.data / "config.yaml", settings)
    shop.write(shop.vault / "memories/example.md", memory)

    assert shop.rows("memories")[0]["title"] == "Orders live in PostgreSQL"
    assert shop.remember("Ticket ACME-123456 is open")["text"] == "Ticket [REDACTED] is open"
