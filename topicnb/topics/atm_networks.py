"""ATM's critic and loop (Wang et al. 2019; Gulrajani et al. 2017).

B documents, V words, S hidden units. The generator is the one BAT inherits.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from topicnb.topics.batches import Bags, WordLayer
from topicnb.topics.networks import Generator
from topicnb.topics.neural import descend, seeded
from topicnb.topics.training import Sampler


class DocumentCritic(nn.Module):
    """D: a score for each document, higher where it looks real."""

    def __init__(self, V: int, S: int, leak: float) -> None:
        super().__init__()
        self.words = WordLayer(V, S)
        self.bias = nn.Parameter(torch.zeros(S))
        self.activation = nn.LeakyReLU(leak)
        self.output = nn.Linear(S, 1, bias=False)

    def hidden(self, d: Bags | Tensor) -> Tensor:
        return self.words(d) + self.bias  # (B, V) -> (B, S)

    def score(self, h: Tensor) -> Tensor:
        return self.output(self.activation(h)).squeeze(1)  # (B, S) -> (B,)

    def steepness(self, h: Tensor) -> Tensor:
        """The length of the score's gradient with respect to the document."""
        slope = torch.where(h > 0, 1, self.activation.negative_slope)
        # The chain rule, back through both layers: (B, S) @ (S, V).
        return ((slope * self.output.weight) @ self.words.weight.T).norm(dim=1)


def critic_losses(
    D: DocumentCritic, d_r: Bags | Tensor, d_f: Tensor
) -> tuple[Tensor, Tensor]:
    """The gap between real and fake scores, and the gradient penalty."""
    h_r, h_f = D.hidden(d_r), D.hidden(d_f)
    gap = D.score(h_r).mean() - D.score(h_f).mean()
    # A random point between each real and fake document. The first layer is
    # linear, so mixing after it is the same as mixing the documents.
    epsilon = torch.rand_like(h_r[:, :1])  # (B, 1)
    steepness = D.steepness(epsilon * h_r + (1 - epsilon) * h_f)
    return gap, ((steepness - 1) ** 2).mean()


def train_with_penalty(
    G: Generator,
    D: DocumentCritic,
    sample: Sampler,
    adam_g: Optimizer,
    adam_d: Optimizer,
    n_critic: int,
    penalty: float,  # lambda
) -> Iterator[dict[str, Tensor]]:
    """Train for as long as asked, yielding each iteration's losses."""
    while True:
        for step in range(1, n_critic + 1):
            d_r, theta = sample.draw(sample.m)
            with torch.set_grad_enabled(step == n_critic):
                d_f = G(theta)  # the last batch will teach G as well
            with seeded(sample.rng, d_f.device):
                gap, slope_error = critic_losses(D, d_r, d_f.detach())
            descend(adam_d, penalty * slope_error - gap)

        D.requires_grad_(False)
        descend(adam_g, -D.score(D.hidden(d_f)).mean())
        D.requires_grad_(True)
        yield {"wasserstein": gap.detach(), "penalty": slope_error.detach()}


class GAN(nn.Module):
    """G and D, kept together so that they move and are saved as one."""

    def __init__(self, generator: Generator, critic: DocumentCritic) -> None:
        super().__init__()
        self.generator, self.critic = generator, critic
