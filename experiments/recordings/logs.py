"""One file as a log: increasing times in seconds, and a valid sample at each."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cells import Floats, Rows
from .columns import ATTITUDE, GYRO, RATE, TIME, Layout, is_euroc, stated_unit
from .errors import Unreadable, blaming
from .table import read_blocks

SHORTEST_STEP, LONGEST_STEP = 2e-5, 0.5  # seconds; outside 2 Hz to 50 kHz, suspect the stamps' unit
MOST_CONFLICTS = 0.1  # the share of rows that may repeat a stamp with other values; more means rounded stamps
NORM_TOLERANCE = 0.02  # passes quaternions rounded to two decimals
TOO_SHORT = "fewer than two rows with different stamps; give a longer recording"


class Log(NamedTuple):
    path: Path
    labels: list[str]  # of the values' columns
    rows: Rows
    origin: Decimal  # the stamp, in seconds, at which `times` is zero
    times: Floats
    values: Floats

    def refuse(self, where: NDArray[np.bool_], problem: str) -> None:
        """Raise for the first row that `where` marks, if there is one."""
        if where.any():
            raise Unreadable(f"row {self.rows[where][0]}: {problem}")


def read_imu(path: Path, names: Sequence[str] | None, time_unit: str | None, rate_unit: str | None) -> Log:
    """Return a log of rates (N, 3) in rad/s."""
    with blaming(path):
        log = read_log(path, GYRO._replace(names=names), time_unit, "--imu-time-unit")
        for label, rates in zip(log.labels, log.values.T, strict=True):
            log.refuse(np.isnan(rates), f"column {label!r} has no rate; fill it in or delete the row")
        units = [rate_unit or stated_unit(label, RATE, "--gyro-unit") for label in log.labels]
        if len(set(units)) > 1:
            raise Unreadable(f"columns {log.labels} differ in their unit; give --gyro-unit if they share one")
        return log._replace(values=log.values * RATE.sizes[units[0] or "rad/s"])


def read_reference(
    path: Path, names: Sequence[str] | None, time_unit: str | None, origin: Decimal | None = None
) -> Log:
    """Return a log of quaternions (M, 4), with NaN rows where tracking was lost."""
    with blaming(path):
        log = read_log(path, ATTITUDE._replace(names=names), time_unit, "--reference-time-unit", origin)
        lost = np.isnan(log.values).all(axis=1)
        unit_length = np.abs(np.hypot.reduce(log.values, axis=1) - 1) <= NORM_TOLERANCE
        log.refuse(
            ~lost & ~unit_length,
            f"{log.labels} is not a unit quaternion; correct it, or write nan in all four if it was lost",
        )
        if unit_length.sum() < 2:
            raise Unreadable("fewer than two rows have an attitude; give a recording in which the body is tracked")
        return log


def read_log(path: Path, layout: Layout, unit: str | None, unit_flag: str, origin: Decimal | None = None) -> Log:
    """Read a file, with times counted from `origin`, or else from its own first stamp."""
    parts: list[tuple[Rows, Floats, Floats]] = []
    for block in read_blocks(path, layout):
        numbers = block.numbers()
        block.refuse(np.isinf(numbers), "is not finite; correct it or delete the row")
        block.refuse(np.isnan(numbers[:, :1]), "is not a stamp; fill it in or delete the row")
        unit = unit or stated_unit(block.labels[0], TIME, unit_flag)
        if not unit and not parts and is_euroc(block.labels) and not np.any(numbers[:, 0] % 1):
            unit = "ns"  # Stamps with a fraction have been converted to seconds.
        # A float64 holds 16 digits and a nanosecond stamp has 19, so subtract in decimal, then round.
        tick = Decimal(str(TIME.sizes[unit or "s"]))
        stamps = [Decimal(cell) * tick for cell in block.cells[:, 0]]
        origin = stamps[0] if origin is None else origin
        times = np.array([float(stamp - origin) for stamp in stamps])
        parts.append((block.rows, times, numbers[:, 1:]))
    if origin is None or not parts:
        raise Unreadable(TOO_SHORT)
    rows, times, values = map(np.concatenate, zip(*parts, strict=True))
    log = Log(path, block.labels[1:], rows, origin, times, values)
    log.refuse(np.diff(times, prepend=-np.inf) < 0, "the stamp is out of order; sort the rows by time")
    log = without_repeats(log)
    if len(log.times) < 2:
        raise Unreadable(TOO_SHORT)

    step = np.median(np.diff(log.times))
    may_be_sparse = unit and layout.quantity != GYRO.quantity  # keyframes can be; a gyroscope never is
    if step < SHORTEST_STEP or (step >= LONGEST_STEP and not may_be_sparse):
        raise Unreadable(
            f"column {block.labels[0]!r}, read in {unit or 's'}, has an unlikely {step:.6g} s between rows; "
            f"give its unit with {unit_flag}: {' or '.join(TIME.sizes)}"
        )
    return log


def without_repeats(log: Log) -> Log:
    """Keep one row for each stamp: the first that has all its values, or else the first."""
    order = np.lexsort((np.isnan(log.values).any(axis=1), log.times))
    _, first, stamp = np.unique(log.times[order], return_index=True, return_inverse=True)
    keep = order[first]
    kept = log.values[keep[stamp]]
    # Signs are ignored, since a quaternion may flip. A missing value compares as False.
    conflicts = (np.abs(np.abs(log.values) - np.abs(kept)) > 0).any(axis=1)
    if conflicts.sum() > max(1, MOST_CONFLICTS * len(conflicts)):
        log.refuse(
            conflicts,
            f"this and {conflicts.sum() - 1} more rows repeat a stamp with other values; "
            "save each sample's own stamp, with all its digits",
        )
    return log._replace(rows=log.rows[keep], times=log.times[keep], values=log.values[keep])
