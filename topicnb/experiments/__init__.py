"""The runs behind every table, their stored results, and checkpoints."""
