"""BAT's three networks (Wang et al. 2020, Sec. 3.1).

B documents, K topics, V words, S hidden units, m the batch size.
Batch normalisation subtracts any bias before it, so those layers have none.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from topicnb.topics.batches import Bags, WordLayer


class Pair(NamedTuple):
    """p = [theta; d]: topic mixtures, and the documents they go with."""

    theta: Tensor  # (B, K)
    d: Bags | Tensor  # (B, V): real documents are sparse, fakes are dense

    def detach(self) -> "Pair":
        """The same values, cut off from the networks that made them."""
        d = self.d.detach() if isinstance(self.d, Tensor) else self.d
        return Pair(self.theta.detach(), d)

    def split(self, m: int) -> Iterator["Pair"]:
        """Cut into batches of m pairs."""
        return map(Pair, self.theta.split(m), self.d.split(m))


class BatchNorm(nn.BatchNorm1d):
    """Normalises each m rows apart, so that batches can share one pass."""

    def __init__(self, S: int, m: int) -> None:
        super().__init__(S)
        self.m = m

    def forward(self, h: Tensor) -> Tensor:
        if not self.training or len(h) <= self.m:
            return super().forward(h)
        return torch.cat(list(map(super().forward, h.split(self.m))))


class Encoder(nn.Module):
    """E: from a document to its topic mixture."""

    def __init__(self, V: int, S: int, K: int, leak: float, m: int) -> None:
        super().__init__()
        self.hidden = WordLayer(V, S)
        self.norm = BatchNorm(S, m)
        self.activation = nn.LeakyReLU(leak)
        self.output = nn.Linear(S, K)

    def forward(self, d: Bags | Tensor) -> Tensor:
        h = self.norm(self.hidden(d))  # Eq. 1: (B, V) -> (B, S)
        o = self.activation(h)  # Eq. 2
        return self.output(o).softmax(dim=1)  # Eq. 3: (B, S) -> (B, K)


class Generator(nn.Module):
    """G: from a topic mixture to a fake document."""

    def __init__(self, K: int, S: int, V: int, leak: float, m: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(K, S, bias=False)
        self.norm = BatchNorm(S, m)
        self.activation = nn.LeakyReLU(leak)
        self.output = nn.Linear(S, V)

    def forward(self, theta: Tensor) -> Tensor:
        h = self.norm(self.hidden(theta))  # Eq. 5: (B, K) -> (B, S)
        o = self.activation(h)  # Eq. 6
        return self.output(o).softmax(dim=1)  # Eq. 7: (B, S) -> (B, V)

    def prepared(self) -> Callable[[Tensor], Tensor]:
        """G for one iteration. This generator has nothing to work out."""
        return self


class Critic(nn.Module):
    """D: a score for each pair, higher where it looks real."""

    def __init__(self, K: int, V: int, S: int, leak: float) -> None:
        super().__init__()
        # W [theta; d] = W_theta theta + W_d d, which lets d stay sparse.
        self.topics = nn.Linear(K, S, bias=False)
        self.words = WordLayer(V, S)
        self.norm = nn.BatchNorm1d(S, track_running_stats=False)
        self.activation = nn.LeakyReLU(leak)
        self.output = nn.Linear(S, 1, bias=False)  # a bias cancels in Eq. 11

    def forward(self, real: Pair, fake: Pair) -> tuple[Tensor, Tensor]:
        h = [self.topics(p.theta) + self.words(p.d) for p in (real, fake)]
        # Normalised apart, the two would lose the difference in their means.
        o = self.activation(self.norm(torch.cat(h)))  # (2B, S)
        real_scores, fake_scores = self.output(o).squeeze(1).chunk(2)
        return real_scores, fake_scores  # (B,) each


def wasserstein_loss(critic: Critic, real: Pair, fake: Pair) -> Tensor:
    """Eq. 11. The critic lowers it; the encoder and generator raise it."""
    real_scores, fake_scores = critic(real, fake)
    return fake_scores.mean() - real_scores.mean()
