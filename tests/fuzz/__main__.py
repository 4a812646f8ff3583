"""python -m tests.fuzz TARGET [libFuzzer options, such as -max_total_time=60]

It needs the `fuzz` extra. A finding is saved as crash-* in the current folder: add it to
tests/faults/test_fuzz_findings.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["vaultmem", "yaml"]):
    from tests.fuzz.targets import SEEDS

TOKENS = (
    *(
        "---",
        "...",
        "{{",
        "}}",
        "<%",
        "%>",
        "[[",
        "]]",
        ": ",
        "- ",
        "? ",
        "&x ",
        "*x",
        "!!",
        "\r\n",
    ),
    *("\ufeff", "\u2028", "\x85", "\\ud83e", "null", "[]", "{}", "9999", "0001", "[REDACTED]"),
    *("<!-- vaultmem:begin v -->", "<!-- vaultmem:end -->", "pinned", "superseded_by", "secret"),
)

targets = {target.__name__: target for target in SEEDS}
if len(sys.argv) < 2 or sys.argv[1] not in targets:
    sys.exit(f"{__doc__}\nTargets: {', '.join(targets)}")
target = targets[sys.argv[1]]
corpus = Path(tempfile.mkdtemp(prefix="vaultmem-fuzz-"))
for number, seed in enumerate(SEEDS[target]):
    (corpus / str(number)).write_bytes(seed.encode())
escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
(corpus / "tokens").write_text("".join(f'"{token}"\n' for token in escaped))
options = [f"-dict={corpus / 'tokens'}", "-max_len=2000", "-timeout=20", *sys.argv[2:]]
atheris.Setup([sys.argv[0], *options, str(corpus)], target)
atheris.Fuzz()
