"""Secrets that are known by their own shape: provider keys, private keys and <private> spans."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import Any

from vaultmem.memory import MEMORY_ID
from vaultmem.redact.rule import Rule, Span, compiled

#: The keys that coding sessions meet most. They are known without loading detect-secrets, which
#: takes longer than a whole `remember`, and several are newer than its patterns.
_PROVIDERS = {
    "an Anthropic key": r"sk-ant-[\w-]{16}",
    "an API key": r"sk-[\w-]{20}|(?:gsk_|xai-|pplx-|r8_|tvly-|pcsk_|nvapi-|lsv2_|fw_)[\w-]{24}",
    "a GitHub token": r"gh[pousr]_\w{20}|github_pat_\w{20}",
    "a GitLab token": r"gl(?:pat|dt|ft|rt|cbt|ptt|oas|soat|imt|agent)-[\w-]{20}"
    r"(?:[\w-]*\.\w\w\.\w+)?",
    "an AWS key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}|ABSK[\w+/]{40}[\w+/=]*",
    "a Google key": r"AIza[\w-]{30}|GOCSPX-[\w-]{20}|ya29\.[\w.-]{20}|1//0[\w-]{30}",
    "a Slack token": r"(?:xoxe\.)?(?:xox[abeoprs]|xapp)-\d[\w-]{9}",
    "a webhook address": r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20}[\w/]*"
    r"|discord(?:app)?\.com/api/webhooks/\d{10,22}/[\w-]{20}"
    r"|open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook/[\w-]{20}",
    "a Stripe key": r"[rs]k_(?:live|test)_\w{16}|whsec_[\w+/]{20}[\w+/=]*",
    "an npm token": r"npm_[A-Za-z0-9]{30}",
    "a PyPI token": r"pypi-Ag[\w-]{30}",
    "a Hugging Face token": r"(?:hf|api_org)_[A-Za-z0-9]{30}",
    "an Alibaba or Tencent Cloud key": r"LTAI[A-Za-z0-9]{12}|AKID[A-Za-z0-9]{28}",
    "an age key": r"AGE-SECRET-KEY-1\w{40}",
    "a SendGrid key": r"SG\.[\w-]{16,32}\.[\w-]{16}",
    "an access token": r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dckr_pat_|lin_api_|ntn_|sbp_|sb_secret_"
    r"|glsa_|glc_|sntry[su]_|nfp_|figd_|tskey-|PMAK-|ATATT3|hv[sb]\.|dp\.(?:pt|st)\.|pul-|pscale_"
    r"|rubygems_|vc[pk]_)[\w-]{24}|dapi[0-9a-f]{32}",
}
#: A key starts a word, also after an escaped line end or a percent-encoded sign.
_KEY = (
    r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})(?:"
    + "|".join(rf"((?:{pattern})[\w-]*=*)" for pattern in _PROVIDERS.values())
    + ")"
)
_NAME = rf"(?:(?:{MEMORY_ID.pattern}|[a-z]{{1,14}}|[A-Z]{{1,14}}|v?\d{{1,4}})(?:[_.-]|$))+"
_KINDS = tuple(_PROVIDERS)

#: The detect-secrets plugins that know a key by its shape alone.
_PLUGINS = (
    "aws",
    "discord",
    "github_token",
    "gitlab_token",
    "mailchimp",
    "openai",
    "pypi_token",
    "sendgrid",
    "slack",
    "square_oauth",
    "stripe",
    "telegram_token",
    "twilio",
)
_LONGEST_KEY = 400

_ARMOR = r"-{4,5} ?%s [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
#: What may stand between two lines of a key: escapes, quotes, indents, line numbers, diff signs.
_BREAK = r"(?:\\+[nr]|[^A-Za-z\[\]-]|\n-){1,24}"
_HEADERS = rf"(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}){{0,4}}"
_BASE64 = "[A-Za-z0-9+/=]"
_CLOSING = rf"(?:{_BREAK}{_BASE64}{{0,15}}){{0,3}}{_ARMOR % 'END'}"
_LAST_LINE = rf"(?:\r?\n|\\n){_BASE64}{{1,15}}(?m:$)"
_KEY_BODY = rf"{_HEADERS}(?:(?:{_BREAK})?{_BASE64}{{16,}})+(?:{_CLOSING}|{_LAST_LINE})?"
_LONGEST_BODY = 16_000


def _provider_key(text: str, match: Any) -> Span | None:
    key = match.group(match.lastindex)
    # Names such as sk-learn-model-selection, and stand-ins such as ghp_xxxx, share the prefixes.
    if compiled(_NAME).fullmatch(key) or re.search(r"[_-][xX]{12,}$", key[-_LONGEST_KEY:]):
        return None
    return Span(_KINDS[match.lastindex - 1], *match.span(match.lastindex))


def _web_token(text: str, match: Any) -> Span:
    return Span("a JSON Web Token", *match.span())


def _listed_key(text: str, match: Any) -> Span | None:
    """Ask detect-secrets about a word that looks random."""
    start = match.start() + text.startswith(("\\n", "\\t"), max(0, match.start() - 1))
    word = text[start : match.end()]
    if len(word) > _LONGEST_KEY or not _looks_random(word) or compiled(_KEY).search(word):
        return None
    for kind, pattern in _listed_patterns():
        for found in pattern.finditer(word):
            before, after = word[: found.start()], word[found.end() :]
            # Its shortest patterns would otherwise match inside any long hash or base64.
            if not before[-1:].isalnum() and not (len(found[0]) < 40 and after[:1].isalnum()):
                return Span(f"a key ({kind})", start + found.start(), match.end())
    return None


def _looks_random(word: str) -> bool:
    if re.search(r"[0-9a-f]-us\d", word):  # Mailchimp: a hash and a data centre.
        return True
    parts = re.findall(r"[A-Za-z0-9]{12,}", word)
    return any(not part.isalpha() and not re.fullmatch("[0-9a-fA-F]+", part) for part in parts)


@cache
def _listed_patterns() -> list[tuple[str, re.Pattern[str]]]:
    modules = [import_module(f"detect_secrets.plugins.{name}") for name in _PLUGINS]
    return [
        (vars(plugin)["secret_type"], pattern)
        for module in modules
        for plugin in vars(module).values()
        if isinstance(plugin, type) and plugin.__module__ == module.__name__
        for pattern in getattr(plugin, "denylist", ())
    ]


def _private_key(text: str, match: Any) -> Span | None:
    """From the opening line to the closing one, or as far as the key goes if it was cut short."""
    following = text.find("PRIVATE KEY", match.end(), match.end() + _LONGEST_BODY)
    rest = text[match.end() : following + 30 if following >= 0 else match.end() + _LONGEST_BODY]
    whole = rf"(?:\r?\n|\\+[nr])[^A-Za-z0-9]*{_BASE64}{{4}}(?s:.*?){_ARMOR % 'END'}"
    body = compiled(whole).match(rest) or compiled(_KEY_BODY).match(rest)
    return Span("a private key", match.start(), match.end() + body.end()) if body else None


def _end_of_private_key(text: str, match: Any) -> Span | None:
    """The last lines of a key whose beginning was cut off."""
    start = max(0, match.start() - _LONGEST_BODY)
    start = max(start, text.rfind("PRIVATE KEY", start, match.start()))
    tail = rf"(?:{_BASE64}{{40,}}{_BREAK})+(?:{_BASE64}{{1,39}}{_BREAK})?$"
    body = compiled(tail).search(text[start : match.start()])
    return Span("a private key", start + body.start(), match.end()) if body else None


def _putty_key(text: str, match: Any) -> Span:
    return Span("a private key", *match.span(1))


def _private_span(text: str, match: Any) -> Span | None:
    """Up to the matching closing tag, or to the end of the text if there is none."""
    if text[match.start() - 1 : match.start()] == "`" == text[match.end() : match.end() + 1]:
        return None  # Talk about the tag itself.
    depth = 0
    for tag in re.compile(r"<(/?)private\s{0,8}>", re.I).finditer(text, match.start()):
        depth += -1 if tag[1] else 1
        if not depth:
            return Span("a <private> span", match.start(), tag.end())
    return Span("a <private> span", match.start(), len(text))


RULES = (
    Rule(r"(?i)<private\s{0,8}>", _private_span),
    Rule(_ARMOR % "BEGIN", _private_key),
    Rule(_ARMOR % "END", _end_of_private_key),
    Rule(rf"Private-Lines: \d+\s+({_BASE64}{{16,}}(?:\r?\n{_BASE64}{{4,}}\b)*)", _putty_key),
    Rule(_KEY, _provider_key),
    Rule(
        r"eyJ[\w-]{8,}={0,2}\.[\w-]{2,}={0,2}\.[\w.-]*[\w-]|eyJ[\w-]{8,}\.eyJ[\w-]{8,}", _web_token
    ),
    Rule(r"[\w:.-]*[A-Za-z0-9]{16}[\w:.-]*", _listed_key),
)
