"""The function that opens any saved model."""

from typing import Any

from topicnb.files import FilePath
from topicnb.generation.models import LANGUAGE_MODELS
from topicnb.text.vocabulary import Tokenizer
from topicnb.topics import saving
from topicnb.topics.models import MODELS


def load(path: FilePath, *, tokenizer: Tokenizer | None = None) -> Any:
    """Open a model that `save` wrote, on the CPU.

    Args:
        path: The safetensors file.
        tokenizer: The function that the model's `Vocabulary` was given, if
            any. Code is never saved, so it must be passed again.
    """
    return saving.load(path, {**MODELS, **LANGUAGE_MODELS}, tokenizer)
