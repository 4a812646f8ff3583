"""One use case a file. Front ends call these and hold no logic."""
