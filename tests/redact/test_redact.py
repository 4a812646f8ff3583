import base64
import random
import string
import subprocess
import sys

import pytest

from vaultmem.redact import MARK, find, redact

ALNUM = string.ascii_letters + string.digits


def noise(length, alphabet=ALNUM):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"
KEYS = {
    "anthropic": "sk-" + "ant-api03-" + noise(93, ALNUM + "-_") + "AA",
    "anthropic login": "sk-" + "ant-oat01-" + noise(90),
    "openai": "sk-" + noise(48),
    "openai project": "sk-" + "proj-" + noise(140, ALNUM + "-_"),
    "deepseek": "sk-" + noise(32, HEX),
    "github": "gh" + "p_" + noise(36),
    "github, repetitive": "gh" + "p_" + "A" * 36,
    "github fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "gl" + "pat-" + noise(20),
    "aws": "AK" + "IA" + noise(16, UPPER),
    "google": "AI" + "za" + noise(35),
    "slack": "xo" + "xb-1234567890-1234567890123-" + noise(24),
    "slack webhook": "hooks.slack" + ".com/services/T0123ABCD/B0123ABCD/" + noise(24),
    "stripe": "sk" + "_live_" + noise(24),
    "npm": "npm" + "_" + noise(36),
    "pypi": "pypi-" + "AgEIcHlwaS5vcmc" + noise(80),
    "hugging face": "hf" + "_" + noise(34, string.ascii_letters),
    "jwt": "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0." + noise(43),
    "sendgrid": "SG" + "." + noise(22) + "." + noise(43),
    "twilio": "S" + "K" + noise(32, HEX),
    "telegram": "123456789" + ":AA" + noise(33),
    "discord": "M" + noise(23) + "." + noise(6) + "." + noise(27),
    "square": "sq0" + "csp-" + noise(43),
    "mailchimp": noise(32, HEX) + "-us" + "12",
}
PASSWORD = "hun" + "ter2"
TOKEN = noise(32)
LOGIN = base64.b64encode(b"app:" + b"swordfish").decode()
PHRASES = [
    ("mysql://app:{}@db/x", "s3cr3t"),
    ("redis://:{}@cache:6379/0", "plainword"),
    ("postgres://app:{}@db/x and mail me@example.com", "p@ss/w#rd"),
    ("app:{}@tcp(db:3306)/x", PASSWORD),
    ("https://{}@example.com/repo.git", TOKEN),
    ("https://example.com/v1?key={}&page=2", TOKEN),
    ("https://example.com/v1?token=null&password={}&page=2", PASSWORD),
    ("Server=db;User Id=sa;Password={};Encrypt=true", "Tr0ub4dor"),
    ("export DB_PASSWORD={}", "swordfish"),
    ("POSTGRES_PASSWORD: {}", "postgres"),
    ("PGPASSWORD={} psql", "swordfish"),
    ("DB_PASS={}", PASSWORD),
    ("DB_PASSWORD={}", "Summer.Time99"),
    ("DB_PASSWORD={}", "Xk(9fj2!aa"),
    ("DB_PASSWORD={}", "MY_PASS_2024"),
    ("DB_PASSWORD={}", "$up3rS3cret"),
    ("  password: {}\n  port: 5432", "swordfish"),
    ("**Password:** {}", PASSWORD),
    ('password = "{}"', "correct horse battery staple"),
    ('password: str = "{}"', "swordfish"),
    ('{{"password": "{}", "user": "mei"}}', 'pa\\"ss'),
    ('{{\\"password\\": \\"{}\\"}}', "swordfish"),
    ("<password>{}</password>", "swordfish"),
    ("aws_secret_access_key = {}", noise(40, ALNUM + "/+")),
    ("SECRET_KEY = '{}'", "dj-(8x$k!2#vq0"),
    ("apiKey: '{}'", noise(32, HEX)),
    ("API_KEY={}", "0b9e7a52-31c4-4d0e-9f6a-7c1d2e8b4a90"),
    ("MAPS_KEY={}", TOKEN),
    ("//registry.example.com/:_authToken={}", TOKEN),
    ("token = {}", noise(5000)),
    ("X-Api-Key: {}", TOKEN),
    ("Authorization: Bearer {}", TOKEN),
    ("Authorization: Basic {}", LOGIN),
    ("Cookie: sessionid={}; theme=dark", TOKEN),
    ("run it with --password {} --verbose", "swordfish"),
    ("deploy --api-token={}", TOKEN),
    ("mysql -u root -p{} shop", "swordfish"),
    ("sshpass -p '{}' ssh host", "sword fish"),
    ("curl -s -u admin:{} https://example.com", "swordfish"),
    ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
    ("ALTER ROLE app WITH PASSWORD '{}';", "swordfish"),
    ("the password is {}.", PASSWORD),
    ("the password is {}, keep it safe", "swordfish"),
    ("the password is {}", "Password123!"),
    ("the password is `{}`", "S3cret!pw"),
    ("my password for the staging db is {} by the way", "Winter-2026"),
    ("I changed the password to {} yesterday", PASSWORD),
    ("log in as admin with password {} and look", PASSWORD),
    ("the passphrase is {} for now", "correct-horse-battery-staple"),
    ("our API key is {}, do not share", TOKEN),
    ("Password for root: {}", "toor1234"),
    ("use {} as the db password", PASSWORD),
    ("db creds: admin / {}", "Sup3rS3cret!"),
    ("- name: DB_PASSWORD\n  value: {}", PASSWORD),
    ('setenv("DB_PASSWORD", "{}")', PASSWORD),
    ("| password | {} |", PASSWORD),
    ("ENV API_TOKEN {}", TOKEN),
    ("mysql://app:{}@db/x", "pass"),
    ("数据库密码是{}，别告诉别人", "Abc@12345"),
    ("密码：{}", "swordfish"),
    ("账号 admin 密码 {} 登录", "123456"),
    ("密码改成了{}", PASSWORD),
    ("测试环境的密码为“{}”", "芝麻开门"),
    ("密钥是 {}。", TOKEN),
    ("token是{}", TOKEN),
]
TALK = [
    "the token is stored in a cookie",
    'password = os.environ["DB_PASSWORD"]',
    "password = getpass()",
    "password = settings.db_password",
    "password = new_password",
    "connect(user=user, password=password)",
    "connect(password=pw1)",
    "const token = process.env.GITHUB_TOKEN;",
    "token = base64.b64encode(raw)",
    "password: string;",
    "password: Optional[str] = None",
    "password: required",
    "password: ${{ secrets.DB_PASSWORD }}",
    '"password": "Enter your password"',
    "DB_PASSWORD=$DB_PASSWORD",
    "DB_PASSWORD=\nDB_HOST=db1",
    "API_KEY=<your key>",
    "API_KEY=your-api-key",
    "API_KEY=sk-...",
    "PWD=/home/mei/shop2",
    "PASSWORD_MIN_LENGTH=12",
    "max_tokens=200000",
    "postgres://app:${DB_PASSWORD}@db/x",
    "postgres://user:password@localhost/db",
    "http://localhost:8080/@acme/ui",
    "git@github.com:acme/shop.git",
    "The password is hashed with argon2id.",
    "The password is argon2id-hashed, and the token is base64url-encoded.",
    "The password is incorrect.",
    "The password is case-sensitive.",
    "The password is in 1Password.",
    "Passwords: bcrypt, cost 12",
    "Use argon2id for the password, and see the login: admin/settings.",
    "| password | varchar(255) |",
    "[[keys-start-with-sk-and-live-in-the-vault-m-3fh8c1vn5e]]",
    "Send the password to support.",
    "The API key is in ANTHROPIC_API_KEY",
    "The secret is `STRIPE_WEBHOOK_SECRET`.",
    "The token is RS256-signed and the signing key is ed25519.",
    "Use Bearer tokens, not Basic authentication.",
    "Authorization: Bearer $TOKEN",
    "Pass --password on the command line only in tests",
    "Rows are identified by their id.",
    "mysql -u root -p shop",
    "tests pass: 120/120",
    "password reset links last 15 minutes",
    "cache_key = user42_profile",
    "密码用 bcrypt 加密，token 是 JWT，密码是必填项",
    "密码是argon2id加密的，密码 8 位以上",
    "密钥是 AES-256，令牌是放在 cookie 里的",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixed the token refresh",
    "the token was fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "session: 5c0375b4-57a5-4f26-b12d-d022ee4e51b7",
    "sha256:" + noise(64, HEX),
    "integrity sha512-" + noise(86, ALNUM + "+/") + "==",
    "see task-management-system-overview and sk-learn-model-selection-guide",
    "[[rotate-the-api-token-m-3fh8c1vn5e]]",
    "GitHub tokens look like gh" + "p_" + "x" * 36,
    "Wrap it in `<private>` tags.",
    "The file starts with -----BEGIN RSA " + "PRIVATE KEY----- if it is PKCS#1.",
]
BEGIN, END = (f"-----{edge} RSA " + "PRIVATE KEY-----" for edge in ("BEGIN", "END"))
LINES = [noise(64 + n, ALNUM + "+/")[:64] for n in range(4)] + ["Zm9v=="]


