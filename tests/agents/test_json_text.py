import copy
import json
import random

import pytest

from vaultmem.agents.json_text import rewrite


def some_value(generator, depth=0):
    kind = generator.randrange(5 if depth < 3 else 3)
    if kind < 3:
        return generator.choice([None, True, 1, 1.5, "", 'a "b", {c}', "缓存"])
    values = [some_value(generator, depth + 1) for _ in range(generator.randrange(4))]
    return values if kind == 3 else {f"k{number}": one for number, one in enumerate(values)}


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for part in value.values() if isinstance(value, dict) else value:
            yield from containers(part)


@pytest.mark.parametrize("seed", range(4))
def test_adding_and_then_removing_an_entry_gives_back_the_same_bytes(seed):
    generator = random.Random(seed)
    for _ in range(300):
        original = {"a": some_value(generator), "b": some_value(generator)}
        text = json.dumps(
            original,
            indent=generator.choice([None, 2, 4, "\t"]),
            separators=generator.choice([(",", ":"), (", ", ": "), (" ,", " : ")]),
            ensure_ascii=generator.random() < 0.5,
        ).replace("\n", generator.choice(["\n", "\r\n"])) + generator.choice(["", "\n"])
        changed = copy.deepcopy(original)
        target = generator.choice(list(containers(changed)))
        if isinstance(target, list):
            target.append({"ours": [1]})
        else:
            target["ours"] = {"x": [1]}

        added = rewrite(text, changed)

        assert json.loads(added) == changed
        assert rewrite(added, original) == text


def test_any_change_gives_the_wanted_value():
    generator = random.Random(1)
    for _ in range(2000):
        old, new = {"a": some_value(generator)}, {"a": some_value(generator)}

        assert json.loads(rewrite(json.dumps(old, indent=1), new)) == new


def test_new_entries_follow_the_files_layout():
    text = '{\n\t"allow": ["a", "b"],\n\t"n": 1.10\n}'

    added = rewrite(text, {"allow": ["a", "b", "c"], "n": 1.1, "x": {"y": 1}})

    assert added == '{\n\t"allow": ["a", "b", "c"],\n\t"n": 1.10,\n\t"x": {\n\t\t"y": 1\n\t}\n}'
