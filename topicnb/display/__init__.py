"""Figures and listings. They take arrays and word lists, and no model."""
