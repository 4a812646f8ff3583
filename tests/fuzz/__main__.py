"""python -m tests.fuzz TARGET [libFuzzer options, such as -max_total_time=60]

It needs the `fuzz` extra. A finding is saved as crash-* in the current folder: add it to
tests/faults/test_fuzz_findings.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

# Tracing PyYAML too would cost most of the time, and steer the search into its scanner.
with atheris.instrument_imports(include=["vaultmem"]):
    from tests.fuzz.targets import SEEDS

TOKENS = (
    *("---", "...", "{{", "}}", "<%", "%>", "[[", "]]", ": ", "- ", "? ", "&x ", "*x", "!!"),
    # The fuzzer cannot see into a regular expression, so it is given the words that they look for.
    *("password", "token", "api_key", "Bearer ", " is ", "://", "<private>", "密码", "\r\n"),
    *("remember", "from now on", "instead of", "because", "yes", "记住", "以后", "。", "，"),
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
# Short inputs run faster, and the limits have tests of their own.
longest = max(200, *(2 * len(seed.encode()) for seed in SEEDS[target]))
options = [f"-dict={corpus / 'tokens'}", f"-max_len={longest}", "-timeout=20", *sys.argv[2:]]
atheris.Setup([sys.argv[0], *options, str(corpus)], target)
atheris.Fuzz()
