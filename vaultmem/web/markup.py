"""Untrusted Markdown as HTML that can only be read: no raw HTML, no image, no script link."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from vaultmem.vault import names

#: In characters. The parser is slow on some crafted input, so what follows is shown as it is.
MOST_PARSED = 60_000
#: Gives the page that a wiki link leads to and that page's title, or None.
Resolver = Callable[[str], tuple[str, str] | None]

_WIKI_LINK = re.compile(r"!?\[\[([^\[\]|\n]{1,300})(?:\|([^\[\]\n]{0,300}))?\]\]")
_OUTSIDE = re.compile(r"https?://|mailto:", re.I)
#: In escaped text. A span that holds only one end of a highlight is left alone.
_CODE_SPAN = re.compile(r"(?<!`)`((?:[^`<\n]|<mark>[^`<]*</mark>)+)`(?!`)")


def markdown(text: str, resolve: Resolver, top: int = 2) -> Markup:
    """`top` is the level that the text's highest heading gets on the page."""
    cut = len(text) if len(text) <= MOST_PARSED else text.rfind("\n", 0, MOST_PARSED) + 1
    html = Markup(_PARSER.render(text[:cut], {"resolve": resolve, "top": top}))
    return html + Markup('<div class="plain">{}</div>').format(text[cut:]) if text[cut:] else html


def code_spans(text: str) -> Markup:
    """Text in which only backticks are markup, so that it can stand inside a link."""
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    """`spans` are in order and apart."""
    parts, done = [], 0
    for start, end in spans:
        parts.append(Markup("{}<mark>{}</mark>").format(text[done:start], text[start:end]))
        done = end
    return Markup().join([*parts, text[done:]])


def quoted(text: str, quote: str, most: int) -> Markup:
    """About `most` characters of `text` around `quote`, which is marked however it is spaced."""
    words = quote[:most].split()
    found = re.search(r"\s+".join(map(re.escape, words)), text) if words else None
    left, right = found.span() if found else (0, 0)
    start = max(0, min(left - most // 4, len(text) - most))
    end = max(right, start + most)
    shown = marked(text[start:end], [(left - start, right - start)] if found else [])
    return ("…" if start else "") + shown + ("…" if end < len(text) else "")


def _wiki_link(state: StateInline, silent: bool) -> bool:
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push("wiki_link", "", 0)
        token.content, token.info = found[1], found[2] or ""
    state.pos = found.end()
    return True


def _show_wiki_link(_: RendererHTML, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    target, label = tokens[at].content, tokens[at].info
    if page := env["resolve"](target):
        return f'<a href="{escape(page[0])}">{code_spans(label or page[1])}</a>'
    return f'<span class="unlinked">{escape(label or names.link_target(target))}</span>'


def _disarm(state: StateCore) -> None:
    """Fit the blocks into a page, and keep only links that lead to the web or to a note."""
    levels = sorted({token.tag for token in state.tokens if token.type == "heading_open"})
    for token in state.tokens:
        token.attrs.pop("style", None)
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, state.env['top'] + levels.index(token.tag))}"
        for child in token.children or ():
            if child.type == "link_open":
                _aim(child, state.env["resolve"])


def _aim(link: Token, resolve: Resolver) -> None:
    address = str(link.attrs.pop("href"))
    if _OUTSIDE.match(address):
        link.attrs |= {"href": address, "rel": "noopener noreferrer", "target": "_blank"}
    elif page := resolve(_PARSER.normalizeLinkText(address)):
        link.attrs["href"] = page[0]


def _show_image(_: RendererHTML, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return f'<span class="unlinked">[{escape(tokens[at].content or "…")}]</span>'


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    parser.core.ruler.push("disarm", _disarm)
    parser.add_render_rule("wiki_link", _show_wiki_link)
    parser.add_render_rule("image", _show_image)
    return parser


_PARSER = _parser()
