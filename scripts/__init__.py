"""Tools that build, pack and check the book."""
