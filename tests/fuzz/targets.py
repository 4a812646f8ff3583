"""What must hold for any input to the parsers that we wrote. Each target takes bytes."""

import json
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import msgspec

from tests.fixtures.talk import turns_of
from vaultmem import agents, dates, redact
from vaultmem.errors import VaultmemError
from vaultmem.extract.rules import Rules
from vaultmem.extract.summarizer import Request
from vaultmem.render import block
from vaultmem.session import Turn
from vaultmem.vault import markdown, patch, reading

NOW = datetime(2026, 3, 9, tzinfo=UTC)
#: Put together here, so that no scanner flags this file.
TOKEN = "gh" + "p_" + "q7Zk2Lm9Xw4Rt8Vb1Nc6Yd3Hf5Js0Pa7Ue2G"
VAULT = "v-7k2q9x4adw"
PATHS = ("memories/note.md", "sessions/2026-03-09/note.md", "archive/2026-03.md")
CHANGES = ({"pinned": "true"}, {"status": "done"}, {"tags": None})
ODD_VALUES = (
    *(None, True, -1, 1e308, 10**30, [], [None], [[]], ["a"], [{}], {}, {"type": []}, {"text": 1}),
    *(
        "",
        " ",
        "\0",
        "/\0",
        "\ud83e",
        "../..",
        "C:\\a",
        "/" + "a" * 300,
        "user",
        "text",
        "{",
        "[1]",
    ),
    *("0001-01-01T00:00:00+23:59", "8999-12-31T23:59:59-23:59", "2026-03-09"),
)


