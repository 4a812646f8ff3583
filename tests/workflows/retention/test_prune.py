import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from vaultmem.vault import archive
from vaultmem.workflows.retention.prune import prune

FILLER = " ".join(f"word{number}" for number in range(30_000))


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def session(shop, topic, days, reply="It is fixed."):
    ask = f"Please fix the {topic} export. Remember that {topic} files are UTF-8."
    return shop.transcript(ask, f"I rewrote the exporter for {topic}. {reply}", start=ago(days))


def size(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def test_old_turns_go_and_old_notes_fold_into_an_archive_that_is_searched(shop):
    old, middle = session(shop, "walrus", 100, FILLER), session(shop, "heron", 40)
    recent = session(shop, "otter", 1)
    shop.run("import", old, middle, recent)
    file = Path(shop.rows("list")[-1]["path"])
    file.write_text(file.read_text() + "\n- Ask about the narwhal.\n")
    memories, notes, journal = shop.rows("memories"), shop.rows("list"), size(shop.data / "journal")
    head = shop.git("rev-parse", "HEAD")
    assert "Would drop 4 raw turns" in shop.run("prune", "--dry-run")
    assert shop.git("rev-parse", "HEAD") == head

    shop.run("prune")
    shop.run("import", old)

    assert size(shop.data / "journal") < journal - len(FILLER) // 2
    assert shop.files_holding("word29999") == [] and not file.parent.exists()
    assert [bool(shop.run("show", t.stem, "--raw")) for t in (middle, recent)] == [False, True]
    assert shop.rows("memories") == memories
    assert [row | {"path": ""} for row in shop.rows("list")] == [n | {"path": ""} for n in notes]
    (hit,) = shop.rows("search", "narwhal")
    assert hit["session"] == old.stem and "/archive/" in hit["path"]
    assert [subject.split()[0] for subject in shop.subjects()[:2]] == ["Prune", "Archive"]
    pages = list(shop.vault.rglob("*.md"))
    links = {link for page in pages for link in re.findall(r"\[\[([^]|]+)", page.read_text())}
    assert links <= {page.stem for page in pages} | {"decisions.base"}
    assert "Nothing is old enough" in shop.run("prune")


def test_nothing_is_removed_while_the_archive_cannot_be_committed(shop):
    transcript = session(shop, "walrus", 100)
    shop.run("import", transcript)
    merging = shop.write(shop.vault / ".git/MERGE_HEAD", shop.git("rev-parse", "HEAD"))

    assert "Nothing was removed" in shop.refused("prune")

    assert "/sessions/" in shop.rows("list")[0]["path"]
    assert "walrus" in shop.run("show", transcript.stem, "--raw")
    merging.unlink()


def test_a_full_archive_goes_on_in_another_file_and_a_session_is_in_it_once(
    shop, space, monkeypatch
):
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    transcripts = [session(shop, topic, 5) for topic in ("walrus", "heron", "otter")]
    shop.run("import", *transcripts)
    prune(space, days=0)
    shop.transcript("Now document the walrus export.", "Done.", start=ago(4), path=transcripts[0])
    shop.run("import", transcripts[0])
    space.refresh()

    prune(space, days=0)

    rows = shop.rows("list")
    assert len(rows) == 3 and len({row["path"] for row in rows}) > 1
    assert all("/archive/" in row["path"] for row in rows)


def test_the_worker_prunes_only_when_told_to(shop):
    shop.run("import", session(shop, "walrus", 100))
    shop.hook("SessionStart")
    assert "/sessions/" in shop.rows("list")[0]["path"]

    shop.hook("SessionStart", env={"VAULTMEM_AUTO_PRUNE": "1"})

    assert "/archive/" in shop.rows("list")[0]["path"]
