"""What every topic model does, whatever it learns from the counts."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from topicnb.text.tokens import Document, as_documents
from topicnb.text.vocabulary import Vocabulary
from topicnb.topics import diagnostics
from topicnb.topics.estimator import HasTopics, Losses


class TopicModel(HasTopics):
    """The contract of every topic model: a scikit-learn transformer of text.

    Attributes:
        components_: phi, (K, V). Row k is topic k's distribution over words.
        vocabulary_: The fitted `Vocabulary`; its `words` name the columns.
        history_: A table of the training losses, a row an iteration.
        n_iter_: The number of iterations done.
        empty_documents_: Positions of the training documents that had no
            usable word.
    """

    infers: ClassVar[bool] = True  # whether `transform` can work
    saved = ("components", "empty_documents")
    empty_documents_: np.ndarray

    def fit(
        self,
        documents: Iterable[Document],
        y: object = None,
        *,
        callback: Callable[[Self], object] | None = None,
        every: int = 100,
    ) -> Self:
        """Learn topics from strings, or from lists of ready tokens.

        Every call starts afresh. If you interrupt training, the model keeps
        what it has learned; if `fit` fails, it stays as it was before.

        Args:
            documents: The training documents.
            y: Ignored; scikit-learn's pipelines pass it.
            callback: Called with the model, ready to use, during training.
            every: The number of iterations between those calls.
        """
        with self._fitting():
            documents = as_documents(documents)
            d = self._read_training(documents)
            rng = np.random.default_rng(self.random_state)
            steps = islice(self._start(d, documents, rng), self._planned())
            self._run(steps, diagnostics.History(), callback, every)
        sample = d[:: 1 + d.shape[0] // 2000]
        theta = self._infer(sample) if self.infers else None
        diagnostics.warn_if_collapsed(self.components_, theta)
        return self

    def transform(self, documents: Iterable[Document]) -> np.ndarray:
        """Return each document's topic mixture, theta: (documents, K).

        A document with no usable word gets 1/K everywhere, and a warning.
        """
        return self._mixtures(documents)[0]

    def predict(self, documents: Iterable[Document]) -> np.ndarray:
        """Return each document's largest topic, or -1 for no usable word."""
        theta, usable = self._mixtures(documents)
        return np.where(usable, theta.argmax(axis=1), -1)  # BAT's Eq. 13

    # What a model provides. d holds usable documents, weighed by `_weigh`.

    @abstractmethod
    def _weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """Turn word counts into the model's input."""

    @abstractmethod
    def _start(
        self,
        d: sparse.csr_matrix,
        documents: list[Document],
        rng: np.random.Generator,
    ) -> Iterator[Losses]:
        """Set up; return an iterator that trains one iteration a step."""

    @abstractmethod
    def _topics(self) -> np.ndarray:
        """Read phi from the model as it stands: (K, V)."""

    @abstractmethod
    def _infer(self, d: sparse.csr_matrix) -> np.ndarray:
        """Return theta: (documents, K)."""

    def _read_training(self, documents: list[Document]) -> sparse.csr_matrix:
        self.vocabulary_ = clone(self.vocabulary or Vocabulary())
        d = self._weigh(self.vocabulary_.fit_transform(documents))
        usable = d.getnnz(axis=1) > 0
        diagnostics.check_enough_words(self.n_topics, d.shape[1])
        diagnostics.check_enough_documents(usable)
        diagnostics.warn_if_empty(usable, "Training skips them.")
        self.empty_documents_ = np.flatnonzero(~usable)
        return d[usable]

    def _publish(self, history: diagnostics.History) -> None:
        self.history_, self.components_ = history.table(), self._topics()

    def _mixtures(
        self, documents: Iterable[Document]
    ) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        counts = self.vocabulary_.transform(documents)
        n_topics = len(self.components_)
        theta = np.full((counts.shape[0], n_topics), 1 / n_topics)
        usable = np.zeros(len(theta), dtype=bool)
        for start in range(0, len(theta), 2048):
            d = self._weigh(counts[start : start + 2048])
            if len(rows := np.flatnonzero(d.getnnz(axis=1))):
                theta[start + rows] = self._infer(d[rows])
                usable[start + rows] = True
        diagnostics.warn_if_empty(
            usable, "They get an even mixture, and -1 from predict."
        )
        return theta, usable
