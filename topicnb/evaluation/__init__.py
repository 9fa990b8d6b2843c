"""Scores. They take arrays and word lists, and import no model."""
