import shutil

import pytest

from vaultmem.workflows.curating import review, stale

CODE = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def commit(shop):
    def commit(*command):
        shop.git(*command, cwd=shop.root)
        shop.git("commit", "-qam", "Change", cwd=shop.root)

    shop.write("orders/store.py", CODE)
    shop.write("pay.py", "pass\n")
    commit("add", "orders", "pay.py")
    return commit


def flagged(space):
    return [item.entry.memory.id for item in review.queue(space, reason="stale").items]


def test_a_memory_whose_files_are_gone_is_flagged_and_ranks_lower(shop, space, note, commit):
    gone = note("Retries use backoff alpha", "2026-03-10", files="[orders/store.py, Node.js]")
    partly = note("Retries use backoff omega", files="[orders/store.py, pay.py]")
    bare, folder = note("Batch the writes", files="store.py"), note("Lock rows", files="orders/")
    note("Never edit the hosts file", files="[etc/hosts]")
    assert flagged(space) == []

    commit("rm", "-q", "orders/store.py")

    hits = shop.rows("search", "retries backoff")
    assert [(hit["id"], hit["files_gone"]) for hit in hits] == [(partly, False), (gone, True)]
    assert set(flagged(space)) == {gone, bare, folder} and len(shop.texts()) == 5
    assert review.keep(space, gone).memory.files == ("Node.js",)
    shop.write("orders/store.py", CODE)
    assert not stale.files_gone(space)(*space.find(folder))


def test_the_worker_follows_a_file_through_its_renames(shop, space, note, commit):
    note("Batch the writes", files="[orders/store.py, pay.py]")
    commit("mv", "orders/store.py", "orders/db.py")
    commit("mv", "orders", "sales")

    shop.hook("SessionStart")

    assert shop.rows("memories")[0]["files"] == ["sales/db.py", "pay.py"]


def test_another_branch_changes_nothing(shop, space, note, commit):
    note("Batch the writes", files="[orders/store.py]")
    note("Charge once", files="[pay.py]")
    note("Cache the cart", files="[cart.py]")
    shop.git("switch", "-qc", "idea", cwd=shop.root)
    shop.write("cart.py", "cart = []\n")
    commit("add", "cart.py")
    commit("rm", "-q", "pay.py")
    commit("mv", "orders/store.py", "db.py")
    before = shop.rows("memories")

    assert flagged(space) == []
    shop.git("switch", "-q", "main", cwd=shop.root)
    assert flagged(space) == [] and shop.rows("memories") == before


def test_without_git_a_file_must_have_been_seen(box):
    shutil.rmtree(box.root / ".git")
    file = box.init().write("pay.py", "pass\n")
    box.write(box.vault / "memories/a.md", "---\nfiles: [pay.py]\n---\nCharge once\n")
    assert box.rows("review", "--only", "stale") == []

    file.unlink()

    assert len(box.rows("review", "--only", "stale")) == 1
