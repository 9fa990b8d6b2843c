"""A button that takes a file from the reader's computer."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import ipywidgets


class Upload:
    """An upload button for JupyterLab and Colab. Read its file at `path`."""

    def __init__(self) -> None:
        self.button = ipywidgets.FileUpload(multiple=False)
        self.note = ipywidgets.Label("No file yet.")
        self.button.observe(self._report, "value")
        self._folder = tempfile.TemporaryDirectory()

    @property
    def path(self) -> Path | None:
        """A temporary copy of the latest file, or None before any upload."""
        value = self.button.value
        if not value:
            return None
        if isinstance(value, Mapping):  # ipywidgets 7, as in Colab
            name, file = [*value.items()][-1]
        else:
            name, file = value[-1]["name"], value[-1]
        path = Path(self._folder.name) / Path(name).name
        path.write_bytes(file["content"])
        return path

    def _report(self, _: object) -> None:
        if path := self.path:
            self.note.value = f"Got {path.name}. Run the next cell."

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        box = ipywidgets.HBox([self.button, self.note])
        view = {"version_major": 2, "model_id": box.model_id}
        return {
            "application/vnd.jupyter.widget-view+json": view,
            "text/plain": "An upload button appears here in Jupyter or Colab.",
        }
