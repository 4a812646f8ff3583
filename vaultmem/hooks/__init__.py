"""What an agent runs on each event."""
