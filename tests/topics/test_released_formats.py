"""Files that released versions wrote must open for ever. Never remake them."""

import json
from pathlib import Path

import pytest

import topicnb as tn

FOLDER = Path(__file__).parent / "format_1"
MIXTURES = json.loads((FOLDER / "mixtures.json").read_bytes())
SECOND = FOLDER.with_name("format_2")
PERPLEXITIES = json.loads((SECOND / "perplexities.json").read_bytes())


@pytest.mark.parametrize("name", MIXTURES)
def test_format_1_gives_the_mixture_that_it_gave_when_saved(name):
    model = tn.load(FOLDER / f"{name}.safetensors")
    assert (type(model).__name__, model.n_iter_) == (name, 20)
    if model.infers:
        found = model.transform(["ship sail piano wheat"])[0]
    else:  # the first word's probability in each topic
        found = model._topics()[:, 0]
    assert found == pytest.approx(MIXTURES[name], abs=1e-5)


@pytest.mark.parametrize("name", PERPLEXITIES)
def test_format_2_gives_the_perplexity_that_it_gave_when_saved(name):
    model = tn.load(SECOND / f"{name}.safetensors")
    found = model.perplexity(["where is my ship ?"])
    assert found == pytest.approx(PERPLEXITIES[name], rel=1e-4)


def test_format_2_keeps_names_and_phrases():
    model = tn.load(SECOND / "named.safetensors")
    assert model.topic_names_[1] == "Música"
    assert next(model.vocabulary_.tokenize(["New York"])) == ["new_york"]
