import pytest

from vaultmem.vault.names import derived_id
from vaultmem.workflows.curating.forget import forget
from vaultmem.workflows.past.report import report, write_finished

WEEK = """\
# shop: Weekly report 2026-W11

2026-03-09 – 2026-03-15

## Decided

- Prices are in \\<b>cents: Floats lose money.

## Reversed

- Orders live in PostgreSQL
  - Replaced: Orders live in MongoDB

## Learned

- The sandbox drops webhooks

## Finished

- Add refunds

## Still open

- Write the docs"""


@pytest.fixture
def week(note):
    successor = derived_id("Orders live in PostgreSQL")
    note("Orders live in MongoDB", "2026-03-02", status="superseded", superseded_by=successor)
    note("Orders live in PostgreSQL", "2026-03-10")
    note("Prices are in <b>cents\n\nFloats lose money.", "2026-03-15T20:00:00Z")
    note("Deploys are on Fridays", status="pending")
    note("Add refunds", "2026-03-02", type="todo", status="done", closed="2026-03-11")
    note("Write the docs", "2026-03-03", type="todo", status="done", closed="2026-03-17")
    return note("The sandbox drops webhooks", type="gotcha")


def test_a_report_tells_the_week_as_it_stood_in_local_time(shop, space, week):
    assert shop.run("report", "--week", "2026-W11").strip() == WEEK == report(space, "2026-03-12")
    assert "Nothing was settled" in shop.run("report")
    tokyo = {"TZ": "Asia/Tokyo"}
    assert "cents" not in shop.run("report", "--week", "2026-W11", env=tokyo)
    assert "cents" in shop.run("report", "--week", "2026w12", env=tokyo)
    assert shop.call("report", "--week", "2026-W60").returncode == 2


def test_finished_weeks_are_written_by_the_worker_and_follow_the_memories(shop, space, week):
    shop.remember("Logs are JSON")
    shop.hook("SessionStart")

    reports = space.vault.root / "reports"
    assert sorted(file.stem for file in reports.iterdir()) == ["2026-W10", "2026-W11", "2026-W12"]
    assert "webhooks" in (reports / "2026-W11.md").read_text()
    assert shop.git("status", "--porcelain") == ""

    forget(space, week)
    write_finished(space, space.vault)
    assert "webhooks" not in (reports / "2026-W11.md").read_text()


def test_all_projects_in_chinese_without_the_private_one(shop):
    blog = shop.neighbour("blog").init("--lang", "zh")
    private = shop.neighbour("diary").init("--local-only")
    blog.remember("评论需要审核", "--type", "decision")
    shop.remember("Prices are in cents")
    private.remember("The surprise is on Friday")

    text = blog.run("report", "--all-projects")

    assert "周报" in text and "### 已决定\n\n- 评论需要审核" in text
    assert "## shop" in text and "surprise" not in text
    assert "cents" in shop.run("report", "--all-projects", cwd=shop.home)
    assert "cents" not in blog.run("report")
    from_inside = private.run("report", "--all-projects")
    assert "cents" in from_inside and "surprise" not in from_inside
