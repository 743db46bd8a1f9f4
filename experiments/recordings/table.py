"""From a CSV file to the cells of the wanted columns, and from cells to numbers."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cells import is_missing, is_number
from .columns import Layout
from .errors import Unreadable
from .header import Header, find_header

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]  # numbers of rows in the file
Cells = NDArray[np.object_]  # strings

MAX_BYTES = 10**9
BLOCK_ROWS = 20_000  # text takes far more memory than numbers, so only this much is held at once
HEAD_CHARACTERS = 2**16  # the header is looked for in this much of the file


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
        self.refuse(commas, "has a comma; write decimal points, not decimal commas or thousands separators")
        self.refuse(text, "is not a number; correct it or delete the row")
        return cells.astype(np.float64)


def read_blocks(path: Path, layout: Layout) -> Iterator[Block]:
    """Yield every row below the header that isn't empty."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise Unreadable(f"{size:,} bytes is over the limit of {MAX_BYTES:,}; cut it into shorter recordings")
    if not path.is_file():
        raise Unreadable("not a regular file; give the path of a CSV file")
    # An undecodable character is harmless in a title or a note, and refused in a number.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = find_header(file.read(HEAD_CHARACTERS).split("\n"), layout)
        file.seek(0)
        samples = read_samples(islice(file, header.lines, None), header)
        while block := list(islice(samples, BLOCK_ROWS)):
            rows, cells = zip(*block, strict=True)
            yield Block([header.labels[i] for i in header.wanted], np.array(rows), np.array(cells, dtype=object))


def read_samples(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's number, as an editor counts it, and its wanted cells. Refuse a row of another width."""
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    row, width = header.lines + 1, len(header.labels)
    try:
        for cells in reader:
            if "".join(cells).strip():
                if len(cells) < width:
                    raise Unreadable(f"row {row} is cut short of {width} cells; complete or delete it")
                if "".join(cells[width:]).strip():
                    raise Unreadable(
                        f"row {row} has more cells than the {'header' if header.lines else 'first'}; "
                        "remove them, and write decimal points, not decimal commas"
                    )
                yield row, [cells[i] for i in header.wanted]
            row = header.lines + reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"row {row} has an unmatched quote; close or remove it ({error})") from None
