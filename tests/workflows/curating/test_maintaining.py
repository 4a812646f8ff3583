"""forget, restore, pin, tag and edit."""

import sys
from datetime import timedelta
from pathlib import Path

import pytest

from tests.fixtures.box import MARCH
from vaultmem.errors import VaultmemError
from vaultmem.workflows.curating import edit, labels
from vaultmem.workflows.curating.forget import forget
from vaultmem.workflows.curating.restore import restore
from vaultmem.workflows.remember import remember

ID = "m-7k2q9x4adw"
TYPED = (
    f"\ufeff---\r\nzebra: 1\r\nid: {ID}\r\ndraft: no # check\r\ntags: [Orders]\r\n---\r\n"
    "Use PostgreSQL. #sql\r\n"
).encode()


def add(space, content=TYPED, name="orders.md"):
    file = space.vault.root / "memories" / name
    file.write_bytes(content)
    space.refresh()
    return file


def editor(shop, code):
    script = shop.write(shop.home / "editor.py", f"import sys\nfile = sys.argv[1]\n{code}\n")
    return {"EDITOR": f'"{sys.executable}" "{script}"'}


@pytest.mark.pitfall(7)
def test_pinning_and_tagging_change_one_key_in_one_commit(shop, space):
    file = add(space)

    shop.run("pin", ID)
    assert file.read_bytes() == TYPED.replace(b"]\r\n---", b"]\r\npinned: true\r\n---")
    assert "Pinned" in (shop.root / "CLAUDE.local.md").read_text()
    shop.run("pin", ID, "--off")
    assert file.read_bytes() == TYPED
    shop.run("tag", ID, "#DB", "sql")
    assert file.read_bytes() == TYPED.replace(b"[Orders]", b"[Orders, db]")
    shop.run("tag", ID, "db", "--remove")
    labels.pin(space, ID, on=False)

    assert file.read_bytes() == TYPED
    verbs = [subject.partition(":")[0] for subject in shop.subjects()[:5]]
    assert verbs == ["Untag", "Tag", "Unpin", "Pin", "Add by hand"]


@pytest.mark.pitfall(7)
def test_a_broken_note_is_named_and_untouched_until_it_is_edited(shop, space):
    broken = f'---\nid: {ID}\ntitle: "unclosed\n---\nUse PostgreSQL.\n'.encode()
    file = add(space, broken)

    for command in (["pin", ID], ["forget", ID], ["tag", "orders", "db"]):
        assert "orders.md: line" in shop.refused(*command).rpartition("Error")[2]
    assert file.read_bytes() == broken

    mend = "text = open(file).read().replace('unclosed', 'x\"'); open(file, 'w').write(text)"
    assert ID in shop.run("edit", ID, env=editor(shop, mend))


def test_a_tag_that_cannot_be_set_or_removed_is_refused(space):
    add(space)
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    for tags, remove in [(["#"], False), (["x" * 101], False), ([token], False), (["sql"], True)]:
        with pytest.raises(VaultmemError) as error:
            labels.tag(space, ID, tags, remove)
        assert token not in error.value.message


@pytest.mark.pitfall(13)
def test_a_forgotten_reversal_stays_forgotten_and_revives_nothing(shop):
    first = shop.say("Remember: use Yarn for packages.", "Noted.")
    later = MARCH + timedelta(days=1)
    second = shop.say("Remember: we moved to pnpm instead of Yarn.", "Noted.", start=later)
    (memory,) = shop.rows("memories")
    assert "pnpm" in memory["text"]

    shop.run("forget", memory["id"])
    (shop.data / "journal").rename(shop.home / "lost")
    shop.run("import", first, second)

    assert shop.texts() == [] and shop.rows("recall", "yarn or pnpm for packages?") == []
    assert "pnpm" not in (shop.vault / "forgotten" / memory["id"]).read_text()
    assert "forgotten" in shop.refused("pin", memory["id"])


def test_restore_brings_back_the_very_bytes_after_a_move_and_a_deletion(shop, space):
    file = add(space)
    shop.run("memories")
    moved = file.rename(file.with_name("moved.md"))
    shop.run("memories")
    moved.unlink()
    assert [row["id"] for row in shop.rows("history", "--forgotten")] == [ID]

    shop.run("restore", ID[:7])

    assert moved.read_bytes() == TYPED and not (shop.vault / "forgotten" / ID).exists()
    assert shop.git("status", "--porcelain") == ""


def test_restore_reactivates_what_was_replaced(space):
    old = remember(space, "Orders live in MongoDB").memory
    new = remember(space, "Orders live in PostgreSQL", supersedes=[old.id]).memory

    assert restore(space, old.id).memory == old
    assert space.find(new.id).memory.supersedes == ()


@pytest.mark.parametrize(("command", "left"), [("forget", 0), ("restore", 12)])
def test_many_vanished_memories_wait_for_a_word(shop, space, command, left):
    files = [add(space, f"Fact number {n}\n".encode(), f"{n}.md") for n in range(12)]
    shop.run("memories")
    for file in files:
        file.unlink()
    assert "--missing" in shop.call("memories").stderr

    assert "12 memories" in shop.run(command, "--missing")

    assert len(shop.texts()) == left and "--missing" not in shop.call("memories").stderr
    assert len(list(shop.vault.glob("forgotten/*"))) == 12 - left
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.pitfall(18)
def test_a_change_waits_for_the_owners_git_and_leaves_what_they_staged(shop, space):
    memory, vault = remember(space, "Prices are in cents").memory, space.vault.root
    shop.write(vault / "plans.md", "Mine.\n")
    shop.git("add", "plans.md", cwd=vault)
    lock = shop.write(vault / ".git/index.lock", "theirs")

    forget(space, memory.id)
    assert lock.exists() and not (vault / memory.path).exists()
    lock.unlink()

    assert shop.texts() == [] and shop.subjects()[0] == "Forget: Prices are in cents"
    assert shop.git("status", "--porcelain") == "A  plans.md\n"


def test_an_edit_keeps_the_files_line_ends_and_reaches_the_brief(shop, space):
    file = add(space)
    change = "text = open(file).read().replace('Use', 'Prefer'); open(file, 'w').write(text)"

    shop.run("edit", ID, env=editor(shop, change))

    assert file.read_bytes() == TYPED.replace(b"Use", b"Prefer")
    assert "Prefer PostgreSQL" in (shop.root / "CLAUDE.local.md").read_text()
    assert "no terminal" in shop.refused("edit", ID)


def test_an_edit_that_is_refused_is_not_lost(shop, space):
    file = add(space)
    spoil = "open(file, 'w').write('---\\ntitle: \"x\\n---\\nAn hour of typing')"

    message = shop.refused("edit", ID, env=editor(shop, spoil))

    assert file.read_bytes() == TYPED
    assert "An hour of typing" in Path(message.split("is in ")[-1].strip()[:-1]).read_text()


def test_saving_refuses_a_change_made_meanwhile_a_secret_and_another_id(space):
    file = add(space)
    draft = edit.draft(space, ID)
    for text in (draft.text + "mysql://app:" + "s3cr3t@db/x", draft.text.replace("7k2q", "0000")):
        with pytest.raises(VaultmemError, match="not saved"):
            edit.save(space, ID, text, draft.version)
    labels.pin(space, ID)

    with pytest.raises(edit.EditConflict):
        edit.save(space, ID, draft.text + "More.\n", draft.version)

    assert b"pinned" in file.read_bytes() and b"More" not in file.read_bytes()
