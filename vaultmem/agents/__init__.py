"""A transcript reader and an installer for each coding agent."""
