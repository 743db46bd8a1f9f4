"""One file as a log: increasing times in seconds, and a valid sample at each."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cells import Floats, Rows
from .clocks import Clock, Timing, find_clock, samples_by_counter, samples_by_row
from .columns import ATTITUDE, GYRO, RATE, TIME, Layout, stated_unit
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
    clock: Clock
    origin: Decimal  # the stamp, in seconds, at which `times` is zero
    times: Floats
    values: Floats

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.times)))

    def refuse(self, where: NDArray[np.bool_], problem: str) -> None:
        """Raise for the first row that `where` marks, if there is one."""
        if where.any():
            raise Unreadable(f"row {self.rows[where][0]}: {problem}")


def read_imu(path: Path, names: Sequence[str] | None, timing: Timing, rate_unit: str | None) -> Log:
    """Return a log of rates (N, 3) in rad/s."""
    with blaming(path):
        log = read_log(path, GYRO.named(names), timing)
        for label, rates in zip(log.labels, log.values.T, strict=True):
            log.refuse(np.isnan(rates), f"column {label!r} has no rate; fill it in or delete the row")
        units = [rate_unit or stated_unit(label, RATE, "--gyro-unit") for label in log.labels]
        if len(set(units)) > 1:
            raise Unreadable(f"columns {log.labels} differ in their unit; give --gyro-unit if they share one")
        return log._replace(values=log.values * RATE.sizes[units[0] or "rad/s"])


def read_reference(path: Path, names: Sequence[str] | None, timing: Timing, beside: Log | None = None) -> Log:
    """Return a log of quaternions (M, 4), with NaN rows where tracking was lost."""
    with blaming(path):
        log = read_log(path, ATTITUDE.named(names), timing, beside)
        lost = np.isnan(log.values).all(axis=1)
        unit_length = np.abs(np.hypot.reduce(log.values, axis=1) - 1) <= NORM_TOLERANCE
        log.refuse(
            ~lost & ~unit_length,
            f"{log.labels} is not a unit quaternion; correct it, or write nan in all four if it was lost",
        )
        if unit_length.sum() < 2:
            raise Unreadable("fewer than two rows have an attitude; give a recording in which the body is tracked")
        return log


def read_log(path: Path, layout: Layout, timing: Timing, beside: Log | None = None) -> Log:
    """Read a file. Its times start at zero, or count from the origin of `beside` if that has the same clock."""
    parts: list[tuple[Rows, Floats, Floats]] = []
    for block in read_blocks(path, layout):
        numbers = block.numbers()
        ticks, values = np.hsplit(numbers, [-len(layout.axes)])
        block.refuse(np.isinf(numbers), "is not finite; correct it or delete the row")
        block.refuse(np.isnan(ticks), "is not a stamp; fill it in or delete the row")
        if not parts:
            clock = find_clock(block.labels, ticks, layout, timing)
            origin = beside.origin if beside and beside.clock.kind == clock.kind else None
        if clock.kind == "stamps":
            origin, ticks = clock.since(origin, block.cells[:, 0])
        parts.append((block.rows, ticks.ravel(), values))
    if not parts:
        raise Unreadable(TOO_SHORT)
    rows, times, values = map(np.concatenate, zip(*parts, strict=True))
    if clock.kind != "stamps":
        samples = samples_by_counter(times) if clock.kind == "counter" else samples_by_row(rows)
        origin, times = clock.since(origin, samples)
    assert origin is not None
    log = Log(path, block.labels[-len(layout.axes) :], rows, clock, origin, times, values)
    log.refuse(np.diff(times, prepend=-np.inf) < 0, "the stamp is out of order; sort the rows by time")
    log = without_repeats(log)
    if len(log.times) < 2:
        raise Unreadable(TOO_SHORT)

    may_be_sparse = clock.unit and layout.quantity != GYRO.quantity  # keyframes can be; a gyroscope never is
    if clock.kind == "stamps" and (log.step < SHORTEST_STEP or (log.step >= LONGEST_STEP and not may_be_sparse)):
        raise Unreadable(
            f"column {block.labels[0]!r}, read in {clock.unit or 's'}, has an unlikely {log.step:.6g} s between rows; "
            f"give its unit with {timing.unit_flag}: {' or '.join(TIME.sizes)}, "
            "or --sample-rate HZ if it counts samples"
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
