"""Turns in, candidates and a session digest out."""
