"""Choose the words that a model sees, and count them."""

from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from topicnb.checks import MOST_WORDS, check_count, check_number
from topicnb.text import tokens
from topicnb.text.phrases import find_phrases, joiner
from topicnb.text.tfidf import inverse_document_frequency
from topicnb.text.tokens import Document, as_documents

Tokenizer = Callable[[str], Iterable[str]]


class Vocabulary(TransformerMixin, BaseEstimator):
    """The words worth modelling, chosen from the training documents.

    Args:
        max_words: Keep this many words, those in the most documents.
            None keeps all that pass the other filters.
        min_docs: Drop words found in fewer documents than this.
        max_share: Drop words found in more than this share of documents;
            1 and 1.0 both mean all of them. None means 0.2, unless under
            2,000 words pass the other filters: then the most common words
            are probably the themes themselves, and all are kept.
        stop_words: A language, such as "german"; your own collection of
            words; or None.
        min_length: Drop shorter words, in alphabets with upper and lower
            case. It does not apply to ready tokens or to `tokenizer`.
        tokenizer: A function from a text to its tokens, to use in place
            of `tokenize`. Its tokens are taken as they are.
        phrases: Whether to find phrases, such as "united_states", and count
            each as one word.

    Attributes:
        words: The chosen words, most widespread first.
        idf_: Each word's inverse document frequency.
        phrases_: The phrases that were found.
    """

    words: list[str]
    idf_: np.ndarray
    phrases_: Sequence[str] = ()

    def __init__(
        self,
        max_words: int | None = 2000,  # the paper has 1,995 on 20 Newsgroups
        *,
        min_docs: int = 5,
        max_share: float | None = None,
        stop_words: str | Collection[str] | None = "english",
        min_length: int = 3,
        tokenizer: Tokenizer | None = None,
        phrases: bool = False,
    ) -> None:
        self.max_words = max_words
        self.min_docs = min_docs
        self.max_share = max_share
        self.stop_words = stop_words
        self.min_length = min_length
        self.tokenizer = tokenizer
        self.phrases = phrases

    def fit(self, documents: Iterable[Document], y: object = None) -> Self:
        """Choose the words and measure their IDF."""
        self.fit_transform(documents)
        return self

    def fit_transform(
        self, documents: Iterable[Document], y: object = None
    ) -> sparse.csr_matrix:
        """Fit, and return the same documents' counts, in one reading."""
        self._check_settings()
        documents = as_documents(documents)
        if not documents:
            raise ValueError(
                "There are no documents to learn from. Pass a list with "
                "one string for each document."
            )
        if self.tokenizer is None:
            tokens.check_spaced([d for d in documents if isinstance(d, str)])
        self.phrases_ = []
        if self.phrases:
            words, stop = map(self._split, documents), self._stop_list()
            self.phrases_ = find_phrases(words, stop, self.min_docs)
        column: dict[str, int] = {}
        counts = _count(self.tokenize(documents), column, grow=True)
        n_docs = dict(zip(column, counts.getnnz(axis=0).tolist(), strict=True))
        self.words = self._choose(n_docs, len(documents))
        counts = counts[:, [column[word] for word in self.words]]
        self.idf_ = inverse_document_frequency(counts)
        return counts.sorted_indices()

    def transform(self, documents: Iterable[Document]) -> sparse.csr_matrix:
        """Count the chosen words: a sparse (documents, V) matrix."""
        check_is_fitted(self)
        column = {word: i for i, word in enumerate(self.words)}
        counts = _count(self.tokenize(documents), column, grow=False)
        return counts.sorted_indices()

    def tokenize(self, documents: Iterable[Document]) -> Iterator[list[str]]:
        """Yield each document's tokens, stop words and rare words too."""
        phrases = self.phrases_
        join = joiner(phrases, self._stop_list()) if phrases else None
        for document in as_documents(documents):
            words = self._split(document)
            words = join[words] if join else words
            if isinstance(document, str) and self.tokenizer is None:
                n = self.min_length
                words = [w for w in words if len(w) >= n or w == w.upper()]
            yield words

    def get_feature_names_out(self, _: object = None) -> np.ndarray:
        """Name the columns of `transform`, for scikit-learn."""
        return np.array(self.words, dtype=object)

    def _split(self, document: Document) -> list[str]:
        if isinstance(document, str):
            return list((self.tokenizer or tokens.tokenize)(document))
        return list(document)

    def _choose(self, n_docs: dict[str, int], total: int) -> list[str]:
        """Apply the filters in turn, naming the one that leaves nothing."""
        stop = self._stop_list()
        words = [word for word in n_docs if word not in stop]
        if not words:
            raise ValueError(
                f"These {total} documents hold no words but stop words and "
                "very short ones. Check that you passed the text, or set "
                "stop_words=None and lower min_length in Vocabulary."
            )
        words = [word for word in words if n_docs[word] >= self.min_docs]
        if not words:
            raise ValueError(
                f"No word occurs in {self.min_docs} of these {total} "
                "documents. Lower min_docs in Vocabulary, or add documents."
            )
        share = self.max_share or (0.2 if len(words) >= 2000 else 1.0)
        words = [word for word in words if n_docs[word] / total <= share]
        if not words:
            raise ValueError(
                f"Every remaining word occurs in over {share:.0%} of these "
                f"{total} documents. Raise max_share in Vocabulary."
            )
        words.sort(key=lambda word: (-n_docs[word], word))
        if len(words := words[: self.max_words]) > MOST_WORDS:
            raise ValueError(
                f"{len(words):,} words pass the filters, and the limit is "
                f"{MOST_WORDS:,}. Lower max_words or raise min_docs."
            )
        return words

    def _stop_list(self) -> set[str]:
        if isinstance(self.stop_words, str):
            return tokens.stop_words(self.stop_words)
        listed = [] if self.stop_words is None else list(self.stop_words)
        if self.tokenizer is None:  # so that "The" stops the token "the"
            listed += tokens.tokenize(" ".join(listed))
        return set(listed)

    def _check_settings(self) -> None:
        if self.max_words is not None:
            check_count("max_words", self.max_words)
        if self.max_share is not None:
            check_number("max_share", self.max_share, most=1)
        self._stop_list()  # an unknown language is refused before any reading
        check_count("min_docs", self.min_docs)
        check_count("min_length", self.min_length)


def _count(
    documents: Iterable[list[str]], column: dict[str, int], grow: bool
) -> sparse.csr_matrix:
    """Count tokens by `column`, to which `grow` adds the new ones."""
    values, columns, ends = array("i"), array("i"), [0]
    for document in documents:
        for word, n in Counter(document).items():
            if grow or word in column:
                columns.append(column.setdefault(word, len(column)))
                values.append(n)
        ends.append(len(values))
    shape = (len(ends) - 1, len(column))
    return sparse.csr_matrix((values, columns, ends), shape, dtype=np.int32)
