"""Collections, and what does and does not reach a team."""

import pytest

from tests.fixtures.box import Box
from tests.fixtures.devices import everything_in
from vaultmem.errors import VaultmemError
from vaultmem.memory import Origin
from vaultmem.workflows.curating.forget import forget
from vaultmem.workflows.exchange import collections
from vaultmem.workflows.exchange.sharing import share
from vaultmem.workflows.retention.purge import purge

SAID = (
    "Ugh, my landlord called again. Let's use PostgreSQL for the orders, okay.",
    "Done. The root cause of the slow walrus was the cache.",
    "Remember that in all my projects I prefer tabs for indentation.",
    "Noted.",
)
PRIVATE = ("landlord", "walrus", "okay", "tabs", "session_id", "session:")


def join(device, bare):
    collections.add(device.enter(), "team")
    collections.attach(device.enter(), "team")
    device.sync(bare, "team")
    return device


@pytest.fixture
def team(device, bare):
    return join(device("mei"), bare), join(device("omar"), bare)


def meet(*devices):
    for one in (*devices, devices[0]):
        one.sync(collection="team")


def test_a_collection_is_read_only_where_it_is_attached(shop):
    blog = shop.neighbour("blog").init()
    shop.run("collection", "add", "python", "--attach")
    shop.remember("Format with ruff", "--collection", "python")
    shop.remember("Use pnpm as the package manager")
    shop.remember("Use Yarn as the package manager", "--collection", "python")
    assert "ruff (python, m-" in shop.run("brief") and "Yarn" not in shop.run("brief")
    assert blog.texts() == []

    blog.run("collection", "attach", "python")
    shop.run("collection", "detach", "python")

    assert "ruff" in (blog.root / "CLAUDE.local.md").read_text()
    assert "ruff" not in (shop.root / "CLAUDE.local.md").read_text()
    listed = [(row["name"], row["attached"]) for row in shop.rows("collection", "list")]
    assert listed == [("shop", True), ("python", False)]
    assert "no collection" in shop.refused("collection", "attach", "ruby")
    assert "cannot name" in shop.refused("collection", "add", "../up")
    assert "share_to" in shop.refused("config", "share_to", "../up")
    assert "another project" in shop.refused("collection", "attach", blog.vault.name)


def test_a_shared_memory_has_its_author_and_no_quote_and_is_announced_once(team, bare):
    mei, omar = team
    mei.say(*SAID)
    [memory] = [one for one in mei.memories() if "PostgreSQL" in one.title]
    mei.run("share", memory.id, "--to", "team")
    mei.wait()

    omar.hook("SessionStart", source="startup")
    answer = omar.hook("SessionStart", source="startup")

    [copy] = omar.memories(collection="team")
    assert memory.quote and (copy.id, copy.author, copy.quote) == (memory.id, "mei", "")
    assert f"{memory.title} (team by mei" in answer["systemMessage"]
    assert memory.title in answer["hookSpecificOutput"]["additionalContext"]
    assert "systemMessage" not in omar.hook("SessionStart", source="startup")
    assert [word for word in PRIVATE if word in everything_in(bare)] == []


def test_a_new_colleague_starts_from_the_teams_remote(team, bare, tmp_path):
    mei, _ = team
    mei.note("Invoices are numbered per year", collection="team")
    meet(mei)

    newcomer = Box(tmp_path / "newcomer").init("--from", bare)

    assert "per year (memory, m-" in (newcomer.root / "CLAUDE.local.md").read_text()
    assert "a team's collection" in newcomer.refused("sync", "--remote", bare)


@pytest.mark.parametrize("has_remote_yet", [True, False])
def test_a_session_that_is_sent_to_a_collection_publishes_only_its_decisions(
    device, bare, has_remote_yet
):
    mei = join(device("mei"), bare) if has_remote_yet else device("mei")
    mei.say(*SAID, env={"VAULTMEM_COLLECTION": "team"})
    mei.wait()
    join(mei, bare)
    mei.note("Invoices are numbered per year", collection="team", quote="my landlord said so")
    meet(mei)

    published = everything_in(bare)
    assert "PostgreSQL" in published and "Invoices" in published
    assert [word for word in PRIVATE if word != "walrus" and word in published] == []
    assert "summaries" not in published and "Session" not in published
    assert len(list(mei.data.glob("vaults/*/sessions/*/*.md"))) == 1
    assert any("tabs" in text for text in mei.texts())


