import json
from datetime import timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.fixtures.box import MARCH
from tests.fixtures.talk import found_in
from vaultmem.extract.rules import stated_candidate
from vaultmem.memory import Claim, Memory, Origin, Status
from vaultmem.reconcile import Fate, FateKind, Reconciler

JUNE = MARCH + timedelta(days=90)
PROJECTS = sorted((Path(__file__).parent / "data/projects").glob("dev-*.json"))
REVERSALS = [
    ("Use Yarn", "we moved to pnpm"),
    ("Use Yarn.", "Use pnpm."),
    ("We use Yarn for packages.", "Use pnpm instead of Yarn."),
    ("Orders live in MongoDB.", "Orders live in PostgreSQL."),
    ("We use Foobase for storage.", "We switched from Foobase to Barbase."),
    ("We use Foobase for storage.", "We don't use Foobase anymore."),
    ("Always use tabs.", "Never use tabs."),
    ("I prefer tabs over spaces.", "I prefer spaces over tabs."),
    ("Tokens expire after 24 hours.", "Tokens expire after 15 minutes."),
    ("Deploys happen on Tuesdays.", "Deploys now happen on Thursdays."),
    ("We use PostgreSQL 15.", "We use PostgreSQL 16."),
    ("We use PostgreSQL 15.", "We upgraded to PostgreSQL 16."),
    ("orders go in MongoDB", "not mongo after all, orders go in postgres"),
    ("Use Yarn", "We switched the package manager to pnpm"),
    ("The database is MongoDB.", "The database is PostgreSQL."),
    ("The default branch is master.", "The default branch is main."),
    ("The cache TTL is 5 minutes.", "The cache TTL is one hour."),
    ("Feature flags are enabled in staging.", "Feature flags are disabled in staging."),
    ("数据库是 MongoDB。", "数据库是 PostgreSQL。"),
    ("订单存在 MongoDB。", "订单改用 PostgreSQL。"),
    ("我们决定用 MongoDB 存订单。", "我们决定用 PostgreSQL 存订单。"),
    ("超时时间是 30 秒。", "超时时间是 60 秒。"),
]


def said(text, when=JUNE, **fields):
    return replace(stated_candidate(text, when), **fields)


def stored(claim, id="m-1", **fields):
    claim = said(claim, MARCH) if isinstance(claim, str) else claim
    return Memory(id=id, **{key: getattr(claim, key) for key in Claim.__struct_fields__} | fields)


@pytest.mark.pitfall(13)
@pytest.mark.parametrize(("old", "new"), REVERSALS)
def test_a_reversal_supersedes(old, new):
    assert Reconciler([stored(old)]).fate(said(new)) == Fate(FateKind.SUPERSEDES, (stored(old),))


