"""The value after "password =" or "the token is": where it ends, and what it looks like."""

from __future__ import annotations

import re
from binascii import a2b_base64
from typing import NamedTuple

from vaultmem.redact.rule import MARK, Span

#: Only this much of a value is judged, so a line of names with no spaces stays linear.
_JUDGED = 200
_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "「": "」", '\\"': '\\"', "**": "**"}
_OPENING_QUOTES = tuple(_QUOTES)
#: Visible ASCII, up to a quote, an escaped line end, a closing tag or the next name=value.
_BARE = r"""(?:(?![&;,][\w-]{1,40}[=:]|\\[nr"]|</)[!#-&(-_a-~])"""
_BARE_START = rf"{_BARE}{{1,{_JUDGED}}}"
_TRAILING = ".,;:)]}?"

_STAND_IN = (
    r"\$\{|\$\(|\$[A-Z_][A-Z0-9_]*(?:$|\W)|\$[a-z_]+$|\$\d$|\$env:|#?\{|%\(|%\w+%$|%s$"
    r"|\\?<.*>|\\?<[\w-]+$"
    r"|\[(?:REDACTED|[\w -]*\]?$)|!(?:Ref|Sub|vault|secret|env)|.{0,12}(?:\*{3}|\.{3}|…|•)$|\W*$"
    r"|(?i:(?:\w{1,8}[_-]){0,2}x{3,}$|(?:your|insert|replace)[_ -]|.*[_ -]here$"
    r"|(?:none|null|nil|undefined|true|false|yes|no|redacted|placeholder|todo|tbd)$)"
)
_IDENTIFIER = r"[A-Za-z_$@][A-Za-z_]*\d{0,3}(?:_\w+)?"
_REFERENCE = (
    r"[&*(]?[A-Za-z_$][\w.:>?-]*(?:\((?:\D[^!@#%^]*|\d+)?|\[[^!@#%^]*|<[A-Z].*)"  # A call, an item.
    rf"|[&*]?{_IDENTIFIER}(?:(?:\??\.|::|->)[A-Za-z_]+(?:\d+_\w+)?)+!?"  # An attribute, a file.
)
_ELSEWHERE = (
    r"[A-Z][A-Z0-9]*(?:_[A-Z]+\d?)+|(?:~|\.{0,2})/[\w.-]+/[\w./-]*|\.\w[a-z.]+|[a-z]+://.*|arn:.*"
)
_SECRET_WORD = (
    r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api)?key|creds?"
    r"|credential|hash(?:ed)?)s?(?![a-z])|密码|口令"
)

#: Words with digits that name how a secret is made or kept.
_TERM = (
    r"(?i)(?:(?:sha|md|aes|rsa|base|utf|argon|pbkdf|[hrep]s|ed|oauth|uuid|sm|fido|ip|u?int|tls|rfc"
    r"|iso|pkcs|ntlm|secp)v?(?:\d{1,4}|25519)[a-z]*|[a-z]\d{1,3}s?|x25519|auth0|ec2|1password|2fa|[a-z]+"
    r"|\d{1,4}\+?(?:bits?|bytes?|chars?|[smhdx]|min|days?)?)"
)
#: What is said of a password, and the types that code gives one.
_DESCRIPTION = (
    r"(?i).*(?:ed|ing|ly|[ai]ble|ive|al|ory|ous|less|tion|ment|ful|crypt|where|thing)"
    r"|(?:in|un|non-?)?(?:valid|correct|secure|safe|known|set|clear|sent|used)"
    r"|wrong|right|empty|blank|weak(?:er)?|strong(?:er)?|short(?:er)?|long(?:er)?|hidden|secret"
    r"|public|private|random|unique|plain(?:text)?|cleartext|different|present|absent|default"
    r"|simple|complex|broken|forgotten|stolen|chosen|written|enough|necessary|temporary|static"
    r"|dynamic|numeric|alphanumeric|lowercase|uppercase|important|obsolete|constant|common|unicode"
    r"|str(?:ing)?|text|bytes|bool(?:ean)?|number|varchar|char|any|int|object|field|input|flag"
    r"|prompt|option|argument|parameter|variable|value|instead|again|manager|policy|reset|change"
    r"|keychain|keyring|bitwarden|vault|stdin|below|above|before|after|first|today|tomorrow"
)


