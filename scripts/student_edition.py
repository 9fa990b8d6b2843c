"""Pack the chapters without their solutions or outputs: `make student`."""

import re
import zipfile
from pathlib import Path

import nbformat

from scripts.chapters import ROOT, chapters
from topicnb.files import replacing

SOLUTION = re.compile(
    r"<details><summary>Solution</summary>.*?</details>\n?", re.DOTALL
)


def pack(path: Path) -> None:
    """Write the zip file."""
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for source, notebook in chapters().items():
            for cell in notebook.cells:
                if cell.cell_type == "code":
                    cell.outputs, cell.execution_count = [], None
                else:
                    cell.source = SOLUTION.sub("", cell.source)
            archive.writestr(source.name, nbformat.writes(notebook))


if __name__ == "__main__":
    pack(ROOT / "dist" / "student-edition.zip")
    print("Wrote dist/student-edition.zip")
