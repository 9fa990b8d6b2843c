"""Grolier and NYTimes, which are published as word counts, not as text.

Each document is spelled out, a word once for each time that it occurs.
Nothing can be learned from the order of those words.
"""

import csv
import gzip
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from topicnb.files import data_folder, download

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/bag-of-words"


def grolier() -> pd.DataFrame:
    """The encyclopedia: a line is `article,word,count,word,count,...`."""
    names = "grolier15276.csv", "grolier15276_words.txt"
    path, word_list = (data_folder() / name for name in names)
    if not (path.exists() and word_list.exists()):
        raise FileNotFoundError(
            f"Grolier must be fetched by hand. Save {' and '.join(names)}, "
            f"from https://cs.nyu.edu/~roweis/data.html, in {data_folder()}."
        )
    words, rows = _read_words(word_list), []
    with path.open(encoding="utf-8-sig", newline="") as lines:
        for number, fields in enumerate(csv.reader(lines), start=1):
            if not (filled := [field for field in fields if field.strip()]):
                continue
            try:
                article, *pairs = map(int, filled)
                rows.append((article, _spell(words, pairs[::2], pairs[1::2])))
            except ValueError as error:
                raise ValueError(
                    f"{path}, line {number}, should be an article's number "
                    f"and then pairs of word and count: {error}."
                ) from error
    if not rows:
        raise ValueError(f"{path} holds no articles. Fetch it again.")
    return pd.DataFrame(rows, columns=["id", "text"])


def nytimes() -> pd.DataFrame:
    """UCI's format: three totals, then `document word count` on each line."""
    names = "docword.nytimes.txt.gz", "vocab.nytimes.txt"
    path, word_list = (download(f"{UCI}/{n}", None, n) for n in names)
    words = _read_words(word_list)
    # Names such as zzz_al_gore can be in no reference, and so are dropped.
    kept = np.array([not word.startswith("zzz_") for word in words])
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as lines:
            D, V, N = (int(lines.readline()) for _ in range(3))
            table = pd.read_csv(lines, sep=r"\s+", header=None, dtype="int32")
        document, word, count = table.to_numpy().T
        if (len(words), len(table)) != (V, N):
            raise ValueError(
                f"it promises {V} words and {N} counts, and there are "
                f"{len(words)} and {len(table)}"
            )
        counts = sparse.csr_matrix(
            (count * kept[word - 1], (document - 1, word - 1)), (D, V)
        )
    except (ValueError, IndexError, EOFError, OSError, zlib.error) as error:
        raise ValueError(
            f"{path} is cut short or damaged, or does not go with "
            f"{word_list.name}: {error}. Remove both to fetch them again."
        ) from error
    texts = [_spell(words, row.indices + 1, row.data) for row in counts]
    return pd.DataFrame({"id": range(1, D + 1), "text": texts})


def _read_words(path: Path) -> np.ndarray:
    lines = path.read_text(encoding="utf-8-sig").rstrip().split("\n")
    return np.array([line.strip() for line in lines], dtype=object)


def _spell(
    words: np.ndarray, numbers: Iterable[int], counts: Iterable[int]
) -> str:
    """Write out one document, whose words are numbered from 1."""
    at, times = np.fromiter(numbers, int) - 1, np.fromiter(counts, int)
    if len(at) != len(times):
        raise ValueError("the last word has no count")
    if ((at < 0) | (at >= len(words))).any():
        raise ValueError(f"the word list numbers only 1 to {len(words)}")
    return " ".join(words[at].repeat(times))
