"""The file in which a long run keeps its progress."""

import hashlib
import json
from pathlib import Path
from typing import Any

import pandas as pd

from topicnb.files import FilePath
from topicnb.generation.training import Trainer
from topicnb.topics import saving
from topicnb.topics.diagnostics import History


class ResumeFile:
    """One run's file. It never takes the place of any other file."""

    def __init__(
        self, path: FilePath, settings: dict[str, Any], texts: object
    ) -> None:
        self.path = Path(path).expanduser()
        digest = hashlib.sha256(json.dumps(texts).encode()).hexdigest()
        run = settings | {"texts": digest, "device": None, "progress": None}
        self.run = json.loads(json.dumps(run, default=saving.to_json))

    def read(self, trainer: Trainer, history: History) -> None:
        """Bring both up to where the file left off, if there is one."""
        if not self.path.exists():
            return
        description, arrays = saving.read(self.path)
        found = description.get("run")
        if found != self.run:
            cause = "a saved model"
            if found is not None:
                other = [k for k, x in self.run.items() if found.get(k) != x]
                cause = f"a run that differs in {', '.join(other)}"
            raise ValueError(
                f"{self.path} holds {cause}. Pass another path as resume=."
            )
        table = pd.DataFrame(
            arrays.pop("history"), None, description["losses"]
        )
        history.rows = table.to_dict("records")
        trainer.restore(arrays)

    def write(self, trainer: Trainer, history: History) -> None:
        """Keep the run as it stands."""
        table = history.table()
        description = {"run": self.run, "losses": list(table.columns)}
        arrays = trainer.arrays() | {"history": table.to_numpy()}
        saving.write(self.path, description, arrays)
