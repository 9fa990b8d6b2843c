"""Words that keep company so often that they count as one, through gensim."""

from collections.abc import Collection, Iterable
from string import ascii_lowercase

from gensim.models.phrases import FrozenPhrases, Phrases


def find_phrases(
    documents: Iterable[list[str]], stop_words: Collection[str], min_count: int
) -> list[str]:
    """Return phrases such as "united_states" and "secretary_of_the_navy".

    Two words make one if their NPMI as neighbours is over a half. Stop words
    may stand between them.
    """
    counts = Phrases(
        documents, min_count, threshold=0.5, scoring="npmi",
        connector_words=_connectors(stop_words),
    )  # fmt: skip
    return sorted(counts.export_phrases())


def joiner(
    phrases: Iterable[str], stop_words: Collection[str]
) -> FrozenPhrases:
    """`joiner[tokens]` is those tokens, with each phrase as one."""
    connectors = _connectors(stop_words)
    frozen = Phrases(threshold=0.5, connector_words=connectors).freeze()
    frozen.phrasegrams = dict.fromkeys(phrases, 1.0)
    return frozen


def _connectors(stop_words: Collection[str]) -> frozenset[str]:
    """No phrase ends in one of these, so "nation's" is not "nation_s"."""
    return frozenset([*stop_words, *ascii_lowercase])
