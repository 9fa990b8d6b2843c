"""Sentences of different lengths, side by side in one array."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from topicnb.text.sentences import END, PAD, START


@dataclass(frozen=True)
class Sentence:
    """A text's tokens, numbered by a Lexicon, and the tokens before it."""

    x: Sequence[int]
    context: Sequence[int] = ()

    def __len__(self) -> int:
        return len(self.x)


class Batch(NamedTuple):
    """B sentences, each followed by END and padded to T places."""

    x: Tensor  # (B, T)
    lengths: Tensor  # (B,) with END counted; never on a GPU
    context: Tensor  # (B, C) other text, also ended and padded

    @property
    def mask(self) -> Tensor:
        """True where there is a token or END: (B, T)."""
        return self.x != PAD

    @property
    def previous(self) -> Tensor:
        """What a decoder has just read at each place: (B, T)."""
        start = torch.full_like(self.x[:, :1], START)
        return torch.cat([start, self.x[:, :-1]], dim=1)


def pad(sentences: Sequence[Sentence], device: torch.device) -> Batch:
    """Put some sentences in a batch."""

    def stack(rows: list[Sequence[int]]) -> Tensor:
        T = max(map(len, rows))
        padded = [[*row, END, *[PAD] * (T - len(row))] for row in rows]
        return torch.tensor(padded, device=device)

    return Batch(
        stack([sentence.x for sentence in sentences]),
        torch.tensor([len(sentence) + 1 for sentence in sentences]),
        stack([sentence.context for sentence in sentences]),
    )


def shuffled(lengths: np.ndarray, B: int, seed: int) -> Iterator[np.ndarray]:
    """Yield the rows of batch after batch, in one epoch after another."""
    for epoch in count():
        rng = np.random.default_rng([seed, epoch])
        order = rng.permutation(len(lengths))
        # Sorting four batches at a time saves most of the padding.
        for pool in np.array_split(order, -(-len(order) // (4 * B))):
            pool = pool[lengths[pool].argsort(kind="stable")]
            batches = np.array_split(pool, -(-len(pool) // B))
            yield from (batches[i] for i in rng.permutation(len(batches)))


def by_length(
    sentences: Sequence[Sentence], n_tokens: int
) -> Iterator[list[int]]:
    """Yield every row once, in batches of about `n_tokens` places."""
    rows: list[int] = []
    for row in sorted(range(len(sentences)), key=lambda i: len(sentences[i])):
        if rows and (len(rows) + 1) * (len(sentences[row]) + 1) > n_tokens:
            yield rows
            rows = []
        rows.append(row)
    yield rows
