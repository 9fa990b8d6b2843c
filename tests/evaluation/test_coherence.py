from math import hypot, log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topicnb as tn
from topicnb.evaluation.coherence import WINDOWS, UnknownWordWarning

TINY = [list("axab"), list("xxx"), list("xxx")]
documents = st.lists(st.lists(st.sampled_from("abcx"), max_size=15)).filter(
    any
)


@pytest.mark.parametrize(
    ("measure", "window", "expected"),
    [
        # Four windows of 3: a is in two, b in one, and both in one.
        ("npmi", 3, 0.5),
        ("uci", 3, log(2)),
        ("umass", 3, log(1 / 2)),
        ("c_p", 3, 1),
        ("c_v", 3, 1.5 / hypot(1, 0.5) / 2**0.5),
        ("npmi", "document", 1),
        # With overhang, 6 + 5 + 5 windows: a in five, b in three, both in two.
        ("npmi_lau", 3, log(2 * 16 / 15) / log(16 / 2)),
        # Within 1 token: N is 10, a occurs twice, b once, and the pair once.
        ("c_a", 1, 2 * log(5, 10) / (1 + log(5, 10) ** 2)),
    ],
)
def test_by_hand(measure, window, expected):
    score = tn.coherence([["a", "b"]], TINY, measure, window=window)
    assert score == pytest.approx([expected])


@given(documents, st.integers(1, 6), st.booleans())
def test_windows_against_brute_force(corpus, size, overhang):
    pad = [""] * (size - 1) * overhang
    padded = [pad + d + pad for d in corpus if d or overhang]
    windows = [
        d[i : i + size]
        for d in padded
        for i in range(max(1, len(d) - size + 1))
    ]
    expected = [
        [sum(u in w and v in w for w in windows) for v in "abca"]
        for u in "abca"
    ]
    counts, N = tn.Reference(corpus).count_windows("abca", size, overhang)
    assert (counts.tolist(), N) == (expected, len(windows))


@given(documents)
def test_context_against_brute_force(corpus):
    pairs = sum(
        d[p] == "a" and d[q] == "b" and abs(p - q) <= 5
        for d in corpus
        for p, q in np.ndindex(len(d), len(d))
    )
    counts, _ = tn.Reference(corpus).count_context("ab")
    assert counts[0, 1] == pairs


def test_words_that_never_meet_and_the_minimum_count():
    apart = [["a"], ["b"], []]
    expected = log(1e-12 / 0.25) / -log(1e-12)
    assert tn.coherence([["a", "b"]], apart) == pytest.approx([expected])
    assert tn.coherence([["a", "b"]], apart, "npmi_lau") == [0]
    assert tn.coherence([["a", "b"]], TINY, min_count=2) == [0]


@pytest.mark.parametrize("measure", WINDOWS)
def test_unknown_words_are_reported_and_topics_are_independent(measure):
    with pytest.warns(UnknownWordWarning, match="1 of the topics' 3.*'q'"):
        both = tn.coherence([["a", "q"], ["a", "b"]], TINY, measure)
    assert np.isfinite(both).all()
    assert both[1] == tn.coherence([["a", "b"]], TINY, measure)[0]


def test_strings_are_refused():
    with pytest.raises(TypeError, match="lists of tokens"):
        tn.coherence([["a", "b"]], ["a b"])
    with pytest.raises(ValueError, match=r"\[words\]"):
        tn.coherence(["navy", "ship"], TINY)


def test_diversity():
    assert tn.diversity([["a", "b"], ["b", "c"]]) == 0.75
