import random
from html.parser import HTMLParser

import pytest

from vaultmem.web import markup

TAGS = {
    *("p", "a", "em", "strong", "s", "code", "pre", "ul", "ol", "li", "blockquote", "hr", "br"),
    *("span", "mark", "table", "thead", "tbody", "tr", "th", "td", "h2", "h3", "h4", "h5", "h6"),
}
PIECES = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "<!--", "&lt;", "&#106;"),
    *("javascript:alert(1)", "JaVa\tScript:1", "data:text/html,x", "//elsewhere.example", "/x"),
    *("https://elsewhere.example/a.png", "known", '" onclick="', "'", "<", ">", "`", "```", "\\"),
    *("[", "]", "](", ")", "![", "[[", "]]", "|", "[a]: ", "[a]", "|a|\n|-:|\n", "*", "# ", "> "),
    *("\n", "\n\n", " ", "退款", "[x](", "<mark>", "</mark>"),
]


def resolve(name):
    return ("/memories/m-1", "A <b>title</b>") if name == "known" else None


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_no_text_gives_an_element_that_can_act_or_load():
    chance = random.Random(8)
    for _ in range(3000):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 12)))
        quote = text[chance.randrange(len(text)) :][:9]
        spans = markup.code_spans(markup.quoted(text, quote, 60))
        assert spans.count("<mark>") == spans.count("</mark>") <= 1
        for tag, attributes in elements(markup.markdown(text, resolve) + spans):
            assert tag in TAGS, text
            assert attributes.keys() <= {"href", "rel", "target", "title", "class", "start"}, text
            assert attributes.get("href", "https://").startswith(("https://", "/memories/m-1"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[[known]]", '<a href="/memories/m-1">A &lt;b&gt;title&lt;/b&gt;</a>'),
        ("[[known|that one]]", '<a href="/memories/m-1">that one</a>'),
        ("[that one](known)", '<a href="/memories/m-1">that one</a>'),
        ("[[folder/missing#part]]", '<span class="unlinked">missing</span>'),
        ("`[[known]]`", "<code>[[known]]</code>"),
        ("![a chart](https://elsewhere.example/a.png)", '<span class="unlinked">[a chart]</span>'),
    ],
)
def test_links_lead_to_the_viewers_own_pages(text, shown):
    assert markup.markdown(text, resolve) == f"<p>{shown}</p>\n"


def test_headings_fit_under_the_pages_own():
    html = markup.markdown("# One\n#### Two", resolve, top=3)

    assert [tag for tag, _ in elements(html)] == ["h3", "h4"]


def test_a_huge_note_is_shown_whole_though_only_its_start_is_parsed():
    html = markup.markdown("*a* <b>\n" * 100_000, resolve)

    assert html.count("&lt;b&gt;") == 100_000
    assert html.count("<em>") <= markup.MOST_PARSED / 8


def test_a_quote_deep_in_a_long_turn_is_shown_and_marked():
    html = markup.quoted("before " * 500 + "use\n(pnpm)" + " after" * 500, "use (pnpm)", 200)

    assert "<mark>use\n(pnpm)</mark>" in html
    assert html.startswith("…") and html.endswith("…") and len(html) < 230
