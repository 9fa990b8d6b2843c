"""What the neural topic models share: devices, seeds and saved weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn


def choose_device(device: str | torch.device) -> torch.device:
    """Turn "auto" into CUDA where there is one, and check anything else."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = str(device).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise ValueError(
            f"device must be 'auto', 'cpu' or 'cuda[:N]'; got {device!r}."
        )
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f"device is {str(device)!r}, but torch finds no such GPU here. "
            "Pass device='auto' to use a GPU only where there is one."
        )
    return torch.device(device)


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Seed torch from `rng` inside the block, and put it back afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


@contextmanager
def evaluating(network: nn.Module) -> Iterator[torch.device]:
    """Use a network without teaching it or moving its batch statistics."""
    was_training = network.training
    network.eval()
    try:
        with torch.no_grad():
            yield next(network.parameters()).device
    finally:
        network.train(was_training)
