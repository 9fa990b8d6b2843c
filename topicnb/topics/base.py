"""What every topic model does, whatever it learns from the counts."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Self, SupportsFloat

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from topicnb.checks import check_count
from topicnb.files import FilePath
from topicnb.text.tokens import Document, as_documents
from topicnb.text.vocabulary import Vocabulary
from topicnb.topics import diagnostics, saving

Losses = Mapping[str, SupportsFloat]


class TopicModel(TransformerMixin, BaseEstimator, ABC):
    """The contract of every topic model: a scikit-learn transformer of text.

    Attributes:
        components_: phi, (K, V). Row k is topic k's distribution over words.
        vocabulary_: The fitted `Vocabulary`; its `words` name the columns.
        history_: A table of the training losses, a row an iteration.
        n_iter_: The number of iterations done.
        empty_documents_: Positions of the training documents that had no
            usable word.
    """

    n_topics: int
    n_iterations: int
    vocabulary: Vocabulary | None
    random_state: int | None
    progress: bool

    components_: np.ndarray
    vocabulary_: Vocabulary
    history_: pd.DataFrame
    n_iter_: int
    empty_documents_: np.ndarray
    _fitted_settings: dict[str, Any]  # set_params may change the others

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
        self._check_settings()
        check_count("every", every)
        before = vars(self).copy()
        try:
            self._fitted_settings = self.get_params(deep=False)
            documents = as_documents(documents)
            d = self._read_training(documents)
            rng = np.random.default_rng(self.random_state)
            steps = self._start(d, documents, rng)
            self._run(steps, callback, every)
        except BaseException:
            self.__dict__ = before
            raise
        sample = d[:: 1 + d.shape[0] // 2000]
        diagnostics.warn_if_collapsed(self.components_, self._infer(sample))
        return self

    def transform(self, documents: Iterable[Document]) -> np.ndarray:
        """Return each document's topic mixture, theta: (documents, K).

        A document with no usable word gets 1/K everywhere, and a warning.
        """
        return self._mixtures(documents)[0]

    def fit_transform(
        self, documents: Iterable[Document], y: object = None, **options: Any
    ) -> np.ndarray:
        """Fit, and return the same documents' mixtures."""
        documents = as_documents(documents)  # an open file is read only once
        return self.fit(documents, **options).transform(documents)

    def predict(self, documents: Iterable[Document]) -> np.ndarray:
        """Return each document's largest topic, or -1 for no usable word."""
        theta, usable = self._mixtures(documents)
        return np.where(usable, theta.argmax(axis=1), -1)  # BAT's Eq. 13

    def top_words(self, n: int = 10) -> list[list[str]]:
        """Return each topic's `n` most probable words, the likeliest first."""
        check_is_fitted(self)
        check_count("n", n)
        order = np.argsort(-self.components_, axis=1, kind="stable")[:, :n]
        return [[self.vocabulary_.words[v] for v in row] for row in order]

    def save(self, path: FilePath) -> None:
        """Write the model, vocabulary and settings to a safetensors file."""
        check_is_fitted(self)
        saving.save(self, path)

    def get_feature_names_out(self, _: object = None) -> np.ndarray:
        """Name the columns of `transform`, for scikit-learn."""
        n_topics = len(self.components_)
        return np.array([f"topic_{k}" for k in range(n_topics)], dtype=object)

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

    def _arrays(self) -> dict[str, np.ndarray]:
        """What to save besides the attributes listed above."""
        return {}

    def _restore(self, arrays: dict[str, np.ndarray]) -> None:
        """Take back what `_arrays` gave."""

    def _finish(self) -> None:
        """Let go of what only training needs."""

    def _check_settings(self) -> None:
        check_count("n_topics", self.n_topics, least=2)
        check_count("n_iterations", self.n_iterations)
        if self.random_state is not None:
            check_count("random_state", self.random_state, least=0)
        if not isinstance(self.vocabulary, Vocabulary | None):
            raise TypeError(
                "vocabulary must be None or a Vocabulary, such as "
                "Vocabulary(max_words=5000); got "
                f"{type(self.vocabulary).__name__}."
            )

    def _read_training(self, documents: list[Document]) -> sparse.csr_matrix:
        self.vocabulary_ = clone(self.vocabulary or Vocabulary())
        d = self._weigh(self.vocabulary_.fit_transform(documents))
        usable = d.getnnz(axis=1) > 0
        diagnostics.check_enough(self.n_topics, d.shape[1], usable)
        diagnostics.warn_if_empty(usable, "Training skips them.")
        self.empty_documents_ = np.flatnonzero(~usable)
        return d[usable]

    def _run(
        self,
        steps: Iterator[Losses],
        callback: Callable[[Self], object] | None,
        every: int,
    ) -> None:
        history = diagnostics.History()
        self.n_iter_ = 0
        planned: Iterable[Losses] = islice(steps, self.n_iterations)
        if self.progress:
            planned = tqdm(planned, type(self).__name__, self.n_iterations)
        try:
            for losses in planned:
                history.append(losses)
                self.n_iter_ += 1
                if callback is not None and self.n_iter_ % every == 0:
                    self.history_ = history.table()
                    self.components_ = self._topics()
                    callback(self)
        except KeyboardInterrupt:
            if not self.n_iter_:
                raise
            warnings.warn(
                f"Interrupted after {self.n_iter_} iterations. The model is "
                "usable as it stands; calling fit again starts afresh.",
                diagnostics.InterruptedWarning,
                stacklevel=3,
            )
        self.history_, self.components_ = history.table(), self._topics()
        self._finish()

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
