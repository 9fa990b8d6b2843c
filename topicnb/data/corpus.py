"""Documents, together with what is known about each."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from topicnb.data.cells import key
from topicnb.text.sentences import sentence_tokens, split_sentences


class Corpus:
    """A table of documents that keeps every row's facts with its text.

    Args:
        table: A row a document, with a "text" column. "id", "label" and
            "split" ("train" or "test") are optional; any other column
            becomes `metadata`.
        name: What to call the corpus in messages.
        headings: Its user's own name for each column, where that differs.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        name: str = "corpus",
        headings: Mapping[str, str] | None = None,
    ) -> None:
        if "text" not in table:
            raise ValueError(
                f"{name} has no 'text' field; it has {list(table.columns)}."
            )
        self.name, self.headings = name, dict(headings or {})
        self.table = table.reset_index(drop=True)
        texts = self.table["text"].astype(object)
        if len(nested := texts[texts.map(pd.api.types.is_list_like)]):
            raise ValueError(
                f"Row {nested.index[0]} of {name} has {nested.iloc[0]!r:.60} "
                "as its text. It should be one string."
            )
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
    def empty(self) -> list[int]:
        """The rows whose text is missing or blank."""
        return [row for row, text in enumerate(self.texts) if not text.strip()]

    @property
    def train(self) -> Self:
        """The documents to fit on."""
        return self._split("train")

    @property
    def test(self) -> Self:
        """The held-out documents."""
        return self._split("test")

    def original(self) -> pd.DataFrame:
        """Return the whole table, under its user's own headings."""
        return self.table.rename(columns=self.headings)

    def column(self, name: str) -> pd.Series:
        """Return a column, whatever the capitals and spaces in its name."""
        for table in (self.original(), self.table):
            alike = [own for c, own in table.items() if key(c) == key(name)]
            if alike:
                return next((c for c in alike if c.name == name), alike[0])
        raise ValueError(
            f"{self.name} has no column {name!r}; it has {[*self.original()]}."
        )

    def take(self, rows: Iterable[int]) -> Self:
        """Return the documents at these positions, as a new corpus."""
        kept = self.table.iloc[list(rows)]
        return type(self)(kept, self.name, self.headings)

    def sample(self, n: int, random_state: int = 0) -> Self:
        """Return `n` documents drawn at random, in their present order."""
        rng = np.random.default_rng(random_state)
        return self.take(np.sort(rng.permutation(len(self))[:n]))

    def sentences(self, shortest: int = 5, longest: int = 30) -> Self:
        """Return the sentences with that many tokens, as a new corpus.

        Each keeps its document's id, label and other facts. They also keep
        its split, so that no document is on both sides. A new column,
        "context", holds up to three sentences that came before it. Your
        own column of that name becomes `context_`.
        """
        texts = self.table["text"].map(split_sentences)
        spare = "context"
        while spare in self.table:
            spare += "_"
        table = self.table.rename(columns={"context": spare}).assign(
            text=texts, context=texts.map(_contexts), split=self._splits()
        )
        table = table.explode(["text", "context"]).dropna(subset="text")
        n = table["text"].map(lambda text: len(sentence_tokens(text)))
        headings = {c: h for c, h in self.headings.items() if c != "context"}
        kept = table[n.between(shortest, longest)]
        return type(self)(kept, self.name, headings)

    def _splits(self) -> np.ndarray:
        """Use the corpus's own split, or else hold out a fixed tenth."""
        if "split" in self.table:
            names = self.table["split"].astype(str)
            return names.str.strip().str.lower().to_numpy()
        order = np.random.default_rng(0).permutation(len(self))
        return np.where(order < len(self) / 10, "test", "train")

    def _split(self, name: str) -> Self:
        split = self._splits()
        if "split" in self.table and name not in set(split):
            raise ValueError(
                f"No document of {self.name} has the split {name!r}; the "
                f"splits are {sorted(set(map(str, split)))}."
            )
        return self.take(np.flatnonzero(split == name))

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        empty = f", {n:,} empty" if (n := len(self.empty)) else ""
        return f"Corpus({self.name!r}, {len(self):,} documents{empty})"


def _contexts(sentences: list[str]) -> list[str]:
    """For each sentence, the three before it."""
    ends = range(len(sentences))
    return [" ".join(sentences[max(0, end - 3) : end]) for end in ends]
