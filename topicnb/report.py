"""A fitted model beside a corpus: its tables, pictures and exports."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML
from matplotlib.figure import Figure

from topicnb.checks import check_count
from topicnb.data import cells
from topicnb.data.corpus import Corpus
from topicnb.data.export import write_tables
from topicnb.data.periods import periods
from topicnb.display import views
from topicnb.files import FilePath
from topicnb.text.tokens import WORD, Document, fold
from topicnb.topics.diagnostics import EmptyDocumentWarning
from topicnb.topics.estimator import HasTopics


class Report:
    """Reads every document once, and then shows the result in many ways.

    Every view uses the model's `topic_names_` as they are at the time. A
    document with no usable word keeps its row, and counts in no average.

    Args:
        model: A fitted model with topics.
        corpus: The documents, which need not be those that it was fitted on.
        tokens: Their ready tokens, if the model was fitted on such.

    Attributes:
        theta: Each document's mixture, (documents, K).
        n_words: How many of its words the model knows, (documents,).
    """

    def __init__(
        self,
        model: HasTopics,
        corpus: Corpus,
        tokens: list[Document] | None = None,
    ) -> None:
        if not isinstance(corpus, Corpus):
            raise TypeError(
                "Expected a Corpus. Make one from texts with "
                "read_corpus(pandas.DataFrame({'text': texts}))."
            )
        self.model, self.corpus = model, corpus
        self._documents = corpus.texts if tokens is None else list(tokens)
        if len(self._documents) != len(corpus):
            raise ValueError(
                f"There are {len(corpus)} documents, and tokens for "
                f"{len(self._documents)}. Pass a list for each."
            )
        with warnings.catch_warnings(
            action="ignore", category=EmptyDocumentWarning
        ):
            self.theta = model.transform(self._documents)
        counts = model.vocabulary_.transform(self._documents)
        self.n_words = np.asarray(counts.sum(axis=1))[:, 0]
        self._phi, self._usable = model.components_, self.n_words > 0
        if not self._usable.any():
            raise ValueError(
                f"The model knows no word of {corpus.name}. If it was fitted "
                "on ready tokens, pass those as tokens=."
            )

    def topics(self, n: int = 10) -> pd.DataFrame:
        """Each topic's name, share of the corpus, and `n` top words."""
        theta = self.theta[self._usable]
        table = pd.DataFrame({
            "name": self._names(),
            "share": theta.mean(axis=0),
            "documents": np.bincount(theta.argmax(1), None, theta.shape[1]),
            "top words": [" ".join(top) for top in self.model.top_words(n)],
        })  # fmt: skip
        return views.TextTable(table.rename_axis(columns="topic"))

    def mixtures(self) -> pd.DataFrame:
        """Your own columns, then each document's main topic and mixture."""
        own, names = self.corpus.original(), self._names()
        shares = pd.DataFrame(self.theta, columns=names)
        main = np.array(names, dtype=object)[self.theta.argmax(axis=1)]
        shares.insert(0, "main topic", main, allow_duplicates=True)
        shares = shares.where(pd.Series(self._usable), axis=0)
        shares.insert(0, "known words", self.n_words, allow_duplicates=True)
        taken = {cells.key(column) for column in own}
        shares.columns = [
            f"{name} (model)" if cells.key(name) in taken else name
            for name in shares
        ]
        return pd.concat([own, shares], axis=1)

    def documents(self, topic: int | str, n: int = 3) -> pd.DataFrame:
        """A topic's most representative documents, by its number or name.

        They are ranked by share times n / (n + 10), for n known words, since
        a text of two words is easily all about one thing.
        """
        check_count("n", n)
        share = self.theta[:, self.model.topic_number(topic)]
        order = np.argsort(-share * self.n_words / (self.n_words + 10.0))
        rows = order[self._usable[order]][:n]
        table = self.corpus.table.iloc[rows][["id", "text"]]
        table.insert(1, "share", share[rows])
        return views.TextTable(table)

    def highlight(self, id: Any = None, *, row: int | None = None) -> HTML:
        """Colour a document's words by topic. Give its id, or its row."""
        if row is None:
            ids = map(str, self.corpus.ids)
            rows = [i for i, own in enumerate(ids) if own == str(id)]
            if len(rows) != 1:
                raise ValueError(
                    f"{len(rows)} documents have the id {id!r}; ids look like "
                    f"{self.corpus.ids[0]!r}. Or pass its position as row=."
                )
            (row,) = rows
        shares = self.theta[row] * self._usable[row]
        return views.coloured(self._pieces(row), shares, self._names())

    def shares(self, by: str) -> pd.DataFrame:
        """Each topic's mean share in each group of a column."""
        groups = self.corpus.column(by).astype(object)
        return self._mean(groups.fillna("(none)"))

    def timeline(
        self, by: str, step: float | str | None = None
    ) -> pd.DataFrame:
        """The same through time, for a column of numbers or of dates.

        `step` is a number, such as 10 for decades, or for dates "D", "W",
        "M", "Q" or "Y". None chooses one. Undated documents are left out.
        """
        return self._mean(periods(self.corpus.column(by), step)).sort_index()

    def plot_map(self, n: int = 2000) -> Figure:
        """Map a random `n` documents; near ones have like mixtures."""
        check_count("n", n)
        theta = np.random.default_rng(0).permutation(self.theta[self._usable])
        return views.document_map(theta[:n], self._names())

    def plot_shares(self, by: str) -> Figure:
        """Draw `shares`, for at most 60 groups."""
        table = self.shares(by)
        if len(table) > 60:
            raise ValueError(
                f"{by!r} has {len(table)} groups, too many to draw. Use "
                "shares for the table, or plot_timeline if they are times."
            )
        return views.heat_table(table)

    def plot_timeline(
        self, by: str, step: float | str | None = None
    ) -> Figure:
        """Draw `timeline`, with a ridge for each topic."""
        return views.ridges(self.timeline(by, step))

    def export(self, path: FilePath) -> None:
        """Write a workbook, .xlsx, with a sheet each for both tables below."""
        topics = self.topics(20).reset_index(names="topic")
        write_tables({"documents": self.mixtures(), "topics": topics}, path)

    def export_documents(self, path: FilePath) -> None:
        """Write `mixtures` as .csv or .xlsx."""
        write_tables({"documents": self.mixtures()}, path)

    def export_topics(self, path: FilePath) -> None:
        """Write `topics`, with 20 words each, as .csv or .xlsx."""
        topics = self.topics(20).reset_index(names="topic")
        write_tables({"topics": topics}, path)

    def _names(self) -> list[str]:
        if self.model.components_ is not self._phi:
            raise ValueError("The model was fitted again. Make a new Report.")
        return self.model.topic_names_

    def _mean(self, groups: pd.Series) -> pd.DataFrame:
        theta = pd.DataFrame(self.theta, columns=self._names())[self._usable]
        return theta.groupby(groups[self._usable]).mean()

    def _pieces(self, row: int) -> Iterator[tuple[str, int]]:
        """Cut a document up; a word goes to its largest theta_k phi_kv."""
        document, vocabulary = self._documents[row], self.model.vocabulary_
        best = (self.theta[row][:, None] * self._phi).argmax(axis=0)
        topic = dict(zip(vocabulary.words, best.tolist(), strict=True))
        (tokens,) = vocabulary.tokenize([document])
        if vocabulary.tokenizer or not isinstance(document, str):
            for token in tokens:  # they need not be in the text as it stands
                yield from [(token, topic.get(token, -1)), (" ", -1)]
            return
        end, parts = 0, [(p, t) for t in tokens for p in t.split("_")][::-1]
        for word in WORD.finditer(document):
            spelled = fold(word[0])
            if spelled in [part for part, _ in parts[-3:]]:
                while (last := parts.pop())[0] != spelled:
                    pass
                yield document[end : word.start()], -1
                yield word[0], topic.get(last[1], -1)
                end = word.end()
        yield document[end:], -1
