import pytest

from vaultmem.api import MemoryType, Status, VaultmemError, open_vault


def test_a_script_remembers_searches_and_lists(shop):
    shop.say("Why is the cart page slow?", "It loads every product twice.")
    with open_vault(shop.root) as vault:
        old = vault.remember("Orders live in MongoDB", type="decision", tags=["database"])
        new = vault.remember("Orders live in PostgreSQL", supersedes=[old.id])
        assert [hit.id for hit in vault.search("orders")] == [new.id, old.id]
        assert vault.memories() == [new] and (vault.path / new.path).is_file()
        assert (vault.get(old.id).status, old.type) == (Status.SUPERSEDED, MemoryType.DECISION)
        assert len(vault.sessions()) == 1 and vault.sessions(since="7 days ago") == []


def test_a_script_sees_what_another_process_wrote(shop):
    with open_vault(shop.root) as vault:
        shop.remember("Logs go to Loki")
        assert [memory.text for memory in vault.memories()] == ["Logs go to Loki"]


def test_every_refusal_is_one_kind_of_error(box):
    with pytest.raises(VaultmemError, match="not set up"):
        open_vault(box.root)
    with open_vault(box.init().root) as vault:
        with pytest.raises(VaultmemError, match="no type"):
            vault.remember("Text", type="wish")
        with pytest.raises(VaultmemError, match="no status"):
            vault.memories(status="lost")
