"""Let a decoder write: in real words, or in soft ones that have a gradient.

B sentences, T places, V tokens, E the size of a word's vector.
"""

import math

import torch
from torch import Tensor

from topicnb.generation.sequence import SequenceDecoder
from topicnb.text.sentences import END, START


def gumbel_noise(like: Tensor) -> Tensor:
    """Added to log probabilities, it makes the largest a fair sample."""
    return -(-torch.rand_like(like).clamp(min=1e-20).log()).log()


def gumbel_softmax(logits: Tensor, tau: float) -> Tensor:
    """Eq. 6: a sample that nears a one-hot row as tau falls, (B, V)."""
    scores = (logits + gumbel_noise(logits)) / tau
    # Odds below exp(-30) are nothing, and slow a CPU down.
    floor = scores.detach().amax(dim=1, keepdim=True) - 30
    return scores.clamp(min=floor).softmax(dim=1)


def write_softly(
    D: SequenceDecoder, W_v: Tensor, z: Tensor, T: int, tau: float
) -> tuple[Tensor, Tensor]:
    """Write blends of word vectors, (B, T, E), and mask what follows END."""
    state, x_hat = D.start(z), W_v[START].expand(len(z), -1)
    going = torch.ones(len(z), dtype=torch.bool, device=z.device)
    words, mask = [], []
    for _ in range(T):
        pointer, state = D(x_hat[:, None], z, state)
        u = gumbel_softmax(D.logits(pointer[:, 0], W_v), tau)  # (B, V)
        x_hat = u @ W_v  # Eq. 7: (B, E)
        words.append(x_hat)
        mask.append(going)
        going = going & (u.argmax(dim=1) != END)
    return torch.stack(words, dim=1), torch.stack(mask, dim=1)


def write(
    D: SequenceDecoder,
    W_v: Tensor,
    z: Tensor,
    T: int,
    temperature: float,
    topical: Tensor,  # the numbers of the topic words
) -> Tensor:
    """Write up to T tokens for each code; temperature 0 takes the best."""
    state = D.start(z)
    x = torch.full((len(z), 1), START, device=z.device)
    for t in range(T):
        pointer, state = D(W_v[x[:, -1:]], z, state)
        logits = D.logits(pointer[:, 0], W_v)  # (B, V)
        logits[:, : END if t else END + 1] = -math.inf  # no marker, no blank
        if temperature:
            logits += temperature * gumbel_noise(logits)
        else:  # the best topic word would be the best again and again
            logits.scatter_(1, x * torch.isin(x, topical), -math.inf)
        x = torch.cat([x, logits.argmax(dim=1, keepdim=True)], dim=1)
        if (x == END).any(dim=1).all():
            break
    return x[:, 1:]
