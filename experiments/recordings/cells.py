"""What the text of a table's cells stands for."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import Unreadable

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]  # numbers of rows in the file
Cells = NDArray[np.object_]  # strings

MISSING = ["", "na", "n/a", "#n/a", "null", "none"]


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return "_" not in text  # Python alone reads 1_0 as ten.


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
        if "_" not in "".join(self.cells.ravel()):  # as in `is_number`, but for the whole block at once
            with suppress(ValueError):
                return self.cells.astype(np.float64)
        cells = np.where(np.vectorize(is_missing)(self.cells), "nan", self.cells)
        text = ~np.vectorize(is_number)(cells)
        commas = np.zeros_like(text)
        commas[text] = [is_number(cell.replace(",", "")) for cell in cells[text]]
        self.refuse(
            commas, "has a comma that is not the file's decimal mark; use one mark, and no thousands separators"
        )
        self.refuse(text, "is not a number; correct it or delete the row")
        return cells.astype(np.float64)
