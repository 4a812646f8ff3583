"""Setting a project up, and seeing whether it works."""
