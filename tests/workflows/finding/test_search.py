import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.fixtures.box import MARCH
from vaultmem.errors import VaultmemError
from vaultmem.workflows.finding.search import NO_MODEL, NOT_COVERED, Filters
from vaultmem.workflows.remember import remember

POSTGRES = "Orders are stored in a PostgreSQL database."
OTHERS = ["Buttons are blue with rounded corners.", "Lunch is at noon on Fridays."]


def fill(library, *texts):
    return [library.note(f"n{number}", text) for number, text in enumerate(texts)]


def soon(check):
    deadline = time.monotonic() + 30
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.pitfall(6)
def test_chinese_and_identifiers_are_found_by_keywords_alone(library):
    refund, cart = "退款走retry_queue重试", "@acme/ui 3.2.1 getCartTotal"
    fill(library, refund, cart, "新款式上架", *OTHERS)

    for query in ("退款", "retry_queue", "退", "怎么退款的"):
        assert library.texts(query, mode="keyword") == [refund]
    for query in ("3.2.1", "@acme/ui", "cart"):
        assert library.texts(query, mode="keyword") == [cart]


@pytest.mark.pitfall(6)
def test_no_query_is_syntax(english_library):
    fill(english_library, POSTGRES)
    searcher = english_library.searcher()

    for query in ("a:(", "*", "?", '"', '""', "", " ", "\0", "\ud83e", "🦉", "[a TO", "%", "\\"):
        assert all("a" in query for _ in searcher.search(query).hits)
    for query in ("NOT orders", "title:orders", "-orders", '"orders', "orders^2 AND zebra"):
        assert [hit.text for hit in searcher.search(query).hits] == [POSTGRES]


def test_a_huge_query_is_cut_and_says_so(english_library):
    fill(english_library, POSTGRES)

    hits, notices = english_library.search("orders " + " ".join(f"w{n}" for n in range(150_000)))

    assert [hit.text for hit in hits] == [POSTGRES]
    assert "first 4,000 characters" in notices[0]


def test_a_memory_is_found_by_its_file_name_tags_files_and_quote(library):
    library.note(
        "Kafka notes",
        "Keep it a week.\n\n> retention matters",
        tags="[streams]",
        files="[a/broker.py]",
    )

    for query in ("kafka", "streams", "broker.py", "retention"):
        assert library.texts(query) == ["Keep it a week."]


def test_a_session_is_one_hit_below_the_memory_taken_from_it(library):
    transcript = library.box.say(
        "Remember that invoices are numbered by the ledger service.",
        "Understood: the ledger service numbers invoices.",
        "Show me how invoices get their numbers.",
        "The ledger service numbers all invoices in order.",
    )

    hits = library.search("ledger invoices").hits

    assert [hit.layer == "memory" for hit in hits] == [True, False]
    assert {hit.session for hit in hits} == {transcript.stem}
    assert all(Path(hit.path).is_file() for hit in hits)
    for layer in ("memory", "session", "raw"):
        assert [h.layer for h in library.search("ledger", {"layers": [layer]}).hits] == [layer]


def test_words_in_neighbouring_turns_beat_the_same_words_far_apart(library):
    filler = ["Go on.", "Done with that."] * 3
    library.talk("near", "Why does the cache miss?", "Because of eviction.", *filler)
    library.talk(
        "far",
        "Why does the cache miss?",
        *filler,
        "Because of eviction.",
        start=MARCH + timedelta(1),
    )

    assert library.ids("cache eviction") == ["near", "far"]


def test_the_end_of_a_long_turn_is_found_and_shown(library):
    library.talk("s", "Nothing to see in this line.\n" * 2000 + "The zebra is here.")

    (hit,) = library.search("zebra").hits

    assert hit.text.endswith("The zebra is here.") and len(hit.text) <= 1200


def test_filters_narrow_by_type_tag_and_date(library):
    library.note("a", "Cache one", type="decision", tags="[Perf, db/redis]", created="2026-01-05")
    library.note("b", "Cache two", type="gotcha", tags="[perf]", created="2026-03-05")
    library.talk("s", "Cache three")

    def found(query="cache", **filters):
        return sorted(library.texts(query, filters=filters))

    assert found(types=["gotcha"]) == ["Cache two"]
    assert found(tags=["#perf"]) == ["Cache one", "Cache two"]
    assert found(tags=["perf", "db"]) == found("", types=["decision"]) == ["Cache one"]
    assert found(since=MARCH - timedelta(10), until=MARCH - timedelta(1)) == ["Cache two"]
    assert found(tags=["nothing"]) == []


def test_bad_arguments_are_refused_by_name(library):
    with pytest.raises(VaultmemError, match="fuzzy"):
        library.search("x", mode="fuzzy")
    with pytest.raises(VaultmemError, match="limit"):
        library.search("x", limit=0)
    with pytest.raises(VaultmemError, match="rumour"):
        Filters.of(types=["rumour"])


