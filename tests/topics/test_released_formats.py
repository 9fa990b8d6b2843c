"""Files that released versions wrote must open for ever. Never remake them."""

import json
from pathlib import Path

import pytest

import topicnb as tn

FOLDER = Path(__file__).parent / "format_1"
MIXTURES = json.loads((FOLDER / "mixtures.json").read_bytes())


@pytest.mark.parametrize("name", MIXTURES)
def test_format_1_gives_the_mixture_that_it_gave_when_saved(name):
    model = tn.load(FOLDER / f"{name}.safetensors")
    assert (type(model).__name__, model.n_iter_) == (name, 20)
    theta = model.transform(["ship sail piano wheat"])[0]
    assert theta == pytest.approx(MIXTURES[name], abs=1e-5)
