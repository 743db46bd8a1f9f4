"""Find where the table starts, what separates its cells, and which of its columns are wanted."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from .cells import is_missing, is_number
from .columns import Layout, is_unit
from .errors import Unreadable

SEPARATORS = "\t;|, "  # The last two also turn up inside cells, so they lose a tie.


class Header(NamedTuple):
    lines: int  # above the first sample, with any title
    separator: str
    labels: list[str]  # of all columns
    wanted: list[int]


def find_header(lines: Sequence[str], layout: Layout) -> Header:
    """Return the header of the file that starts with `lines`."""
    positions = layout.positions()
    return by_name(lines, layout) if positions is None else by_position(lines, layout, positions)


def by_name(lines: Sequence[str], layout: Layout) -> Header:
    """Take the first of the lines that name the most wanted columns, split in the way that names the most."""

    def score(place: tuple[int, str]) -> int:
        words = [cell for cell in split(lines[place[0]], place[1]) if not is_number(cell)]
        return sum(map(bool, layout.candidates(words)))

    places = [(i, mark) for i, line in enumerate(lines) for mark in SEPARATORS if mark in line]
    best = max(places, key=score, default=None)
    if best is None or not score(best):
        raise Unreadable(f"no row names the columns; save it as UTF-8 CSV with a header, or give {layout.usage}")
    index, separator = best
    for row, line in enumerate(lines[:index], 1):
        pieces = re.findall(f'[^{SEPARATORS}"]+', line)
        if len(pieces) > len(layout.axes) and all(map(is_number, pieces)):
            raise Unreadable(f"row {row} holds samples above the header; move the header to the top")

    names, *below = (split(line, separator) for line in lines[index : index + 2])
    labels = trimmed(names)
    wanted = layout.locate(labels)
    if below and is_text(below[0]):  # a second row of the header
        return Header(index + 2, separator, with_units(labels, below[0]), wanted)
    return Header(index + 1, separator, labels, wanted)


def by_position(lines: Sequence[str], layout: Layout, wanted: list[int]) -> Header:
    """Take the first line with a sample in the wanted columns, and read units from the rows just above it."""
    places = ((i, mark) for i, line in enumerate(lines) for mark in SEPARATORS)
    first = next(((i, mark) for i, mark in places if is_sample(split(lines[i], mark), wanted)), None)
    if first is None:
        raise Unreadable(
            f"no row has numbers in columns {[i + 1 for i in wanted]}; save it as UTF-8 CSV, and check {layout.flag}"
        )
    index, separator = first
    *above, sample = (cells for line in lines[: index + 1] if any(cells := split(line, separator)))
    labels = [""] * len(sample)
    for cells in above[-2:]:
        if len(cells) == len(sample) or len(trimmed(cells)) == len(trimmed(sample)):  # or else it is a title
            names = ["" if is_unit(cell) else cell for cell in cells] + [""] * len(sample)
            labels = with_units([f"{a} {b}".strip() for a, b in zip(labels, names, strict=False)], cells)
    return Header(index, separator, [label or str(i) for i, label in enumerate(labels, 1)], wanted)


def is_text(cells: list[str]) -> bool:
    """Return whether a row has words and no number. One that is all missing values is a lost sample."""
    lost = all(is_missing(cell) or is_number(cell) for cell in cells)
    return not lost and not any(re.match(r"[-+.,]*\d", cell) for cell in cells)


def is_sample(cells: list[str], wanted: list[int]) -> bool:
    """Return whether a row is a sample, even a damaged one: that must be refused, not skipped as a title."""
    if len(cells) <= max(wanted):
        return False
    numbers = [is_number(re.sub(r"(?<=\d),(?=\d)", ".", cells[i])) for i in wanted]
    return sum(numbers) > 1 or (numbers[0] and all(is_missing(cells[i]) for i in wanted[1:]))


def with_units(labels: list[str], cells: list[str]) -> list[str]:
    """Return the labels, each with the unit that `cells` holds for its column, if any."""
    units = {i: cell.strip("[]()") for i, cell in enumerate(cells) if is_unit(cell)}
    return [f"{label or i + 1} [{units[i]}]" if i in units else label for i, label in enumerate(labels)]


def split(line: str, separator: str) -> list[str]:
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    # Between spaces, as in "# time qx qy qz qw", the comment mark looks like a column.
    return trimmed(cells[cells[:1] == ["#"] :]) if separator == " " else cells


def trimmed(cells: list[str]) -> list[str]:
    """Drop the empty cells at the end."""
    return cells[: max((i for i, cell in enumerate(cells, 1) if cell), default=0)]
