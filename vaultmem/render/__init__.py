"""Pages and briefs, from Jinja templates."""
