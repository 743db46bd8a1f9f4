"""Read a gyroscope log and its reference attitudes from CSV files, as people save them.

What can't be read with certainty ends the run with one line: the file, the place and the remedy.
"""

import argparse
import math
from pathlib import Path
from typing import NamedTuple

from .cells import Floats, is_number
from .checks import check_overlap, check_rates, check_sample_rate
from .clocks import Timing
from .columns import RATE, TIME
from .logs import Log, read_imu, read_reference

__all__ = ["Recording", "add_arguments", "load", "load_reference"]


class Recording(NamedTuple):
    """Two logs on their own stamps, in float64 and in seconds from the first IMU stamp."""

    imu_times: Floats  # (N,)
    gyro: Floats  # (N, 3), rad/s
    reference_times: Floats  # (M,)
    attitudes: Floats  # (M, 4), scalar first, body to world, signs as stored, NaN where tracking was lost


def add_arguments(parser: argparse.ArgumentParser, *, imu: bool = True) -> None:
    """Add the flags for the files, their columns and their units; `imu=False` adds the reference's alone."""
    add = parser.add_argument_group("recording", "Columns and units are read from the header.").add_argument
    names = "its columns, by name or by number from 1; TIME is - if it has none"
    stamps = "its stamps' unit (default: the header's, or s)"
    if imu:
        add("--imu", type=Path, metavar="FILE", help="CSV of stamps and gyroscope rates")
        add("--imu-columns", nargs=4, metavar=("TIME", "X", "Y", "Z"), help=names)
        add("--imu-time-unit", choices=TIME.sizes, help=stamps)
        add("--gyro-unit", choices=RATE.sizes, help="its rates' unit (default: the header's, or rad/s)")
    add("--reference", type=Path, metavar="FILE", help="CSV of stamps and body-to-world quaternions")
    add("--world-to-body", action="store_true", help="its quaternions go from the world to the body instead")
    add("--reference-columns", nargs=5, metavar=("TIME", "W", "X", "Y", "Z"), help=names)
    add("--reference-time-unit", choices=TIME.sizes, help=stamps)
    add("--sample-rate", type=_hertz, metavar="HZ", help="of a file whose time is a counter, or is absent")


def load(args: argparse.Namespace) -> Recording | None:
    """Return the recording that the flags name, checked for agreement, or None if they name no file."""
    if args.imu is None and args.reference is None:
        return None
    if args.imu is None or args.reference is None:
        raise SystemExit("error: --imu and --reference go together; give both files, or neither")
    timing = Timing(args.imu_time_unit, "--imu-time-unit", args.sample_rate)
    imu = read_imu(args.imu, args.imu_columns, timing, args.gyro_unit)
    reference = _reference(args, imu)
    check_sample_rate(args.sample_rate, imu, reference)
    check_overlap(imu, reference)
    check_rates(imu, reference)
    return Recording(imu.times, imu.values, reference.times, reference.values)


def load_reference(args: argparse.Namespace) -> tuple[Floats, Floats]:
    """Return the times (M,), in seconds from the first, and the attitudes (M, 4) of `--reference` alone."""
    if args.reference is None:
        raise SystemExit("error: no attitudes to read; give --reference FILE")
    reference = _reference(args)
    check_sample_rate(args.sample_rate, reference)
    return reference.times, reference.values


def _hertz(text: str) -> float:
    if not (is_number(text) and 0 < float(text) < math.inf):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return float(text)


def _reference(args: argparse.Namespace, beside: Log | None = None) -> Log:
    timing = Timing(args.reference_time_unit, "--reference-time-unit", args.sample_rate)
    log = read_reference(args.reference, args.reference_columns, timing, beside)
    return log._replace(values=log.values * [1, -1, -1, -1]) if args.world_to_body else log
