import random

from vaultmem import words
from vaultmem.recall.snippets import SNIPPET_SIZE, snippet


def marked(text, query):
    shown, highlights = snippet(text, dict.fromkeys(words.terms(query), 1.0))
    return shown, [shown[start:end] for start, end in highlights]


def test_other_forms_of_a_word_and_identifiers_that_hold_it_are_marked():
    assert marked("We\nmigrated  getCartTotal.", "migration cart") == (
        "We migrated getCartTotal.",
        ["migrated", "getCartTotal"],
    )


def test_overlapping_chinese_pairs_are_one_mark():
    assert marked("所有退款队列都要重试", "退款队列")[1] == ["退款队列"]


def test_a_long_text_is_cut_where_the_most_different_words_are():
    filler = "and then nothing happened " * 40
    text = f"redis redis redis {filler} redis evicts keys {filler}"

    shown, marks = marked(text, "redis eviction")

    assert marks == ["redis", "evicts"]
    assert shown[0] == shown[-1] == "…"


def test_a_snippet_is_short_and_its_marks_are_in_order():
    chance = random.Random(2)
    pieces = ["cart ", "carts,", " ", "\n", "x" * 70, "退款", "走", "é ", "getCart/"]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randrange(200)))
        shown, highlights = snippet(text, {"cart": 1.0, "退款": 2.0})
        edges = [edge for span in highlights for edge in span]
        assert len(shown) <= SNIPPET_SIZE + 2
        assert edges == sorted(set(edges)) and all(0 <= edge <= len(shown) for edge in edges)
