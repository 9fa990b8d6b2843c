"""What the language models that have topics share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor

from topicnb.data.corpus import Corpus
from topicnb.generation.base import LanguageModel
from topicnb.generation.reading import Texts
from topicnb.text.sentences import UNKNOWN
from topicnb.topics import diagnostics
from topicnb.topics.estimator import HasTopics
from topicnb.topics.neural import evaluating


@dataclass(eq=False, repr=False)
class Topical(LanguageModel, HasTopics):
    """A language model with topics. Its network has a `log_phi` method.

    Args:
        n_topics: The number of topics, K.

    Attributes:
        components_: phi, (K, U): the topics, over `vocabulary_.words`.
    """

    saved = ("components",)

    n_topics: int = 20

    def transform(self, documents: Texts) -> np.ndarray:
        """Return each text's topic mixture: (documents, K).

        A text with no known token gets 1/K everywhere, and a warning.
        """
        tokens = self.tokenize(documents)
        theta = self.codes(tokens)["topic"]
        known = [{*self.lexicon_.encode(t)} - {UNKNOWN} for t in tokens]
        usable = np.array([*map(bool, known)], bool)
        diagnostics.warn_if_empty(usable, "They get an even mixture.")
        return np.where(usable[:, None], theta, 1 / theta.shape[1])

    def fit_transform(
        self, documents: Texts, y: object = None, **options: Any
    ) -> np.ndarray:
        """Fit, and return the same texts' mixtures."""
        if isinstance(documents, Corpus):
            return self.fit(documents, **options).transform(documents)
        return super().fit_transform(documents, **options)

    def _centres(self, W_v: Tensor) -> Tensor:
        """Where topics start: each amid its own cluster of words, (K, E)."""
        diagnostics.check_enough_words(self.n_topics, len(self._topic_words()))
        seed = int(torch.randint(2**31, ()))
        clusters = KMeans(self.n_topics, n_init=3, random_state=seed)
        frequency = np.exp(-self.vocabulary_.idf_)
        clusters.fit(W_v[self._topic_words()], sample_weight=frequency)
        return torch.from_numpy(clusters.cluster_centers_).float()

    def _publish(self, history: diagnostics.History) -> None:
        super()._publish(history)
        network: Any = self.networks_
        with evaluating(network):
            log_phi = network.log_phi().cpu().double()
        self.components_ = log_phi.softmax(dim=1).numpy()

    def _finish(self) -> None:
        super()._finish()
        diagnostics.warn_if_collapsed(self.components_, None)
