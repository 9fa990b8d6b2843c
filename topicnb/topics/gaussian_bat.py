"""Gaussian-BAT (Wang et al. 2020, Sec. 3.2): BAT, with another generator.

A topic is a Gaussian among word vectors, so related words get like
probabilities. The encoder, the critic and Algorithm 1 are those of `bat.py`.

K topics, V words, E the size of a vector. The paper learns each mean and
covariance. By default we learn the precision P, the inverse of the covariance,
and eta = P mu, which is many times cheaper.
"""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
import sklearn  # its covariances are imported when they are first used
import torch
from scipy import sparse
from torch import Tensor, nn

from topicnb.checks import Flag, Positive, Whole, check_choice
from topicnb.core.geometry import k_means
from topicnb.core.neural import falling, floored_softmax, standardize
from topicnb.text.tokens import Document
from topicnb.text.vectors import Embeddings, embed
from topicnb.topics.bat import BAT, algorithm_1

MOST_ANCHORS = 2000
MOST_DOCUMENTS = 20_000  # to cluster, for the means' start


def whiten(vectors: np.ndarray) -> Tensor:
    """Spread the vectors equally in all directions, at length sqrt(E)."""
    e = standardize(vectors).double().numpy()  # (V, E)
    covariance, _ = sklearn.covariance.oas(e)  # invertible even if V < E
    variances, axes = np.linalg.eigh(covariance)
    return standardize(e @ (axes / variances**0.5) @ axes.T)


class Gaussians(nn.Module):
    """G: each topic is a Gaussian over the word vectors."""

    def __init__(self, e: Tensor) -> None:
        super().__init__()
        self.e = nn.Buffer(e)  # (V, E), never trained
        self.kept: list[Tensor] = []

    def log_density(self) -> Tensor:
        """Eq. 8, less what is the same for all of a topic's words: (K, V).

        -(e - mu)' P (e - mu) / 2 = eta' e - e' P e / 2 - such a constant.
        """
        raise NotImplementedError

    def moments(self) -> tuple[Tensor, Tensor]:
        """The means, (K, E), and the precisions, (K, E, E)."""
        raise NotImplementedError

    def phi(self) -> Tensor:
        """Eq. 9: each topic's distribution over words, (K, V)."""
        return floored_softmax(self.log_density())

    def forward(self, theta: Tensor) -> Tensor:
        """Eq. 10: mix topics into a fake document, (m, K) @ (K, V)."""
        return theta @ (self.kept_phi() if self.training else self.phi())

    def kept_phi(self) -> Tensor:
        """phi is costly, so keep it until a gradient is about to change it."""
        if not torch.is_grad_enabled():
            return self.phi()
        if not self.kept:
            self.kept.append(self.phi())
            self.kept[0].register_hook(lambda _: self.kept.clear())
        return self.kept[0]

    def train(self, mode: bool = True) -> Self:
        self.kept.clear()
        return super().train(mode)


class PaperGenerator(Gaussians):
    """The paper's parameters: mu, and Sigma = L L' with L triangular."""

    def __init__(self, K: int, e: Tensor, variance: float) -> None:
        super().__init__(e)
        E, sd = e.shape[1], e.var(dim=0).mean().sqrt()
        # Every topic starts wide, near the middle of the words.
        self.mu = nn.Parameter(e.mean(dim=0) + 0.1 * sd * torch.randn(K, E))
        width = sd * (variance * E**0.5) ** 0.5
        self.L = nn.Parameter(width * torch.eye(E).repeat(K, 1, 1))

    def moments(self) -> tuple[Tensor, Tensor]:
        identity = torch.eye(self.e.shape[1], device=self.e.device)
        W = torch.linalg.solve_triangular(self.L, identity, upper=False)
        return self.mu, W.mT @ W  # the inverse of L L'

    def log_density(self) -> Tensor:
        (mu, P), e = self.moments(), self.e
        eta = (P @ mu[..., None])[..., 0]  # P mu: (K, E)
        ePe = torch.stack([(e @ P_k * e).sum(dim=1) for P_k in P])  # (K, V)
        return eta @ e.T - ePe / 2


