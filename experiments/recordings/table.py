"""From a CSV file to the cells of the wanted columns, and from cells to numbers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import Layout
from .errors import Unreadable

Floats = NDArray[np.float64]

MAX_BYTES = 10**9
HEAD_CHARACTERS = 2**16  # the header is looked for in this much of the file
BLOCK_ROWS = 20_000  # text takes far more memory than numbers, so only this much is held at once
ENCODING = "utf-8-sig"
MISSING = ["", "na", "n/a", "#n/a", "null", "none"]


class Block(NamedTuple):
    """Consecutive rows of the wanted columns, as text."""

    labels: list[str]
    rows: NDArray[np.int64]  # counted from 1 at the top of the file, as an editor does
    cells: NDArray[np.object_]

    def refuse(self, where: NDArray[np.bool_], problem: str) -> None:
        """Raise for the first cell that `where` marks, if there is one."""
        if where.any():
            i, j = np.argwhere(where)[0]
            raise Unreadable(
                f"row {self.rows[i]}, column {self.labels[j]!r}: {self.cells[i, j][:40]!r} {problem}"
            )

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


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def find_header(path: Path, layout: Layout) -> tuple[int, int]:
    """Return the index of the line that names the most wanted columns, and a bound on its cells."""
    with path.open(encoding=ENCODING, errors="replace") as file:
        lines = file.read(HEAD_CHARACTERS).split("\n")

    def score(line: str) -> int:
        pieces = re.split(r"[,;\t|]", line) + line.split()
        return sum(map(bool, layout.candidates([piece for piece in pieces if not is_number(piece)])))

    header = max(lines, key=score)
    if not score(header):
        raise Unreadable(
            f"no row names the columns; save it as UTF-8 CSV with a header, or give {layout.usage}"
        )
    return lines.index(header), 1 + max(map(header.count, ",;\t| "))


def read_blocks(path: Path, layout: Layout) -> Iterator[Block]:
    """Yield every row below the header that isn't empty."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise Unreadable(f"{size:,} bytes is over the limit of {MAX_BYTES:,}; cut it into shorter recordings")
    if not path.is_file():
        raise Unreadable("not a regular file; give the path of a CSV file")
    skipped, max_cells = find_header(path, layout)
    with pd.read_csv(
        path,
        sep=None,
        engine="python",
        encoding=ENCODING,
        encoding_errors="replace",  # harmless in a title or a note, and refused in a number
        skiprows=skipped,
        names=range(max_cells + 1),  # one spare, for a separator at the end of each row
        dtype=object,
        na_filter=False,  # so that an empty cell is "", and a cell that isn't there is None
        skipinitialspace=True,
        skip_blank_lines=False,  # keeps the count of rows
        chunksize=BLOCK_ROWS,
    ) as reader:
        labels = [label.strip() for label in reader.get_chunk(1).iloc[0].dropna()]
        while labels and not labels[-1]:
            labels.pop()
        if labels[:1] == ["#"]:
            labels.pop(0)
        wanted = layout.locate(labels)
        for chunk in reader:
            rows, cells = chunk.index.to_numpy() + skipped + 1, chunk.to_numpy()
            keep = check_widths(rows, cells, len(labels))
            yield Block([labels[i] for i in wanted], rows[keep], cells[keep][:, wanted])


def check_widths(rows: NDArray[np.int64], cells: NDArray[np.object_], width: int) -> NDArray[np.bool_]:
    """Refuse a row that is shorter or longer than the header, and return which rows aren't empty."""
    filled = cells.astype(bool)
    keep = filled.any(axis=1)
    if (short := keep & pd.isna(cells[:, width - 1])).any():
        raise Unreadable(
            f"row {rows[short][0]} is cut short of the header's {width} cells; complete or delete it"
        )
    if (long := filled[:, width:].any(axis=1)).any():
        raise Unreadable(
            f"row {rows[long][0]} has more than the header's {width} cells; "
            "remove the extra ones, and write decimal points, not decimal commas"
        )
    return keep
