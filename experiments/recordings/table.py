"""From a CSV file to the cells of the wanted columns."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from .cells import Block
from .columns import Layout
from .decimal_marks import decimal_mark, with_points
from .errors import Unreadable
from .header import Header, find_header

MAX_BYTES = 10**9
BLOCK_ROWS = 20_000  # text takes far more memory than numbers, so only this much is held at once
HEAD_CHARACTERS = 2**16  # the header is looked for in this much of the file


def read_blocks(path: Path, layout: Layout) -> Iterator[Block]:
    """Yield every row below the header that isn't empty, with decimal points."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise Unreadable(f"{size:,} bytes is over the limit of {MAX_BYTES:,}; cut it into shorter recordings")
    if not path.is_file():
        raise Unreadable("not a regular file; give the path of a CSV file")
    # An undecodable character is harmless in a title or a note, and refused in a number.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = find_header(file.read(HEAD_CHARACTERS).split("\n"), layout)
        file.seek(0)
        samples = read_samples(islice(file, header.lines, None), header)
        mark = None
        while some := list(islice(samples, BLOCK_ROWS)):
            rows, cells = zip(*some, strict=True)
            block = Block([header.labels[i] for i in header.wanted], np.array(rows), np.array(cells, dtype=object))
            mark = mark or decimal_mark(block)
            yield with_points(block) if mark == "," else block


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
                        "remove them, or if the numbers have decimal commas, put semicolons between the cells"
                    )
                yield row, [cells[i] for i in header.wanted]
            row = header.lines + reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"row {row} has an unmatched quote; close or remove it ({error})") from None
