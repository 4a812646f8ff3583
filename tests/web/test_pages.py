import html
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.fixtures.box import MARCH


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page[page.index("<main") :])).split())


def links(page):
    return {html.unescape(link).partition("#")[0] for link in re.findall(r'href="(/.*?)"', page)}


def claims(page):
    return re.findall(r'class="claim"><a href="/memories/(m-\w+)', page)


def test_an_empty_vault_says_how_to_fill_it(viewer):
    assert "vaultmem import" in words(viewer.page("/"))
    for link in links(viewer.page("/")):
        viewer.page(link)


def test_every_link_leads_to_a_page_and_reading_changes_nothing(shop, story, viewer):
    before, waiting = shop.subjects(), ["/"]

    for path in waiting:
        waiting += links(viewer.page(path)) - set(waiting)

    assert {"/days/2026-03-09", f"/sessions/{story.session}", "/reports/2026-W10"} <= set(waiting)
    assert (shop.subjects(), shop.git("status", "--porcelain")) == (before, "")


def test_odd_notes_break_no_page(shop, add, start_viewer):
    add(1, "Ancient", type="decision", created="0001-01-01")
    add(2, "Distant", type="decision", created="9999-12-31T23:59:59Z")
    add(3, "Old", type="decision", created="1901-01-01", status="done", closed="1902-01-01")
    add(4, "Loop", type="decision", superseded_by="m-0000000005", supersedes="m-0000000005")
    add(5, "Pool", type="decision", superseded_by="m-0000000004", supersedes="m-0000000004")
    add(6, "long " * 20_000 + "\n\n" + "[[[a](" * 20_000, session='"../a?b#c"', turn="none")
    add(7, "[[0001-01-01]] [[2026-W99]]\n\n[[0001-01-01]] [[2026-W99]] [[2026-W11]] [[Home]]")
    shop.write(shop.vault / "memories/🦉.md", "")
    shop.write(shop.vault / "memories/binary.md", b"\xff\xfe\0")
    shop.write(shop.vault / "sessions/2026-03-09/by hand?#.md", "# Typed by hand\n")
    viewer, waiting = start_viewer(shop), ["/", "/memories?status=all"]

    for path in waiting:
        found = links(viewer.page(path)) - set(waiting)
        waiting += [link for link in found if not path.startswith("/reports/")]

    assert {f"/memories/m-{number:010}/changes" for number in range(1, 8)} <= set(waiting)


def test_home_shows_the_newest_the_chart_and_what_is_wrong(shop, story, viewer):
    shop.run("pause")

    page = viewer.page("/")

    assert claims(page) == [story.postgres, story.pnpm]
    assert "9 Mar 2026: 1 memory, 1 session" in words(page)
    assert "Paused until vaultmem resume" in words(page)


def test_a_memory_shows_its_conversation_its_chain_and_its_diffs(shop, story, viewer):
    shop.run("pin", story.postgres)

    said, reversal = (viewer.page(f"/memories/{one}") for one in (story.pnpm, story.postgres))

    assert re.search("<mark>.*always use pnpm", said) and "lockfile was out of date" in said
    assert claims(reversal) == [story.mongo, story.postgres]
    assert f'See <a href="/memories/{story.mongo}">Orders live in MongoDB</a>' in reversal
    assert "<ins>+ pinned: true</ins>" in viewer.page(f"/memories/{story.postgres}/changes")


def test_session_notes_and_reports_are_rendered(story, viewer):
    note, report = viewer.page(f"/sessions/{story.session}"), viewer.page("/reports/2026-W12")

    assert "<h2>Conclusions</h2>" in note and "session_id" not in note
    assert f"/memories/{story.pnpm}" in links(note)
    assert "<h2>Reversed</h2>" in report and "MongoDB" in report
    assert "\n## Reversed\n" in viewer.page("/reports/2026-W12.md")


def test_the_agents_page_agrees_with_the_commands_and_records_nothing(shop, story, viewer):
    prompt = "Which database do refunds and orders use, PostgreSQL?"
    shop.hook("UserPromptSubmit", prompt=prompt)
    [log] = shop.data.rglob("injections/*.jsonl")
    recorded = log.read_bytes()

    plain, tried = viewer.page("/agent"), viewer.page(f"/agent?prompt={prompt.replace(' ', '+')}")

    assert f"{len(shop.run('brief').strip())} of 6,000 characters" in words(plain)
    assert re.search(r"By prompt, \d\d:\d\d Orders live in PostgreSQL", words(plain))
    chosen = re.findall(r'class="chosen">\s*<p class="claim"><a href="/memories/(m-\w+)', tried)
    assert chosen == [row["id"] for row in shop.rows("recall", prompt)] == [story.postgres]
    assert "Recall stays silent" in viewer.page("/agent?prompt=thanks")
    assert log.read_bytes() == recorded


def test_a_change_by_another_program_is_on_the_next_page(shop, viewer):
    pages = ["/", "/review", "/agent", "/reports", "/search?q=deploy"]
    assert not any("from tags" in viewer.page(page) for page in pages)

    shop.remember("Deploy from tags only", "--type", "decision")

    assert all("from tags" in viewer.page(page) for page in pages)


