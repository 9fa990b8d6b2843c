"""Corpora: the container, named collections and planted-topic toys."""
