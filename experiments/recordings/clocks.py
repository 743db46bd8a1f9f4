"""How a file tells the time: by stamps, by a counter of samples, or only by the order of its rows."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np

from .cells import Cells, Floats, Rows
from .columns import TIME, Layout, is_counter, is_euroc, stated_unit
from .errors import Unreadable

PERIODS = (2**8, 2**16, 2**32)  # after which a counter of 1, 2 or 4 bytes overflows
LONGEST_OVERFLOW = 16  # counts; a counter that falls from further below its top was reset, or is out of order


class Timing(NamedTuple):
    """What the flags say about one file's time."""

    unit: str | None
    unit_flag: str
    sample_rate: float | None


class Clock(NamedTuple):
    kind: Literal["stamps", "counter", "rows"]
    tick: float  # seconds in a stamp's unit, or from one sample to the next
    unit: str | None = None  # of the stamps, if it is known

    def since(self, origin: Decimal | None, ticks: Cells | Floats) -> tuple[Decimal, Floats]:
        """Return the origin in seconds, which is the first tick if none is given, and each tick's time from it."""
        # A float64 holds 16 digits and a nanosecond stamp has 19, so subtract in decimal, then round.
        size = Decimal(str(self.tick))
        seconds = [Decimal(tick) * size for tick in ticks]
        origin = seconds[0] if origin is None else origin
        return origin, np.array([float(second - origin) for second in seconds])


def find_clock(labels: Sequence[str], ticks: Floats, layout: Layout, timing: Timing) -> Clock:
    """Return a file's clock, given the start of its time column: `ticks` is (N, 1), or (N, 0) if there is none."""
    if not ticks.size:
        if not timing.sample_rate:
            raise Unreadable(
                f"no column for 'time'; give --sample-rate HZ if the rows are evenly timed, or else {layout.usage}"
            )
        return Clock("rows", 1 / timing.sample_rate)

    whole = not np.any(ticks % 1)
    if whole and not timing.unit and is_counter(labels[0]):
        if not timing.sample_rate:
            raise Unreadable(f"column {labels[0]!r} counts samples, and does not say how fast; give --sample-rate HZ")
        return Clock("counter", 1 / timing.sample_rate)

    unit = timing.unit or stated_unit(labels[0], TIME, timing.unit_flag)
    if whole and not unit:  # Stamps with a fraction are seconds.
        if timing.sample_rate and _usual_step(ticks.ravel()) == 1:
            return Clock("counter", 1 / timing.sample_rate)
        unit = "ns" if is_euroc(labels) else None
    return Clock("stamps", TIME.sizes[unit or "s"], unit)


def samples_by_counter(counter: Floats) -> Floats:
    """Return each row's number of samples from a count of zero. A longer step than usual leaves a gap."""
    steps = np.diff(counter, prepend=counter[0])
    period = next((period for period in PERIODS if counter.max() < period), 0)
    overflows = (steps < 0) & (steps + period > 0) & (steps + period <= LONGEST_OVERFLOW)
    return (counter + period * np.cumsum(overflows)) / _usual_step(counter)


def samples_by_row(rows: Rows) -> Floats:
    """Return each row's number of samples from the first. Refuse an empty row, which would move all later ones."""
    steps = np.diff(rows)
    if len(np.unique(steps)) > 1:
        raise Unreadable(
            f"row {rows[np.argmax(steps > steps.min())] + 1} is empty, and no column says whether a sample was lost; "
            "write nan in its cells if one was, or else delete it"
        )
    return np.arange(len(rows), dtype=np.float64)


def _usual_step(counter: Floats) -> float:
    steps = np.diff(np.unique(counter))
    return float(np.quantile(steps, 0.5, method="lower")) if steps.size else 1.0