class Value(NamedTuple):
    text: str
    start: int
    end: int
    quoted: bool = False
    #: The first few characters after it, and after its closing quote.
    after: str = ""
    #: The text that it stands in, if it goes on beyond the part that was judged.
    continues_in: str = ""

    def span(self, kind: str) -> Span:
        rest = re.compile(_BARE + "*").match(self.continues_in, self.end)
        return Span(kind, self.start, rest.end() if rest and self.continues_in else self.end)

    @property
    def ends_line(self) -> bool:
        return bool(re.match(r"[ \t]*(?:$|[\r\n#`\"'，。]|\\n)", self.after))

    @property
    def ends_clause(self) -> bool:
        return self.ends_line or bool(re.match(r"[.,;)](?:\s|$)|[；）]", self.after))

    @property
    def is_reference(self) -> bool:
        """It says where the secret is: code, a variable's name or a path."""
        if self.text.isalpha():
            return False
        is_code = not self.quoted and re.fullmatch(_REFERENCE, self.text)
        return bool(is_code or re.fullmatch(_ELSEWHERE, self.text))

    @property
    def names_a_secret(self) -> bool:
        """It is a variable such as new_password, or a label such as "Enter your password"."""
        return bool(re.search(_SECRET_WORD, self.text) and not re.search(r"[\d!@#%]", self.text))

    @property
    def is_given(self) -> bool:
        """Taken as a literal, it is a value rather than a description of one."""
        if " " in self.text or not self.text.isascii():
            is_label = re.search(
                r"(?i)\b(?:must|should|is|at least|required|the)\b|请|不", self.text
            )
            return not (self.names_a_secret or is_label)
        is_description = self.text.isalpha() and re.fullmatch(_DESCRIPTION, self.text)
        if self.text in ("Password", "PASSWORD", "Token", "TOKEN") or len(self.text) < 3:
            return False
        return not is_description or self.text == "secret"

    @property
    def is_mixed(self) -> bool:
        """It has letters, and digits or signs where no word or technical term has them."""
        is_word = self.text.isascii() and self.text.isalpha()
        if is_word or len(self.text) < 5 or " " in self.text:
            return False
        if not re.search("[A-Za-z]", self.text):
            return False
        parts = re.split(r"[-_/.,+|:]", self.text.rstrip("!*"))
        if any(len(part) >= 4 and part.isdigit() for part in parts[1:]):
            return not re.search(r"(?i)(?:rsa|rfc|iso)-\d|\d{4}-\d\d-\d\d", self.text)
        return not all(re.fullmatch(_TERM, part) for part in parts if part)

    @property
    def is_random(self) -> bool:
        """It has a long stretch that no one would choose as a name."""
        if len(self.text) < 16 or re.search(r"[\s(\[]|://", self.text):
            return False
        turns = len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", self.text))
        humps = len(re.findall(r"[a-z][A-Z]", self.text))
        return turns >= 5 or (turns + humps) * 4 >= len(self.text) or self.text.isdigit()

    @property
    def is_token(self) -> bool:
        is_long = re.fullmatch(r"[A-Za-z]{24,}", self.text) and not self.names_a_secret
        has_digit = re.search(r"\d", self.text)
        return self.is_random or bool(
            is_long or (len(self.text) >= 8 and has_digit and self.is_mixed)
        )

    @property
    def is_password(self) -> bool:
        if self.text.isascii() and self.text.isalpha():  # Most of what follows the word is prose.
            return self.is_random
        is_number = re.fullmatch(r"\d{6,}", self.text)
        is_phrase = re.fullmatch(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){3,}", self.text)
        return self.is_mixed or self.is_random or bool(is_number or is_phrase)

    @property
    def is_odd_word(self) -> bool:
        """It is one word or number, and none that is said about passwords."""
        if re.fullmatch(r"\d{4,}", self.text):
            return True
        is_word = re.fullmatch(r"[A-Za-z]{6,}!?|admin|root|guest", self.text)
        return bool(is_word) and not (
            self.names_a_secret or re.fullmatch(_DESCRIPTION, self.text.rstrip("!"))
        )

    @property
    def is_login(self) -> bool:
        """It is user:password in base64, as HTTP's basic scheme sends it."""
        base64 = r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?"
        if not re.fullmatch(base64, self.text):
            return False
        return bool(re.fullmatch(rb"[!-9;-~]+:[ -~]*", a2b_base64(self.text)))


def read_value(text: str, start: int) -> Value | None:
    """The quoted or bare value at `start`, unless there is none or it stands in for one."""
    is_quoted = text.startswith(_OPENING_QUOTES, start)
    value = (is_quoted and _quoted(text, start)) or _bare(text, start)
    return value if value and not is_stand_in(value.text) else None


def is_stand_in(text: str) -> bool:
    """Whether it is a placeholder such as ${TOKEN}, <password>, *** or our own mark."""
    return text.startswith(MARK[:-1]) or bool(re.match(_STAND_IN, text[:_JUDGED]))


def _quoted(text: str, start: int) -> Value | None:
    opening = next(quote for quote in _QUOTES if text.startswith(quote, start))
    start += len(opening)
    closing = re.escape(_QUOTES[opening])
    inside = re.compile(rf"((?:\\.|[^\n\\]){{0,{_JUDGED}}}?){closing}").match(text, start)
    if inside is None or inside[1][:1].isspace():
        return _bare(text, start)
    after = text[inside.end() : inside.end() + 8]
    value = Value(inside[1], start, inside.end(1), True, after)
    # Backticks hold code as often as they hold a literal.
    return value._replace(quoted=False) if opening == "`" and not inside[1].isalnum() else value


def _bare(text: str, start: int) -> Value | None:
    found = re.compile(_BARE_START).match(text, start)
    if found is None:
        return None
    if len(found[0]) == _JUDGED:
        return Value(found[0], start, found.end(), continues_in=text)
    word = found[0] if found[0].endswith("...") else found[0].rstrip(_TRAILING)
    end = start + len(word)
    return Value(word, start, end, after=text[end : end + 8])
