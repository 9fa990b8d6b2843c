"""BATPlus: our own extension of BAT, which is in neither paper."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import nll_loss, one_hot
from torch.optim import Adam
from torch.optim.lr_scheduler import LambdaLR

from topicnb.checks import check_count, check_number
from topicnb.text.tokens import Document
from topicnb.text.vectors import Embeddings
from topicnb.topics.batches import Bags, Documents
from topicnb.topics.estimator import Losses
from topicnb.topics.gaussian_bat import WordVectorBAT
from topicnb.topics.networks import Pair
from topicnb.topics.neural import descend
from topicnb.topics.plus_start import first_clusters
from topicnb.topics.plus_terms import (
    coherence_loss,
    drop_words,
    reconstruction_loss,
    word_affinity,
)
from topicnb.topics.training import (
    Generate,
    Sampler,
    Terms,
    algorithm_1,
)

# The start and the affinities use documents up to this many matrix entries.
ENOUGH_ENTRIES = 2_000_000


@dataclass(eq=False, repr=False, kw_only=True)
class BATPlus(WordVectorBAT):
    """Our recommended model: BAT, with a better start and two more terms.

    It has BAT's networks and loop. It starts from a quick clustering,
    and asks that G(E(d)) resemble d and that a topic's words co-occur.

    Args:
        n_topics: The number of topics, K.
        embeddings: Word vectors, as for `GaussianBAT`, to use its
            generator. None uses BAT's generator, and no vectors.
        rank: As for `GaussianBAT`; it matters only with `embeddings`.
        reconstruction: The weight of the reconstruction term.
        word_dropout: The share of words hidden from the encoder in it.
        coherence: The weight of the coherence term.
        n_warmup: Steps spent learning the clustering; 0 starts at random.
        learning_rate: For the encoder and generator. It falls to 0 over
            the second half of training.
        critic_learning_rate: For the critic.

    The other arguments are those of `BAT`.
    """

    embeddings: Embeddings = None
    rank: int | None = None
    reconstruction: float = 0.1
    word_dropout: float = 0.4
    coherence: float = 1.5e-3
    n_warmup: int = 150
    alpha: float | None = 0.02
    n_iterations: int = 500
    n_critic: int = 2
    learning_rate: float = 1e-3
    critic_learning_rate: float = 5e-4

    def _train(
        self, d: sparse.csr_matrix, sample: Sampler
    ) -> Iterator[Losses]:
        rng, device = sample.rng, sample.documents.words.device
        enough = d.shape[0] * ENOUGH_ENTRIES // d.nnz
        d = d[rng.permutation(d.shape[0])[:enough]]
        if self.n_warmup:
            self._warm_up(d, rng, device)
        words = np.arange(d.shape[1])
        affinity = Documents(word_affinity(d), device).take(words)

        def extra(real: Pair, fake: Pair, generate: Generate) -> Terms:
            assert isinstance(real.d, Bags) and isinstance(fake.d, Tensor)
            noisy = drop_words(real.d, self.word_dropout, rng)
            d_hat = generate(self.networks_.encoder(noisy))  # G(E(d))
            lost = reconstruction_loss(real.d, d_hat)
            scattered = coherence_loss(fake.d, affinity)
            return {
                "reconstruction": (self.reconstruction, lost),
                "coherence": (self.coherence, scattered),
            }

        adam_d, adam_eg = self._optimizers()
        n = self.n_iterations
        schedule = LambdaLR(adam_eg, lambda i: min(1, 2 * (1 - i / n)))
        for losses in algorithm_1(
            self.networks_, sample, adam_d, adam_eg, self.n_critic, self.clip,
            extra,
        ):  # fmt: skip
            schedule.step()
            yield losses

    def _warm_up(
        self,
        d: sparse.csr_matrix,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        """Teach E to name a document's cluster, and G to describe it."""
        clusters = first_clusters(d, self.n_topics, int(rng.integers(2**31)))
        documents = Documents(d, device)
        E, G = self.networks_.encoder, self.networks_.generator
        adam = Adam([*E.parameters(), *G.parameters()], 3e-3, fused=True)
        for _ in range(self.n_warmup):
            rows = rng.integers(len(documents), size=self.batch_size)
            d_r = documents.take(rows)
            k = torch.from_numpy(clusters[rows]).long()
            k = k.to(device, non_blocking=True)
            naming = nll_loss((E(d_r) + 1e-10).log(), k)
            d_hat = G(one_hot(k, self.n_topics).float())
            descend(adam, naming + reconstruction_loss(d_r, d_hat))

    def _word_vectors(
        self, documents: list[Document], rng: np.random.Generator
    ) -> np.ndarray | None:
        if self.embeddings is None:
            return None
        return super()._word_vectors(documents, rng)

    def _rate(self, parameter: str) -> float:
        if parameter.startswith("critic"):
            return self.critic_learning_rate
        return self.learning_rate

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_warmup", self.n_warmup, least=0)
        check_number("reconstruction", self.reconstruction, zero=True)
        check_number("coherence", self.coherence, zero=True)
        check_number("word_dropout", self.word_dropout, zero=True, most=0.99)
        check_number("critic_learning_rate", self.critic_learning_rate)
