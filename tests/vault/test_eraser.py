import json
import random

import pytest

from vaultmem.extract.wording import shortened
from vaultmem.render.brief import inert
from vaultmem.render.templates import line, wiki_link
from vaultmem.vault import markdown, names
from vaultmem.vault.change import Change
from vaultmem.vault.eraser import Eraser, Target
from vaultmem.vault.patch import front_matter
from vaultmem.vault.phrases import Phrase, letters


def eraser(phrase):
    return Eraser(Target([Phrase(phrase)]))


@pytest.mark.parametrize(
    ("phrase", "text", "left"),
    [
        ("Blue Falcon", "BLUE falcon, BlueFalcon, blue_falcons", "PURGED, PURGED, PURGEDs"),
        ("Blue Falcon", "> a blue\n> falcon flew", "> a PURGED flew"),
        ("Blue Falcon", r'"blue\nfalcon" blue%20falcon', '"PURGED" PURGED'),
        ("Straße 12", "STRASSE 12", "PURGED"),
        ("José Núñez", "jose\u0301 nu\u0301n\u0303ez, Jos\\u00e9 Nunez", "PURGED, PURGED"),
        ("O'Brien", "obrien, 'O''Brien'", "PURGED, 'PURGED'"),
        ("a<b>c@corp", r"a&lt;b&gt;c\@corp", "PURGED"),
        ("青鸟", "代号是青鸟计划", "代号是PURGED计划"),
        ("4111111111111111", "4111 1111 1111 1111", "PURGED"),
        ("Zanzibar cluster", "It runs on the Zanziba…", "It runs on the PURGED…"),
        ("alice", "capital ice", None),
        ("Zanzibar cluster", "Zanzibar is an island, [[zanzibar-m-0123456789]]", None),
        ("2026", "created: 2026-03-09T14:20:00Z\nday: [[2026-03-09]]", None),
        ("active user", "status: active\nuser", "status: active\nPURGED"),
    ],
)
def test_a_phrase_is_found_in_its_disguises_and_nowhere_else(phrase, text, left):
    assert eraser(phrase).text(text) == (left or text)


def test_whatever_vaultmem_makes_of_a_title_loses_the_phrase():
    chance = random.Random(5)
    glue = [" ", " ", "-", "_", "'s ", ' "', " [[", " <b ", " @", " | ", ": ", "\\", " #"]
    for _ in range(400):
        words = ["".join(chance.choices("qxzjvwkÉß", k=chance.randint(6, 9))) for _ in range(3)]
        phrase = words[0] + "".join(chance.choice(glue) + word for word in words[1:])
        title = "some plain words " * chance.randint(0, 3) + "a" * chance.randint(1, 9)
        title += f" {chance.choice([phrase, phrase.upper()])} and more"
        path, erase = names.memory_path(title, "m-0123456789"), eraser(phrase)
        keys = front_matter({"source": title, "files": [title, "b.py"], "x": [names.link(path)]})
        texts = [Change(title).message, shortened(title, 60), inert(line(title, 70)), keys]
        texts += [wiki_link(path, title), json.dumps(title)]

        for text in [*map(erase.text, texts), erase.path(path)]:
            assert not any(letters(word) in letters(text) for word in words), (phrase, text)
            assert erase.text(text) == text
        # The front matter still reads, and its link still names the file.
        assert markdown.split(erase.text(keys))[0]["x"] == [names.link(erase.path(path))]
