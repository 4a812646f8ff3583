import pytest

from tests.fixtures.talk import found_in, titles_in

ASKED = "What are the options for thumbnails?"
NUMBERED = "Two ways:\n\n1. Render at upload.\n2. Render on first view.\n\nWhich do you prefer?"
LETTERED = (
    "**Option A:** Render at upload.\n- simple\n\n**Option B:** Render on first view.\n- lazy"
)
EITHER = "Should I use RabbitMQ or SQS for the queue?"
OFFER = "I suggest keeping sessions in Redis with a 5 minute TTL. Shall I go ahead?"


@pytest.mark.parametrize(
    ("offered", "answer", "title"),
    [
        (NUMBERED, "The first one.", "Thumbnails: Render at upload"),
        (NUMBERED, "2", "Thumbnails: Render on first view"),
        (NUMBERED, "ok, the latter please", "Thumbnails: Render on first view"),
        (LETTERED, "Let's go with option B.", "Thumbnails: Render on first view"),
    ],
)
def test_a_picked_option_carries_its_topic(offered, answer, title):
    [found] = found_in(ASKED, offered, answer)

    assert (found.title, found.type, found.origin) == (title, "decision", "user")
    assert found.quote == answer


def test_an_option_is_picked_in_chinese():
    offered = "方案一：手机号加验证码。\n方案二：邮箱加密码。"

    assert titles_in("登录这块怎么做？", offered, "那就第二个吧") == ["登录：邮箱加密码"]


@pytest.mark.parametrize(
    ("offered", "answer", "title"),
    [
        (EITHER, "the first one", "Use RabbitMQ for the queue"),
        (EITHER, "SQS", "Use SQS for the queue"),
        ("(a) Bill monthly.\n(b) Bill yearly.", "b works for me", "Bill yearly"),
        ("I'd sign the cookies with a key.", "yes, do that", "Sign the cookies with a key"),
        ("两个办法：\nA. 每次现场生成地图。\nB. 手画地图。", "A A 懒得画", "每次现场生成地图"),
    ],
)
def test_options_need_no_numbered_list(offered, answer, title):
    assert titles_in("Hi", offered, answer) == [title]


def test_yes_accepts_a_proposal():
    assert titles_in("Hi", OFFER, "yes") == ["Keeping sessions in Redis with a 5 minute TTL"]


def test_a_bare_answer_takes_the_question_along():
    assert titles_in("Hi", "Which cache?", "Redis") == ["Which cache: Redis"]


@pytest.mark.parametrize(
    ("offered", "answer"),
    [
        (OFFER, "No."),
        (OFFER, "Yes, but not now."),
        (OFFER, "ok, what would that cost?"),
        (OFFER, "Fix the build."),
        ("Fixed. Want me to commit and push?", "yes"),
        (EITHER, "yes"),
        ("I recommend restarting the dev server.", "ok, do that"),
        ("I could add a test for the empty case.", "sounds good"),
        (NUMBERED, "The third one."),
    ],
)
def test_what_was_not_taken_up_and_chores_are_not_decisions(offered, answer):
    assert found_in("Hi", offered, answer) == []


PROSE = "I see two ways. One is a nightly export to CSV. The other is to stream rows over webhooks."
ADVICE = "I'd move exports to a background job. The alternative is that we could page the query."


@pytest.mark.parametrize(
    ("offered", "answer", "title"),
    [
        (PROSE, "yeah b", "Stream rows over webhooks"),
        (PROSE, "Hmm. 1 for sure", "A nightly export to CSV"),
        (PROSE, "The CSV one. It is simpler", "A nightly export to CSV"),
        (PROSE, "webhooks, less waiting", "Stream rows over webhooks"),
        (ADVICE, "ok. do your one", "Move exports to a background job"),
        ("有两条路。一是每晚全量同步。二是用日志增量同步。", "后面那个好", "用日志增量同步"),
    ],
)
def test_an_option_in_prose_is_picked_by_place_or_by_name(offered, answer, title):
    assert titles_in("Hi", offered, answer, "Done.") == [title]


def test_the_agent_acting_on_its_advice_shows_that_it_was_taken():
    advice = "I'd move exports to a background job."

    assert titles_in("Hi", advice, "aye", "Done.") == ["Move exports to a background job"]
    assert titles_in("Hi", advice, "aye", "Anything else?") == []


def test_a_list_of_finished_work_offers_nothing():
    assert found_in("Hi", "Changes:\n- the login form\n- the header", "the login one") == []
