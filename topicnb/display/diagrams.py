"""The models' architectures, drawn in code so that they work anywhere."""

from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text

from topicnb.display.style import BLUE, GREEN, GREY, ORANGE

Box = tuple[float, float, str, str]  # x, y, text, colour


def bat() -> Figure:
    """BAT: two ways to make a pair, and a critic that compares them."""
    boxes: dict[str, Box] = {
        "d_r": (0.9, 3, "real document\n$d_r$", GREY),
        "E": (3, 3, "Encoder $E$\n$V \\to S \\to K$", BLUE),
        "theta_r": (5, 3, "its mixture\n$\\theta_r$", GREY),
        "p_r": (7, 3, "real pair\n$[\\theta_r; d_r]$", GREY),
        "theta_f": (0.9, 1, "Dirichlet draw\n$\\theta_f$", GREY),
        "G": (3, 1, "Generator $G$\n$K \\to S \\to V$", ORANGE),
        "d_f": (5, 1, "its document\n$d_f$", GREY),
        "p_f": (7, 1, "fake pair\n$[\\theta_f; d_f]$", GREY),
        "D": (8.9, 2, "Critic $D$\n$K{+}V \\to S \\to 1$", GREEN),
    }
    paths = ["d_r E theta_r p_r D", "theta_f G d_f p_f D"]
    return _draw(
        boxes, paths, arcs=[("d_r", "p_r", -1), ("theta_f", "p_f", 1)]
    )


def gaussian_generator() -> Figure:
    """Gaussian-BAT's generator: Gaussians, then topics, then a document."""
    boxes: dict[str, Box] = {
        "N": (1.1, 3.2, "$K$ Gaussians, learned\n$\\mu_k, \\Sigma_k$", ORANGE),
        "e": (1.1, 1.9, "$V$ word vectors, fixed\n$e_v$", GREY),
        "p": (4, 2.55, "density at\neach word (Eq. 8)", GREY),
        "phi": (6.5, 2.55, "topics $\\phi$\n$K \\times V$ (Eq. 9)", GREY),
        "theta": (6.5, 1, "Dirichlet draw\n$\\theta_f$", GREY),
        "d": (8.9, 1.8, "fake document\n$d_f$ (Eq. 10)", GREY),
    }
    return _draw(boxes, ["N p phi d", "e p", "theta d"], arcs=[])


def _draw(
    boxes: dict[str, Box], paths: list[str], arcs: list[tuple[str, str, int]]
) -> Figure:
    figure, ax = plt.subplots(figsize=(7.5, 3.2))
    ax.set(xlim=(-0.3, 10.1), ylim=(-0.2, 4.2) if arcs else (0.4, 3.8))
    ax.set_axis_off()
    drawn = {}
    for name, (x, y, text, color) in boxes.items():
        face = to_rgba(color, 0.06 if color == GREY else 0.25)
        frame = {"boxstyle": "round,pad=0.45", "fc": face, "ec": color}
        drawn[name] = ax.text(
            x, y, text, ha="center", va="center", size=10, bbox=frame
        )
    links = [(a, b, 0) for path in paths for a, b in pairwise(path.split())]
    for a, b, bend in links + arcs:
        _arrow(ax, drawn[a], drawn[b], bend)
    return figure


def _arrow(ax: Axes, start: Text, end: Text, bend: int) -> None:
    style = {
        "arrowstyle": "-|>",
        "color": GREY,
        "patchA": start.get_bbox_patch(),
        "patchB": end.get_bbox_patch(),
        "connectionstyle": f"arc3,rad={0.33 * bend}",
    }
    ax.annotate("", end.get_position(), start.get_position(), arrowprops=style)
