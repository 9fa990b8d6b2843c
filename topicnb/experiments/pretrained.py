"""Trained models that ship with the package."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from topicnb.checks import check_choice
from topicnb.data.named import load_corpus
from topicnb.experiments.runs import fit_to_the_end
from topicnb.experiments.store import store
from topicnb.experiments.text_runs import TextRun, perform_text
from topicnb.loading import load
from topicnb.topics.base import TopicModel
from topicnb.topics.bat import BAT
from topicnb.topics.bat_plus import BATPlus
from topicnb.topics.gaussian_bat import GaussianBAT

CHECKPOINTS = Path(__file__).parent / "checkpoints"
RECIPES: dict[str, Callable[[], TopicModel]] = {
    "bat-sotu": partial(BAT, n_iterations=5000, random_state=0),
    "gaussian-bat-sotu": partial(GaussianBAT, random_state=0),
    "batplus-sotu": partial(BATPlus, random_state=0),
}
WRITERS = {
    "tatgm-sotu": TextRun("TATGM", "sotu", seed=0),
    "tatgm-questions": TextRun("TATGM", "questions", seed=0, n_topics=24),
}
TERMS = {
    "sotu": "Trained on US government speeches, which are in the public "
    "domain, as transcribed by the American Presidency Project.",
    "questions": "Trained on titles by Stack Exchange's users, collected by "
    "Geigle et al. 2021, under CC BY-SA. Use these weights on those terms.",
}


def pretrained(name: str) -> Any:
    """Load a model that ships with the package. None needs a network.

    Args:
        name: "bat-sotu", "gaussian-bat-sotu" or "batplus-sotu", fitted on
            `load_corpus("sotu").train` with seed 0 and default settings.
            Or "tatgm-sotu" or "tatgm-questions"; see `model_card`.
    """
    check_choice("name", name, [*RECIPES, *WRITERS])
    return load(CHECKPOINTS / f"{name}.safetensors")


def model_card(name: str) -> dict[str, Any]:
    """Return a pretrained TATGM's corpus, terms, settings and test scores."""
    check_choice("name", name, WRITERS)
    return json.loads((CHECKPOINTS / f"{name}.json").read_bytes())


def train_checkpoints(folder: Path) -> int:
    """Train the checkpoints not yet in `folder`, and return their number."""
    paths = [folder / f"{name}.safetensors" for name in [*RECIPES, *WRITERS]]
    todo = [path for path in paths if not path.exists()]
    for path in todo:
        _train(path)
    return len(todo)


def _train(path: Path) -> None:
    if run := WRITERS.get(path.stem):
        writer = run.build()
        card = perform_text(run, writer) | {"terms": TERMS[run.corpus]}
        store(card, path.with_suffix(".json"))
        writer.save(path)
    else:
        model = RECIPES[path.stem]()
        fit_to_the_end(model, load_corpus("sotu").train.texts)
        model.save(path)
