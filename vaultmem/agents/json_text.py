"""Changing a JSON document without laying it out again: what stays keeps its bytes."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """One entry of an object or array, cut so that its parts join to the original text."""

    lead: str
    head: str
    text: str
    trail: str
    #: None in an array.
    key: Any
    value: Any


def rewrite(text: str, value: Any) -> str:
    """`text`, which must be valid JSON, changed as little as it takes to hold `value`."""
    body = text.strip()
    before, _, after = text.partition(body)
    indented = re.search(r"\n([ \t]+)\S", body)
    newline = "\r\n" if "\r\n" in text else "\n"
    layout = _Layout(indented[1] if indented else "  ", newline)
    return before + layout.patch(body, json.loads(body), value, newline) + after


class _Layout(NamedTuple):
    unit: str
    newline: str

    def patch(self, text: str, old: Any, new: Any, lead: str) -> str:
        """`lead` is the space before the entry that `text` is the value of."""
        if old == new and type(old) is type(new):
            return text
        if not (old and new and isinstance(new, dict | list) and type(old) is type(new)):
            return self.dump(new, lead)
        members = _members(text)
        like = members[-1]
        members[-1] = like._replace(trail="")  # That space belongs to the closing bracket.
        usual = like.lead if len(members) > 1 or "\n" in like.lead else " "
        if isinstance(new, dict):
            kept = self.entries(members, old, new, usual)
        else:
            kept = self.items(members, new, usual)
        kept[-1] = kept[-1]._replace(trail="")
        kept[0] = kept[0]._replace(lead=members[0].lead)
        inside = ",".join(m.lead + m.head + m.text + m.trail for m in kept)
        return text[0] + inside + like.trail + text[-1]

    def entries(self, members: list[_Member], old: Any, new: Any, lead: str) -> list[_Member]:
        """An object's members that stay, in their order, and then the new ones."""
        kept = [
            member if old[member.key] == new[member.key] else self.change(member, new[member.key])
            for member in members
            if member.key in new
        ]
        return kept + [self.add(lead, key, new[key]) for key in new if key not in old]

    def items(self, members: list[_Member], new: list[Any], lead: str) -> list[_Member]:
        """An array's members: changed in place, or else matched by their values, in order."""
        if len(new) == len(members):
            return [self.change(*pair) for pair in zip(members, new, strict=True)]
        kept = []
        for item in new:
            at = next((n for n, member in enumerate(members) if member.value == item), None)
            if at is None:
                kept.append(self.add(lead, None, item))
            else:
                kept.append(members[at])
                members = members[at + 1 :]
        return kept

    def change(self, member: _Member, new: Any) -> _Member:
        return member._replace(text=self.patch(member.text, member.value, new, member.lead))

    def add(self, lead: str, key: str | None, value: Any) -> _Member:
        head = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
        return _Member(lead, head, self.dump(value, lead), "", key, value)

    def dump(self, value: Any, lead: str) -> str:
        if "\n" not in lead:
            return json.dumps(value, ensure_ascii=False)
        margin = self.newline + lead.rpartition("\n")[2]
        return json.dumps(value, ensure_ascii=False, indent=self.unit).replace("\n", margin)


def _members(text: str) -> list[_Member]:
    members, position = [], 1
    while position < len(text):
        first = start = _skip_space(text, position)
        key = None
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(text, first)
            start = _skip_space(text, _skip_space(text, key_end) + 1)
        value, end = _DECODER.raw_decode(text, start)
        comma = _skip_space(text, end)
        parts = text[position:first], text[first:start], text[start:end], text[end:comma]
        members.append(_Member(*parts, key, value))
        position = comma + 1
    return members


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
