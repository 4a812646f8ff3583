"""Our own storage: Markdown files, their git repository and the journal of raw turns."""
