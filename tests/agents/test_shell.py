"""`init --shell`, in the real shells."""

import os
import shutil
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.fixtures.box import EXECUTABLE


def in_shell(box, shell, line):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    folders = [box.home / "bin", Path(EXECUTABLE).parent, box.env["PATH"]]
    env = box.env | {"PATH": os.pathsep.join(map(str, folders))}
    argv = [shell, "-c", f". ~/.{shell}rc; {line}"]
    return subprocess.run(argv, env=env, cwd=box.root, capture_output=True, text=True)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_session_is_captured_after_claude_exits_with_its_own_status(box, shell):
    box.write(box.home / "bin/claude", '#!/bin/sh\necho "$1"; exit 3\n').chmod(0o755)
    box.init("--shell", env={"SHELL": f"/bin/{shell}"})
    box.transcript("Remember: prices are stored in cents.", start=datetime.now(UTC))

    done = in_shell(box, shell, "claude 'two words'")

    assert (done.returncode, done.stdout, done.stderr) == (3, "two words\n", "")
    deadline = time.monotonic() + 120
    while not box.texts():
        assert time.monotonic() < deadline


def test_bash_completes_commands(box):
    box.init("--shell", "bash")
    line = "_vaultmem_load; COMP_WORDS=(vaultmem unin) COMP_CWORD=1; _vaultmem_completion vaultmem"

    assert in_shell(box, "bash", f"{line}; echo $COMPREPLY").stdout == "uninstall\n"


@pytest.mark.pitfall(16)
@pytest.mark.parametrize("own", [b"", b"alias a=b\n", b"# caf\xe9, no line end"])
def test_the_block_is_added_once_and_removed_exactly(box, own):
    rc = box.write(box.home / ".bashrc", own)
    box.init()
    assert rc.read_bytes() == own

    box.init("--shell").init("--shell")
    assert rc.read_bytes().count(b">>> vaultmem") == 1
    box.run("uninstall")

    assert rc.read_bytes() == own


def test_the_users_own_claude_function_stays(box):
    box.write(box.home / ".bashrc", "claude() { echo mine; }\n")
    box.init("--shell")

    assert in_shell(box, "bash", "claude").stdout == "mine\n"


def test_an_unknown_shell_or_a_lone_marker_is_refused(box):
    assert "bash and zsh" in box.refused("init", "--shell", env={"SHELL": "/usr/bin/fish"})
    box.write(box.home / ".bashrc", "# >>> vaultmem >>>\nalias a=b\n")
    assert "do not pair up" in box.refused("init", "--shell")
    assert not (box.root / ".claude").exists()
