import errno
import json
import os
import random
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from tests.fixtures.box import EXECUTABLE
from vaultmem.index import folder, passages, postings, segment
from vaultmem.workflows.finding.search import drop_index, reindex

WORDS = ["amber", "basil", "cedar", "delta", "ember", "fjord", "grove", "heron", "退款", "队列"]


def index_folder(library):
    return Path(library.vault.state("index"))


def parts(library):
    return json.loads((index_folder(library) / "manifest.json").read_text())["parts"]


def test_an_index_that_followed_random_changes_equals_a_fresh_one(library, monkeypatch):
    monkeypatch.setattr(segment, "_MOST_TERMS", 150)
    chance, searcher, journal = random.Random(9), library.searcher(), library.vault.journal

    def text():
        return " ".join(chance.choices(WORDS, k=chance.randrange(1, 9)))

    def results():
        found = [searcher.search(f"{a} {b}", limit=99).hits for a, b in pairwise(WORDS)]
        return [sorted((hit.id, round(hit.score, 6)) for hit in hits) for hits in found]

    for step in range(1, 161):
        name, roll = f"n{chance.randrange(30)}", chance.random()
        if roll < 0.4:
            library.note(name, text())
        elif roll < 0.5:
            (library.vault.root / f"memories/{name}.md").unlink(missing_ok=True)
        elif roll < 0.95:
            library.talk(
                f"s{chance.randrange(4)}", *(text() for _ in range(chance.randrange(1, 4)))
            )
        else:
            journal.rewrite(f"s{chance.randrange(4)}", lambda t: t if "amber" in t.text else None)
        searcher.search("amber")
        if step % 40 == 0:
            followed = results()
            reindex(searcher.space)
            searcher = library.searcher()
            assert followed == results() and any(followed)


def test_words_looked_up_together_have_the_postings_that_each_has_alone(library):
    chance, searcher = random.Random(4), library.searcher()
    library.talk("s", *(" ".join(chance.choices(WORDS, k=4)) for _ in range(300)))
    asked = ["heron", "absent", "amber", "zzz", "aaa", "heron", "cedar"]

    for text in ("amber amber heron", "cedar", "退款"):
        library.note("changing", text)
        with searcher.current() as shelves:
            index = shelves[0].index
        together = index.postings_of(np.array(asked, postings.WORD))

        alone = [
            (place, row, count)
            for place, word in enumerate(asked)
            for row, count in zip(*index.postings(word), strict=True)
        ]
        assert list(zip(*together, strict=True)) == alone and len(alone) > 100
    assert len(parts(library)) > 1


def test_an_update_indexes_what_changed_and_keeps_few_segments(library):
    library.talk("s", *(f"turn number {number}" for number in range(1000)))
    searcher = library.searcher()
    searcher.search("turn")
    (first,) = parts(library)

    for number in range(60):
        library.talk("s", f"later word{number}")
        assert searcher.search(f"word{number}").hits[0].position == 1000 + number

    assert parts(library)[0] == first and len(parts(library)) <= 5


