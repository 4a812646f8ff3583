"""What the viewer reads, a page at a time."""
