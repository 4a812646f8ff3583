import random

import pytest

from vaultmem.vault import markdown
from vaultmem.vault.exchange import notes
from vaultmem.vault.exchange.merge import Rules, Sides, merge

PATH = "memories/orders-m-7k2q9x4adw.md"
RULES = Rules(was_buried=lambda _: False, most_vanished=10)


def note(keys, body, newline="\n"):
    front = "".join(f"{key}: {value}\n" for key, value in keys.items())
    return f"---\nid: m-7k2q9x4adw\n{front}---\n# Orders\n\n{body}\n".replace(
        "\n", newline
    ).encode()


@pytest.mark.parametrize("seed", range(5))
def test_a_change_that_only_one_side_made_always_stands(seed):
    chance = random.Random(seed)
    values = ["no", "0123", '"a: b"', "订单", "12:30 # noon", "|\n  two\n  lines", None]
    for _ in range(60):
        base = {key: chance.choice(values) for key in "abcde"}
        sides = [base | {k: chance.choice(values) for k in chance.sample("abcde", 2)} for _ in "12"]
        bodies = ["old", *(chance.choice(["old", "same", name]) for name in ("first", "second"))]
        texts = [
            note({k: v for k, v in keys.items() if v}, body, chance.choice(["\n", "\r\n"]))
            for keys, body in zip([base, *sides], bodies, strict=True)
        ]

        merged = notes.merge(PATH, *texts)

        old, one, other, got = (markdown.split(t.decode())[0] for t in (*texts, merged.content))
        for key in "abcde":
            changed = [side.get(key) for side in (one, other) if side.get(key) != old.get(key)]
            assert got.get(key) in (changed or [old.get(key)])
        written = b"".join([merged.content, *merged.aside.values()]).decode()
        assert all(body in written for body in bodies if body != "old")
        assert bool(merged.aside) == (len(set(bodies)) == 3)


def test_lists_keep_each_addition_and_each_removal():
    chance = random.Random(0)
    for _ in range(500):
        base = chance.sample("abcdef", chance.randint(0, 6))
        one, other = (
            chance.sample(base, chance.randint(0, len(base))) + chance.sample("wxyz", 2)
            for _ in "12"
        )
        removed = set(base) - (set(one) & set(other))

        assert sorted(notes.merge_items(base, one, other)) == sorted({*one, *other} - removed)


def test_a_note_that_cannot_be_read_costs_neither_side_its_text():
    broken, fine = note({"a": '"open'}, "first"), note({}, "second")

    for sides in ((broken, fine), (fine, broken)):
        merged = notes.merge(PATH, note({}, "old"), *sides)
        written = b"".join([merged.content, *merged.aside.values()])
        assert b"first" in written and b"second" in written


def test_two_archives_of_one_month_merge_by_whole_sessions():
    def archive(*names):
        one = '<!-- session {{"session_id": "{0}"}} -->\n## {0}\n\n### Background\nAbout {0}\n\n'
        return ("# March\n\n" + "".join(map(one.format, names))).encode()

    path = "archive/2026-03.md"
    merged = notes.merge(path, archive("a"), archive("a", "b", "c"), archive("a", "c", "d"))

    found = [(n.session_id, n.digest.background) for n in notes.content_of(path, merged.content)]
    assert found == [(name, f"About {name}") for name in "abcd"]


def test_two_memories_that_are_given_one_name_both_stay():
    one, other = note({}, "first"), note({}, "second").replace(b"7k2q", b"3fh8")
    base = {"memories/a.md": one, "memories/b.md": other}
    ours = {"memories/x.md": one, "memories/b.md": other}
    theirs = {"memories/a.md": one, "memories/x.md": other}

    files = merge(Sides(base, ours, theirs), RULES).files

    assert sorted(files.values()) == sorted([one, other]) and files["memories/x.md"] == other
