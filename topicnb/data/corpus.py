"""Documents, together with what is known about each."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd


class Corpus:
    """A table of documents that keeps every row's facts with its text.

    Args:
        table: A row a document, with a "text" column. "id", "label" and
            "split" ("train" or "test") are optional; any other column
            becomes `metadata`.
        name: What to call the corpus in messages.
    """

    def __init__(self, table: pd.DataFrame, name: str = "corpus") -> None:
        if "text" not in table:
            raise ValueError(
                f"{name} has no 'text' field; it has {list(table.columns)}."
            )
        self.name = name
        self.table = table.reset_index(drop=True)
        texts = self.table["text"].astype(object)
        self.table["text"] = texts.where(texts.notna(), "").astype(str)
        if "id" not in table:
            self.table["id"] = range(len(table))

    @property
    def texts(self) -> list[str]:
        """The documents, ready for a model's `fit`."""
        return self.table["text"].tolist()

    @property
    def ids(self) -> list[Any]:
        """Each document's id, or else its row in the whole corpus."""
        return self.table["id"].tolist()

    @property
    def labels(self) -> list[Any] | None:
        """Each document's class, or None if the corpus has no labels."""
        return self.table["label"].tolist() if "label" in self.table else None

    @property
    def metadata(self) -> pd.DataFrame:
        """The other columns, a row a document."""
        own = ["text", "id", "label", "split"]
        return self.table.drop(columns=own, errors="ignore")

    @property
    def train(self) -> Self:
        """The documents to fit on."""
        return self._split("train")

    @property
    def test(self) -> Self:
        """The held-out documents."""
        return self._split("test")

    def take(self, rows: Iterable[int]) -> Self:
        """Return the documents at these positions, as a new corpus."""
        return type(self)(self.table.iloc[list(rows)], self.name)

    def sample(self, n: int, random_state: int = 0) -> Self:
        """Return `n` documents drawn at random, in their present order."""
        rng = np.random.default_rng(random_state)
        return self.take(np.sort(rng.permutation(len(self))[:n]))

    def _split(self, name: str) -> Self:
        """Use the corpus's own split, or else hold out a fixed tenth."""
        if "split" not in self.table:
            order = np.random.default_rng(0).permutation(len(self))
            held_out = order < len(self) / 10
            return self.take(np.flatnonzero(held_out == (name == "test")))
        split = self.table["split"].astype(str).str.strip().str.lower()
        if name not in set(split):
            raise ValueError(
                f"No document of {self.name} has the split {name!r}; the "
                f"splits are {sorted(set(map(str, split)))}."
            )
        return self.take(np.flatnonzero(split == name))

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"Corpus({self.name!r}, {len(self):,} documents)"
