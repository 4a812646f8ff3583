"""The demo, and sample-vault/ that comes from it."""

import os
import re
import shutil
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
SAMPLE = CHECKOUT / "sample-vault"
REWRITE = bool(os.environ.get("REWRITE"))


def pages(vault):
    """Every file but git's own, with the random ids blanked."""
    files = [
        path
        for path in vault.rglob("*")
        if path.is_file() and ".git" not in path.relative_to(vault).parts
    ]

    def blank(text):
        return re.sub(r"\b[mv]-[0-9a-z]{10}\b|(?<=^salt: )\S+", "ID", text, flags=re.M)

    return {
        blank(path.relative_to(vault).as_posix()): blank(path.read_text("utf-8")) for path in files
    }


def test_the_sample_vault_is_what_the_pipeline_makes(box):
    """After a change to the pipeline, run this test with REWRITE=1."""
    box.run("demo", "--dir", box.home / "demo", "--start", "2026-03-02")
    made = box.home / "demo/vault"
    if REWRITE and pages(made) != pages(SAMPLE):
        shutil.rmtree(SAMPLE, ignore_errors=True)
        shutil.copytree(made, SAMPLE, ignore=shutil.ignore_patterns(".git"))
    assert pages(made) == pages(SAMPLE)


def test_the_demo_shows_a_reversal_and_touches_nothing_of_the_users(box):
    from vaultmem.workflows.setup.demo import TOKEN

    before = set(box.home.rglob("*"))
    shown = box.run(
        "demo", env={"TMPDIR": box.home.parent, "CLAUDE_MEM_MEMORY_DIR": box.home / "x"}
    )
    assert all(
        part in shown
        for part in ("supersedes:", "Reverse: ", "## Project memory", "[superseded by")
    )
    assert set(box.home.rglob("*")) == before
    [folder] = box.home.parent.glob("vaultmem-demo-*")
    holding = [
        path for path in folder.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]
    assert [path.parent.name for path in holding] == ["transcripts"]
