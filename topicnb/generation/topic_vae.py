"""TATGM's topic component (Tang et al. 2019, Sec. 3.1).

B sentences, T places, K topics, E the size of a word's vector, S hidden
units. V tokens can be read, and the U of the topic vocabulary written.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from topicnb.generation.network import Gaussian, count_words


class TopicEncoder(nn.Module):
    """q(p | x), and z_t. It reads vectors, so it can read soft words too."""

    def __init__(self, E: int, S: int, K: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(E, S), nn.ReLU(), nn.Linear(S, S), nn.ReLU()
        )
        self.gaussian = Gaussian(S, K)  # f_1 and f_2
        self.W_t = nn.Parameter(3 * torch.eye(K))

    def forward(self, e: Tensor, mask: Tensor) -> Tensor:
        """c: each unit's largest value over the words, (B, S)."""
        return (self.mlp(e) * mask[..., None]).amax(dim=1)

    def mixture(self, p: Tensor) -> Tensor:
        """z_t: from the Gaussian code to the simplex, (B, K)."""
        return (p @ self.W_t.T).softmax(dim=1)


class GaussianTopics(nn.Module):
    """Eq. 3: each topic is a round Gaussian among unit word vectors."""

    words: Tensor  # (U,) the topic vocabulary, by the lexicon's numbers

    def __init__(
        self, mu: Tensor, words: Tensor, sharpness: float, normalized: bool
    ) -> None:
        super().__init__()
        self.mu = nn.Parameter(mu)  # (K, E)
        self.register_buffer("words", words)
        self.sharpness = sharpness  # 1 / sigma^2; the paper has 1
        self.normalized = normalized  # the paper's densities are not

    def log_phi(self, W_v: Tensor) -> Tensor:
        """How likely each topic finds each word: (K, U)."""
        # Between unit vectors, -|y - mu|^2 / 2 is their cosine, less 1.
        cosine = normalize(self.mu) @ normalize(W_v[self.words]).T
        log_density = self.sharpness * (cosine - 1)
        return log_density.log_softmax(1) if self.normalized else log_density

    def forward(self, z_t: Tensor, x: Tensor, W_v: Tensor) -> Tensor:
        """-log p(y | z_t), y being x's words of the topic vocabulary: (B,)."""
        y = count_words(x, self.words, W_v)  # (B, U)
        p = z_t @ self.log_phi(W_v).exp()  # (B, U)
        return -(y * (p + 1e-20).log()).sum(dim=1)
