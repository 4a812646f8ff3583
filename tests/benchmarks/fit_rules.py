"""Fit the weights of the rules' signs by logistic regression, and write cues/weights.toml.

Usage: python -m tests.benchmarks.fit_rules [PROJECT.json...]
It learns from these labelled projects (by default tests/data/projects/dev-*.json) and from
tests/data/remarks.jsonl, and prints how the weights do on a project that is left out.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tests.fixtures.talk import turns_of
from vaultmem import cues
from vaultmem.extract.rules import statements, weighing
from vaultmem.extract.rules.reading import findings

DATA = Path(__file__).parents[1] / "data"
WEIGHTS = Path(cues.__file__).with_name("weights.toml")
PENALTY = 1.5
#: Added to the log-odds, because a thought that lasts often has no label of its own.
LEANING = 0.25
HEADER = """\
# What each sign in extract/rules/weighing.py adds to the log-odds that a thought lasts.
# Written by `python -m tests.benchmarks.fit_rules`.
"""


def weighed(*texts):
    """Each turn's text, with the words and signs of its thoughts that the rules weigh."""
    seen = []

    def record(claim, *around):
        seen.append((claim.text, list(weighing.signs(claim, *around))))
        return seen[-1][1]

    with patch.object(statements, "signs", record):
        for text, _ in zip(texts, findings([], turns_of(*texts)), strict=True):
            yield text, seen.copy()
            seen.clear()


def has_terms(text, groups):
    return all(any(term.lower() in text.lower() for term in group) for group in groups)


def project_examples(path):
    project = json.loads(path.read_text(encoding="utf-8"))
    for conversation in project["conversations"]:
        for text, thoughts in weighed(*(turn["text"] for turn in conversation["turns"])):
            stated = [each["must"] for each in project["memories"] if has_terms(text, each["must"])]
            # A memory that is spread over several thoughts is put down to its subject's.
            wanted = [
                must if any(has_terms(words, must) for words, _ in thoughts) else must[:1]
                for must in stated
            ]
            for words, signs in thoughts:
                yield signs, any(has_terms(words, must) for must in wanted)


def remark_examples():
    for line in (DATA / "remarks.jsonl").read_text(encoding="utf-8").splitlines():
        remark = json.loads(line)
        _, thoughts = next(weighed(remark["said"], remark["reply"]))
        for words, signs in thoughts:
            yield signs, bool(remark["keep"]) and remark["keep"].lower() in words.lower()


def fitted(seen, lasts):
    """Newton's method, with a penalty on the square of each weight."""
    weights = np.zeros(seen.shape[1])
    for _ in range(8):
        chance = 1 / (1 + np.exp(-seen @ weights))
        slope = seen.T @ (chance - lasts) + PENALTY * weights
        curve = (seen.T * chance * (1 - chance)) @ seen + PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(curve, slope)
    weights[0] += LEANING
    return weights


def main():
    paths = [*map(Path, sys.argv[1:])] or sorted(DATA.glob("projects/dev-*.json"))
    groups = [[*remark_examples()], *([*project_examples(path)] for path in paths)]
    examples = [example for group in groups for example in group]
    names = ["start", *sorted({sign for signs, _ in examples for sign in signs})]
    seen = np.array([[name in ("start", *signs) for name in names] for signs, _ in examples], float)
    lasts = np.array([label for _, label in examples])
    source = np.repeat(range(len(groups)), [*map(len, groups)])
    kept = np.zeros(len(lasts), bool)
    for left_out in (source == at for at in range(1, len(groups))):
        kept[left_out] = seen[left_out] @ fitted(seen[~left_out], lasts[~left_out]) >= 0
    right = (kept & lasts).sum()
    print(f"precision {right / kept.sum():.2f}, recall {right / lasts[source > 0].sum():.2f}")
    pairs = zip(names, fitted(seen, lasts), strict=True)
    lines = [f"{name} = {weight:.2f}\n" for name, weight in pairs]
    WEIGHTS.write_text(HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
