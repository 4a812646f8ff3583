"""Secrets that are known by what leads up to them: a name, a flag, a header or a sentence."""

from __future__ import annotations

import re
from typing import Any

from vaultmem.redact.rule import MARK, Rule, Span
from vaultmem.redact.values import Value, is_stand_in, read_value

_PASSWORD = r"pass(?:word|wd|phrase|code)|pwd|(?:\b|_)(?:pass|pw)|密码|密碼|口令"
_KEY = (
    r"secret(?:[_ -]?key(?:_base)?)?|(?:api|access|account|app|auth|client|encryption|license"
    r"|master|private|service|signing|subscription)[_ -]?key|密钥|秘钥|私钥|密鑰"
)
_TOKEN = r"token|credentials?|_auth|_key|[?&](?:key|sig|signature)|-signature|令牌|凭证"
_NAME = rf"(?:(?P<password>{_PASSWORD})|(?P<key>{_KEY})|{_TOKEN})"
_STAGE = r"(?:_?\d{1,2}|_(?:prod|production|staging|dev|test|live|old|new|value))?"
_ASSIGNS = (
    r"""[\\"'`*\]]{0,3}[ \t]{0,40}(?P<sign>:[ \t]?\w{1,12} = |:=|=>|[=:：＝])\*{0,2}[ \t]{0,40}"""
)

_OWNER = r"(?: (?:for|of|to|on|in|at)(?: [\w@./'-]+){1,5}?)?"
_IS = (
    r"(?:'s| (?:is|was|are|(?:will|should) be)(?: (?:now|still|just|currently))?"
    r"|(?: (?:is|was|has been))?(?: (?:set|reset|changed|rotated|updated))? to)[:,]?[ \t]+"
)
_IS_IN_CHINESE = (
    r"[ ]?(?:现在|目前|已经|已|还|就|都|也|默认|统一){0,2}"
    r"(?:是|为|為|用|(?:改|换|设|设置|重置|修改|更新)[成为])了?[:：]?[ ]?"
)

_COMMANDS = (
    r"(?:\b(?:mysql\w*|mariadb[\w-]*)(?: [^\s|;&]+){0,12}? -p"
    r"|\b(?:sshpass|docker login|podman login|mongo\w*|az login)(?: [^\s|;&]+){0,12}? -p ?"
    r"|\bredis-cli(?: [^\s|;&]+){0,12}? -a |(?m:^|--)requirepass "
    r"""|\bcurl(?:\s+[^\s|;&]+){0,12}? (?:-u ?|--user[ =])["']?[\w.@-]*:)"""
)


def _assignment(text: str, match: Any) -> Span | None:
    value = _literal_at(text, match.end())
    if value is None:
        return None
    name, password, key, sign = match.groups()
    if name == "PWD" and value.text.startswith("/"):
        return None
    # In NAME=value the value is a literal; in `name = value` it may well be a variable.
    is_literal = value.quoted or (name.isupper() and sign in ("=", ":") and value.ends_line)
    if not is_literal and text[match.end() - 1] == "=":
        is_variable = value.names_a_secret and not (password and value.text == "secret")
        is_literal = name.isupper() or not is_variable
    is_given = is_literal and value.is_given
    if password:
        return value.span("a password") if _is_password(name, sign, value, is_given) else None
    if key:
        is_secret = len(value.text) >= 6 and (value.is_mixed or value.is_random or is_given)
        return value.span("a secret key") if is_secret else None
    if name.lower() in ("_key", "?key", "&key"):  # Also a cache key, a sort key, a primary key.
        is_long = len(value.text) >= 16 and value.text.isalnum() and value.is_mixed
        is_secret = name != "_key" and (is_long or value.is_random)
        return value.span("a secret key") if is_secret else None
    is_long = name.isupper() and is_given and len(value.text) >= 12 and not value.names_a_secret
    return value.span("a token") if is_long or value.is_token else None


def _is_password(name: str, sign: str, value: Value, is_given: bool) -> bool:
    # To pass is also what a test does.
    if name.lower() == "pass" and not (value.is_mixed or value.quoted or name.isupper()):
        return False
    is_argument = not value.quoted and value.after.startswith((")", ","))
    if value.is_password or (is_given and not is_argument):
        return True
    return sign in (":", "：", "=") and value.ends_line and value.is_odd_word


def _sentence(text: str, match: Any) -> Span | None:
    value = _literal_at(text, match.end())
    # A note is named after its title, and what follows a word in that name is no value of it.
    in_a_name = " " not in match.group() and _REST_OF_A_NOTES_NAME.match(text, match.end())
    if value is None or in_a_name:
        return None
    password, *_, verb = match.groups()
    if not password:
        return value.span("a token") if value.is_token else None
    if password.lower() == "pass":
        is_secret = value.is_mixed and value.ends_clause and " is " in match.group()
    elif verb and not verb.endswith(("to ", "用", "用 ")):
        is_secret = value.is_password or (value.quoted and value.is_given)
        is_secret = is_secret or (value.ends_clause and value.is_odd_word)
    else:
        is_secret = value.is_password or (value.quoted and value.is_odd_word)
    return value.span("a password") if is_secret else None


def _flag(text: str, match: Any) -> Span | None:
    value = _literal_at(text, match.end())
    if value is None or value.text.startswith("-"):
        return None
    if not match.group("password"):
        return value.span("a token") if value.is_token else None
    ends = (value.ends_line and value.is_odd_word) or text.startswith(" -", value.end)
    is_secret = value.is_password or (value.is_given and (value.quoted or ends))
    return value.span("a password") if is_secret else None


