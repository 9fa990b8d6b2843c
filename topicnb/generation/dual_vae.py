"""TATGM's two VAEs, joined, and its discriminator (Secs. 3.2-3.3).

B sentences, T places, K topics, Z the size of the sequence code.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.distributions import Normal

from topicnb.generation.batches import Batch
from topicnb.generation.network import Code, Schedule, Update
from topicnb.generation.sequence import Parts, SentenceVAE
from topicnb.generation.topic_vae import GaussianTopics, TopicEncoder
from topicnb.generation.writing import write_softly


class Discriminator(NamedTuple):
    """The settings of Sec. 3.3. Its network is the topic encoder."""

    weight: float  # lambda_D
    taus: tuple[float, float]  # the first and the last
    n_samples: int  # sentences written in each iteration

    def tau(self, progress: float) -> float:
        """Fall by the same factor at every iteration."""
        first, last = self.taus
        return first * (last / first) ** progress


class DualVAE(SentenceVAE):
    """A sentence VAE, with a topic VAE that shares its word vectors."""

    def __init__(
        self,
        parts: Parts,
        topic_encoder: TopicEncoder,
        topics: GaussianTopics,
        discriminator: Discriminator,
    ) -> None:
        super().__init__(parts)
        self.topic_encoder, self.topics = topic_encoder, topics
        self.discriminator = discriminator
        self.sizes = {"topic": len(topics.mu), **self.sizes}

    def topic_code(self, batch: Batch, noise: Tensor) -> Code:
        """The Gaussian p, from which z_t is made."""
        c = self.topic_encoder(self.embedding(batch.x), batch.mask)
        return self.topic_encoder.gaussian(c, noise)

    def infer(self, batch: Batch, noise: dict[str, Tensor]) -> dict[str, Code]:
        p = self.topic_code(batch, noise["topic"])
        return {"topic": p, **super().infer(batch, noise)}

    def join(self, codes: dict[str, Tensor]) -> Tensor:
        """z = [z_t; z_s]: (B, K + Z)."""
        z_t = self.topic_encoder.mixture(codes["topic"])
        return torch.cat([z_t, codes["sequence"]], dim=1)

    def describe(
        self, batch: Batch, means: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        return means | {"topic": self.topic_encoder.mixture(means["topic"])}

    def log_phi(self) -> Tensor:
        return self.topics.log_phi(self.embedding.weight)

    def updates(self, batch: Batch, now: Schedule) -> Iterator[Update]:
        """Eq. 9, in two steps: the topic component, then the sequence's."""
        noise = self.noise(len(batch.x))
        p = self.topic_code(batch, noise["topic"])
        z_t = self.topic_encoder.mixture(p.z)
        lost = self.topics(z_t, batch.x, self.embedding.weight).mean()
        parts = {"topic_words": lost, "kl_topic": p.kl.mean()}
        yield lost + now.charge(p, self.free_nats), parts  # minus Eq. 2

        s = super().infer(batch, noise)["sequence"]
        z = torch.cat([z_t.detach(), s.z], dim=1)
        lost = self.reconstruction(batch, z).mean()
        parts = {"reconstruction": lost, "kl_sequence": s.kl.mean()}
        loss = lost + now.charge(s, self.free_nats)  # minus Eq. 4
        if self.discriminator.weight:
            tau = self.discriminator.tau(now.progress)
            parts["discriminator"] = self.misreading(batch.x.shape[1], tau)
            loss = loss + self.discriminator.weight * parts["discriminator"]
        yield loss, parts

    def misreading(self, T: int, tau: float) -> Tensor:
        """Minus Eq. 8: write from the prior, and read the topics back."""
        prior = self.noise(self.discriminator.n_samples)
        reader, W_v = self.topic_encoder, self.embedding.weight.detach()
        with frozen(reader):  # or it would learn the writer's private signs
            z = self.join(prior)
            c = reader(*write_softly(self.decoder, W_v, z, T, tau))
            sigma = (reader.gaussian.log_variance(c) / 2).exp()
            q = Normal(reader.gaussian.mu(c), sigma, validate_args=False)
        return -q.log_prob(prior["topic"]).sum(dim=1).mean()


@contextmanager
def frozen(module: nn.Module) -> Iterator[None]:
    """What is computed in the block sends no gradient to these weights."""
    module.requires_grad_(False)
    try:
        yield
    finally:
        module.requires_grad_(True)
