"""Run a network over many sentences, a batch at a time."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from topicnb.generation.batches import Batch, Sentence, by_length, pad
from topicnb.generation.network import Code, TextNetwork
from topicnb.topics.neural import evaluating

Read = Callable[[Batch, dict[str, Code]], dict[str, Tensor]]


def means(
    network: TextNetwork, sentences: list[Sentence]
) -> dict[str, np.ndarray]:
    """Each code's mean for each sentence: (N, Z)."""

    def read(_: Batch, codes: dict[str, Code]) -> dict[str, Tensor]:
        return {name: code.mean for name, code in codes.items()}

    return _gather(network, sentences, read, (0, 0), 4000)


def descriptions(
    network: TextNetwork, sentences: list[Sentence]
) -> dict[str, np.ndarray]:
    """The same as a user sees them, with topics as mixtures."""

    def read(batch: Batch, codes: dict[str, Code]) -> dict[str, Tensor]:
        return network.describe(batch, {n: c.mean for n, c in codes.items()})

    return _gather(network, sentences, read, (0, 0), 4000)


def losses(
    network: TextNetwork,
    sentences: list[Sentence],
    seed: tuple[int, int] = (0, 0),
    n_tokens: int = 2000,
) -> dict[str, np.ndarray]:
    """Each sentence's losses under one draw of its codes: (N,) each."""

    def read(batch: Batch, codes: dict[str, Code]) -> dict[str, Tensor]:
        z = network.join({name: code.z for name, code in codes.items()})
        lost = network.reconstruction(batch, z)
        return {
            "reconstruction": lost,
            **{f"kl_{name}": code.kl for name, code in codes.items()},
            "bound": lost + sum(code.kl for code in codes.values()),
            "drawn": lost + sum(code.log_ratio for code in codes.values()),
        }

    return _gather(network, sentences, read, seed, n_tokens)


def _gather(
    network: TextNetwork,
    sentences: list[Sentence],
    read: Read,
    seed: tuple[int, int],
    n_tokens: int,
) -> dict[str, np.ndarray]:
    sizes = list(network.sizes.values())
    order, found = [], defaultdict(list)
    with evaluating(network) as device:
        for rows in by_length(sentences, n_tokens):
            chosen = [sentences[i] for i in rows]
            # A sentence seeds its own noise, so its batch cannot matter.
            rngs = (np.random.default_rng([*seed, *s.x]) for s in chosen)
            drawn = np.stack([rng.normal(size=sum(sizes)) for rng in rngs])
            parts = torch.from_numpy(drawn).float().to(device).split(sizes, 1)
            batch = pad(chosen, device)
            noise = dict(zip(network.sizes, parts, strict=True))
            for name, x in read(batch, network.infer(batch, noise)).items():
                found[name].append(x.cpu().double().numpy())
            order += rows
    back = np.argsort(order)
    return {name: np.concatenate(x)[back] for name, x in found.items()}
