"""Recall and the MCP tools, with the real Claude Code client."""

from tests.clients.mock_api import script, text, tool

ALLOWED = ("--allowedTools", "Read,mcp__vaultmem")


def beyond_the_brief(box, memory):
    """Store `memory` where only recall or search can bring it: an agent's note is in no brief."""
    box.write(box.vault / "memories/note.md", f"---\norigin: assistant\n---\n{memory}\n")


def test_the_model_can_search_and_remember(shop, claude):
    beyond_the_brief(shop, "The label printer is called wombat.")
    quote = "could the kiosk be the larch one"
    claude.api.respond = script(
        [tool("mcp__vaultmem__search", query="label printer")],
        [tool("mcp__vaultmem__remember", text="The kiosk is larch.", type="fact", quote=quote)],
        [text("Done.")],
    )

    claude.ask(f"Hello, {quote}?", *ALLOWED)

    shop.wait()
    assert not claude.model_saw("wombat", 0)
    assert claude.model_saw("wombat", 1)
    [stored] = [row for row in shop.rows("memories") if "larch" in row["text"]]
    assert stored["origin"] == "user"
    assert not claude.leftovers()


def test_a_prompt_brings_its_memory_once_and_small_talk_none(shop, claude):
    beyond_the_brief(shop, "Refunds of orders go through the wombat ledger table.")
    prompt = "add a refunds column to the orders table"

    session = claude.ask("Good morning!")["session_id"]
    assert not claude.model_saw("wombat")

    for _ in range(2):
        claude.ask(prompt, "--resume", session)
        assert claude.api.sent().count("wombat") == 1


def test_reading_a_file_brings_its_memory_once(shop, claude):
    beyond_the_brief(shop, "orders/store.py must go through the wombat ledger.")
    other, named = shop.write("README.md", "Shop\n"), shop.write("orders/store.py", "x = 1\n")
    reads = [[tool("Read", file_path=str(path))] for path in (other, named, named)]
    claude.api.respond = script(*reads, [text("Done.")])

    claude.ask("Hello.", *ALLOWED)

    assert [claude.api.sent(n).count("wombat") for n in range(4)] == [0, 0, 1, 1]
