"""Try a reader's function, and say what is wrong with its answer."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from topicnb.checks import check_choice
from topicnb.display.exercises import EXERCISES, Exercise

CORRECT = "Correct."


def check(function: Callable[..., Any]) -> None:
    """Try a chapter's coding exercise, by its name, and print the verdict."""
    check_choice("The function's name", function.__name__, EXERCISES)
    exercise = EXERCISES[function.__name__]
    with np.errstate(all="ignore"):  # a NaN gets its own message
        result = function(*copy.deepcopy(exercise.arguments))
    print(verdict(result, exercise))


def verdict(result: Any, exercise: Exercise) -> str:
    """Name the first fault: of shape, size, a usual slip, sum or sign."""
    if result is None or result is ...:
        return "Not written yet: make the function return its answer."
    if isinstance(result, torch.Tensor):
        result = result.detach().cpu()
    try:
        found, answer = np.asarray(result, float), np.asarray(exercise.answer)
    except (TypeError, ValueError):
        return f"It needs a number or an array, and gives {result!r:.60}."
    shape = exercise.shape or answer.shape
    if found.shape != shape:
        wanted = f"the shape {shape}" if shape else "to be one number"
        return f"The result has the shape {found.shape}. It needs {wanted}."
    if not np.isfinite(found).all():
        return "It holds NaN or infinity. Look for a 0 under a / or in a log."

    def gives(values: Any) -> bool:
        summary = exercise.summary(found)
        return np.allclose(summary, values, 0, exercise.tolerance)

    for advice, values in exercise.slips.items():
        if gives(values):
            return f"Not yet. {advice}"
    if gives(-answer):
        return "The sign is wrong."
    if exercise.sums_to_one:
        sums = np.atleast_2d(found).sum(axis=1)
        if len(off := sums[~np.isclose(sums, 1) & (sums != 0)]):
            return f"Shares must add up to 1, and these make {off[0]:.3g}."
    if gives(answer):
        return CORRECT
    yours = np.round(exercise.summary(found), 3)
    return f"Not yet. You get\n{yours}\nand by hand it is\n{answer.round(3)}"
