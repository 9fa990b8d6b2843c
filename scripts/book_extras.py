"""A Sphinx extension: put the slides and the student edition in the book."""

from pathlib import Path

from sphinx.application import Sphinx

from scripts import slides, student_edition
from scripts.chapters import chapters


def setup(app: Sphinx) -> dict[str, bool]:
    """Sphinx calls this."""
    app.connect("build-finished", _write)
    return {"parallel_read_safe": True}


def _write(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        folder = Path(app.outdir) / "course"
        student_edition.pack(folder / "student-edition.zip")
        for path, notebook in chapters().items():
            deck = slides.deck(notebook)
            (folder / f"{path.stem}.html").write_text(deck, "utf-8")