def test_a_quoted_phrase_must_occur_in_a_row(english_library):
    library, wanted = english_library, "Use the Retry-Queue, or else."
    fill(library, wanted, "Queue a retry.", "退款要重试", "重试要退款", "We use PostgreSQL.")

    assert library.texts('"retry queue"') == library.texts('"or else"') == [wanted]
    assert library.texts("“退款要”") == ["退款要重试"]
    assert library.texts('"use PostgreSQL"') == ["We use PostgreSQL."]
    assert library.texts('"queue the retry"') == []
    hits, notices = library.search('use "queue the retry"')
    assert hits[0].text == wanted and "quoted words" in notices[0]


@pytest.mark.parametrize("query", ["deploy last week", "上周的 deploy"])
def test_a_date_in_the_query_lifts_the_hits_from_those_days(library, query):
    library.talk("old", "deploy deploy", start=MARCH - timedelta(60))
    library.talk("then", "The deploy went badly for several reasons.", start=MARCH)
    library.talk("new", "deploy deploy", start=MARCH + timedelta(8))

    assert library.ids(query, today=date(2026, 3, 18))[0] == "then"
    assert library.ids("deploy")[-1] == "then"


@pytest.mark.parametrize("query", ["what did we discuss last week?", "上周我们讨论了什么"])
def test_a_date_with_no_subject_lists_those_days(library, query):
    library.talk("old", "We discuss it. 讨论", start=MARCH - timedelta(60))
    library.talk("then", "Fonts.", start=MARCH)

    assert library.ids(query, today=date(2026, 3, 18)) == ["then"]


def test_a_date_that_a_text_spells_out_finds_that_text(library):
    library.note("n", "The certificate expires on 2031-05-04.", created="2026-01-01")

    assert len(library.ids("2031-05-04")) == 1


def test_a_superseded_memory_ranks_below_its_successor_and_points_to_it(library):
    old = library.box.remember("Install with Yarn, always Yarn")
    new = library.box.remember("Packages come through pnpm", "--supersedes", old["id"])

    first, second = library.search("yarn").hits

    assert (first.id, second.id) == (new["id"], old["id"]) and first.score > second.score
    assert (second.status, second.superseded_by) == ("superseded", new["id"])


def test_memories_that_supersede_each_other_are_each_listed_once(library):
    one, two = "m-1111111111", "m-2222222222"
    library.note("a", "Use tabs", id=one, status="superseded", superseded_by=f'"[[{two}]]"')
    library.note("b", "Use tabs now", id=two, status="superseded", superseded_by=f'"[[{one}]]"')

    assert sorted(library.ids("tabs")) == [one, two]


def test_a_pending_memory_is_marked_and_ranks_lower(library):
    library.note("a", "Use tabs", status="pending")
    library.note("b", "Use tabs in every Makefile")

    assert [hit.status for hit in library.search("tabs").hits] == ["active", "pending"]


def test_a_memory_whose_files_are_gone_ranks_lower(library):
    box = library.box
    box.write("cart.py", "")
    box.git("add", "cart.py", cwd=box.root)
    box.git("commit", "-m", "Add the cart", cwd=box.root)
    library.note("a", "Round totals", id="m-1111111111", files="[cart.py]")
    library.note("b", "Print the totals at the foot of every page", id="m-2222222222")
    assert library.ids("totals", limit=1) == ["m-1111111111"]

    box.git("rm", "cart.py", cwd=box.root)
    box.git("commit", "-m", "Remove the cart", cwd=box.root)

    assert library.ids("totals", limit=1) == ["m-2222222222"]
    assert [hit.files_gone for hit in library.search("totals").hits] == [False, True]


def test_the_model_finds_other_words_but_not_unrelated_ones(english_library):
    fill(english_library, "The doctor prescribed medication for the headache.", *OTHERS)

    for mode in ("hybrid", "semantic"):
        assert "doctor" in english_library.texts("physician medicine", mode=mode)[0]
    assert english_library.texts("physician medicine", mode="keyword") == []
    assert english_library.texts("kangaroo") == []


def test_without_a_model_search_uses_keywords_and_says_so(library):
    fill(library, POSTGRES)

    for mode in ("hybrid", "semantic"):
        hits, notices = library.search("orders", mode=mode)
        assert len(hits) == 1 and notices == [NO_MODEL]
    assert library.search("orders", mode="keyword").notices == []


def test_text_that_the_model_does_not_cover_ranks_by_keywords(english_library):
    chinese = "退款一律走 redis 队列，redis 挂了就报警"
    fill(
        english_library, chinese, "The office has a kitchen, a sofa, a printer and redis.", *OTHERS
    )

    hits, notices = english_library.search("退款队列")

    assert [hit.text for hit in hits] == [chinese] and notices == [NOT_COVERED]
    assert chinese in english_library.texts("redis")


def test_the_multilingual_model_finds_chinese_by_meaning(library, multilingual_model, monkeypatch):
    library.use_model(multilingual_model, monkeypatch)
    fill(library, "医生给病人开了药", "按钮用蓝色", "周五中午聚餐")

    assert library.texts("患者在医院治疗", mode="semantic")[0] == "医生给病人开了药"


