"""What the training loop and the scores ask of every network.

B sentences, T places, N tokens in all, V kinds of token, U of them topic
words, E the size of a word's vector, H hidden units, Z the size of a code.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from topicnb.generation.batches import Batch
from topicnb.topics.vae_networks import gaussian_kl

Update = tuple[Tensor, dict[str, Tensor]]  # a loss, and its parts to record


class Code(NamedTuple):
    """One draw of a latent variable for each sentence, and what it costs."""

    z: Tensor  # (B, Z)
    mean: Tensor  # (B, Z)
    kl: Tensor  # (B,) from the posterior q to the prior p
    log_ratio: Tensor  # (B,) log q(z | x) - log p(z), whose mean is the KL


class Schedule(NamedTuple):
    """The settings that change as training goes on."""

    progress: float  # from 0 to 1
    kl_weight: float  # lambda_t and lambda_s

    def charge(self, code: Code, free_nats: float) -> Tensor:
        """The KL term of the loss. Its first `free_nats` cost nothing."""
        return self.kl_weight * code.kl.mean().clamp(min=free_nats)


class Gaussian(nn.Module):
    """From a summary of a sentence to a code, under a standard prior."""

    def __init__(self, H: int, Z: int) -> None:
        super().__init__()
        self.mu, self.log_variance = nn.Linear(H, Z), nn.Linear(H, Z)

    def forward(self, h: Tensor, noise: Tensor) -> Code:
        mu, log_variance = self.mu(h), self.log_variance(h)  # (B, Z) each
        z = mu + (log_variance / 2).exp() * noise
        log_ratio = (z**2 - noise**2 - log_variance).sum(dim=1) / 2
        return Code(z, mu, gaussian_kl(mu, log_variance, 1), log_ratio)


class TextNetwork(nn.Module):
    """A model of sentences. What it infers from one, it pays for in KL."""

    def __init__(self, W_v: Tensor, free_nats: float = 0) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(W_v, freeze=False)
        self.free_nats = free_nats
        self.sizes: dict[str, int] = {}  # of each code

    def infer(self, batch: Batch, noise: dict[str, Tensor]) -> dict[str, Code]:
        """Draw each of the codes named in `sizes`, from standard noise."""
        return {}

    def join(self, codes: dict[str, Tensor]) -> Tensor:
        """What the decoder is given."""
        return torch.cat([*codes.values()], dim=1) if codes else torch.empty(0)

    def logits(self, batch: Batch, z: Tensor) -> Tensor:
        """Score every token for each place that is not padding: (N, V)."""
        raise NotImplementedError

    def reconstruction(self, batch: Batch, z: Tensor) -> Tensor:
        """-log p(x | z) of each sentence, its end included: (B,)."""
        logits, x = self.logits(batch, z), batch.x[batch.mask]
        return by_sentence(cross_entropy(logits, x, reduction="none"), batch)

    def side_losses(
        self, batch: Batch, z: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """Losses that help training, and are no part of the perplexity."""
        return {}

    def describe(
        self, batch: Batch, means: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """Each sentence's codes as a user sees them."""
        return means

    def noise(self, B: int) -> dict[str, Tensor]:
        """Standard noise for each code."""
        like = self.embedding.weight
        return {
            c: like.new_empty(B, Z).normal_() for c, Z in self.sizes.items()
        }

    def updates(self, batch: Batch, now: Schedule) -> Iterator[Update]:
        """Yield the loss of each step to take on this batch: -ELBO."""
        codes = self.infer(batch, self.noise(len(batch.x)))
        z = {name: code.z for name, code in codes.items()}
        lost = {"reconstruction": self.reconstruction(batch, self.join(z))}
        lost |= self.side_losses(batch, z)
        parts = {name: nats.mean() for name, nats in lost.items()}
        charges = [now.charge(code, self.free_nats) for code in codes.values()]
        kls = {f"kl_{name}": code.kl.mean() for name, code in codes.items()}
        yield torch.stack([*parts.values(), *charges]).sum(), parts | kls


def by_sentence(lost: Tensor, batch: Batch) -> Tensor:
    """Add up the tokens' losses: (N,) -> (B,)."""
    placed = lost.new_zeros(batch.x.shape).masked_scatter(batch.mask, lost)
    return placed.sum(dim=1)


def count_words(x: Tensor, words: Tensor, W_v: Tensor) -> Tensor:
    """Each row's bag of topic words: (B, T) -> (B, U)."""
    counts = W_v.new_zeros(len(x), len(W_v))
    return counts.scatter_add_(1, x, counts.new_ones(x.shape))[:, words]