@pytest.mark.pitfall(9)
@pytest.mark.parametrize("suffix", [".trm", ".pst", ".vec", ".toc", ".json"])
def test_a_damaged_file_is_rebuilt_even_under_a_running_server(english_library, suffix):
    library = english_library
    library.note("n", "Orders live in PostgreSQL")
    searcher = library.searcher()
    searcher.search("orders")

    for ruin in (lambda data: data[: len(data) // 2], lambda data: b"\xff" * len(data), None):
        (file,) = index_folder(library).glob(f"*{suffix}")
        time.sleep(0.02)  # File times are coarse.
        file.write_bytes(ruin(file.read_bytes())) if ruin else file.unlink()
        Path(f"{index_folder(library)}.lock").write_bytes(b"")

        assert len(searcher.search("postgresql").hits) == len(library.ids("postgresql")) == 1


@pytest.mark.pitfall(9)
def test_writers_take_turns_and_a_killed_one_blocks_nobody(library):
    box = library.box
    library.note("first", "common word")
    dying = """
import os, signal
from vaultmem.index.folder import Folder
from vaultmem.workflows.finding.search import refresh_index
from vaultmem.workflows.workspace import Workspace
Folder.commit = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
refresh_index(Workspace.open())
"""
    assert subprocess.run([sys.executable, "-c", dying], cwd=box.root, env=box.env).returncode < 0

    writers = []
    for number in range(8):
        library.note(f"n{number}", f"common marker{number}")
        command = ["reindex"] if number % 3 == 0 else ["search", f"marker{number}"]
        writers.append(subprocess.Popen([EXECUTABLE, *command], cwd=box.root, env=box.env))

    assert [writer.wait() for writer in writers] == [0] * 8
    assert len(library.ids("common")) == 9
    kept = {name for part in parts(library) for name in part["files"]}
    assert {file.name for file in index_folder(library).glob("MAIN_*")} == kept


@pytest.mark.pitfall(25)
def test_a_new_model_or_format_rebuilds_the_index(
    library, english_model, multilingual_model, monkeypatch
):
    library.note("n", "The doctor prescribed medication.")
    names = []
    for model in ("none", english_model, multilingual_model):
        library.use_model(model, monkeypatch)
        assert len(library.ids("doctor", mode="semantic")) == 1
        names.append(parts(library)[0]["name"])
    monkeypatch.setattr(folder, "FORMAT", folder.FORMAT + 1)
    monkeypatch.setattr("vaultmem.index.follower.FORMAT", folder.FORMAT)

    assert len(library.ids("doctor")) == 1
    assert len({*names, parts(library)[0]["name"]}) == 4


@pytest.mark.pitfall(9)
def test_damage_that_keeps_a_files_size_and_time_is_found(library):
    library.note("n", "Orders live in PostgreSQL")
    library.search("orders")
    (file,) = index_folder(library).glob("*.pst")
    before = file.stat()

    file.write_bytes(b"\x7f" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert library.texts("orders") == ["Orders live in PostgreSQL"]


def test_a_file_in_place_of_the_index_is_replaced(library):
    library.note("n", "Orders live in PostgreSQL")
    index_folder(library).write_text("ruined")

    assert library.ids("orders") and parts(library)


def test_search_answers_from_memory_when_the_index_cannot_be_written(library, monkeypatch):
    library.note("old", "Orders are numbered")
    library.search("orders")
    library.note("new", "Orders live in PostgreSQL")

    def refuse(*_):  # Permissions would not stop a test that runs as root.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(folder, "write_file", refuse)

    assert len(library.ids("orders")) == 2


def test_dropping_the_index_leaves_no_word_of_a_removed_text(english_library):
    library = english_library
    library.talk("s", "The xylophonix project", *["Something else entirely."] * 300)
    searcher = library.searcher()
    assert searcher.search("xylophonix").hits

    library.vault.journal.rewrite("s", lambda turn: None if "xylo" in turn.text else turn)
    drop_index(library.vault)

    assert library.box.files_holding("xylophonix") == []
    assert searcher.search("xylophonix").hits == []
    assert library.box.files_holding("xylophonix") == []


def test_whoosh_itself_can_search_the_folder(library):
    from whoosh import index, query

    library.note("a", "Orders live in PostgreSQL")
    library.note("b", "Buttons are blue")
    library.search("orders")

    with index.open_dir(index_folder(library)).searcher() as searcher:
        assert searcher.doc_count() == 2
        assert list(searcher.docs_for_query(query.Term("text", "button"))) == [1]


def test_passages_cover_any_text_once():
    chance = random.Random(4)
    for _ in range(200):
        text = "".join(
            chance.choices(["word ", "x" * 700, "。", "\n", ". "], k=chance.randrange(60))
        )
        pieces = [text[start:end] for start, end in passages.cut(text)]
        assert "".join(pieces) == text
        assert all(0 < len(piece) <= passages.PASSAGE_SIZE for piece in pieces)
