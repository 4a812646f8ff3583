"""Memory for coding agents, kept as Markdown files in git. Scripts start at `vaultmem.api`."""

# Every hook imports this file, so it imports nothing.
__version__ = "0.1.0"
