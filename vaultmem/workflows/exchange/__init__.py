"""Collections, devices and teams."""
