"""The viewer in real Chromium. The `tab` fixture fails a test on any error in the console."""

import re

import pytest
from playwright.sync_api import expect

HOSTILE = """Careful <img src=x onerror=alert(1)> </title></textarea><script>alert(2)</script>

<iframe src="https://elsewhere.example/"></iframe> <b onmouseover=alert(3)>bold</b> {{ 7 * 7 }}
[click me](javascript:alert(4)) ![pixel](https://elsewhere.example/pixel.png)

> <script>alert(5)</script>"""


@pytest.fixture
def go(tab, viewer):
    tab.goto(viewer.url)
    return lambda path: tab.goto(viewer.origin + path)


def press(tab, key):
    """Press a key that leads to another page, and wait until that page takes keys."""
    with tab.expect_navigation():
        tab.keyboard.press(key)


def test_search_follows_the_typing_with_filters_and_highlights(story, tab, go):
    assert "token" not in tab.url
    results = tab.locator("#results .claim")

    press(tab, "/")
    tab.keyboard.type("orders")
    expect(results).to_have_text(["Orders live in PostgreSQL", "Orders live in MongoDB"])
    expect(results.locator("mark")).to_have_text(["Orders", "Orders"])

    tab.get_by_label("To", exact=True).fill("2026-03-02")
    expect(results).to_have_text(["Orders live in MongoDB"])
    tab.get_by_label("To", exact=True).fill("")
    tab.get_by_label("Tag").fill("database")
    expect(results).to_have_text(["Orders live in PostgreSQL"])
    tab.get_by_label("Type").select_option("gotcha")
    expect(tab.get_by_text("Nothing matches")).to_be_visible()

    go("/search?layer=raw")
    tab.keyboard.type("invoice")
    expect(tab).to_have_url(re.compile("q=invoice&"))
    tab.keyboard.press("ArrowDown")
    press(tab, "Enter")
    expect(tab.locator(":target")).to_contain_text("nightly invoice job")


def test_the_date_control_shows_what_stood_on_any_day(story, tab, go):
    go("/decisions")
    orders = tab.locator("#results .claim", has_text="Orders")
    field, slider = tab.get_by_label("What stood on"), tab.get_by_role("slider")
    expect(orders).to_have_text(["Orders live in PostgreSQL"])

    field.fill("2026-03-15")
    expect(orders).to_have_text(["Orders live in MongoDB"])
    expect(tab.locator(".later")).to_have_text(
        "Replaced on 16 Mar 2026 by Orders live in PostgreSQL"
    )

    slider.press("ArrowRight")
    expect(field).to_have_value("2026-03-16")
    expect(orders).to_have_text(["Orders live in PostgreSQL"])

    field.fill("2026-03-01")
    expect(tab.get_by_text("Nothing had been decided by 1 Mar 2026")).to_be_visible()
    tab.reload()
    expect(field).to_have_value("2026-03-01")


def test_review_takes_single_keys_and_each_is_one_commit(shop, add, tab, go):
    yarn = add(1, "Use Yarn", created="2026-03-01", pinned="true")
    add(2, "Use pnpm", status="pending", created="2026-03-05", may_replace=f"[{yarn}]")
    add(3, "Lunch is at noon", status="pending", created="2026-03-04")
    add(4, "Logs are JSON", status="pending", created="2026-03-03", tags="[old]")
    add(5, "Backups run every night", created="2026-03-01", pinned="true")
    add(6, "Backups run every night", created="2026-03-02")
    shop.run("memories")
    before, current = len(shop.subjects()), tab.locator("#current")
    go("/review")

    expect(tab.locator(".other")).to_contain_text("Use Yarn")
    press(tab, "k")
    press(tab, "f")
    expect(current).to_have_text("Logs are JSON")
    press(tab, "u")
    expect(current).to_have_text("Lunch is at noon")
    press(tab, "s")
    tab.keyboard.press("t")
    tab.keyboard.press("ControlOrMeta+a")
    tab.keyboard.type("keep forget")  # In a field, these letters are text.
    press(tab, "Enter")
    press(tab, "p")
    press(tab, "ArrowRight")
    press(tab, "m")

    verbs = [subject.partition(":")[0] for subject in shop.subjects()[:-before]]
    assert verbs[::-1] == ["Reverse", "Forget", "Restore", "Tag", "Pin", "Merge"]
    assert shop.texts() == ["Use pnpm", "Backups run every night"]
    logs = shop.rows("memories", "--status", "pending")[1]
    assert (logs["tags"], logs["pinned"]) == (["keep", "forget"], True)


