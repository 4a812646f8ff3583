"""Ranking, and the choice between speaking and silence."""
