"""Pruning and purging."""
