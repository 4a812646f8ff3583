"""From a transcript to memories and a session note."""
