"""Seeded notes, queries and transcripts.

English comes from LoCoMo (Maharana et al., 2024), read in place. Chinese comes from the labelled
projects, so its vocabulary is smaller.
"""

import json
import os
import random
import re
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from vaultmem import places
from vaultmem.vault import names

PROJECTS = Path(__file__).parents[1] / "data/projects"
TYPES = ["decision", "convention", "preference", "gotcha", "fact", "fact"]
TAGS = ["api", "billing", "build", "database", "deploy", "search", "security", "testing", "ui"]
#: The notes are spread over the two years up to now, however many there are.
SPAN = timedelta(days=730)


def outside(*parts):
    folder = os.environ.get("VAULTMEM_TEST_SHARED")
    if not folder:
        raise SystemExit("Set VAULTMEM_TEST_SHARED: see CONTRIBUTING.md.")
    return Path(folder, *parts)


@cache
def material(language):
    """Things said, and questions about them."""
    if language == "en":
        cases = [json.loads(p.read_bytes()) for p in sorted(outside("data/locomo").glob("*.json"))]
        sessions = [v for case in cases for k, v in case.items() if re.fullmatch(r"session_\d+", k)]
        said = [turn["text"] for turns in sessions for turn in turns]
        return said, [one["question"] for case in cases for one in case["qa"]]
    cases = [case for case in labelled() if case["language"] == "zh"]
    turns = [t["text"] for case in cases for talk in case["conversations"] for t in talk["turns"]]
    clauses = [part for turn in turns for part in re.findall(r"[^，。！？：\n`]{6,}", turn)]
    return [f"{part}。" for part in clauses], [p["text"] for case in cases for p in case["prompts"]]


@cache
def labelled():
    return [json.loads(path.read_bytes()) for path in sorted(PROJECTS.glob("dev-*.json"))]


def queries(language, count, seed=1):
    return random.Random(seed).sample(material(language)[1], count)


def passage(language, chance):
    """60 to 120 words, or as many Chinese characters and half again."""
    said, length = material(language)[0], chance.randint(60, 120)
    if language == "en":
        return " ".join(" ".join(chance.choices(said, k=12)).split()[:length])
    return "".join(chance.choices(said, k=20))[: length * 3 // 2]


def notes(language, count, seed=0):
    """Each is (file name, title, body, whole text). Every twentieth replaces the one before."""
    chance, end = random.Random(seed), datetime.now(UTC)
    previous = None
    for number in range(count):
        memory_id = places.spell_id("m", chance.randbytes(10))
        words = passage(language, chance)
        title = " ".join(re.findall(r"\w+", words)[:8]) if language == "en" else words[:18]
        body = passage(language, chance)
        created = end - SPAN * (1 - number / count)
        keys = [
            f"id: {memory_id}",
            f"title: {json.dumps(title, ensure_ascii=False)}",
            f"type: {chance.choice(TYPES)}",
            f"status: {'superseded' if number % 20 == 18 else 'active'}",
            f"created: {created:%Y-%m-%dT%H:%M:%SZ}",
            f"tags: [{', '.join(chance.sample(TAGS, 2))}]",
            *([f'supersedes: ["[[{previous}]]"]'] if number % 20 == 19 else []),
        ]
        previous = f"{names.slug(title)}-{memory_id}"
        yield (
            f"{previous}.md",
            title,
            body,
            "\n".join(["---", *keys, "---", f"# {title}", "", body, ""]),
        )


def write_notes(folder, language, count):
    folder.mkdir(parents=True, exist_ok=True)
    for name, _, _, text in notes(language, count):
        (folder / name).write_text(text, encoding="utf-8")


@cache
def real_session():
    """The records of a long real session: mostly tool calls and their output."""
    path = outside("data/transcripts/episodic-memory/long-conversation.jsonl")
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_session(path, root, start, size, seed):
    """About `size` bytes: a real session's records under new ids, with other things said."""
    chance, records = random.Random(seed), real_session()
    cases = [case for case in labelled() if case["language"] == "en"]
    talk = chance.choice(chance.choice(cases)["conversations"])["turns"]
    spoken = [
        {
            "type": turn["role"],
            "message": {"role": turn["role"], "content": [{"type": "text", "text": turn["text"]}]},
        }
        for turn in talk
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        position, first = 0, chance.randrange(len(records))
        while file.tell() < size or position < len(spoken):
            record = (
                spoken[position]
                if position < len(spoken)
                else records[(first + position) % len(records)]
            )
            fresh = {
                "uuid": str(uuid.UUID(int=chance.getrandbits(128))),
                "sessionId": path.stem,
                "cwd": str(root),
                "timestamp": f"{start + timedelta(seconds=5 * position):%Y-%m-%dT%H:%M:%S.000Z}",
            }
            file.write(json.dumps(record | fresh) + "\n")
            position += 1
    return path
