"""Pictures and tables of topics."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from topicnb.display.style import PALETTE


def topic_table(topics: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Lay out `model.top_words()`, a row a topic."""
    table = pd.DataFrame({"top words": [" ".join(t) for t in topics]})
    return table.rename_axis(columns="topic")


def topic_bars(
    phi: np.ndarray, words: Sequence[str], topics: Sequence[int], n: int = 8
) -> Figure:
    """Draw some topics' `n` likeliest words as bars, on one scale."""
    figure, axes = plt.subplots(
        1, len(topics), sharex=True, squeeze=False, figsize=(7.5, 1 + n / 4)
    )
    for i, (ax, k) in enumerate(zip(axes[0], topics, strict=True)):
        top = np.argsort(-phi[k], kind="stable")[:n]
        ax.barh(range(len(top)), phi[k, top], color=PALETTE[i % len(PALETTE)])
        ax.set_yticks(
            range(len(top)), [words[v] for v in top], parse_math=False
        )
        ax.xaxis.set_major_locator(MaxNLocator(2))
        ax.set(title=f"topic {k}", xlabel="probability")
        ax.invert_yaxis()
    return figure


def ellipse(
    ax: Axes, mean: np.ndarray, covariance: np.ndarray, color: str
) -> None:
    """Draw a 2-D Gaussian as its mean and its one-deviation contour."""
    variances, axes = np.linalg.eigh(covariance)
    width, height = 2 * np.sqrt(variances)
    angle = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
    for style in ({"alpha": 0.12}, {"fill": False, "linewidth": 2}):
        patch = Ellipse((mean[0], mean[1]), width, height, angle=angle)
        ax.add_patch(patch).set(color=color, **style)
    ax.plot(*mean, "+", color=color, markersize=12, markeredgewidth=2)


def label_points(
    ax: Axes, points: np.ndarray, labels: Sequence[str], color: str = "black"
) -> None:
    """Write each label beside its point, unless it would cover other text."""
    ax.figure.canvas.draw()  # settle the layout, so that sizes are final
    taken = [text.get_window_extent() for text in ax.texts]
    for point, label in zip(points, labels, strict=True):
        text = ax.annotate(
            label, point, (3, 3), textcoords="offset points",
            color=color, parse_math=False, in_layout=False,
        )  # fmt: skip
        box = text.get_window_extent()
        if box.count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)