@pytest.mark.pitfall(27)
@pytest.mark.parametrize(("old", "new"), REVERSALS)
def test_march_imported_after_june_is_outdated(old, new):
    june = stored(said(new))

    assert Reconciler([june]).fate(said(old, MARCH)) == Fate(FateKind.OUTDATED, (june,))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We use PostgreSQL for orders.", "we use postgres for orders"),
        ("Always use tabs.", "Use tabs."),
        ("Use pnpm, not Yarn.", "We use pnpm."),
        ("Never push to main.", "Don't push to main."),
        ("Orders live in PostgreSQL because of refunds.", "Orders are stored in PostgreSQL."),
        ("订单存在 MongoDB。", "订单使用 MongoDB"),
    ],
)
def test_a_restatement_is_a_duplicate(old, new):
    assert Reconciler([stored(old)]).fate(said(new)).kind is FateKind.DUPLICATE


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Service 12 listens on port 8012.", "Service 13 listens on port 8013."),
        ("服务 12 监听 8012 端口。", "服务 13 监听 8013 端口。"),
        ("Port 8012 is reserved.", "Port 8013 is reserved."),
        ("Plan A costs 5 euros.", "Plan B costs 5 euros."),
        ("The read timeout is 30 seconds.", "The write timeout is 60 seconds."),
        ("Billing calls orders.", "Orders calls billing."),
        ("Run lint before tests.", "Run lint after tests."),
        ("We support PostgreSQL.", "We support MySQL."),
        ("The frontend uses npm.", "The backend uses yarn."),
        ("We use Redis for sessions.", "We use Redis for rate limiting."),
        ("We use Redis for sessions.", "We moved the job queue from Redis to SQS."),
        ("We use PostgreSQL for orders.", "We switched to ClickHouse for analytics."),
        ("We use React.", "Never use React class components."),
        ("We log requests as JSON.", "Never log tokens."),
        ("Never log passwords.", "Never log tokens."),
        ("Backups run at 02:00.", "Backups are kept for 30 days."),
        ("Copy files from staging to production.", "Copy files from production to staging."),
        ("Release steps\nTag first.", "Release steps\nAnnounce last."),
    ],
)
def test_distinct_facts_both_stand(one, other):
    assert Reconciler([stored(one)]).fate(said(other)) == Fate(FateKind.NEW)
    assert Reconciler([stored(other)]).fate(said(one)) == Fate(FateKind.NEW)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We use Jest for frontend tests.", "We switched to Vitest for backend tests."),
        ("Access tokens expire after 15 minutes.", "Refresh tokens now expire after 30 days."),
        ("The billing service runs on port 8080.", "The billing service now logs in JSON."),
        ("Orders live in PostgreSQL.", "Orders now have a status column."),
        ("Orders live in PostgreSQL.", "We upgraded to PostgreSQL 16."),
        ("We use PostgreSQL for orders.", "We also use MySQL for orders."),
        ("Prices include VAT.", "Prices are no longer shown to guests."),
        ("发货通知改走钉钉群消息。", "退款通知改走钉钉群机器人。"),
        ("Running an import two times gives one result.", "Count refunds with no waiting time."),
        ("会话存在 Redis。", "任务队列从 Redis 迁到 Kafka。"),
        ("访问令牌 15 分钟过期。", "刷新令牌改成 30 天过期。"),
    ],
)
@pytest.mark.parametrize("session", [None, "s-1"])
def test_a_change_to_something_else_retires_nothing(old, new, session):
    assert Reconciler([stored(old)]).fate(said(new, session=session)) == Fate(FateKind.NEW)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use MongoDB for orders.", "Archived orders move to PostgreSQL."),
        ("We use Yarn.", "We moved the docs site to pnpm."),
        ("We use Redis.", "Don't use Redis for sessions."),
        ("Always use tabs.", "Use spaces for YAML files only."),
        ("Never deploy on Fridays.", "Never deploy on Fridays unless it is a hotfix."),
        ("Never use mocks.", "Mocks are fine for the payment gateway."),
        ("The office is closed on Saturday.", "The office is closed on Sunday."),
        ("订单存在 MongoDB。", "历史订单改存 PostgreSQL。"),
    ],
)
def test_what_may_hold_beside_a_memory_waits_for_review(old, new):
    assert Reconciler([stored(old)]).fate(said(new)) == Fate(FateKind.PENDING, (stored(old),))


def test_the_standing_statements_of_whole_projects_all_stay():
    labels = [label for path in PROJECTS for label in json.loads(path.read_bytes())["memories"]]
    reconciler = Reconciler([])
    for at, label in enumerate(label for label in labels if not label["superseded_by"]):
        assert reconciler.fate(said(label["statement"])) == Fate(FateKind.NEW)
        reconciler.note(stored(label["statement"], f"m-{at}"))


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (
            "Invoices go out as PDF files.",
            "People keep losing them. Invoices are a link now.",
            "supersedes",
        ),
        ("日志保留 30 天。", "磁盘扛不住了，以后日志只保留 7 天。", "supersedes"),
        ("Orders live in PostgreSQL.", "It is too slow. From now on orders are cached.", "new"),
        ("From now on, commits are in English.", "From now on, commits name a Jira key.", "new"),
    ],
)
def test_in_a_conversation_a_change_need_not_name_what_it_replaces(old, new, kind):
    [before], [after] = found_in(old, "Done."), found_in(new, "Done.", start=JUNE)

    assert Reconciler([stored(before)]).fate(after).kind == kind


def fate_after(olds, *turns):
    """The fate of the last claim in `turns`, among what an earlier session settled."""
    memories = [stored(old, f"m-{at}", session="s-0") for at, old in enumerate(olds)]
    fate = Reconciler(memories).fate(found_in(*turns, start=JUNE)[-1])
    return fate.kind, [memory.title for memory in fate.others]


EXCHANGES = [
    (
        "Outage pages are sent on Pushover when a probe fails.",
        "We slept through an outage. Pages go through opsgenie now, with a phone call.",
        "Switched over.",
    ),
    (
        "The thumbnailer is ImageMagick.",
        "ImageMagick is too slow for the thumbnailer. We decided on Sharp.",
        "Replaced.",
    ),
    (
        "The upload checksum is MD5.",
        "The audit flagged our checksum. Switch to xxhash.",
        "Swapped.",
    ),
    (
        "连续失败 3 次就锁账号。",
        "客服电话被打爆了，都是输错密码的。改成 10 分钟内错 8 回才锁账号",
        "已改。",
    ),
]


