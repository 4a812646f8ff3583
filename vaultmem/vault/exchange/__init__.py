"""How a vault exchanges commits with a remote. Whatever arrives is a stranger's data."""
