"""A vector for every word of a vocabulary."""

import unicodedata
import warnings
from collections.abc import Iterable

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

LEAST_COVERAGE = 0.7


def train_vectors(
    documents: Iterable[list[str]], words: list[str], seed: int = 0
) -> KeyedVectors:
    """Train 100-dimensional skip-gram vectors for `words` on a corpus."""
    known = {word: word for word in words}  # one string in memory a word
    pieces = []
    for document in documents:
        kept = [known[word] for word in document if word in known]
        step = MAX_WORDS_IN_BATCH  # gensim would ignore the rest
        pieces += [kept[i : i + step] for i in range(0, len(kept), step)]
    n_tokens = sum(map(len, pieces))
    model = Word2Vec(
        pieces,
        vector_size=100,
        sg=1,
        min_count=1,
        epochs=int(np.clip(3e6 / n_tokens, 2, 50)),  # more for a small corpus
        workers=1,  # more would make the result differ from run to run
        seed=seed,
    )
    return model.wv


def look_up(
    words: list[str], table: KeyedVectors, rng: np.random.Generator
) -> np.ndarray:
    """Return the words' vectors, (V, E), drawing the few that are absent."""
    keys = [next((s for s in _spellings(w) if s in table), "") for w in words]
    missing = [word for word, key in zip(words, keys, strict=True) if not key]
    coverage = 1 - len(missing) / len(words)
    summary = (
        f"The word vectors cover {coverage:.1%} of the vocabulary; they lack "
        f"{len(missing)} of {len(words)} words, such as {missing[:5]}."
    )
    if coverage < LEAST_COVERAGE:
        raise ValueError(
            f"{summary} Are they for another language? Pass vectors that "
            "suit this corpus, or embeddings=None to train some on it."
        )
    found = table[[key for key in keys if key]].astype(np.float64)
    if not np.isfinite(found).all() or not np.ptp(found, axis=0).any():
        raise ValueError(
            "The word vectors are all the same, or hold NaN or infinity. "
            "Pass others, or embeddings=None to train some on this corpus."
        )
    if missing:
        warnings.warn(f"{summary} Each gets a random vector.", stacklevel=2)
    shape = (len(words), table.vector_size)
    vectors = rng.normal(found.mean(axis=0), found.std(axis=0), shape)
    vectors[[bool(key) for key in keys]] = found
    return vectors.astype(np.float32)


def _spellings(word: str) -> list[str]:
    """Our tokens are lower-cased and composed; a file's need not be."""
    cased = [word, word.lower(), word.capitalize(), word.upper()]
    return cased + [unicodedata.normalize("NFD", form) for form in cased]
