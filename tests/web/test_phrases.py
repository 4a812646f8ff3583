import json
import re
from pathlib import Path

from vaultmem.memory import MemoryType, Status
from vaultmem.workflows.finding import recall, search

ROOT = Path(__file__).parents[2]
CHINESE = json.loads((ROOT / "templates/web/zh.json").read_bytes())


def test_every_phrase_has_its_chinese():
    files = [*ROOT.glob("templates/web/*.html"), *ROOT.glob("vaultmem/web/*.py")]
    source = "".join(file.read_text("utf-8") for file in files)
    phrases = {found[1] for found in re.findall(r"""\b(?:_|phrase)\((["'])(.+?)\1""", source)}
    phrases |= set(re.findall(r'"([^"<>]*(?<!{){(?:n|title)}[^"<>]*)"', source))
    phrases |= {*MemoryType, *Status, *search.Layer, *search.Mode}
    phrases |= {search.NO_MODEL, search.NOT_COVERED, recall.NO_MODEL, recall.NOT_COVERED}

    assert len(phrases) > 150
    assert phrases - CHINESE.keys() == set()


def test_a_translation_has_the_blanks_of_its_phrase():
    for english, chinese in CHINESE.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese))