@pytest.mark.pitfall(19)
@pytest.mark.parametrize("provider", KEYS)
@pytest.mark.parametrize("around", ["use {} now", "用{}这个", '"a\\n{}"', "{}"])
def test_provider_keys_are_removed_whole(provider, around):
    assert redact(around.format(KEYS[provider])) == around.format(MARK)


@pytest.mark.pitfall(19)
@pytest.mark.parametrize(("phrase", "secret"), PHRASES, ids=[phrase for phrase, _ in PHRASES])
def test_only_the_value_is_removed(phrase, secret):
    assert redact(phrase.format(secret)) == phrase.format(MARK)


@pytest.mark.pitfall(19)
@pytest.mark.parametrize("text", TALK)
def test_talk_code_and_hashes_survive(text):
    assert redact(text) == text


@pytest.mark.pitfall(19)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", " ", "\n> ", "\n    12→", "\n-"])
@pytest.mark.parametrize(
    "lines",
    [[BEGIN, *LINES, END], [BEGIN, *LINES[:2]], [*LINES, END]],
    ids=["whole", "head", "tail"],
)
def test_a_private_key_goes_even_when_cut_short(lines, line_end):
    text = f"Here it is:\n\n{line_end.join(lines)}\n\nWe use PostgreSQL."
    assert redact(text) == f"Here it is:\n\n{MARK}\n\nWe use PostgreSQL."


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b\nc</private> d", "a {} d"),
        ("a <PRIVATE>b <private>c</private> d</PRIVATE> e", "a {} e"),
        ("a <private>never closed\nb", "a {}"),
        ("<private>a</private> b <private>c</private>", "{0} b {0}"),
    ],
)
def test_private_spans_are_removed(text, kept):
    assert redact(text) == kept.format(MARK)