@pytest.mark.parametrize(("old", "turn", "reply"), EXCHANGES)
def test_the_talk_around_a_change_tells_what_it_replaces(old, turn, reply):
    assert fate_after([each[0] for each in EXCHANGES], turn, reply) == ("supersedes", [old])


@pytest.mark.parametrize(
    ("old", "turn"),
    [
        ("Orders live in PostgreSQL.", "We no longer email orders to the warehouse."),
        ("Secrets live in Vault.", "Secrets are rotated monthly now."),
        ("Commit messages are always in English.", "From now on, commit messages name a ticket."),
        ("Access tokens expire after 15 minutes.", "Refresh tokens now expire after 30 days."),
        ("We use Redis for sessions.", "We moved the job queue from Redis to SQS."),
        ("Do the same for every tenant.", "From now on, the same person signs each release."),
    ],
)
def test_a_complaint_and_a_change_retire_nothing_else(old, turn):
    assert fate_after([old], f"Auditors keep complaining. {turn}", "Changed.") == ("new", [])


def test_an_exchange_that_fits_two_memories_waits_for_review():
    olds = [f"Outage pages for {site} are sent on Pushover." for site in ("Oslo", "Lima")]

    kind, others = fate_after(olds, *EXCHANGES[0][1:])

    assert (kind, sorted(others)) == ("pending", sorted(olds))


@pytest.mark.parametrize(
    "new",
    [
        "Sessions move to Memcached, except the admin ones.",
        "We probably switch to Memcached for sessions.",
        "We use Foobase for sessions.",
    ],
)
def test_a_partial_change_or_a_doubt_waits_for_review(new):
    old = stored("We use Redis for sessions.")

    assert Reconciler([old]).fate(said(new)) == Fate(FateKind.PENDING, (old,))


def test_an_agents_note_retires_nothing():
    note = said("We moved to pnpm.", origin=Origin.ASSISTANT, replaces=("m-1",))

    assert Reconciler([stored("Use Yarn")]).fate(note).kind is FateKind.NEW


@pytest.mark.pitfall(21)
def test_a_summarizer_cannot_retire_a_vault_but_a_person_can_name_anything():
    memories = [stored(f"Queue {at} has a worker", f"m-{at}", pinned=not at) for at in range(30)]
    claim = said("Everything is obsolete", replaces=tuple(memory.id for memory in memories))

    assert Reconciler(memories).fate(replace(claim, origin=Origin.USER)).kind is FateKind.PENDING
    assert Reconciler(memories).fate(claim).kind is FateKind.SUPERSEDES


def test_going_back_to_a_retired_choice_is_no_duplicate():
    pnpm = stored(said("We moved to pnpm"), "m-2")
    reconciler = Reconciler(
        [stored("Use Yarn", status=Status.SUPERSEDED, superseded_by="m-2"), pnpm]
    )

    assert reconciler.fate(said("Use Yarn", MARCH)).kind is FateKind.DUPLICATE
    assert reconciler.fate(said("Use Yarn", JUNE + timedelta(1))) == Fate(
        FateKind.SUPERSEDES, (pnpm,)
    )


def test_thousands_of_memories_from_one_template_are_told_apart():
    titles = [f"Service {at} listens on port {8000 + at}" for at in range(3000)]
    reconciler = Reconciler(Memory(id=title, title=title, created=MARCH) for title in titles)
    reconciler.note(stored("Use Yarn"))

    for at in range(200):
        moved = reconciler.fate(said(f"Service {at} listens on port 99999"))
        assert (moved.kind, [old.id for old in moved.others]) == ("supersedes", [titles[at]])
        assert reconciler.fate(said(titles[at].lower())).kind is FateKind.DUPLICATE
        assert reconciler.nearest("we moved to pnpm", 1)[0].title == "Use Yarn"


@pytest.mark.pitfall(13)
def test_a_reversal_holds_and_stays_forgotten_through_the_command(box):
    box.init()
    paths = [box.say("Use Yarn", "OK."), box.say("we moved to pnpm", "OK.", start=JUNE)]
    [current] = box.rows("memories")
    assert current["text"] == "We moved to pnpm"

    box.run("forget", current["id"])
    box.run("import", *paths)

    assert box.texts() == []
