"""Run the benchmarks and print Markdown tables: python -m tests.benchmarks [NAME...]"""

import subprocess
import sys

NAMES = ("targets", "peers", "sync", "year", "scale")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
