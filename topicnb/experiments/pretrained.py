"""Models trained on the built-in corpus, which ship with the package."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from topicnb.checks import check_choice
from topicnb.data.named import load_corpus
from topicnb.experiments.runs import fit_to_the_end
from topicnb.topics.base import TopicModel
from topicnb.topics.bat import BAT
from topicnb.topics.bat_plus import BATPlus
from topicnb.topics.gaussian_bat import GaussianBAT
from topicnb.topics.models import load

CHECKPOINTS = Path(__file__).parent / "checkpoints"
RECIPES: dict[str, Callable[[], TopicModel]] = {
    "bat-sotu": partial(BAT, random_state=0),
    "gaussian-bat-sotu": partial(GaussianBAT, random_state=0),
    "batplus-sotu": partial(BATPlus, random_state=0),
}


def pretrained(name: str) -> TopicModel:
    """Load "bat-sotu", "gaussian-bat-sotu" or "batplus-sotu".

    Each was fitted on `load_corpus("sotu").train`, with 20 topics, seed 0
    and default settings. None needs a network.
    """
    check_choice("name", name, RECIPES)
    return load(CHECKPOINTS / f"{name}.safetensors")


def train_checkpoints(folder: Path) -> int:
    """Train the checkpoints not yet in `folder`, and return their number."""
    paths = {name: folder / f"{name}.safetensors" for name in RECIPES}
    todo = [name for name, path in paths.items() if not path.exists()]
    for name in todo:
        texts = load_corpus("sotu").train.texts
        fit_to_the_end(RECIPES[name](), texts).save(paths[name])
    return len(todo)
