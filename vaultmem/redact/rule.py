"""The form of a redaction rule: a lead that RE2 finds, and a closer look at each hit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import re2

MARK = "[REDACTED]"


class Span(NamedTuple):
    kind: str
    start: int
    end: int


class Rule(NamedTuple):
    lead: str
    #: Given the text and a match of the lead, the secret there, if any. To keep the whole linear
    #: it reads only a bounded stretch beyond the match and the span that it returns.
    look: Callable[[str, Any], Span | None]


def spans_of(rule: Rule, text: str) -> Iterator[Span]:
    covered = 0
    for match in compiled(rule.lead).finditer(text):
        if match.end() > covered and (span := rule.look(text, match)):
            covered = span.end
            yield span


@cache
def compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)
