import random

import pytest

from vaultmem.render import block

PIECES = ["text", "\n", "\n\n", "# Title", "<!-- other -->", "`<!-- vaultmem:end -->`", "缓存", " "]


@pytest.mark.parametrize("seed", range(100))
def test_putting_a_block_is_repeatable_and_removing_it_undoes_it(seed):
    chance = random.Random(seed)
    own = "".join(chance.choices(PIECES, k=chance.randint(0, 6)))
    own = own.replace("\n", chance.choice(["\n", "\r\n"]))
    once = block.put(own, "v-1", "first\n<!-- vaultmem:end -->")
    twice = block.put(once, "v-1", "second")
    assert twice == block.put(own, "v-1", "second") and block.owner(twice) == "v-1"
    assert block.remove(twice) == own


def test_text_after_the_block_stays_on_its_own_line():
    text = block.put("before\n", "v-1", "brief") + "after\n"
    assert block.remove(text) == "before\nafter\n"


@pytest.mark.parametrize("copies", [0.5, 2])
def test_markers_that_are_not_one_pair_are_refused(copies):
    whole = block.put("", "v-1", "brief")
    text = whole * 2 if copies == 2 else whole.partition("brief\n")[2]
    with pytest.raises(block.BrokenBlock):
        block.put(text, "v-1", "new")
