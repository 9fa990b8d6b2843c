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
    """Lines 5 and 6: real documents, and mixtures from the prior."""

    documents: Documents
    alpha: np.ndarray  # (K,)
    batch_size: int  # m
    rng: np.random.Generator

    def __call__(self) -> tuple[Bags, Tensor]:
        rows = self.rng.integers(len(self.documents), size=self.batch_size)
        d_r = self.documents.take(rows)
        theta = self.rng.dirichlet(self.alpha, self.batch_size)  # Eq. 4
        # A small alpha draws numbers like 1e-40, which slow a CPU down.
        theta_f = torch.from_numpy(theta.clip(min=1e-10)).float()
        return d_r, theta_f.to(d_r.weights.device, non_blocking=True)


def algorithm_1(
    networks: Networks,
    sample: Callable[[], tuple[Bags, Tensor]],
    adam_d: Optimizer,  # for omega_d
    adam_eg: Optimizer,  # for omega_e and omega_g
    n_critic: int,  # n_d
    clip: float,  # c
    extra: Extra = lambda real, fake, generate: {},  # none in the paper
) -> Iterator[dict[str, Tensor]]:
    """Train for as long as asked, yielding each iteration's losses."""
    E, G, D = networks.encoder, networks.generator, networks.critic
    while True:  # line 2
        generate = G.prepared()
        for t in range(1, n_critic + 1):  # line 3
            d_r, theta_f = sample()  # lines 4-6, a whole batch at once
            # Only the last batch is used again, to teach E and G.
            with torch.set_grad_enabled(t == n_critic):
                real = Pair(E(d_r), d_r)  # lines 7-8
                fake = Pair(theta_f, generate(theta_f))
            loss = wasserstein_loss(D, real.detach(), fake.detach())  # line 9
            descend(adam_d, loss)  # line 11
            for omega_d in D.parameters():
                omega_d.data.clamp_(-clip, clip)  # line 12

        # Lines 14-15: G raises D(fake) and E lowers D(real), in one step.
        D.requires_grad_(False)
        distance = -wasserstein_loss(D, real, fake)
        terms = {"wasserstein": (1.0, distance), **extra(real, fake, generate)}
        descend(adam_eg, torch.stack([w * x for w, x in terms.values()]).sum())
        D.requires_grad_(True)
        yield {name: x.detach() for name, (_, x) in terms.items()}


def descend(optimizer: Optimizer, loss: Tensor) -> None:
    """Take one step down the gradient of `loss`."""
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
