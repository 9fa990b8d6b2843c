"""Every topic model by name, and the function that loads any of them."""

from topicnb.files import FilePath
from topicnb.text.vocabulary import Tokenizer
from topicnb.topics import saving
from topicnb.topics.base import TopicModel
from topicnb.topics.bat import BAT
from topicnb.topics.bat_plus import BATPlus
from topicnb.topics.gaussian_bat import GaussianBAT
from topicnb.topics.lda import LDA
from topicnb.topics.nmf import NMF

MODELS: dict[str, type[TopicModel]] = {
    model.__name__: model for model in (LDA, NMF, BAT, GaussianBAT, BATPlus)
}


def load(path: FilePath, *, tokenizer: Tokenizer | None = None) -> TopicModel:
    """Open a model that `save` wrote, on the CPU.

    Args:
        path: The safetensors file.
        tokenizer: The function that the model's `Vocabulary` was given, if
            any. Code is never saved, so it must be passed again.
    """
    return saving.load(path, MODELS, tokenizer)
