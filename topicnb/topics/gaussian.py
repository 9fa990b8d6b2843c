"""Gaussian-BAT's generator (Wang et al. 2020, Sec. 3.2).

K topics, V words, E embedding size. Each topic stores its precision, the
inverse of its covariance, so that training never inverts a matrix.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def mix_topics(theta: Tensor, phi: Tensor) -> Tensor:
    """Eq. 10: mix topics into a fake document."""
    return theta @ phi  # (B, K) @ (K, V) -> (B, V)


class GaussianGenerator(nn.Module):
    """G: each topic is a Gaussian over the word vectors."""

    e: Tensor  # (V, E), the word vectors, which are never trained

    def __init__(self, K: int, vectors: Tensor, rank: int | None) -> None:
        super().__init__()
        self.register_buffer("e", standardize(vectors))
        E = vectors.shape[1]
        # Every topic starts wide, near the middle of the words.
        self.mu = nn.Parameter(0.1 * torch.randn(K, E))
        self.precision = Full(K, E) if rank is None else LowRank(K, E, rank)

    def phi(self) -> Tensor:
        """Eqs. 8 and 9: each topic's distribution over words, (K, V)."""
        # -(e - mu)' P (e - mu) / 2 = mu' P e - e' P e / 2 - a constant.
        # The constant and the determinant are the same for every word of
        # a topic, so Eq. 9 cancels them.
        P = self.precision
        log_density = P.times(self.mu) @ self.e.T - P.quadratic(self.e) / 2
        # Odds below exp(-30) are nothing, and slow a CPU down.
        floor = log_density.detach().amax(dim=1, keepdim=True) - 30
        return log_density.clamp(min=floor).softmax(dim=1)

    def forward(self, theta: Tensor) -> Tensor:
        return mix_topics(theta, self.phi())

    def prepared(self) -> Callable[[Tensor], Tensor]:
        """G for one iteration: phi is costly, and constant until G learns."""
        return partial(mix_topics, phi=self.phi())


def standardize(vectors: Tensor) -> Tensor:
    """Centre the vectors, and give each the length sqrt(E)."""
    centred = vectors.double() - vectors.double().mean(dim=0)
    directions = nn.functional.normalize(centred, eps=1e-100)
    return (directions * vectors.shape[1] ** 0.5).float()


def start_scale(E: int) -> float:
    """1 / sigma at the start: about as uneven a topic whatever E is."""
    return (1.2 * E**0.5) ** -0.5  # sigma^2 = 12 at 100 dimensions


class Full(nn.Module):
    """Any precision: P = L L', with L lower triangular."""

    def __init__(self, K: int, E: int) -> None:
        super().__init__()
        self.L = nn.Parameter(start_scale(E) * torch.eye(E).repeat(K, 1, 1))

    def matrices(self) -> Tensor:
        """P: (K, E, E)."""
        L = self.L.tril()
        return L @ L.mT

    def times(self, mu: Tensor) -> Tensor:
        """P mu: (K, E)."""
        L = self.L.tril()
        return (mu[:, None] @ L @ L.mT)[:, 0]

    def quadratic(self, e: Tensor) -> Tensor:
        """e' P e: (K, V), in K V E^2 steps."""
        return Quadratic.apply(self.L.tril(), e)


class LowRank(nn.Module):
    """The cheaper form: P = diag(s^2) + U U', with `rank` columns in U."""

    def __init__(self, K: int, E: int, rank: int) -> None:
        super().__init__()
        self.s = nn.Parameter(torch.full((K, E), start_scale(E)))
        self.U = nn.Parameter(0.01 * torch.randn(K, E, rank))

    def matrices(self) -> Tensor:
        """P: (K, E, E). Training never builds it."""
        return self.s.square().diag_embed() + self.U @ self.U.mT

    def times(self, mu: Tensor) -> Tensor:
        """P mu: (K, E)."""
        return self.s.square() * mu + (mu[:, None] @ self.U @ self.U.mT)[:, 0]

    def quadratic(self, e: Tensor) -> Tensor:
        """e' P e: (K, V), in K V E (rank + 1) steps."""
        K, E, rank = self.U.shape
        along = (self.U.mT.reshape(K * rank, E) @ e.T).view(K, rank, len(e))
        return self.s.square() @ e.square().T + (along * along).sum(dim=1)


class Quadratic(torch.autograd.Function):
    """e' L L' e for every topic and word, one topic at a time.

    Left to itself, autograd would keep a (K, V, E) array between the two
    passes. The gradient, 2 (sum over v of g_v e_v e_v') L, does without.
    """

    @staticmethod
    def forward(ctx: Any, L: Tensor, e: Tensor) -> Tensor:
        ctx.save_for_backward(L, e)
        return torch.stack([(e @ L_k).norm(dim=1) for L_k in L]).square()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        L, e = ctx.saved_tensors
        per_topic = [e.T @ (g_k[:, None] * e) for g_k in gradients[0]]
        return 2 * torch.stack(per_topic) @ L, None
