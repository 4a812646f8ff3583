import random

import pytest

from vaultmem import words


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("migrating", "The migrations ran."),
        ("choose", "We chose PostgreSQL"),
        ("cafe", "the Café menu"),
        ("café", "the cafe\u0301 menu"),
        ("api", "the ＡＰＩ key"),
        ("API", "our APIs"),
        ("caroline", "Caroline’s plan"),
        ("cart", "getCartTotal()"),
        ("get_cart_total", "getCartTotal()"),
        ("server", "HTTPServer"),
        ("retry_queue", "退款走retry_queue重试"),
        ("退款", "退款走retry_queue重试"),
        ("キャンセル", "予約のキャンセル料"),
        ("store.py", "see orders/store.py:12"),
        ("orders/store.py", r"orders\store.py"),
        ("3.2.1", "ui@v3.2.1"),
        ("3.11", "python3.11.7"),
        ("c++", "written in C/C++17."),
        ("C#", "用C#写"),
        (".NET", "ASP.NET Core"),
        ("email", "an e-mail"),
    ],
)
def test_a_text_has_every_term_of_a_query_that_should_find_it(query, text):
    assert words.terms(query)
    assert set(words.terms(query)) <= set(words.terms(text))


@pytest.mark.parametrize(
    ("query", "text"),
    [("C++", "C and C#"), ("C", "C++ and C#"), (".NET", "the net cost"), ("3.2.1", "3 2 1")],
)
def test_names_that_differ_by_a_sign_share_no_term(query, text):
    assert set(words.terms(query)).isdisjoint(words.terms(text))


def test_keywords_leave_out_stop_words_and_their_contractions():
    assert words.keywords("We don't, can't and won't use it") == ["use"]


def test_single_characters_are_kept_apart_from_pairs():
    assert words.terms("黑猫") == ["黑猫"]
    assert words.characters("黑猫 cat") == ["黑", "猫"]


def test_any_text_gives_bounded_terms_whose_spans_are_inside_it():
    chance = random.Random(6)
    alphabet = [*"abcABC019 ._-/\\'’+#@:\n\0é退款のＡ🦉½ß\u0301\ud83e", "net", "n't", "x" * 90]
    for _ in range(3000):
        text = "".join(chance.choices(alphabet, k=chance.randrange(25)))
        terms, spans = words.terms(text), list(words.spans(text))
        assert all(0 < len(term) <= words.LONGEST_TERM for term in terms), text
        assert all(0 <= start < end <= len(text) for _, start, end in spans), text
        assert set(terms) <= {term for term, _, _ in spans}, text
        wanted = set(terms[::2])
        assert words.locate(text, wanted) == [span for span in spans if span[0] in wanted], text
