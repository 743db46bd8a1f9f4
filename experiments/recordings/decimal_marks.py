"""Decimal commas, where a file leaves no doubt that they are not thousands separators."""

import re

import numpy as np

from .cells import Block

WITH_COMMA = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*")
MAYBE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")


def decimal_mark(block: Block) -> str | None:
    """Return the mark that a file's numbers use, or None if these are all whole. Refuse doubtful commas."""
    text = "".join(block.cells.ravel())
    if "," not in text:
        return "." if "." in text else None
    commas, doubtful = (_matches(pattern, block) for pattern in (WITH_COMMA, MAYBE_THOUSANDS))
    if commas.sum() <= text.count("."):
        return "."
    if np.array_equal(commas, doubtful):
        block.refuse(commas, "has a decimal comma or a thousands separator; save it with decimal points and no commas")
    return ","


def with_points(block: Block) -> Block:
    """Return a block of a file with decimal commas, rewritten with points. Other text stays, to be refused."""
    block.refuse(
        _matches(re.compile(r".*\d\.\d.*"), block),
        "has a point among decimal commas; use one decimal mark, and no thousands separators",
    )
    rewritten = np.frompyfunc(lambda cell: cell.replace(",", ".") if WITH_COMMA.fullmatch(cell) else cell, 1, 1)
    return block._replace(cells=rewritten(block.cells))


def _matches(pattern: re.Pattern[str], block: Block) -> np.ndarray:
    return np.asarray(np.frompyfunc(pattern.fullmatch, 1, 1)(block.cells), dtype=bool)
