import random

import pytest

from vaultmem.vault import markdown
from vaultmem.vault.patch import patch, patch_yaml, spell

ENTRIES = [
    "draft: no # check",
    "zip: 0123",
    "at: 12:30",
    "version: 1.10",
    'quoted: "a: b"  # 注释',
    "名字: 值 🦉",
    "empty:",
    "when: {{date:YYYY-MM-DD}}",
    "flow: [a,\n  b]",
    "block:\n  - one\n  # between\n  - two",
    "flush:\n- one\n- two",
    "story: |\n  first\n\n  second",
    "nested:\n  status: inner\n  pinned: inner",
    "content: text",
    "# a comment",
    "",
]
OLD_VALUES = [" active", ' "Active"', "   [a, b]", "\n  - a\n  - b", " >\n  folded\n  text", ""]


@pytest.mark.parametrize("seed", range(200))
def test_patching_one_key_keeps_every_other_byte(seed):
    chance = random.Random(seed)
    lines = chance.sample(ENTRIES, chance.randint(0, 8))
    cut = chance.randint(0, len(lines))
    before, after = ("".join(f"{line}\n" for line in part) for part in (lines[:cut], lines[cut:]))
    mark, newline = chance.choice(["", "\ufeff"]), chance.choice(["\n", "\r\n"])
    body = chance.choice(["", "# Title\n\n---\nstatus: not a key\n", "no line end"])
    key, old = chance.choice(["status", "Status"]), chance.choice(OLD_VALUES)

    def note(middle, end=""):
        return mark + f"---\n{before}{middle}{after}{end}---\n{body}".replace("\n", newline)

    assert patch(note(f"{key}:{old}\n"), {"status": "done"}) == note(f"{key}: done\n")
    assert patch(note(f"{key}:{old}\n"), {"status": None}) == note("")
    assert patch(note(""), {"status": "done"}) == note("", "status: done\n")


def test_a_comment_beside_the_patched_value_stays():
    text = "---\nstatus: active  # ask Mei\n---\n"
    assert patch(text, {"status": "done"}) == "---\nstatus: done  # ask Mei\n---\n"


def test_a_note_with_no_front_matter_gets_some_after_its_byte_order_mark():
    assert (
        patch("\ufeffText\r\n", {"pinned": "true"})
        == "\ufeff---\r\npinned: true\r\n---\r\nText\r\n"
    )


@pytest.mark.parametrize("keys", ["status: &s active\nother: *s", "{status: active}", 'a: "open'])
def test_front_matter_that_one_key_cannot_be_changed_in_is_refused(keys):
    with pytest.raises(markdown.UnreadableNote):
        patch(f"---\n{keys}\n---\n", {"status": "done", "pinned": "true"})


@pytest.mark.parametrize("seed", range(50))
def test_any_text_is_spelled_so_that_yaml_reads_it_back(seed):
    import yaml

    chance = random.Random(seed)
    pieces = [
        "no",
        "1.10",
        "a",
        " ",
        ":",
        "#",
        "[",
        '"',
        "'",
        "\n",
        "\u2028",
        "\x85",
        "缓存",
        "-",
        "0x1",
    ]
    text = "".join(chance.choices(pieces, k=chance.randint(1, 4)))
    assert yaml.safe_load(f"key: {spell([text])}") == {"key": [text]}


def test_a_yaml_file_keeps_its_comments():
    assert patch_yaml("# mine\nlevel: explicit", {"capture": "false"}) == (
        "# mine\nlevel: explicit\ncapture: false\n"
    )
