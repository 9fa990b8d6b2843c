"""TATGM (Tang, Li and Jin 2019) as an estimator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from topicnb.checks import check_count, check_number
from topicnb.generation.dual_vae import Discriminator, DualVAE
from topicnb.generation.topic_vae import GaussianTopics, TopicEncoder
from topicnb.generation.topical import Topical
from topicnb.generation.writer import TEMPERATURE, Writer
from topicnb.text.tokens import Document
from topicnb.topics.neural import evaluating

Topic: TypeAlias = (
    int | str | Mapping[Any, float] | Sequence[float] | np.ndarray
)


@dataclass(eq=False, repr=False, kw_only=True)
class TATGM(Writer, Topical):
    """The Topic Augmented Text Generation Model.

    Args:
        n_topics: The number of topics, K.
        topic_hidden_size: S, in the topic encoder's two layers.
        sharpness: 1 / variance, of every topic's Gaussian. The paper has 1.
        normalized: Whether a topic's densities are scaled to sum to 1 over
            the topic vocabulary. The paper's are not.
        discriminator: Its weight in the loss, lambda_D; 0 turns it off.
        taus: The Gumbel-softmax's first and last temperature.
        n_soft: Texts written for the discriminator in each iteration.

    The other arguments are those of `Settings` and `Autoencoder`.
    """

    topic_hidden_size: int = 200  # paper, Sec. 4.1
    sharpness: float = 10.0  # ours, as is the next
    normalized: bool = True
    discriminator: float = 0.1  # paper, Eq. 9
    taus: tuple[float, float] = (1.0, 0.3)  # ours, as is the next
    n_soft: int = 8

    def generate(
        self,
        topic: Topic | None = None,
        n: int = 5,
        *,
        temperature: float = TEMPERATURE,
        random_state: int | None = None,
    ) -> list[str]:
        """Write `n` texts about a topic, each with a random z_s.

        Args:
            topic: A topic's number or name, or a mixture: a weight for every
                topic, or a few, as in {3: 2, 7: 1}. None draws one at random.
            n: The number of texts.
            temperature: 1 samples the model as it is, lower plays safer,
                and 0 takes the likeliest token, but no topic word twice.
            random_state: A seed.
        """
        rng = np.random.default_rng(random_state)
        p, z_s = self._prior(n, rng).values()
        z_t = self._mixtures(p) if topic is None else self._asked(topic, n)
        return self._write([z_t, z_s], temperature, rng)

    def transfer(
        self,
        text: str | Iterable[Document],
        topic: Topic,
        *,
        temperature: float = 0,
        random_state: int | None = None,
    ) -> Any:
        """Rewrite a text in another topic: keep its z_s, and swap its z_t.

        One string gives a string, and a list of texts gives a list. The
        other arguments are those of `generate`.
        """
        texts = [text] if isinstance(text, str) else text
        z_s = self._to_rewrite(texts)["sequence"]
        z_t = self._asked(topic, len(z_s))
        rng = np.random.default_rng(random_state)
        new = self._write([z_t, z_s], temperature, rng)
        return new[0] if isinstance(text, str) else new

    def _mixtures(self, p: Tensor) -> Tensor:
        self.networks_: DualVAE
        with evaluating(self.networks_) as device:
            return self.networks_.topic_encoder.mixture(p.to(device)).cpu()

    def _asked(self, topic: Topic, n: int) -> Tensor:
        """The user's topic as z_t, n times over."""
        K = len(self.components_)
        if isinstance(topic, Mapping) or np.ndim(topic) == 0:
            given: Any = topic if isinstance(topic, Mapping) else {topic: 1}
            asked = {self.topic_number(k): w for k, w in given.items()}
            topic = [asked.get(k, 0) for k in range(K)]
        weights = np.asarray(topic, dtype=float)
        if weights.shape != (K,):
            raise ValueError(
                f"A mixture needs {K} weights, one for each topic; got an "
                f"array of shape {weights.shape}."
            )
        if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
            raise ValueError(
                "A mixture's weights must be finite and not negative, and one "
                f"must be above 0; got {weights.tolist()}."
            )
        return torch.from_numpy(weights / weights.sum()).float().expand(n, -1)

    def _build(self, W_v: Tensor) -> DualVAE:
        K, E = self.n_topics, W_v.shape[1]
        mu, words = self._centres(W_v), self._topic_words()
        return DualVAE(
            self._parts(nn.GRU, W_v, K),
            TopicEncoder(E, self.topic_hidden_size, K),
            GaussianTopics(mu, words, self.sharpness, self.normalized),
            Discriminator(self.discriminator, self.taus, self.n_soft),
        )

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("topic_hidden_size", self.topic_hidden_size)
        check_count("n_soft", self.n_soft)
        check_number("sharpness", self.sharpness)
        check_number("discriminator", self.discriminator, zero=True)
        if np.shape(self.taus) != (2,):
            raise ValueError(f"taus must be a pair; got {self.taus!r}.")
        for tau in self.taus:
            check_number("Each of taus", tau)
