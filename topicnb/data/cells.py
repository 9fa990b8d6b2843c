"""The rows and header of a CSV or Excel file, as people really save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import python_calamine

from topicnb.text.tokens import fold

Row = list[Any]
SEPARATORS = (",", ";", "\t", "|")
TOP = 30  # the header is among this many first rows
NO_SEPARATOR = "\x1f"


def key(name: object) -> str:
    """A column's name, whatever its capitals and spaces."""
    return " ".join(fold(str(name)).split())


def from_delimited(
    content: str, column: str, sep: str | None, name: str
) -> pd.DataFrame:
    """Parse CSV, with the separator and header row that reveal `column`."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        tops = {
            s: [row for _, row in islice(_parse(content, s), TOP)]
            for s in ([sep] if sep else SEPARATORS)
        }
        found = {s: _header(top, column) for s, top in tops.items()}
        widths = {s: _width(tops[s][i]) for s, i in found.items() if i >= 0}
        if not widths:
            raise _no_column(name, column, sum(tops.values(), []))
        best = max(widths, key=widths.__getitem__)
        if len(tops[best][found[best]]) == 1 and not sep:
            best = NO_SEPARATOR  # with one column, a comma is only a comma
            found[best] = found[","]
        rows = _records(content, best, found[best], name)
    finally:
        csv.field_size_limit(limit)
    return _frame(rows)


def from_workbook(path: Path, column: str, sheet: str | None) -> pd.DataFrame:
    """Read the one sheet whose header has `column`."""
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=object, na_filter=False,
            engine="calamine",
        )  # fmt: skip
    except python_calamine.CalamineError as error:
        raise ValueError(
            f"{path} is damaged, locked with a password, or no workbook "
            f"({error}). Save it again as .xlsx."
        ) from error
    grids = {
        title: cells.fillna("").to_numpy().tolist()
        for title, cells in sheets.items()
        if sheet is None or key(title) == key(sheet)
    }
    if not grids:
        raise ValueError(f"{path} has no sheet {sheet!r}: only {[*sheets]}.")
    found = {
        t: i for t in grids if (i := _header(grids[t][:TOP], column)) >= 0
    }
    if not found:
        tops = [row for grid in grids.values() for row in grid[:TOP]]
        raise _no_column(str(path), column, tops)
    if len(found) > 1:
        raise ValueError(
            f"The sheets {[*found]} of {path} all have a column {column!r}. "
            "Choose one with sheet=."
        )
    ((title, start),) = found.items()
    return _frame([row for row in grids[title][start:] if _width(row)])


def typed(cells: pd.Series) -> pd.Series:
    """Make numbers of a column only if that loses nothing: "007" is text."""
    values = [x.strip() if isinstance(x, str) else x for x in cells]
    column = pd.Series([None if x == "" else x for x in values], dtype=object)
    spelled = column.dropna().map(str)
    whole = r"0|-?[1-9][0-9]{0,14}"
    if all(re.fullmatch(whole, x) for x in spelled):
        return column.map(int, na_action="ignore").astype("Int64")
    if all(
        re.fullmatch(whole, x)
        or (re.fullmatch(r"-?[0-9]+\.[0-9]+", x) and repr(float(x)) == x)
        for x in spelled
    ):
        return column.astype(float)
    return column.infer_objects()


def _parse(
    content: str, sep: str, **dialect: Any
) -> Iterator[tuple[int, Row]]:
    """Yield each row that is not blank, with the number of its last line."""
    lines = io.StringIO(content, newline="")
    rows = csv.reader(lines, delimiter=sep, skipinitialspace=True, **dialect)
    for row in rows:
        if _width(row) or (row == [""] and sep == NO_SEPARATOR):
            yield rows.line_num, row


def _records(content: str, sep: str, start: int, name: str) -> list[Row]:
    """The header and the rows below it."""
    rows: list[tuple[int, Row]] = []
    fault = None
    try:
        rows.extend(islice(_parse(content, sep, strict=True), start, None))
    except csv.Error as error:
        fault = error
    if fault or sep == "\t":
        # Some programs never quote, and then a quotation mark is just text.
        plain = [*_parse(content, sep, quoting=csv.QUOTE_NONE)][start:]
        regular = len({len(row) for _, row in plain}) == 1
        if regular and len(plain) != len(rows):
            rows, fault = plain, None
    if fault:
        raise ValueError(
            f"{name} has a stray quotation mark after line "
            f"{rows[-1][0] if rows else 0} ({fault}). Put that cell in "
            'quotes, and double each " inside it.'
        )
    header = rows[0][1]
    for line, row in rows:
        if _width(row[len(header) :]):
            raise ValueError(
                f"{name}, line {line}, has {len(row)} cells, and the header "
                f"{len(header)}. Put quotes round any cell that holds "
                f"{sep!r}, or pass the right separator as sep=."
            )
    return [(row + [""] * len(header))[: len(header)] for _, row in rows]


def _header(top: list[Row], column: str) -> int:
    """The fullest row that names the column, so never a title; else -1."""
    naming = [i for i, row in enumerate(top) if key(column) in map(key, row)]
    if not naming:
        return -1
    titles = [i for i in naming if _width(top[i]) == 1]
    return min({*naming} - {*titles} or titles)


def _frame(rows: list[Row]) -> pd.DataFrame:
    """Name the columns, and leave out those with no name and no content."""
    table = pd.DataFrame(rows[1:], columns=range(len(rows[0])), dtype=object)
    names = {
        i: str(name).strip() or f"column {i + 1}"
        for i, name in enumerate(rows[0])
        if _width([name]) or _width(table[i].tolist())
    }
    return table[[*names]].set_axis([*names.values()], axis=1)


def _width(row: Row) -> int:
    return sum(bool(str(cell).strip()) for cell in row)


def _no_column(name: str, column: str, rows: list[Row]) -> ValueError:
    usual = Counter(n for n in map(_width, rows) if n > 1).most_common(1)
    width = usual[0][0] if usual else 1
    header = next((row for row in rows if _width(row) == width), [])
    return ValueError(
        f"{name} has no column {column!r}; its header seems to be "
        f"{[str(cell)[:40] for cell in header[:30]]}. Pass text= with the "
        "name of the documents' column, or add a header row if there is none."
    )
