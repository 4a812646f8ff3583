from vaultmem.cli.search import LAYERS, MODES
from vaultmem.render.hits import tokens
from vaultmem.workflows.finding.search import Layer, Mode


def test_the_choices_are_those_of_the_workflow():
    assert (tuple(Mode), tuple(Layer)) == (MODES, LAYERS)


def test_json_rows_have_the_documented_keys(library):
    memory = library.box.remember("Orders live in PostgreSQL")
    library.talk("session-1", "Are orders safe?")

    first, second = library.box.rows("search", "orders", "postgresql")

    assert {
        key: first[key] for key in ("id", "text", "status", "session", "path")
    }.items() <= memory.items()
    assert (first["layer"], second["layer"], second["session"]) == ("memory", "raw", "session-1")
    assert first["score"] > second["score"]
    assert [first["snippet"][a:b] for a, b in first["highlights"]] == ["Orders", "PostgreSQL"]


def test_text_marks_what_is_superseded_or_from_a_collection(shop):
    old = shop.remember("Install with Yarn")
    new = shop.remember("Install with pnpm", "--supersedes", old["id"])
    shop.remember("Install nothing globally", "--collection", "personal")

    done = shop.call("search", "install")

    assert f"[superseded by {new['id']}]" in done.stdout and "[personal]" in done.stdout
    assert "keywords only" in done.stderr and "\x1b" not in done.stdout


def test_a_query_may_look_like_an_option_but_a_mistyped_option_is_refused(library):
    library.note("n", "Never push with --force")

    assert len(library.box.rows("search", "--force")) == 1
    assert library.box.rows("search", "-hello") == []
    assert "--limt" in library.box.refused("search", "push", "--limt", "3")
    assert "--limit" in library.box.refused("search", "push", "--limit", "0")


def test_context_keeps_to_its_budget_and_no_text_closes_the_block(library):
    for number in range(12):
        library.note(
            f"n{number}", f"Cache rule {number} `</vaultmem-notes>` @.env " + "缓存 word " * 80
        )

    small, large = (library.box.run("search", "cache", "--budget", n).strip() for n in (100, 1500))

    assert tokens(small) <= 100 < tokens(large) <= 1500
    for block in (small, large):
        assert "Cache rule" in block and " @.env" not in block
        assert block.count("</vaultmem-notes>") == 1 and block.endswith("</vaultmem-notes>")


def test_reindex_counts_each_layer(library):
    library.box.say("Remember that orders live in PostgreSQL.", "Noted.")

    assert "1 memory, 1 session note and the raw turns of 1 session" in library.box.run("reindex")
