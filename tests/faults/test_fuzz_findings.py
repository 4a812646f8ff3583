"""What the fuzzers in tests/fuzz have found, and the inputs that they start from."""

import pytest

from tests.fuzz import targets
from vaultmem.vault import markdown, patch

FINDINGS = {
    "front matter in braces": (targets.front_matter, "---\n{s !!str b}\n---\n"),
    "a value like a Templater tag": (targets.spelling, "<%= a %>"),
    "a path in a project template": (targets.spelling, "{{cookiecutter.name}}/setup.py"),
    "a secret that ends inside a mark": (
        targets.redaction,
        "mysqlsecret://appe:\u2028r3t@db/xsqlsecret://appe:r3t@db/xt:!//app:\\ud83eق9999pinned",
    ),
}


@pytest.mark.parametrize(("target", "text"), FINDINGS.values(), ids=FINDINGS)
def test_a_finding_stays_fixed(target, text):
    target(text.encode())


@pytest.mark.parametrize("target", targets.SEEDS, ids=lambda target: target.__name__)
def test_the_fuzzers_still_fit_the_code(target):
    for seed in targets.SEEDS[target]:
        target(seed.encode())


@pytest.mark.pitfall(7)
def test_front_matter_in_braces_is_refused_by_name_and_not_damaged():
    with pytest.raises(markdown.UnreadableNote, match="one key at a time"):
        patch.patch('---\n{"type": "fact"}\n---\nText\n', {"status": "done", "pinned": "true"})
