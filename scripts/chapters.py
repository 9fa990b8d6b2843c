"""Where the chapters are. Run any script here as `python -m scripts.NAME`."""

from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]


def chapters(root: Path = ROOT) -> dict[Path, nbformat.NotebookNode]:
    """Read every chapter, in order."""
    paths = sorted(root.glob("notebooks/*.ipynb"))
    return {path: nbformat.read(path, as_version=4) for path in paths}
