from datetime import UTC, datetime

import pytest

from vaultmem.memory import Memory
from vaultmem.vault import markdown, memory_file, names
from vaultmem.vault.reading import parse

FALLBACK = datetime(2020, 1, 1, tzinfo=UTC)
CLEAN = """---
id: m-7k2q9x4adw
type: decision
status: active
created: 2026-03-09
tags: [database, orders]
---
# Orders live in PostgreSQL

Refunds touch three tables.

> orders go in postgres
"""


def read(text, path="memories/a.md"):
    return parse(path, markdown.decode(text.encode()), lambda: FALLBACK)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("---\nid", "\ufeff---\nid"),
        ("---\nid", "\n---  \nid"),
        ("\n", "\r\n"),
        ("type: decision", "Type: Decision"),
        ("active", "ACTIVE  # checked"),
        ("[database, orders]", "database, orders"),
        ("[database, orders]", "#database #orders"),
        ("[database, orders]", "[#database, #Orders]"),
        ("[database, orders]", '\n  - "#database"\n  - #orders'),
        ("2026-03-09", "9 March 2026"),
        ("2026-03-09", "March 9, 2026"),
        ("2026-03-09", "2026/03/09"),
        ("2026-03-09", "2026年3月9日"),
        ("2026-03-09", '"[[2026-03-09]]"'),
        ("status: active", "status: active\nupdated: {{date}}\ncontent:\nhandler:"),
    ],
)
def test_a_note_as_people_type_it_reads_like_a_clean_one(old, new):
    assert read(CLEAN.replace(old, new)) == read(CLEAN)


def test_the_text_is_all_but_the_closing_quote():
    memory, doubts = read(CLEAN)
    assert memory.text == "Orders live in PostgreSQL\n\nRefunds touch three tables."
    assert (memory.quote, memory.tags, doubts) == (
        "orders go in postgres",
        ("database", "orders"),
        [],
    )


def test_a_bare_note_is_an_active_memory_and_an_empty_one_is_its_name():
    memory, _ = read("Deploy on Tuesdays #release")
    assert (memory.text, memory.tags, memory.is_active) == (
        "Deploy on Tuesdays #release",
        ("release",),
        True,
    )
    assert read("", "memories/Cache TTL.md")[0].text == "Cache TTL"


def test_an_ambiguous_date_is_named_and_not_guessed():
    memory, [doubt] = read(CLEAN.replace("2026-03-09", "03/09/2026"))
    assert memory.created == FALLBACK
    assert "day-first or month-first" in doubt


def test_text_that_ends_in_a_quotation_is_not_taken_for_evidence():
    memory = Memory(
        id="m-7k2q9x4adw", path="memories/a.md", title="T", detail="> cited", created=FALLBACK
    )
    assert read(memory_file.write(memory, str))[0] == memory


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("a: " + "[" * 30 + "]" * 30, "20 levels"),
        ("a: " + "[" * 100_000, "levels|depth"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "10,000 values",
        ),
        ('ok: 1\ntitle: "open', "line 3"),
        ("- a list", "key: value"),
    ],
    ids=range(5),
)
def test_front_matter_past_a_limit_or_broken_is_refused_by_name(keys, cause):
    with pytest.raises(markdown.UnreadableNote, match=cause):
        read(f"---\n{keys}\n---\n")


@pytest.mark.pitfall(23)
def test_titles_give_distinct_file_names_that_windows_allows(shop):
    titles = ["Cache TTL", "cache-ttl", "缓存", "队列", "../a: b?", "CON", "x" * 400]
    for title in titles:
        shop.run("remember", title)
    files = [path.name for path in (shop.vault / "memories").iterdir()]
    assert len({name.lower() for name in files}) == 7
    assert all(len(name.encode()) < 100 and not set(name) & set('<>:"/\\|?* ') for name in files)
    assert names.slug("CON") + ".md" not in files
