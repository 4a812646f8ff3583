"""Each way to install that a README shows, with the real installers, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.fixtures import manual
from tests.fixtures.manual import CHECKOUT, FOR_DEVELOPERS
from vaultmem import __version__

#: Taken before each test's environment is scrubbed: pip needs its index, proxy and certificates.
OUTSIDE = dict(os.environ)
TOOLS = str(Path(sys.executable).parent)
LINES = {
    way.strip()
    for text in manual.texts("bash")
    for line in text.splitlines()
    if not FOR_DEVELOPERS.search(line)
    for way in line.split("# or:")
}


@pytest.fixture
def checkout(box):
    """A copy that asks for no library. They are lent by this environment, to save the download."""
    for name in ("vaultmem", "templates"):
        shutil.copytree(CHECKOUT / name, box.root / name, ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(CHECKOUT / "README.md", box.root)
    project = (CHECKOUT / "pyproject.toml").read_text("utf-8")
    box.write("pyproject.toml", re.sub(r"(?ms)^dependencies = \[.*?^\]", "", project))
    box.git("add", ".", cwd=box.root)
    box.git("commit", "-qm", "Copy", cwd=box.root)
    return box


@pytest.mark.parametrize("line", sorted(LINES))
def test_an_install_line_gives_a_working_command(checkout, line):
    home = checkout.home
    installing = OUTSIDE | {"PATH": f"{TOOLS}{os.pathsep}{OUTSIDE['PATH']}"}
    installing |= dict.fromkeys(("PIPX_HOME", "PIPX_MAN_DIR", "UV_TOOL_DIR"), str(home / "tools"))
    installing |= dict.fromkeys(("PIPX_BIN_DIR", "UV_TOOL_BIN_DIR"), str(home / "bin"))
    installing["UV_PYTHON"] = sys.executable
    using = checkout.env | {"TMPDIR": str(home)}

    def run(command, env):
        done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
        if done.returncode and "hatchling" in done.stderr and "No matching" in done.stderr:
            pytest.skip("a download: the build back end could not be fetched")
        assert done.returncode == 0, done.stderr
        return done.stdout

    install, _, use = line.partition(" && .venv/bin/vaultmem ")
    if not shutil.which(installer := install.split()[0], path=installing["PATH"]):
        pytest.skip(f"{installer} is not installed")
    url = checkout.root.as_uri().replace("://", "://localhost")  # An older pipx asks for a host.
    run(install.replace("URL", url), installing)
    [package] = home.glob("**/site-packages/vaultmem")
    package.with_name("libraries.pth").write_text(sysconfig.get_path("purelib"))

    assert (package / "templates/web").is_dir()
    if use:
        assert "Reverse: " in run(f".venv/bin/vaultmem {use}", using)
    else:
        assert __version__ in run("~/bin/vaultmem --version", using)
