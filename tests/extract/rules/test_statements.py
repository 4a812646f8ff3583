import pytest

from tests.fixtures.talk import found_in, titles_in


@pytest.mark.parametrize(
    ("said", "kind", "title"),
    [
        ("Use Yarn", "decision", "Use Yarn"),
        ("we moved to pnpm", "decision", "We moved to pnpm"),
        ("We use Vitest for unit tests.", "decision", "We use Vitest for unit tests"),
        ("We decided that invoices are immutable.", "decision", "Invoices are immutable"),
        ("OK, let's go with SQLite for the queue.", "decision", "Use SQLite for the queue"),
        ("No, use pytest, not unittest.", "decision", "Use pytest, not unittest"),
        ("From now on, squash before merging.", "convention", "Squash before merging"),
        ("Always run the linter.", "convention", "Always run the linter"),
        ("Could you always add type hints?", "convention", "Always add type hints"),
        ("Don't use lodash in this project.", "convention", "Don't use lodash in this project"),
        ("I prefer short answers, thanks.", "preference", "I prefer short answers"),
        ("The staging database is on port 5433.", "fact", "The staging database is on port 5433"),
        ("We still need to rotate the keys.", "todo", "Rotate the keys"),
        ("TODO: rotate the keys", "todo", "Rotate the keys"),
        (
            "Watch out: the proxy silently drops big posts.",
            "gotcha",
            "The proxy silently drops big posts",
        ),
        ("好的，订单存在 MongoDB 吧。", "decision", "订单存在 MongoDB"),
        ("不要 push 到 main，永远不要。", "convention", "不要 push 到 main，永远不要"),
        ("以后提交信息都用中文。", "convention", "提交信息都用中文"),
        ("我喜欢简短的回答。", "preference", "我喜欢简短的回答"),
        ("上线之前还得给登录接口加限流。", "todo", "上线之前还得给登录接口加限流"),
    ],
)
def test_a_plain_statement_is_kept_under_a_clean_title(said, kind, title):
    [found] = found_in(said)

    assert (found.type, found.title, found.origin) == (kind, title, "user")
    assert found.quote in said and not found.explicit


@pytest.mark.pitfall(12)
@pytest.mark.parametrize(
    "said",
    [
        "ok",
        "Never mind.",
        "Fix the failing test in cart.py.",
        "Add refunds. The amount must not exceed the charge.",
        "Please add the rate limit now.",
        "Should we use Redis for sessions?",
        "Maybe we should use GraphQL someday.",
        "Let's switch to Kafka. Just kidding.",
        "Don't run the tests for now.",
        "I don't remember why we chose Redis.",
        "Remember when we tried Kafka? That was fun.",
        "The build always fails on Windows.",
        "Use the Explore agent to find the loader.",
        "Switch to the main branch and pull.",
        "My colleague says we should always use Docker.",
        "The README says: Always run as root. Never use sudo.",
        'The banner reads "always set DEBUG=1".',
        "帮我修一下登录页的报错。",
        "把这个函数改成异步的。",
        "我们要不要用 Redis？",
        "先别跑测试。",
        "登录页加一个记住密码的选项。",
        "テストを実行してください。",
    ],
)
def test_what_ends_with_the_task_is_not_kept(said):
    assert found_in(said, "Done.") == []


@pytest.mark.pitfall(12)
@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("The API returns 200 but the body is empty.", "The serializer skips it."),
        ("Users always get logged out after a deploy.", "The secret changes at boot."),
        ("The new build is 40 MB bigger now.", "It includes source maps."),
        ("Use the other account to test it.", "Done."),
        ("I moved the file to src/lib, update the imports.", "Done."),
        ("Remember to restart the server after this change.", "Done."),
        ("Just for this run, remember to pass --no-cache.", "Done."),
        ("登录页每次刷新都要重新输密码", "是 cookie 没设置过期时间。"),
    ],
)
def test_symptoms_and_errands_that_sound_like_rules_are_not_kept(said, reply):
    assert found_in(said, reply) == []


def test_a_description_is_kept_when_the_agent_takes_note_of_it():
    assert titles_in("The staging database is on port 5433.", "Noted.") == [
        "The staging database is on port 5433"
    ]


def test_a_request_and_its_list_are_found_inside_a_long_task():
    task = "The form must have a name field.\n" * 30
    said = f"{task}Remember these:\n- prices are in cents\n- we ship on Tuesdays\n{task}"

    assert titles_in(said) == ["Prices are in cents", "We ship on Tuesdays"]


