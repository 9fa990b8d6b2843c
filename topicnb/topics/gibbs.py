"""Collapsed Gibbs sampling (Griffiths and Steyvers 2004), to be read.

`LDA` leaves the same steps to tomotopy, which takes them in C++.
"""

from collections.abc import Iterator

import numpy as np


def gibbs_sweeps(
    tokens: np.ndarray,  # (N, 2): each token's document and word
    K: int,
    alpha: float,
    beta: float,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """Yield each token's topic, z: at the start, and after every sweep."""
    D, V = tokens.max(axis=0) + 1
    z = rng.integers(K, size=len(tokens))
    n_dk, n_kv = np.zeros((D, K)), np.zeros((K, V))
    np.add.at(n_dk, (tokens[:, 0], z), 1)
    np.add.at(n_kv, (z, tokens[:, 1]), 1)
    while True:
        yield z.copy()
        for i, (d, v) in enumerate(tokens):
            n_dk[d, z[i]] -= 1  # forget this token's topic
            n_kv[z[i], v] -= 1
            in_document = n_dk[d] + alpha  # (K,)
            for_word = (n_kv[:, v] + beta) / (n_kv.sum(axis=1) + V * beta)
            odds = in_document * for_word
            z[i] = rng.choice(K, p=odds / odds.sum())  # and draw it again
            n_dk[d, z[i]] += 1
            n_kv[z[i], v] += 1