def test_own_patterns_apply_and_leave_marks_alone():
    patterns = [r"[A-Z]{4,}", r"(?<=badge )\d+", "x*"]
    once = redact("ACME gave badge 4711 to 梅", patterns)
    assert once == f"{MARK} gave badge {MARK} to 梅"
    assert find(once, patterns) == []


def test_a_finding_names_its_kind_and_line_but_not_the_secret():
    text = f"第一行\ud83e\n\nuse {KEYS['github']}\n"
    [finding] = find(text)
    assert (finding.kind, finding.line) == ("a GitHub token", 3)
    assert text[finding.start : finding.end] == KEYS["github"]


def test_redacted_text_has_no_findings():
    pieces = [*KEYS.values(), *TALK, BEGIN, END, *LINES, "<private>", "</private>", MARK]
    pieces += [part for phrase, secret in PHRASES for part in (*phrase.split("{}"), secret[:50])]
    rng = random.Random(4)
    for _ in range(3000):
        text = "".join(p + rng.choice(["", "", " ", "\n"]) for p in rng.choices(pieces, k=5))
        assert find(redact(text)) == [], text


@pytest.mark.parametrize(
    "unit", ["password=", "a:", "://a:", "eyJ", "sk-", "<private>", BEGIN, END, "mysql ", "密码是“"]
)
def test_a_secret_is_found_after_a_long_crafted_line(unit):
    text = unit * (100_000 // len(unit)) + f"\n{KEYS['github']}"
    assert KEYS["github"] not in redact(text, [r"(\w+)+!"])


def test_ordinary_text_does_not_load_the_pattern_library():
    code = (
        "import sys; from vaultmem.redact import redact; redact(sys.argv[1]);"
        "sys.exit('detect_secrets' in sys.modules)"
    )
    text = f"AbstractSingletonProxyFactory broke in {noise(40, HEX)}; use {KEYS['github']}"
    assert subprocess.run([sys.executable, "-c", code, text]).returncode == 0
