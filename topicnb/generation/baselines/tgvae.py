"""TGVAE (Wang et al. 2019): a topic model sets the prior's mixture.

B sentences, K topics, U topic words, E the size of a vector, Z of a code.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from topicnb.generation.autoencoder import Autoencoder
from topicnb.generation.baselines.parts import BagEncoder, WordTopics
from topicnb.generation.baselines.vae_hf import FlowVAE
from topicnb.generation.batches import Batch
from topicnb.generation.network import Code
from topicnb.generation.sequence import Parts
from topicnb.generation.topical import Topical


class TGVAENetwork(FlowVAE):
    """Each topic has a Gaussian, and theta weighs them."""

    def __init__(self, parts: Parts, topics: WordTopics) -> None:
        super().__init__(parts)
        K, E = topics.vectors.shape
        self.topics, self.bag_encoder = topics, BagEncoder(E, K)
        self.W = nn.Parameter(3 * torch.eye(K))  # as TATGM's W_t starts
        self.gaussians = nn.Linear(E, 2 * self.sizes["sequence"])
        self.sizes = {"topic": K, **self.sizes}

    def log_theta(self, p: Tensor) -> Tensor:
        return (p @ self.W.T).log_softmax(dim=1)  # (B, K)

    def log_phi(self) -> Tensor:
        return self.topics(self.embedding.weight).log_softmax(dim=1)

    def infer(self, batch: Batch, noise: dict[str, Tensor]) -> dict[str, Code]:
        W_v = self.embedding.weight
        bag, vectors = self.topics.bag(batch.x, W_v), W_v[self.topics.words]
        p = self.bag_encoder(bag, vectors, noise["topic"])
        parts = self.gaussians(self.log_phi().exp() @ vectors)  # (K, 2Z)
        z_s = self.flowed(batch, noise["sequence"], self.log_theta(p.z), parts)
        return {"topic": p, "sequence": z_s}

    def join(self, codes: dict[str, Tensor]) -> Tensor:
        theta = self.log_theta(codes["topic"]).exp()
        return torch.cat([theta, codes["sequence"]], dim=1)

    def side_losses(
        self, batch: Batch, z: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        bag = self.topics.bag(batch.x, self.embedding.weight)
        p = self.log_theta(z["topic"]).exp() @ self.log_phi().exp()  # (B, U)
        return {"topic_words": -(bag * (p + 1e-20).log()).sum(dim=1)}

    def describe(
        self, batch: Batch, means: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        return means | {"topic": self.log_theta(means["topic"]).exp()}


@dataclass(eq=False, repr=False, kw_only=True)
class TGVAE(Autoencoder, Topical):
    """VAE+HF, with a topic model that chooses each sentence's prior."""

    def _build(self, W_v: Tensor) -> TGVAENetwork:
        topics = WordTopics(self._centres(W_v), self._topic_words(), W_v)
        return TGVAENetwork(self._parts(nn.GRU, W_v, self.n_topics), topics)
