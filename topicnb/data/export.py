"""Tables as CSV or Excel files in which text stays text."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from topicnb.files import FilePath, replacing

FORMULA = re.compile(r"(?![-+][0-9.,]*\Z)\s*[-+=@]")
EXCEL_CELL, EXCEL_ROWS = 32_767, 1_048_575  # characters; rows below a header


def write_tables(tables: Mapping[str, pd.DataFrame], path: FilePath) -> None:
    """Write a workbook with a sheet for each, or one table as CSV."""
    suffix = Path(path).suffix.lower()
    allowed = [".xlsx", ".csv"] if len(tables) == 1 else [".xlsx"]
    if suffix not in allowed:
        raise ValueError(f"{path} must end in {' or '.join(allowed)}.")
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _workbook(tables, scratch)
        else:
            (table,) = tables.values()
            safe = table.astype(object).map(_defuse).rename(columns=_defuse)
            # The byte-order mark tells Excel that the accents are UTF-8.
            safe.to_csv(
                scratch, index=False, encoding="utf-8-sig",
                lineterminator="\r\n",
            )  # fmt: skip


def _defuse(cell: object) -> object:
    """CSV has no types, so only an apostrophe stops "=..." from running."""
    if isinstance(cell, str) and FORMULA.match(cell):
        return "'" + cell
    return pd.NA if cell is None else cell


def _workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    options = {"default_date_format": "yyyy-mm-dd hh:mm", "constant_memory": 1}
    with xlsxwriter.Workbook(path, options) as book:
        for title, table in tables.items():
            if len(table) > EXCEL_ROWS:
                raise ValueError(
                    f"A sheet holds {EXCEL_ROWS:,} rows, and there are "
                    f"{len(table):,}. Export to .csv, which has no limit."
                )
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            rows = [table.columns, *table.astype(object).to_numpy()]
            for i, row in enumerate(rows):
                for j, cell in enumerate(map(_for_excel, row)):
                    if not isinstance(cell, str):
                        sheet.write(i, j, cell)
                    elif _write_text(sheet, i, j, cell):  # it would be cut
                        raise ValueError(
                            f"Row {i - 1} of {table.columns[j]!r} has "
                            f"{len(cell):,} characters, and Excel's cells "
                            f"hold {EXCEL_CELL:,}. Export to .csv instead."
                        )


def _write_text(sheet: Worksheet, i: int, j: int, text: str) -> int:
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        return sheet.write_rich_string(i, j, "<", "r", text[2:])
    return sheet.write_string(i, j, text)


def _for_excel(cell: object) -> object:
    """Anything that Excel would round or cannot hold is spelled out."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return None
    if isinstance(cell, int | float) and abs(cell) < 1e15:
        return cell
    if isinstance(cell, pd.Timestamp) and not cell.tz and cell.year > 1900:
        return cell.to_pydatetime()
    return str(cell)
