"""Whether another seed finds the same topics."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

Topics = Sequence[Sequence[str]]


def agreement(first: Topics, second: Topics) -> float:
    """The share of top words in common, under the best one-to-one match."""
    shared = np.array([[len({*a} & {*b}) for b in second] for a in first])
    best = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return float(best / max(sum(map(len, own)) for own in (first, second)))
