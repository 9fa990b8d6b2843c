"""The sentence VAE of Bowman et al. 2016 as an estimator."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from topicnb.generation.sequence import SentenceVAE
from topicnb.generation.writer import TEMPERATURE, Writer


@dataclass(eq=False, repr=False, kw_only=True)
class LSTMVAE(Writer):
    """One Gaussian code for a sentence, with an LSTM on either side."""

    def generate(
        self,
        n: int = 5,
        *,
        temperature: float = TEMPERATURE,
        random_state: int | None = None,
    ) -> list[str]:
        """Write `n` texts from codes drawn from the prior."""
        rng = np.random.default_rng(random_state)
        return self._write([self._prior(n, rng)["sequence"]], temperature, rng)

    def _build(self, W_v: Tensor) -> SentenceVAE:
        return SentenceVAE(self._parts(nn.LSTM, W_v))