def test_a_damaged_model_leaves_keyword_search(library, english_model, tmp_path, monkeypatch):
    model = shutil.copytree(english_model, tmp_path / "model")
    (model / "model.safetensors").write_bytes(b"ruined")
    library.use_model(model, monkeypatch)
    fill(library, POSTGRES)

    hits, notices = library.search("orders")

    assert len(hits) == 1 and "models pull" in notices[0]


@pytest.mark.pitfall(8)
@pytest.mark.parametrize("mode", ["keyword", "semantic"])
def test_the_next_search_matches_the_disk_after_hand_edits(english_library, mode):
    library = english_library
    edited = library.note("a", "The dog barks", id="m-1111111111")
    moved = library.note("b", "The violin is out of tune", id="m-2222222222")
    deleted = library.note("c", "The volcano erupts", id="m-3333333333")
    assert library.ids("volcano", mode=mode) == ["m-3333333333"]

    edited.with_suffix(".tmp").write_text(edited.read_text().replace("dog barks", "ship sails"))
    os.replace(edited.with_suffix(".tmp"), edited)
    (moved.parent / "music").mkdir()
    moved = moved.rename(moved.parent / "music/violin.md")
    deleted.unlink()
    before = edited.read_bytes(), moved.read_bytes()

    assert library.ids("ship", mode=mode) == ["m-1111111111"]
    assert "The dog barks" not in library.texts("dog", mode=mode)
    assert "m-3333333333" not in library.ids("volcano", mode=mode)
    hit = library.search("violin", mode=mode).hits[0]
    assert (hit.id, hit.path) == ("m-2222222222", str(moved))
    assert (edited.read_bytes(), moved.read_bytes()) == before


def test_a_held_searcher_follows_editors_other_processes_and_its_own_writes(library):
    with library.searcher(watch=True) as searcher:

        def texts(query):
            return [hit.text for hit in searcher.search(query).hits]

        assert texts("zebra") == []
        time.sleep(0.5)  # Until the watch has begun, every file is looked at.
        assert texts("zebra") == []

        file = library.note("deep/z", "A zebra")
        soon(lambda: texts("zebra") == ["A zebra"])
        file.parent.rename(file.parent.with_name("other"))
        soon(lambda: "/other/" in searcher.search("zebra").hits[0].path)
        shutil.rmtree(file.parent.with_name("other"))
        soon(lambda: texts("zebra") == [])

        remember(searcher.space, "Otters hold hands")
        assert texts("otters") == ["Otters hold hands"]
        library.talk("s", "A walrus")
        assert texts("walrus") == ["A walrus"]
        library.box.remember("I like narwhals", "--collection", "personal")
        assert searcher.search("narwhals").hits[0].collection == "personal"

        shutil.rmtree(library.box.data / "state")
        assert texts("otters") == ["Otters hold hands"]


def test_a_held_searcher_takes_in_a_model_that_is_chosen_later(library, english_model, monkeypatch):
    monkeypatch.delenv("VAULTMEM_EMBEDDING_MODEL")
    fill(library, "The doctor prescribed medication.")
    searcher = library.searcher()
    assert searcher.search("physician medicine").hits == []

    library.box.run("config", "embedding_model", english_model)

    assert len(searcher.search("physician medicine").hits) == 1


def test_threads_share_one_searcher(english_library):
    searcher = english_library.searcher()

    def write_and_find(number):
        english_library.talk(f"s{number}", f"marker{number} is set")
        return searcher.search(f"marker{number}").hits[0].id

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(write_and_find, range(24))) == [f"s{n}" for n in range(24)]


def test_the_projects_own_memory_comes_before_a_collections(library):
    library.box.remember("Indent with tabs", "--collection", "personal")
    library.box.remember("Indent with spaces")

    assert [hit.collection for hit in library.search("indent").hits] == ["shop", "personal"]


@pytest.mark.pitfall(29)
def test_only_all_projects_crosses_projects_and_never_into_a_private_one(english_library):
    shop = english_library.box
    shop.remember("The zanzibar gateway takes refunds")
    bank = shop.neighbour("bank").init("--local-only")
    bank.remember("The zanzibar vault holds gold")
    blog = shop.neighbour("blog")
    blog.env = shop.env
    blog.init().remember("Posts are written in Markdown")

    assert blog.rows("search", "zanzibar") == []
    assert [row["collection"] for row in blog.rows("search", "zanzibar", "--all-projects")] == [
        "shop"
    ]
    assert len(blog.rows("search", "zanzibar", "--all-projects", cwd=blog.home)) == 1


def test_a_session_that_returns_to_a_subject_comes_before_one_that_has_it_in_one_turn(library):
    aside = ["Lunch is at noon.", "Buttons are blue."]
    library.talk("once", "flaky flaky webhook webhook", *aside * 4)
    library.talk("often", *["flaky webhook", *aside] * 8)

    assert library.ids("flaky webhook") == ["often", "once"]
