"""Find secrets in text, and take them out.

RE2 does every search of the whole text, so time is linear whatever the text holds. A finding also
stops the commit of a hand-edited note, so talk about passwords and tokens must not be one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import re2

from vaultmem.redact import keys, phrases
from vaultmem.redact.rule import MARK, Rule, Span, compiled, spans_of

__all__ = ["MARK", "Finding", "find", "redact"]

_RULES: tuple[Rule, ...] = (*keys.RULES, *phrases.RULES)
#: Taking one secret out can join the halves of another. Real text is clean after one round.
_ROUNDS = 8


class Finding(NamedTuple):
    #: Reads well after "looks like", as in "a GitHub token".
    kind: str
    #: Counted from 1.
    line: int
    start: int
    end: int


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """`text` with each secret replaced by MARK. `patterns` are the user's regular expressions."""
    for _ in range(_ROUNDS):
        findings = find(text, patterns)
        if not findings:
            break
        starts = [0, *(finding.end for finding in findings)]
        ends = [*(finding.start for finding in findings), len(text)]
        text = MARK.join(text[start:end] for start, end in zip(starts, ends, strict=True))
    return text


def find(text: str, patterns: Sequence[str] = ()) -> list[Finding]:
    """The secrets in `text`, in order. Those that touch or overlap count as one."""
    # RE2 refuses a lone surrogate. Each becomes one "?", so offsets hold.
    data = text.encode(errors="replace")
    present = sorted(_leads().Match(data) or ())
    if not present and not patterns:
        return []
    text = data.decode()
    spans = [span for index in present for span in spans_of(_RULES[index], text)]
    spans += [span for pattern in patterns for span in _own(pattern, text)]

    findings: list[Finding] = []
    line, counted = 1, 0
    for kind, start, end in sorted(spans, key=lambda span: span.start):
        # A value may end at a bracket, but half of an earlier mark must not be left behind.
        mark = text.find(MARK, max(0, end - len(MARK) + 1), end + len(MARK) - 1)
        end = mark + len(MARK) if mark >= 0 else end
        if findings and start <= findings[-1].end:
            findings[-1] = findings[-1]._replace(end=max(end, findings[-1].end))
        else:
            line += text.count("\n", counted, start)
            counted = start
            findings.append(Finding(kind, line, start, end))
    return findings


@cache
def _leads() -> Any:
    """Tells in one pass which rules have anything to look at."""
    leads = re2.Set.SearchSet()
    for rule in _RULES:
        leads.Add(rule.lead)
    leads.Compile()
    return leads


def _own(pattern: str, text: str) -> Iterator[Span]:
    """Matches of a user's pattern. Marks are stepped over, or `[A-Z]+` would redact them again."""
    regex, offset = _own_regex(pattern), 0
    for piece in text.split(MARK):
        for match in regex.finditer(piece):
            if match.group().strip():
                yield Span(
                    "a match of redact_patterns", offset + match.start(), offset + match.end()
                )
        offset += len(piece) + len(MARK)


@cache
def _own_regex(pattern: str) -> Any:
    try:
        return compiled(pattern)
    except re2.error:  # Look-arounds and back-references need Python's engine.
        return re.compile(pattern)
