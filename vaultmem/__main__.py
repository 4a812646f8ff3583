"""The `vaultmem` command. Hooks and the worker branch off before the command line is loaded."""

import atexit
import gc
import os
import sys


def main() -> int:
    # Our matrices are small: more threads would only take time to start, and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # A last collection would walk every object of every library.
    command, arguments = sys.argv[1:2], sys.argv[2:]
    if command == ["hook"] and {"-h", "--help"}.isdisjoint(arguments):
        from vaultmem.hooks.entry import main as run_hook

        return run_hook(arguments)
    if command == ["worker"] and len(arguments) == 1:
        from vaultmem.workflows.worker import work

        work(arguments[0])
        return 0
    from vaultmem.cli.main import main as run_command

    return run_command()


if __name__ == "__main__":
    sys.exit(main())
