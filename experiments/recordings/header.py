"""Find the row that names the columns, below any title."""

import re
from pathlib import Path
from typing import NamedTuple

from .columns import Layout
from .errors import Unreadable

ENCODING = "utf-8-sig"
HEAD_CHARACTERS = 2**16  # the header is looked for in this much of the file
SEPARATORS = ",;\t|"


class Header(NamedTuple):
    row: int  # counted from 1 at the top of the file, as an editor does
    text: str

    @property
    def max_cells(self) -> int:
        """A bound on the number of cells, whichever separator pandas finds."""
        return 1 + max(map(self.text.count, SEPARATORS + " "))

    def labels(self, cells: list[str]) -> list[str]:
        """Return the names of the columns, given this row as pandas split it."""
        labels = [cell.strip() for cell in cells]
        while labels and not labels[-1]:
            labels.pop()
        # Between spaces, as in "# time qx qy qz qw", the comment mark looks like a column.
        marked = labels[:1] == ["#"] and set(SEPARATORS).isdisjoint(self.text)
        return labels[1:] if marked else labels


def find_header(path: Path, layout: Layout) -> Header:
    """Return the first of the lines that name the most wanted columns."""
    with path.open(encoding=ENCODING, errors="replace") as file:
        lines = file.read(HEAD_CHARACTERS).split("\n")

    def score(line: str) -> int:
        pieces = re.split(f"[{SEPARATORS}]", line) + line.split()
        return sum(map(bool, layout.candidates([piece for piece in pieces if not is_number(piece)])))

    text = max(lines, key=score)
    if not score(text):
        raise Unreadable(f"no row names the columns; save it as UTF-8 CSV with a header, or give {layout.usage}")
    index = lines.index(text)
    for row, line in enumerate(lines[:index], 1):
        pieces = re.findall(f'[^{SEPARATORS} "]+', line)
        if len(pieces) > len(layout.axes) and all(map(is_number, pieces)):
            raise Unreadable(f"row {row} holds samples above the header; move the header to the top")
    return Header(index + 1, text)


def is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
