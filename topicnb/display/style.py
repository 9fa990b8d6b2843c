"""One look for every figure."""

import pandas as pd
import seaborn as sns

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"
PALETTE = [BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY]


def use_style() -> None:
    """Give matplotlib's figures and pandas's tables the book's look."""
    rc = {
        "figure.figsize": (7.5, 3.2),
        "figure.dpi": 110,
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
    sns.set_theme("notebook", "ticks", PALETTE, font_scale=0.9, rc=rc)
    pd.set_option("display.max_colwidth", 200, "display.precision", 3)
