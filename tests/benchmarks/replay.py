"""Measure extraction with a model's answers replayed through the installed command.

    python -m tests.benchmarks.replay dump FOLDER PROJECT.json...
    python -m tests.benchmarks.replay score FOLDER PROJECT.json...

`dump` writes FOLDER/instructions.md, FOLDER/schema.json and, for each call, the exact prompt as
FOLDER/PROJECT-NN-N.prompt.md. A model answers each in PROJECT-NN-N.answer.json. `score` has the
real SDK fetch those answers from a mock, and prints the figures of the scorer.

The stored memories in a prompt depend on the earlier answers, which `dump` replays if they exist.
So that all prompts can be answered in one go, an answer may name a memory either by its label in
the dumped prompt or by the title that an earlier answer gave it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from difflib import get_close_matches
from pathlib import Path

from tests.clients.mock_api import MockApi, text
from tests.fixtures.summarizers import answer, rows_in


class Replay:
    """Answers the calls for one project."""

    def __init__(self, folder, name, is_dump):
        self.folder, self.name, self.is_dump = folder, name, is_dump
        self.conversation = self.window = 0
        self.counts = Counter()
        #: The title that an answer gave each memory that the rules had worded otherwise.
        self.reworded = {}

    def respond(self, body):
        self.window += 1
        stem = f"{self.name}-{self.conversation:02}-{self.window}"
        prompt_file, answer_file = (
            self.folder / f"{stem}.{e}" for e in ("prompt.md", "answer.json")
        )
        prompt = body["messages"][0]["content"]
        if not answer_file.exists():
            self.counts["unanswered"] += 1
            if self.is_dump:
                schema = json.dumps(body["output_config"]["format"]["schema"], indent=1)
                (self.folder / "schema.json").write_text(schema, encoding="utf-8")
                (self.folder / "instructions.md").write_text(body["system"], encoding="utf-8")
                prompt_file.write_text(prompt, encoding="utf-8")
            return [text(json.dumps(answer()))]
        self.counts["answered"] += 1
        given = json.loads(answer_file.read_bytes())
        dumped = prompt_file.read_text(encoding="utf-8") if prompt_file.exists() else prompt
        return [text(json.dumps(self.relabelled(given, dumped, prompt)))]

    def note_rewordings(self, vault):
        for file in (vault / "memories").glob("*.md"):
            command = ["git", "log", "-p", "--format=", "--", file]
            log = subprocess.run(command, cwd=vault, capture_output=True, encoding="utf-8").stdout
            titles = [line[3:] for line in log.split("\n") if line.startswith("+# ")]
            self.reworded |= dict.fromkeys(titles[1:], titles[0])

    def relabelled(self, given, dumped, prompt):
        """`given`, with the labels that its memories have in this run's prompt."""
        titles = {row["label"]: row["text"] for row in rows_in(dumped, "label")}
        labels = {row["text"]: row["label"] for row in rows_in(prompt, "label")}

        def label(name):
            title = titles.get(name, name)
            near = get_close_matches(self.reworded.get(title, title), labels, n=1, cutoff=0.6)
            self.counts["names found" if near else "names lost"] += 1
            return labels[near[0]] if near else None

        for item in given["memories"]:
            item["replaces"] = list(filter(None, map(label, item["replaces"])))
        finished = [item | {"label": label(item["label"])} for item in given["finished"]]
        return given | {"finished": [item for item in finished if item["label"]]}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["dump", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("projects", nargs="+", type=Path)
    arguments = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).with_name("scorers")))
    from harness import Project
    from score_memory import score_extraction

    class Replayed(Project):
        def run(self, *args, **options):
            if args[0] == "import":
                replay.conversation, replay.window = replay.conversation + 1, 0
                replay.note_rewordings(Path(self.run("path").strip()))
                # The harness passes on only a few variables.
                self.env |= {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "dummy-key"}
                self.env |= {"VAULTMEM_SUMMARIZER": "anthropic"}
            return super().run(*args, **options)

    os.environ["VAULTMEM_EMBEDDING_MODEL"] = "none"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    api, outcomes, counts = MockApi(), defaultdict(list), Counter()
    for path in arguments.projects:
        case = json.loads(path.read_bytes())
        replay = Replay(arguments.folder, path.stem, arguments.action == "dump")
        api.respond = replay.respond
        with tempfile.TemporaryDirectory() as home:
            project = Replayed(Path(home), path.stem, "--lang", case["language"])
            score_extraction(project, case, outcomes)
            counts["failed jobs"] += sum(
                json.loads(job.read_bytes())["tries"] > 0
                for job in Path(home).glob(".vaultmem/journal/*/queue/*.json")
            )
        counts += replay.counts
    api.close()
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    if arguments.action == "score":
        for name, results in outcomes.items():
            print(f"{name:15} {sum(results)}/{len(results)}")
        print(json.dumps({name: round(sum(r) / len(r), 3) for name, r in outcomes.items()}))


if __name__ == "__main__":
    main()
