"""From a column of years or dates to the period that each falls in."""

import numpy as np
import pandas as pd

from topicnb.checks import check_choice, check_number

TIME = r"[ T]\d\d?:\d\d.*"  # with any offset: a day is that of its own place
SPELLINGS = (
    "%Y %m %d", "%Y %m", "%d %m %Y", "%m %d %Y",
    "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y",
)  # fmt: skip
DAYS = {"D": 1, "W": 7, "M": 30, "Q": 91, "Y": 365}


def periods(column: pd.Series, step: float | str | None) -> pd.Series:
    """Each value's period, by its start. None gives up to about 40 periods."""
    if column.isna().all():
        raise ValueError(f"The column {column.name!r} is empty.")
    if not pd.api.types.is_datetime64_any_dtype(column):
        numbers = pd.to_numeric(column, errors="coerce")
        if numbers.count() == column.count():
            return _of_numbers(numbers.astype(float), step)
    dates = _dates(column)
    span = (dates.max() - dates.min()).days
    step = step or next((s for s, n in DAYS.items() if span / n <= 40), "Y")
    check_choice("For dates, step", step, DAYS)
    return dates.dt.to_period(step).dt.start_time.rename(column.name)


def _of_numbers(numbers: pd.Series, step: float | str | None) -> pd.Series:
    if step is None:
        if numbers.nunique() <= 40:
            return numbers
        least = (numbers.max() - numbers.min()) / 40
        steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
        step = float(steps[steps >= least][0])
    check_number("For numbers, step", step)
    return numbers // step * step


def _dates(column: pd.Series) -> pd.Series:
    """Read dates only if the whole column leaves no doubt."""
    days = column.astype("string").str.replace(TIME, "", regex=True)
    days = days.str.replace(r"[-/., ]+", " ", regex=True).str.strip()
    tries = [
        pd.to_datetime(days, format=f, errors="coerce") for f in SPELLINGS
    ]
    best = max(tries, key=pd.Series.count)
    rivals = [t for t in tries if t.count() == best.count()]
    doubtful = best.isna() | np.any([t != best for t in rivals], axis=0)
    if len(bad := column[doubtful & column.notna()]):
        raise ValueError(
            f"{column.name!r} holds {bad.iloc[0]!r} in row {bad.index[0]}, "
            "which is no date, or could be two. Convert that column of "
            "corpus.table with pandas.to_datetime, giving format or dayfirst."
        )
    return best
