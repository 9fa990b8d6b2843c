"""The two terms that BATPlus adds to BAT's loss."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from topicnb.topics.batches import Bags, SparseProduct


def reconstruction_loss(d_r: Bags, d_hat: Tensor) -> Tensor:
    """sin^2 of the angle between each document and its reconstruction.

    It is the squared error left in a document of unit length, once its
    reconstruction has been stretched to fit it best.
    """
    d = d_r.dense(d_hat.shape[1])  # (B, V)
    dot = (d * d_hat).sum(dim=1)
    lengths = (d * d).sum(dim=1) * (d_hat * d_hat).sum(dim=1)
    return (1 - dot * dot / lengths).mean()


def drop_words(d: Bags, rate: float, rng: np.random.Generator) -> Bags:
    """Hide each word with probability `rate`, and scale up the rest."""
    keep = (rng.random(len(d.weights), np.float32) >= rate) / (1 - rate)
    scale = torch.from_numpy(keep).float()
    scale = scale.to(d.weights.device, non_blocking=True)
    return d._replace(weights=d.weights * scale)


def coherence_loss(d_f: Tensor, affinity: Bags) -> Tensor:
    """-log of the mean affinity of two words drawn from a fake document."""
    Ad = SparseProduct.apply(d_f.detach().T.contiguous(), affinity).T  # (B, V)
    mean = (d_f * Ad).sum(dim=1)  # d' A d
    # A is symmetric, so the gradient through the second d equals the first.
    mean = 2 * mean - mean.detach()
    return -(mean + 1e-6).log().mean()


def word_affinity(d: sparse.csr_matrix, n: int = 50) -> sparse.csr_matrix:
    """Positive NPMI between each word and its `n` closest words: (V, V)."""
    present = (d > 0).astype(np.float32)  # (documents, V)
    by_word, (N, V) = present.T.tocsr(), d.shape
    p = np.maximum(by_word.getnnz(axis=1), 1) / N
    blocks = []
    for start in range(0, V, 256):  # never the whole V x V at once
        both = (by_word[start : start + 256] @ present).toarray()
        np.fill_diagonal(both[:, start:], 0)
        i, j = np.nonzero((both >= 5) & (both < N))  # rarer pairs are noise
        p_ij = both[i, j] / N
        npmi = np.zeros_like(both)
        npmi[i, j] = np.log(p_ij / (p[start + i] * p[j])) / -np.log(p_ij)
        nth = np.partition(npmi, -min(n, V), axis=1)[:, [-min(n, V)]]
        blocks.append(sparse.csr_matrix(npmi * (npmi >= nth.clip(min=0))))
    affinity = sparse.vstack(blocks)
    return affinity.maximum(affinity.T).tocsr()