def _literal_at(text: str, start: int) -> Value | None:
    """The value at `start`, unless it only says where the secret is."""
    value = read_value(text, start)
    return value if value and (value.is_random or not value.is_reference) else None


def _argument(text: str, match: Any) -> Span | None:
    """A value in a place that holds nothing but passwords."""
    value = read_value(text, match.end())
    if value is None or value.text.startswith("-") or is_stand_in(value.text):
        return None
    return value.span("a password")


def _enclosed(text: str, match: Any) -> Span | None:
    value = match.group(1)
    is_port = re.match(r"\d{1,5}[/?#]", value)
    is_example = re.match(r"://user(?:name)?:pass(?:word)?@", match.group())
    if is_port or is_example or is_stand_in(value) or MARK in value:
        return None
    return Span("a password", *match.span(1))


def _credential(text: str, match: Any) -> Span | None:
    value = Value(match.group(1), *match.span(1))
    if is_stand_in(value.text) or (value.is_reference and not value.is_random):
        return None
    in_header = match.group().lower().startswith("authorization: bearer") and len(value.text) >= 12
    is_secret = value.is_token or value.is_login or (in_header and not value.names_a_secret)
    return value.span("a token") if is_secret else None


def _random(text: str, match: Any) -> Span | None:
    value = Value(match.group(1), *match.span(1))
    return value.span("a token") if value.is_random else None


def _neighbour(text: str, match: Any) -> Span | None:
    """A value that only stands beside its name has to look like a secret by itself."""
    value = read_value(text, match.end())
    if value is None or not re.search(r"\d", value.text) or value.is_reference:
        return None
    if match.group("password"):
        return value.span("a password") if value.is_mixed else None
    return value.span("a token") if value.is_random and match.group("key") else None


def _second_of_pair(text: str, match: Any) -> Span | None:
    value = read_value(text, match.end())
    return value.span("a password") if value and value.is_mixed and not value.is_reference else None


def _named_after(text: str, match: Any) -> Span | None:
    value = Value(match.group(1), *match.span(1))
    is_secret = value.is_password and not (value.is_reference or is_stand_in(value.text))
    return value.span("a password") if is_secret else None


_REST_OF_A_NOTES_NAME = re.compile(r"[\w-]{0,60}-m-[0-9a-z]{10}\b|-[\w-]{0,70}(?:\.md\b|]]|\|)")
_URL_PART = r"""[^\s"'<>@/,]+"""
#: The last @ ends the password: people paste ones with @, / and # unescaped.
_IN_URL = rf"""([^\s"<>@]+(?:@{_URL_PART}(?:/\w[^\s"'<>@/,.:]*)?)*)@[\w\[$({{/]"""
_CREDENTIAL = r"([\w.~+/-]{5,}[\w/+]=*)"
_COOKIE = r"\b(?:j|php)sess(?:ion)?id|\.sid|\bsessionid|cookie: \w+"
#: A table's next cell, a function's next argument, and an environment entry in Kubernetes.
_BESIDE = r""" {1,20}\| {1,20}|["'], ?|["']?\s{1,40}value: """
_BARE_NAME = r"(?P<password>(?:\b|_)password |密码 ?|口令 ?)|(?:token|api[ _]key) |(?:密钥|令牌) ?"

RULES = (
    Rule(rf"""://[^\s:/"'<>\[\]]*:{_IN_URL}""", _enclosed),
    Rule(r"\w:([^\s:]+)@(?:tcp|unix)\(", _enclosed),
    Rule(r"(?i)<(?:password|passphrase|secret|api_?key)>([^\s<>]+)</", _enclosed),
    Rule(r"(?i)\bidentified (?:with \w+ )?by '([^'\n]+)'", _enclosed),
    Rule(r"https?://([\w-]{20,})(?::|:x-oauth-basic)?@", _random),
    Rule(rf"(?i)(?:{_COOKIE})=([\w.%+/-]{{16,}}=*)", _random),
    Rule(rf"(?i)\b(?:bearer|basic)[ \t]+{_CREDENTIAL}", _credential),
    Rule(rf"""(?i)\bauth(?:orization)?["']?[:=] ?["']?(?:\w+ )?{_CREDENTIAL}""", _credential),
    Rule(rf"(?i)(?P<name>{_NAME}){_STAGE}{_ASSIGNS}", _assignment),
    Rule(rf"(?i)--(?:[a-z]+-){{0,2}}{_NAME}[ \t]+", _flag),
    Rule(_COMMANDS, _argument),
    Rule(rf"(?i){_NAME}(?P<verb>{_OWNER}{_IS}|{_IS_IN_CHINESE})", _sentence),
    Rule(rf"(?i){_NAME}(?:{_BESIDE}|{_OWNER}: )", _neighbour),
    Rule(rf"(?i)(?:{_BARE_NAME})(?P<verb>)", _sentence),
    Rule(
        r"(?i)(?:\bcred(?:ential)?s|\blogin|账号密码)(?: are| is|[:：]) ?[\w.@-]+ ?/ ?",
        _second_of_pair,
    ),
    Rule(
        r"""(?i)\bus(?:e|ing) ["'`]?([^\s"'`]+)["'`]? (?:as|for) (?:\w+ ){1,2}password""",
        _named_after,
    ),
)
