"""The papers' own algorithms, and the steps from them to ours."""

from collections.abc import Iterator
from typing import Any

from topicnb.generation.tatgm import AS_WRITTEN, TATGM
from topicnb.topics.bat import BAT
from topicnb.topics.gaussian_bat import GaussianBAT

Settings = dict[str, Any]
GLOVE = {"embeddings": "glove-100"}


def _changed(model: BAT) -> Settings:
    usual = type(model)().get_params()
    return {k: x for k, x in model.get_params().items() if x != usual[k]}


WRITTEN: dict[str, Settings] = {
    "BAT": _changed(BAT.as_written()),
    "GaussianBAT": _changed(GaussianBAT.as_written()) | GLOVE,
    "TATGM": AS_WRITTEN,  # at the sizes of its baselines
}
# Each rung keeps the changes before it. One more change gives the default:
# for BAT the joint loss, and for TATGM free bits.
LADDERS: dict[str, dict[str, Settings]] = {
    "BAT": {"+ our starting weights": {"gain": 3.0}},
    "GaussianBAT": {
        "+ whitened vectors": {"whiten": True},
        "+ natural parameters": {"natural": True},
        "+ faster rates": {
            "mean_learning_rate": 1e-3,
            "precision_learning_rate": 3e-4,
        },
        "+ falling rates": {"falling": True},
        "+ k-means start": {"start": "clusters"},
    },
    "TATGM": {
        "+ short cuts": {
            name: getattr(TATGM, name)
            for name in ("n_sampled", "soft_every", "taus", "repeats")
        },
        "+ one step": {"detach": False},
        "+ z at every step": {"remind": True},
        "+ normalised topics": {"normalized": True},
        "+ narrower topics": {"sharpness": TATGM.sharpness},
    },
}
# Values to try in place of ours. The papers leave them open, except TATGM's
# annealing, which we had to shorten.
OPEN_VALUES: dict[str, dict[str, list[Any]]] = {
    "BAT": {"alpha": [0.02, 0.2], "hidden_size": [200], "leak": [0.2]},
    "GaussianBAT": {
        "variance": [0.1, 0.3, 3.0],
        "alpha": [0.02, 0.2],
        "hidden_size": [200],
    },
    "TATGM": {
        "n_annealing": [1500],
        "learning_rate": [2e-3],
        "embeddings": [None],
    },
}


def trials(model: str) -> Iterator[tuple[str, Settings]]:
    """Each trial's name, and the one open value that it changes."""
    for name, values in OPEN_VALUES[model].items():
        yield from ((f"{name} = {x}", {name: x}) for x in values)


def ladder(model: str) -> Iterator[tuple[str, Settings]]:
    """Each rung's name, and all its settings."""
    settings = WRITTEN[model]
    for name, change in LADDERS[model].items():
        settings = settings | change
        yield name, settings