def transcript(data):
    """It is read or refused, its turns can be stored, and reading can go on from any batch."""
    path = Path(_folder().name, "session.jsonl")
    path.write_bytes(data)
    with suppress(VaultmemError):
        batches = list(agents.read_transcript(path))
        turns = [turn for batch in batches for turn in batch.turns]
        for batch in batches:
            assert 0 < batch.offset <= len(data)
            msgspec.json.encode(batch)
        for turn in turns:
            assert msgspec.json.decode(msgspec.json.encode(turn), type=Turn) == turn
            assert turn.id and dates.local_day(turn.time)
        head = list(agents.read_transcript(path, until=len(data) // 2))
        rest = agents.read_transcript(path, head[-1].offset if head else 0)
        again = [turn.text for batch in (*head, *rest) for turn in batch.turns]
        assert again == [turn.text for turn in turns]


@cache
def _folder():
    return tempfile.TemporaryDirectory(prefix="vaultmem-fuzz-")


def records(data):
    """Valid JSON whose fields hold the wrong things. Each two bytes choose a field and a value."""
    seed = SEEDS[transcript][len(data) % len(SEEDS[transcript])]
    lines = [json.loads(line) for line in seed.splitlines()]
    for where, what in zip(data[:16:2], data[1:16:2], strict=False):
        fields = list(_fields(lines))
        holder, key = fields[where % len(fields)]
        holder[key] = json.loads(json.dumps(ODD_VALUES[what % len(ODD_VALUES)]))
    transcript(_lines(*lines).encode())


def _fields(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _fields(value[key])


def front_matter(data):
    """A note is read or refused. A patch changes its keys alone, or is refused."""
    try:
        text = markdown.decode(data)
        keys, body = markdown.split(text)
    except markdown.UnreadableNote:
        return
    for path in PATHS:
        content, _ = reading.parse(path, text, lambda: NOW)
        msgspec.msgpack.encode(content)
    change = CHANGES[len(data) % len(CHANGES)]
    try:
        patched = patch.patch(text, change)
    except markdown.UnreadableNote:
        return
    wanted = {key: value for key, value in (keys | change).items() if value is not None}
    assert markdown.split(patched) == (wanted, body)
    if keys.keys().isdisjoint(change):
        left = iter(patched)
        assert all(char in left for char in text)


def spelling(data):
    """Any text that we write into front matter is read back as it was."""
    text = data.decode(errors="ignore")
    keys = {"branch": text, "files": [text, text]}
    if text:
        assert markdown.split(patch.front_matter(keys))[0] == keys


def markers(data):
    """Whatever the file and the brief hold, there is one block, and the owner's bytes stay."""
    own, _, brief = data.decode(errors="surrogateescape").partition("\0")
    try:
        has_block = block.owner(own)
    except block.BrokenBlock:
        assert block.without(own) == own
        return
    written = block.put(own, VAULT, brief)
    assert block.owner(written) == VAULT
    assert block.put(written, VAULT, brief) == written
    assert block.remove(written) == (block.remove(own) if has_block else own)


def redaction(data):
    """It leaves nothing to find, changes only what it found, and nothing hides a token from it."""
    text = data.decode(errors="ignore")
    clean = redact.redact(text)
    if clean != text:
        assert not redact.find(clean)
        at = 0
        for piece in clean.split(redact.MARK):
            at = text.index(piece, at) + len(piece)
    middle = len(text) // 2
    assert TOKEN not in redact.redact(f"{text[:middle]} {TOKEN} {text[middle:]}")


def rules(data):
    """The rules read any conversation, and each quote is in the turn that it names."""
    turns = turns_of(*data.decode(errors="ignore").split("\0")[:4])
    said = {turn.id: turn.text for turn in turns}
    summary = Rules().summarize(Request(session="s", turns=turns))
    for candidate in summary.candidates:
        assert candidate.title.strip() and candidate.quote in said[candidate.turn]


def _lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


_COMMON = {"sessionId": "s", "timestamp": "2026-03-09T14:20:00Z", "cwd": "/shop", "gitBranch": "b"}
_EDIT = {"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": "/shop/a.py"}}
_ASK = {"type": "tool_use", "name": "AskUserQuestion", "input": {"questions": [{"question": "A?"}]}}


def _claude(kind, content, **more):
    return _COMMON | {"type": kind, "uuid": "u", "message": {"content": content}} | more


def _codex(kind, **payload):
    return {"timestamp": _COMMON["timestamp"], "type": kind, "payload": payload}


#: Where the fuzzer starts, by target.
SEEDS = {
    transcript: [
        _lines(
            _claude("user", "Use pnpm", origin={"kind": "human"}),
            _claude("assistant", [{"type": "text", "text": "Yes"}, _EDIT, _ASK]),
        ),
        _lines(
            _claude("user", [{"type": "tool_result"}], toolUseResult={"answers": {"A?": "B"}}),
            _claude("user", "<command-name>/a</command-name><command-args>b</command-args>"),
            _COMMON
            | {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "c"}},
            {"type": "custom-title", "customTitle": "T\ud83e"},
        ),
        _lines(
            _codex("session_meta", id="s", cwd="/shop", git={"branch": "b"}),
            _codex("event_msg", type="user_message", message="Use pnpm"),
            _codex("event_msg", type="agent_message", message="Yes"),
            _codex("response_item", type="custom_tool_call", input="*** Add File: a.py\n"),
        ),
    ],
    records: ["ab", "abc", "abcd"],
    front_matter: [
        "---\nid: m-7k2q9x4adw\nstatus: active # mine\ntags: [a, #b]\n---\n# Title\n\n> quote\n",
        '\ufeff---\r\ncreated: 2026-03-09T14:20:00+09:00\r\ntags:\r\n - a\r\nb: "[[x]]"\r\n---',
        "---\na: &x {b: |\n    c}\nstatus: >-\n  d\n? e\n: *x\ndate: {{date}}\n...\n",
        "---\n{status: a, tags: !!str b}\n---\n",
        '<!-- session {"date": "2026-03-09"} -->\n## T\n### Open items\n- [x] a\n',
    ],
    spelling: ["feature/x", "no", "a: #b", "{a}", "<%= a %>"],
    markers: [
        "Mine\r\n\0Use pnpm\n<!-- vaultmem:end -->",
        "\ufeff<!-- vaultmem:begin v-1 -->\nOld\n<!-- vaultmem:end -->\nMine\0New",
    ],
    redaction: [
        "mysql://app:s3cr3t@db/x",
        'password = "hunter2hunter2" 密码是 a1b2c3d4!',
        "Authorization: Bearer abc123def456ghi789jkl0 curl -u me:pa55word --token x9y8z7w6v5u4",
        "-----BEGIN PRIVATE" + " KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n[REDACTED]",
        "| password | x9y8z7w6 | <private>a</private> login: me/pa55word mysql -pa1b2c3",
        "use `a1b2c3d4` as the password, the api key is **k3y9k3y8k3y7**",
    ],
    rules: [
        "Builds keep failing. Make them run nightly from now on, not hourly.\0Changed.",
        "Remember these:\n- a is 1\n1. b\n```\nc\n```\nIt is so. We still need to add d later.",
        "Where?\0Two options:\n1. Use S3\n2. Use disk\nWhich one, A or B?\0the first one",
        "记住：周五不发版。订单改用 PostgreSQL，因为退款需要事务。\0"
        "根本原因是接口会静默截断，所以必须分页。",
    ],
}