def test_a_personal_memory_is_not_shared_and_its_collection_cannot_join_a_team(team, bare):
    mei, _ = team
    habit = mei.note("I like short functions", collection="personal")

    with pytest.raises(VaultmemError, match="personal"):
        share(mei.enter(), habit.id, "team")
    assert "a team's collection" in mei.attempt(bare, "personal").error.message
    assert "short functions" not in everything_in(bare)


def test_share_to_takes_new_decisions_and_conventions_but_none_in_privacy_mode(team):
    mei, omar = team
    mei.note("Thumbnails are served as WebP", type="decision")
    mei.enter().project.change(settings={"share_to": "team"})
    for kind in ("decision", "convention", "preference", "fact"):
        mei.note(kind.title(), type=kind)
    mei.enter().project.change(settings={"share_to": "team", "local_only": True})
    mei.note("Invoices are numbered per year", type="decision")
    meet(mei, omar)

    assert omar.titles(collection="team") == ["Convention", "Decision"]


def test_a_reversal_and_a_forgetting_reach_the_team(team):
    mei, omar = team
    old = mei.note("Orders live in MongoDB", type="decision")
    share(mei.enter(), old.id, "team")
    new = mei.note("Orders live in PostgreSQL", type="decision", supersedes=[old.id])
    meet(mei, omar)
    assert omar.titles(collection="team") == [new.title]
    assert [one.superseded_by for one in omar.memories("superseded", "team")] == [new.id]

    forget(mei.enter(), new.id)
    meet(mei, omar)
    assert omar.titles(None, "team") == [old.title]


def test_in_privacy_mode_a_reversal_retires_the_copy_and_says_no_more(team, bare):
    mei, omar = team
    old = mei.note("Orders live in MongoDB", type="decision")
    share(mei.enter(), old.id, "team")
    mei.enter().project.change(settings={"local_only": True})
    mei.note("Orders live in PostgreSQL", type="decision", supersedes=[old.id])
    meet(mei, omar)

    assert omar.titles(collection="team") == [] and "PostgreSQL" not in everything_in(bare)


def test_colleagues_who_disagree_or_rewrite_at_once_lose_nothing(team):
    mei, omar = team
    memory = mei.note("Orders live in PostgreSQL\nFor refunds.", collection="team")
    meet(mei, omar)
    for one, manager in ((mei, "pnpm"), (omar, "Yarn")):
        one.edit(memory, "For refunds", f"For {one.home.name}")
        one.note(f"Use {manager} as the package manager", collection="team")
    meet(mei, omar)

    assert mei.memories(collection="team") == omar.memories(collection="team")
    assert {one.author for one in mei.memories("pending", "team")} == {"mei", "omar"}
    assert len(mei.memories("active", "team")) == 2


def test_a_purge_reaches_the_team_and_publishes_no_private_history(team, bare):
    mei, omar = team
    memory = mei.note("The customer is called Zanzibar Quokka")
    share(mei.enter(), memory.id, "team")
    meet(mei, omar)
    omar.note("Invoices are numbered per year", collection="team")
    mei.note("Logs are kept for a month", collection="team", quote="my landlord said so")
    purge(mei.enter(), memory.id)
    meet(mei, omar)

    assert len(mei.titles(collection="team")) == 2
    assert "landlord" not in everything_in(bare)
    mei.git("gc", "--quiet", "--prune=now", cwd=bare)
    assert "Quokka" not in everything_in(bare) and omar.files_holding("Quokka") == []


def test_a_replacement_leaves_the_project_only_when_a_person_means_it(team, monkeypatch):
    mei, _ = team
    theirs = mei.note("Orders live in MongoDB", collection="team")
    habit = mei.note("Indent with tabs", collection="personal")

    with pytest.raises(VaultmemError, match="others read"):
        mei.note("Orders live in PostgreSQL", supersedes=[theirs.id], origin=Origin.ASSISTANT)
    monkeypatch.setenv("VAULTMEM_LOCAL_ONLY", "1")
    with pytest.raises(VaultmemError, match="others read"):
        mei.note("Indent with spaces", supersedes=[habit.id])
    mei.note("Indent with spaces", supersedes=[habit.id], collection="personal")

    assert mei.titles(None, "team") == ["Orders live in MongoDB"]
    assert mei.titles(collection="personal") == ["Indent with spaces"]
