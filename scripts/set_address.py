"""Write the repository's address into the launch buttons and set-up cells.

    python -m scripts.set_address https://github.com/OWNER/NAME

An empty address takes it out again.
"""

import argparse
import re
from pathlib import Path

import nbformat

from scripts.chapters import ROOT, chapters
from topicnb.files import replacing

MARK = "# scripts/set_address.py writes everything below.\n"
BUTTONS = """repository:
  url: {address}
  branch: {branch}
launch_buttons:
  colab_url: https://colab.research.google.com
"""


def point_at(notebook: nbformat.NotebookNode, address: str) -> None:
    """Change the address in a notebook's set-up cell."""
    cell = next(c for c in notebook.cells if c.cell_type == "code")
    line = f'URL = "{address}"'
    cell.source = re.sub(r'URL = ".*"', lambda _: line, cell.source)


def set_address(address: str, branch: str = "main", root: Path = ROOT) -> None:
    """Change `_config.yml`, and every chapter."""
    address = address.strip().rstrip("/").removesuffix(".git")
    if not re.fullmatch(r"(https://github\.com/[\w.-]+/[\w.-]+)?", address):
        raise ValueError(
            "Colab opens notebooks from GitHub, so the address must look like "
            f"https://github.com/OWNER/NAME; got {address!r}."
        )
    config = root / "_config.yml"
    kept = config.read_text("utf-8").partition(MARK)[0] + MARK
    buttons = BUTTONS.format(address=address, branch=branch) if address else ""
    with replacing(config) as scratch:
        scratch.write_text(kept + buttons, "utf-8")
    for path, notebook in chapters(root).items():
        point_at(notebook, address)
        with replacing(path) as scratch:
            nbformat.write(notebook, scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("--branch", default="main")
    try:
        set_address(**vars(parser.parse_args()))
    except ValueError as error:
        parser.error(str(error))