class GaussianGenerator(Gaussians):
    """Our parameters: P, and eta = P mu. Training then inverts nothing."""

    def __init__(self, K: int, vectors: np.ndarray, rank: int | None) -> None:
        super().__init__(whiten(vectors))
        V, E = vectors.shape
        # Every topic starts wide, with P = I / sqrt(E), and there mu = b.
        self.b = nn.Parameter(0.1 * torch.randn(K, E))
        self.precision = Full(K, V) if rank is None else LowRank(K, E, rank)

    def eta(self) -> Tensor:
        """P mu: (K, E)."""
        return self.b / self.b.shape[1] ** 0.5

    def log_density(self) -> Tensor:
        return self.eta() @ self.e.T - self.precision.quadratic(self.e) / 2

    def moments(self) -> tuple[Tensor, Tensor]:
        P = self.precision.matrices(self.e)
        return torch.linalg.solve(P, self.eta()), P


class Full(nn.Module):
    """A full precision: P = c I + (sum over anchors u of a_u u u') / E^1.5.

    The anchors are the vectors of the M commonest words. All the vectors have
    one length, so c changes no probability, and training leaves it out.
    """

    def __init__(self, K: int, V: int) -> None:
        super().__init__()
        self.a = nn.Parameter(torch.zeros(K, min(V, MOST_ANCHORS)))  # (K, M)
        self.overlap: Tensor | None = None  # (M, V), the same for every topic

    def quadratic(self, e: Tensor) -> Tensor:
        """e' P e, less a constant: (K, V), in K V M steps."""
        if self.overlap is None:
            u = e[: self.a.shape[1]]
            self.overlap = (u @ e.T).square() / e.shape[1] ** 1.5
        return self.a @ self.overlap

    def matrices(self, e: Tensor) -> Tensor:
        """P: (K, E, E). Its c makes the largest variance sqrt(E)."""
        u, E = e[: self.a.shape[1]], e.shape[1]
        A = torch.stack([u.T @ (a_k[:, None] * u) for a_k in self.a]) / E**1.5
        c = E**-0.5 - torch.linalg.eigvalsh(A)[:, 0]
        return A + c[:, None].expand(-1, E).diag_embed()

    def train(self, mode: bool = True) -> Self:
        self.overlap = None  # it is large, and only training needs it
        return super().train(mode)


class LowRank(nn.Module):
    """A narrower family: P = diag(s^2) + U U', with `rank` columns in U."""

    def __init__(self, K: int, E: int, rank: int) -> None:
        super().__init__()
        self.s = nn.Parameter(torch.full((K, E), E**-0.25))
        self.U = nn.Parameter(0.01 * torch.randn(K, E, rank))

    def quadratic(self, e: Tensor) -> Tensor:
        """e' P e: (K, V), in K V E (rank + 1) steps."""
        K, E, rank = self.U.shape
        along = (self.U.mT.reshape(K * rank, E) @ e.T).view(K, rank, len(e))
        return self.s.square() @ e.square().T + (along * along).sum(dim=1)

    def matrices(self, e: Tensor) -> Tensor:
        """P: (K, E, E)."""
        return self.s.square().diag_embed() + self.U @ self.U.mT


def first_means(
    d: sparse.csr_matrix, e: np.ndarray, K: int, seed: int
) -> np.ndarray:
    """Point each topic at a cluster of documents' mean vectors: (K, E)."""
    z = d @ e  # (documents, V) @ (V, E)
    z -= z.mean(axis=0)
    centres = k_means(z, K, seed).T @ z
    # A topic that starts sharp is so plainly fake that the critic need not
    # look at theta. So give every topic's log odds the same small spread.
    spread = (centres @ e.T).std(axis=1, keepdims=True) / e.shape[1] ** 0.5
    return 0.6 * centres / spread.clip(min=1e-12)


class GaussianTopics:
    """What can be read from a fitted model whose generator is Gaussian."""

    networks_: Any

    @property
    def word_vectors_(self) -> np.ndarray:
        """The vocabulary's vectors, after any whitening, as (V, E)."""
        return self.networks_.generator.e.numpy(force=True).copy()

    @property
    def means_(self) -> np.ndarray:
        """Each topic's mean among `word_vectors_`, as (K, E)."""
        return self.networks_.generator.moments()[0].numpy(force=True).copy()

    @property
    def precisions_(self) -> np.ndarray:
        """The inverse of each topic's covariance, as (K, E, E)."""
        return self.networks_.generator.moments()[1].numpy(force=True)


