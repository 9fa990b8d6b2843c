"""Latent Dirichlet allocation, by collapsed Gibbs sampling."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np
import tomotopy
from scipy import sparse
from sklearn.preprocessing import normalize

from topicnb.checks import check_number
from topicnb.text.tokens import Document
from topicnb.text.vocabulary import Vocabulary
from topicnb.topics.base import TopicModel
from topicnb.topics.estimator import Losses


def fold_in(
    counts: sparse.csr_matrix, phi: np.ndarray, alpha: float
) -> np.ndarray:
    """Infer mixtures under fixed topics, with averages in place of draws."""
    rows, words = counts.nonzero()  # (N,) each
    likelihood = phi.T[words]  # (N, K)
    theta = np.full((counts.shape[0], len(phi)), 1 / len(phi))
    share = counts.astype(float)
    for _ in range(50):
        # Split each word among the topics in proportion to theta_k phi_kv.
        total = np.einsum("nk,nk->n", theta[rows], likelihood)
        share.data = counts.data / total
        n_dk = theta * (share @ phi.T)  # (documents, K)
        theta = normalize(n_dk + alpha, norm="l1")
    return theta


@dataclass(eq=False, repr=False)
class LDA(TopicModel):
    """LDA through tomotopy, with the priors of Griffiths and Steyvers 2004.

    Args:
        n_topics: The number of topics, K.
        alpha: The Dirichlet prior on mixtures. None means 50 / K.
        beta: The Dirichlet prior on topics.
        n_iterations: Gibbs sweeps over the corpus.
        vocabulary: Which words to keep. None means `Vocabulary()`.
        random_state: Seeds the sampler, which runs on one thread.
        progress: Whether to show a progress bar.
    """

    n_topics: int = 20
    _: KW_ONLY
    alpha: float | None = None
    beta: float = 0.1
    n_iterations: int = 500  # ours
    vocabulary: Vocabulary | None = None
    random_state: int | None = None
    progress: bool = True

    def _check_settings(self) -> None:
        super()._check_settings()
        check_number("beta", self.beta)
        if self.alpha is not None:
            check_number("alpha", self.alpha)

    def _weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        return counts

    def _start(
        self,
        d: sparse.csr_matrix,
        documents: list[Document],
        rng: np.random.Generator,
    ) -> Iterator[Losses]:
        self._sampler = sampler = tomotopy.LDAModel(
            k=self.n_topics,
            alpha=self.alpha or 50 / self.n_topics,
            eta=self.beta,
            seed=int(rng.integers(2**31)),
        )
        sampler.optim_interval = 0  # keep the priors as given
        for row in d:
            sampler.add_doc(list(map(str, row.indices.repeat(row.data))))
        while True:
            sampler.train(1, workers=1)  # more would not be reproducible
            yield {"log_likelihood": sampler.ll_per_word}

    def _topics(self) -> np.ndarray:
        sampler = self._sampler
        phi = np.array(
            [sampler.get_topic_word_dist(k) for k in range(sampler.k)]
        )
        columns = np.argsort([int(word) for word in sampler.used_vocabs])
        return normalize(phi[:, columns].astype(float), norm="l1")

    def _infer(self, d: sparse.csr_matrix) -> np.ndarray:
        alpha = self.alpha or 50 / len(self.components_)
        return fold_in(d, self.components_, alpha)

    def _finish(self) -> None:
        del self._sampler
