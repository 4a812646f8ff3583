"""mcp."""

from __future__ import annotations

import click


@click.command()
@click.option("--project", metavar="DIR", help="Default: CLAUDE_PROJECT_DIR, or this folder.")
@click.option("--shared", is_flag=True, help="Offer nothing where `init` has its own server.")
def mcp(project: str | None, shared: bool) -> None:
    """Serve the MCP tools on stdin and stdout. Agents start this."""
    from vaultmem.mcp.server import serve

    serve(project, shared)
