"""Algorithm 1 of Wang et al. 2020: the one loop of every BAT."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from topicnb.topics.batches import Bags, Documents
from topicnb.topics.gaussian import GaussianGenerator
from topicnb.topics.networks import (
    Critic,
    Encoder,
    Generator,
    Pair,
    wasserstein_loss,
)
from topicnb.topics.neural import descend

Generate = Callable[[Tensor], Tensor]
# BATPlus adds terms to the loss: each has a name, a weight and a value.
Terms = dict[str, tuple[float, Tensor]]
Extra = Callable[[Pair, Pair, Generate], Terms]


class Networks(nn.Module):
    """E, G and D, kept together so that they move and are saved as one."""

    def __init__(
        self,
        encoder: Encoder,
        generator: Generator | GaussianGenerator,
        critic: Critic,
    ) -> None:
        super().__init__()
        self.encoder, self.generator, self.critic = encoder, generator, critic


@dataclass
class Sampler:
    """Lines 4-8 of Algorithm 1, for whole batches at once."""

    documents: Documents
    alpha: np.ndarray  # (K,)
    m: int
    rng: np.random.Generator

    def draw(self, n: int) -> tuple[Bags, Tensor]:
        """Lines 5-6: n real documents, and n mixtures from the prior."""
        rows = self.rng.integers(len(self.documents), size=n)
        d_r = self.documents.take(rows)
        theta = self.rng.dirichlet(self.alpha, n)  # Eq. 4
        # A small alpha draws numbers like 1e-40, which slow a CPU down.
        theta_f = torch.from_numpy(theta.clip(min=1e-10)).float()
        return d_r, theta_f.to(d_r.weights.device, non_blocking=True)

    def pairs(
        self, E: Encoder, G: Generate, n: int
    ) -> list[tuple[Pair, Pair]]:
        """Lines 7-8: n batches, each of m real pairs and m fake ones."""
        if n == 0:
            return []
        d_r, theta_f = self.draw(n * self.m)
        real, fake = Pair(E(d_r), d_r), Pair(theta_f, G(theta_f))
        if n == 1:
            return [(real, fake)]
        return list(zip(real.split(self.m), fake.split(self.m), strict=True))


def algorithm_1(
    networks: Networks,
    sample: Sampler,
    adam_d: Optimizer,  # for omega_d
    adam_eg: Optimizer,  # for omega_e and omega_g
    n_critic: int,  # n_d
    clip: float,  # c
    extra: Extra = lambda real, fake, G: {},  # none in the paper
) -> Iterator[dict[str, Tensor]]:
    """Train for as long as asked, yielding each iteration's losses."""
    E, D = networks.encoder, networks.critic
    omega_d = list(D.parameters())
    while True:  # line 2
        # Lines 4-8. E and G stand still while D learns, so all its batches
        # can be made first. Only the last is used again, to teach E and G.
        G = networks.generator.prepared()
        with torch.no_grad():
            batches = sample.pairs(E, G, n_critic - 1)
        batches += sample.pairs(E, G, 1)

        for real, fake in batches:  # line 3
            loss = wasserstein_loss(D, real.detach(), fake.detach())  # line 9
            descend(adam_d, loss)  # line 11
            for weight in omega_d:
                weight.data.clamp_(-clip, clip)  # line 12

        # Lines 14-15: G raises D(fake) and E lowers D(real), in one step.
        D.requires_grad_(False)
        distance = -wasserstein_loss(D, real, fake)
        terms = {"wasserstein": (1.0, distance), **extra(real, fake, G)}
        descend(adam_eg, torch.stack([w * x for w, x in terms.values()]).sum())
        D.requires_grad_(True)
        yield {name: x.detach() for name, (_, x) in terms.items()}