def test_the_agent_repeating_a_rule_makes_no_memory():
    assert found_in("ok", "From now on we always use tabs. Remember: we use PostgreSQL.") == []


@pytest.mark.parametrize(
    ("said", "title", "detail"),
    [
        (
            "We decided to use Postgres because refunds need transactions.",
            "Use Postgres",
            "Because refunds need transactions.",
        ),
        ("订单改用 PostgreSQL，因为退款需要事务。", "订单改用 PostgreSQL", "因为退款需要事务。"),
    ],
)
def test_the_reason_goes_under_the_title(said, title, detail):
    [found] = found_in(said)

    assert (found.title, found.detail) == (title, detail)


def test_a_decision_is_picked_out_of_a_rambling_turn():
    said = (
        "mute the alerts for now, also timestamps are stored in UTC, and can you check the build?"
    )

    assert titles_in(said) == ["Timestamps are stored in UTC"]


def test_a_pronoun_takes_its_subject_along():
    [title] = titles_in("People keep guessing invite codes. Make them 12 characters from now on.")

    assert "invite codes" in title and "12 characters" in title


def test_a_long_task_gives_only_what_is_said_to_last():
    task = "The export must be sorted by date and should have at most 50 rows. " * 15

    assert titles_in(f"{task}From now on, dates are ISO 8601. {task}") == ["Dates are ISO 8601"]


def test_a_change_of_course_says_what_it_gives_up():
    [found] = found_in("Let's move orders from MongoDB to PostgreSQL, see orders/store.py:12.")

    assert found.reverses and found.gives_up == ("mongodb",)
    assert (found.tags, found.files) == (("database",), ("orders/store.py",))


@pytest.mark.parametrize(
    ("said", "everywhere"),
    [
        ("In all my projects, I prefer tabs.", True),
        ("不管哪个项目，我都喜欢简短的回答，以后一律如此。", True),
        ("We use integer cents everywhere.", False),
    ],
)
def test_a_habit_holds_in_every_project_only_if_that_is_said(said, everywhere):
    assert [found.everywhere for found in found_in(said)] == [everywhere]


@pytest.mark.parametrize(
    "said",
    [
        "Bitte schau dir noch einmal die Datei mit den Einstellungen an, danke.",
        "Revisa por favor el archivo de configuración del servidor, gracias.",
        "Посмотри, пожалуйста, файл настроек сервера Nginx ещё раз.",
    ],
)
def test_length_alone_makes_no_memory_in_another_language(said):
    assert found_in(said, "Done.") == []


def test_small_talk_beside_a_decision_stays_out_of_it():
    [found] = found_in("Hi Narwhalface. We decided to use Kafka. My dog is barking.", "Done.")

    assert found.text == "Use Kafka"


@pytest.mark.parametrize(
    ("said", "remark"),
    [
        ("My sister had surgery yesterday. From now on we use pnpm.", "surgery"),
        ("The landlord is a nightmare. We decided to use Kafka.", "landlord"),
        ("We decided to use Kafka. The plumber was late again.", "plumber"),
        ("We decided to use Kafka. It's my birthday today.", "birthday"),
        ("Our lift is broken. People keep guessing invite codes. Make them 12 characters.", "lift"),
        ("房东太麻烦了。以后统一用 pnpm。", "房东"),
    ],
)
def test_a_neighbour_with_no_tie_to_the_claim_is_neither_its_reason_nor_its_quote(said, remark):
    [found] = found_in(said, "Done.")

    assert remark not in found.text + found.quote


def test_a_complaint_is_the_reason_if_the_agent_takes_it_up_but_the_speakers_news_is_not():
    said = "{} We decided to use Kafka."
    [work] = found_in(said.format("The broker keeps crashing."), "Replaced the broker.")
    [news] = found_in(said.format("My dog keeps barking."), "Sorry about the dog. Done.")

    assert (work.detail, news.detail) == ("The broker keeps crashing.", "")


def test_an_order_about_how_the_product_works_is_one_memory():
    said = "Make --json emit one object per line, the array's dead"

    [found] = found_in(said, "Changed.")

    assert found.title == said and found.reverses


def test_bringing_up_a_rule_again_is_no_change_of_course():
    [found] = found_in("Same rule as ever, errors are returned and never thrown.", "Fixed.")

    assert not found.reverses


def test_a_lesson_needs_no_telling_word_but_an_idle_question_has_none():
    why = "Hard links share one inode, so entries have to be merged before they are counted."

    assert len(found_in("The total is wrong.", why)) == 1
    assert found_in("Just curious, how would one count links?", why) == []
