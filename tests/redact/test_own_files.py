"""What vaultmem wrote is read again on each new device, and must not look like a secret there."""

import shutil
from datetime import timedelta

from tests.fixtures.box import MARCH
from tests.redact.test_redact import PHRASES, TALK

TITLES = ["测试环境禁止使用默认密码", "密码 v2 方案已经上线"]


def test_nothing_that_capture_writes_is_held_back_when_it_is_read_afresh(shop):
    texts = [*TITLES, *TALK, *(phrase for phrase, _ in PHRASES)]
    for hour, text in enumerate(texts):
        shop.transcript(f"Remember: {text}", f"Noted: {text}", start=MARCH + timedelta(hours=hour))
    shop.run("import")
    shop.wait()
    before = shop.rows("memories"), shop.rows("list")

    shutil.rmtree(shop.data / "state")

    assert (shop.rows("memories"), shop.rows("list")) == before
    assert set(TITLES) <= {row["title"] for row in before[0]}
    assert [check for check in shop.rows("doctor") if not check["ok"]] == []