def test_long_lists_are_paged_with_nothing_lost_or_repeated(shop, add, start_viewer):
    ids = [add(n, f"Rule {n} of the depot", type="decision", created=MARCH) for n in range(70)]
    viewer = start_viewer(shop)

    for path in ["/memories?", "/decisions?", "/days/2026-03-09?", "/search?q=depot&"]:
        pages = [viewer.page(path)]
        while 'rel="next"' in pages[-1]:
            pages.append(viewer.page(f"{path}page={len(pages) + 1}"))
        assert len(pages) > 2 and sorted(claims("".join(pages))) == ids, path
    first, second = (viewer.page(f"/reports/2026-W11?page={n}") for n in (1, 2))
    assert len(set(re.findall(r"Rule \d+", first + second))) == 70 > first.count("Rule ")
    assert "<h2>Decided</h2>" in second


def test_what_stood_on_a_day_is_what_the_command_says(shop, add, start_viewer):
    for n in range(12):
        ending = [
            {},
            {"status": "pending"},
            {"status": "superseded"},
            {"status": "superseded", "closed": MARCH + timedelta(days=n + 2)},
            {"superseded_by": f"m-{n + 2:010}"},
            {"superseded_by": "m-0000000099"},
        ][n % 6]
        add(n, f"Rule {n}", type="decision", created=MARCH + timedelta(days=n), **ending)
    viewer = start_viewer(shop)

    for day in ["2026-03-08", "2026-03-13", "2026-03-14", "2026-03-15", "2026-03-19"]:
        stood = [row["id"] for row in shop.rows("memories", "--as-of", day)]
        assert claims(viewer.page(f"/decisions?on={day}")) == stood, day


def test_days_are_the_readers_local_ones(shop, add, start_viewer):
    late = add(1, "Said late", type="decision", created=datetime(2026, 3, 9, 20, tzinfo=UTC))

    viewer = start_viewer(shop, env={"TZ": "Asia/Tokyo"})

    assert claims(viewer.page("/decisions?on=2026-03-09")) == []
    assert claims(viewer.page("/days/2026-03-10")) == [late]


def test_the_switch_offers_projects_and_collections_but_no_private_project(shop, viewer):
    shop.remember("The shop sells kettles")
    shop.neighbour("blog").init().remember("The blog is about kettles")
    shop.neighbour("clinic").init("--local-only")
    habit = shop.remember("I descale kettles monthly", "--collection", "personal")

    places = {
        name: key for key, name in re.findall(r'"/\?(in=[\w-]+)".*?>(\w+)<', viewer.page("/"))
    }

    assert places.keys() == {"blog", "personal"}
    for name, only in [("blog", "The blog is"), ("personal", "I descale")]:
        assert only in viewer.page(f"/memories?{places[name]}")
        found = viewer.page(f"/search?q=kettles&{places[name]}")
        assert only in found and "The shop sells" not in found
    assert "The shop sells" not in viewer.page(f"/review?{places['personal']}")
    shop.run("config", "recall_limit", "3")
    assert claims(viewer.page(f"/memories?{places['personal']}")) == [habit["id"]]
    back = viewer.ask(f"/memories/{habit['id']}/pin?{places['personal']}", {"pinned": "yes"})
    assert back.headers["Location"].endswith(places["personal"])
    assert "The shop sells" in (shop.root / "CLAUDE.local.md").read_text()


def test_a_word_is_found_at_each_letter_while_it_is_typed(story, viewer):
    for word in ["PostgreSQL", "transactions"]:
        for typed in (word[:length] for length in range(3, len(word) + 1)):
            page = viewer.page(f"/search?q={typed}")
            assert claims(page) == [story.postgres] and f"<mark>{word}</mark>" in page, typed


def test_a_chinese_vault_is_shown_in_chinese(box, start_viewer):
    box.init("--lang", "zh").remember("退款走重试队列")
    viewer = start_viewer(box)

    assert '<html lang="zh-Hans"' in viewer.page("/") and "最新的记忆" in viewer.page("/")
    assert "<mark>退款</mark>" in viewer.page("/search?q=%E9%80%80%E6%AC%BE")


def test_bad_parameters_get_a_clear_page(story, viewer):
    for path, status in {
        "/decisions?on=someday": 400,
        "/days/0001-01-01": 400,
        "/search?q=a&type=wish": 400,
        "/search?q=a&since=2026-13-01": 400,
        "/memories?status=%00": 400,
        "/reports/2026-W99": 400,
        "/memories/m-zzzzzzzzzz": 404,
        "/sessions/unknown": 404,
        "/memories?page=" + "9" * 30: 200,
        "/memories?status=forgotten&page=" + "9" * 30: 200,
        "/sessions?page=-1": 200,
        "/search?q=a:(%22*%ED%A0%BE&page=x": 200,
        "/memories?tag=%27%29--": 200,
    }.items():
        answer = viewer.ask(path)
        assert (answer.status, "Unexpected" in answer.text) == (status, False), path


def test_a_refused_edit_changes_nothing_and_comes_back(shop, viewer):
    memory = shop.remember("Deploy from tags only")
    file, editor = Path(memory["path"]), f"/memories/{memory['id']}/edit"
    version, before = (
        re.search(r'"version" value="(\w+)"', viewer.page(editor))[1],
        file.read_text(),
    )
    secret = "ghp_" + "Zx81Lq0Tn5Wc" * 3

    for text, why in [
        (f"{before}\nThe token is {secret}", "looks like"),
        (before.replace("type:", 'broken: "\ntype:'), "not saved"),
        (before + "long " * 500_000, "2 MB"),
    ]:
        answer = viewer.ask(editor, {"text": text, "version": version})
        assert answer.status == 400 and why in answer.text and text in html.unescape(answer.text)
    assert file.read_text() == before and shop.files_holding(secret) == []

    shop.run("forget", memory["id"])
    answer = viewer.ask(editor, {"text": f"{before}My words", "version": version})
    assert answer.status == 409 and "My words" in answer.text and not file.exists()