def test_an_edit_is_a_commit_that_keeps_every_other_byte(shop, tab, go):
    original = "---\r\nid: m-0000000001\r\ndraft: no # ask\r\n---\r\n# Deploy on Friday\r\n"
    file = shop.write(shop.vault / "memories/deploy.md", original)
    shop.run("memories")
    go("/memories/m-0000000001")

    press(tab, "e")
    editor = tab.get_by_role("textbox")
    editor.fill(editor.input_value().replace("Friday", "周一"))
    press(tab, "Control+Enter")

    expect(tab.locator("h1")).to_have_text("Deploy on 周一")
    expect(tab.locator(".diff del")).to_have_text("- # Deploy on Friday")
    assert file.read_bytes() == original.replace("Friday", "周一").encode()
    assert "Deploy on 周一" in shop.subjects()[0]
    assert "Deploy on 周一" in (shop.root / "CLAUDE.local.md").read_text()


def test_an_edit_never_overwrites_what_an_editor_saved_meanwhile(shop, add, tab, go, axe):
    memory = add(1, "Deploy on Friday")
    [file] = (shop.vault / "memories").iterdir()
    go(f"/memories/{memory}/edit")
    editor = tab.locator("[name=text]")
    editor.fill(editor.input_value() + "\nFrom the viewer.")
    file.write_text(theirs := file.read_text() + "\nFrom the editor.\n")

    press(tab, "Control+Enter")

    assert file.read_text() == theirs
    expect(editor).to_have_value(theirs)
    expect(tab.get_by_label("Your edit, not saved")).to_have_value(re.compile("From the viewer"))
    assert axe(tab) == []
    editor.fill(theirs + "From both.\n")
    press(tab, "Control+Enter")
    assert file.read_text() == theirs + "From both.\n"
    assert "409" in tab.errors.pop()


def test_a_forgotten_memory_is_restored_from_the_list(shop, story, tab, go):
    go(f"/memories/{story.postgres}")

    press(tab, "f")
    assert not any("PostgreSQL" in text for text in shop.texts())
    go("/memories?status=forgotten")
    tab.get_by_role("button", name="Restore").click()

    expect(tab.get_by_text("Nothing has been forgotten")).to_be_visible()
    assert any("PostgreSQL" in text for text in shop.texts())


def test_a_hostile_memory_does_nothing_on_any_page(shop, add, tab, go):
    memory = add(1, HOSTILE, type="decision", tags="['\"><script>']", author="<script>")
    session = shop.say(f"Remember: {HOSTILE}", HOSTILE).stem
    own = f"/memories/{memory}"

    for path in [
        *("/", "/memories", f"{own}/changes", f"{own}/edit", "/decisions", "/review", "/reports"),
        *("/search?q=careful+</textarea><script>", "/agent?prompt=careful+</textarea><script>"),
        *("/sessions", f"/sessions/{session}", own),
    ]:
        go(path)
        assert tab.locator("main :is(script, img, iframe, [onerror], [onmouseover])").count() == 0
        assert tab.locator("[href^=javascript i]").count() == 0
        assert "Careful" in tab.content()
    expect(tab.locator("article")).to_contain_text("<b onmouseover=alert(3)>bold</b> {{ 7 * 7 }}")


def test_language_and_theme_are_the_readers_choice(story, tab, go):
    go("/decisions?on=2026-03-15")
    light = tab.evaluate("getComputedStyle(document.body).backgroundColor")

    tab.get_by_role("button", name="中文").click()
    tab.get_by_role("button", name="主题").click()

    expect(tab.locator(".later")).to_contain_text("2026年3月16日")
    expect(tab.locator("body")).not_to_have_css("background-color", light)


def test_a_page_says_when_the_viewer_has_stopped(viewer, tab, go):
    go("/search")
    viewer.stop()

    tab.keyboard.type("a")

    expect(tab.get_by_role("alert")).to_contain_text("The viewer has stopped")
    tab.close()
    tab.errors[:] = [error for error in tab.errors if "ERR_CONNECTION" not in error]


def test_every_page_passes_axe_and_fits_its_window(shop, add, story, tab, go, axe):
    add(3, "Try " + "Redis" * 40, status="pending", may_replace=f"[{story.postgres}]")
    lost = add(4, "Lunch is at noon")
    shop.run("forget", lost)
    shop.hook("UserPromptSubmit", prompt="Do refunds and orders use PostgreSQL?")
    memory = f"/memories/{story.postgres}"

    for path in [
        *("/", "/search?q=orders+lockfile", "/memories?status=all", "/memories?status=forgotten"),
        *(memory, f"{memory}/edit", f"/memories/{story.pnpm}", f"/memories/{lost}", "/review"),
        *("/decisions?on=2026-03-15", "/agent?prompt=orders+in+PostgreSQL", "/days/2026-03-09"),
        *("/sessions", f"/sessions/{story.session}", "/reports/2026-W12"),
    ]:
        go(path)
        expect(tab.locator("#commits > .button")).to_have_count(0)
        for width, scheme in [(1280, "light"), (320, "dark")]:
            tab.set_viewport_size({"width": width, "height": 800})
            tab.emulate_media(color_scheme=scheme)
            assert axe(tab) == [], (path, scheme)
            assert tab.evaluate("document.documentElement.scrollWidth") <= width, path