class GaussianBAT(GaussianTopics, BAT):
    """BAT with each topic a Gaussian among word vectors.

    Args:
        n_topics: The number of topics, K.
        embeddings: None learns word vectors from the documents, by
            factorising their PMI, and "word2vec" does so with gensim. Or a
            name or path as for `load_vectors`, a dictionary, or KeyedVectors.
        whiten: Whether to whiten the vectors, and give them one length.
        natural: True learns P and eta, and needs `whiten`. False learns the
            means and covariances, as the paper does.
        variance: Without `natural`, each Gaussian starts with this times
            sqrt(E) times the vectors' own variance.
        rank: None gives each topic a full covariance, as in the paper.
            A number gives a precision that is diagonal plus that rank.
        start: Where the means start: at "clusters" of the documents' mean
            word vectors, or at "random".
        mean_learning_rate: Adam's step size for the Gaussians' means.
        precision_learning_rate: Its step size for their precisions. With a
            `rank` and over 100 dimensions, it is scaled by 100 / E.
        falling: Whether the encoder's and generator's learning rates fall to
            0 over the second half of training.

    The other arguments are those of `BAT`.
    """

    vectors_in = "generator.e"

    embeddings: Embeddings = None
    whiten: Flag = True  # ours, as is all that follows
    natural: Flag = True
    variance: Positive = 1.0
    rank: Whole | None = None
    start: Annotated[
        str, partial(check_choice, choices=("clusters", "random"))
    ] = "clusters"
    mean_learning_rate: Positive = 1e-3
    precision_learning_rate: Positive = 3e-4
    falling: Flag = True
    gain: Positive = 1.0  # a quicker encoder would not wait for the topics

    @classmethod
    def as_written(cls, n_topics: int = 20, **changes: Any) -> Self:
        """Make the paper's own algorithm. It had embeddings="glove-300"."""
        rate = changes.get("learning_rate", cls.learning_rate)
        paper = {
            "whiten": False, "natural": False, "start": "random",
            "mean_learning_rate": rate, "precision_learning_rate": rate,
            "falling": False, "n_iterations": 30_000,
        }  # fmt: skip
        return super().as_written(n_topics, **paper | changes)

    def check_settings(self) -> None:
        super().check_settings()
        if self.natural and not self.whiten:
            raise ValueError("natural=True needs whiten=True.")
        ours = self.start == "clusters" or self.rank is not None
        if ours and not self.natural:
            raise ValueError("start='clusters' and rank need natural=True.")

    def find_vectors(
        self, documents: list[Document], rng: np.random.Generator
    ) -> np.ndarray:
        tokens = self.vocabulary_.tokenize(documents)
        return embed(self.vocabulary_.words, self.embeddings, tokens, rng)

    def build_generator(self, K: int, S: int, V: int) -> nn.Module:
        if self.natural:
            return GaussianGenerator(K, self.embeddings_, self.rank)
        e = (whiten if self.whiten else torch.tensor)(self.embeddings_)
        return PaperGenerator(K, e, self.variance)

    def iterations(
        self, d: sparse.csr_matrix, rng: np.random.Generator
    ) -> Iterator[dict[str, Tensor]]:
        sample = self.sampler(d, rng)
        if self.start == "clusters":
            some = d[rng.permutation(d.shape[0])[:MOST_DOCUMENTS]]
            e, seed = (
                whiten(self.embeddings_).numpy(),
                int(rng.integers(2**31)),
            )
            b = first_means(some, e, self.n_topics, seed)
            self.networks_.generator.b.data.copy_(sample.documents.send(b))
        adam_d, adam_eg = self.optimizers()
        steps = algorithm_1(self, sample, adam_d, adam_eg)
        last = self.planned_iterations()
        return falling(steps, adam_eg, last) if self.falling else steps

    def rate(self, parameter: str) -> float:
        if parameter in ("generator.b", "generator.mu"):
            return self.mean_learning_rate
        if parameter in ("generator.precision.a", "generator.L"):
            return self.precision_learning_rate
        if parameter.startswith("generator.precision"):
            # A step's effect on e' P e grows with the number of dimensions.
            E = self.embeddings_.shape[1]
            return self.precision_learning_rate * min(1, 100 / E)
        return self.learning_rate
