"""Summarizing with a language model: one prompt, one schema and one check, for any back end."""
