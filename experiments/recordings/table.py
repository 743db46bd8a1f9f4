"""From a CSV file to the cells of the wanted columns, and from cells to numbers."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import Layout
from .errors import Unreadable
from .header import ENCODING, Header, find_header, is_number

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]  # numbers of rows in the file
Cells = NDArray[np.object_]  # strings

MAX_BYTES = 10**9
BLOCK_ROWS = 20_000  # text takes far more memory than numbers, so only this much is held at once
MISSING = ["", "na", "n/a", "#n/a", "null", "none"]
TOO_LONG = "has more cells than the header; remove them, and write decimal points, not decimal commas"


class Block(NamedTuple):
    """Consecutive rows of the wanted columns, as text."""

    labels: list[str]
    rows: Rows
    cells: Cells

    def refuse(self, where: NDArray[np.bool_], problem: str) -> None:
        """Raise for the first cell that `where` marks, if there is one."""
        if where.any():
            i, j = np.argwhere(where)[0]
            raise Unreadable(f"row {self.rows[i]}, column {self.labels[j]!r}: {self.cells[i, j][:40]!r} {problem}")

    def numbers(self) -> Floats:
        """Return the cells as floats, with NaN where a value is missing."""
        try:
            return self.cells.astype(np.float64)
        except ValueError:
            missing = np.vectorize(lambda cell: cell.strip().lower() in MISSING)(self.cells)
            cells = np.where(missing, "nan", self.cells)
        text = ~np.vectorize(is_number)(cells)
        commas = np.zeros_like(text)
        commas[text] = [is_number(cell.replace(",", "")) for cell in cells[text]]
        self.refuse(commas, "has a comma; write decimal points, not decimal commas or thousands separators")
        self.refuse(text, "is not a number; correct it or delete the row")
        return cells.astype(np.float64)


def read_blocks(path: Path, layout: Layout) -> Iterator[Block]:
    """Yield every row below the header that isn't empty."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise Unreadable(f"{size:,} bytes is over the limit of {MAX_BYTES:,}; cut it into shorter recordings")
    if not path.is_file():
        raise Unreadable("not a regular file; give the path of a CSV file")
    header = find_header(path, layout)
    try:
        with pd.read_csv(
            path,
            sep=None,
            engine="python",
            encoding=ENCODING,
            encoding_errors="replace",  # harmless in a title or a note, and refused in a number
            skiprows=header.row - 1,
            names=range(header.max_cells + 1),  # one spare, for a separator at the end of each row
            dtype=object,
            na_filter=False,  # so that an empty cell is "", and a cell that isn't there is None
            skipinitialspace=True,
            skip_blank_lines=False,  # keeps the count of rows
            chunksize=BLOCK_ROWS,
        ) as reader:
            labels = header.labels(list(reader.get_chunk(1).iloc[0].dropna()))
            wanted = layout.locate(labels)
            for chunk in reader:
                rows, cells = whole_rows(header.row + chunk.index.to_numpy(), chunk.to_numpy(), len(labels))
                if rows.size:
                    yield Block([labels[i] for i in wanted], rows, cells[:, wanted])
    except (pd.errors.ParserError, csv.Error) as error:
        raise Unreadable(explain(error, path, header)) from None


def whole_rows(rows: Rows, cells: Cells, width: int) -> tuple[Rows, Cells]:
    """Drop the empty rows, and refuse any other that doesn't have `width` cells."""
    used = [any(cell and not cell.isspace() for cell in row) for row in cells]
    rows, cells = rows[used], cells[used]
    if (short := pd.isna(cells[:, width - 1])).any():
        raise Unreadable(f"row {rows[short][0]} is cut short of {width} cells; complete or delete it")
    if (long := cells[:, width:].astype(bool).any(axis=1)).any():
        raise Unreadable(f"row {rows[long][0]} {TOO_LONG}")
    return rows, cells


def explain(error: Exception, path: Path, header: Header) -> str:
    """Restate the parser's complaint with a row and a remedy."""
    if long := re.search(r"fields in line (\d+)", str(error)):
        return f"row {long[1]} {TOO_LONG}"
    with path.open(encoding=ENCODING, errors="replace") as file:
        for row, line in enumerate(file, 1):
            if row >= header.row and line.count('"') % 2:
                return f"row {row} has an unmatched quote; close or remove it"
    return f"the table at row {header.row} can't be split into cells ({error}); save it again as plain CSV"
