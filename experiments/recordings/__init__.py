"""Read a gyroscope log and its reference attitudes from CSV files, as people save them.

What can't be read with certainty ends the run with one line: the file, the place and the remedy.
"""

import argparse
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from .cells import Floats
from .checks import check_overlap, check_rates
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
    names, stamps = "its columns, by name or by number from 1", "its stamps' unit (default: the header's, or s)"
    if imu:
        add("--imu", type=Path, metavar="FILE", help="CSV of stamps and gyroscope rates")
        add("--imu-columns", nargs=4, metavar=("TIME", "X", "Y", "Z"), help=names)
        add("--imu-time-unit", choices=TIME.sizes, help=stamps)
        add("--gyro-unit", choices=RATE.sizes, help="its rates' unit (default: the header's, or rad/s)")
    add("--reference", type=Path, metavar="FILE", help="CSV of stamps and body-to-world quaternions")
    add("--world-to-body", action="store_true", help="its quaternions go from the world to the body instead")
    add("--reference-columns", nargs=5, metavar=("TIME", "W", "X", "Y", "Z"), help=names)
    add("--reference-time-unit", choices=TIME.sizes, help=stamps)


def load(args: argparse.Namespace) -> Recording | None:
    """Return the recording that the flags name, checked for agreement, or None if they name no file."""
    if args.imu is None and args.reference is None:
        return None
    if args.imu is None or args.reference is None:
        raise SystemExit("error: --imu and --reference go together; give both files, or neither")
    imu = read_imu(args.imu, args.imu_columns, args.imu_time_unit, args.gyro_unit)
    reference = _reference(args, imu.origin)
    check_overlap(imu, reference)
    check_rates(imu, reference)
    return Recording(imu.times, imu.values, reference.times, reference.values)


def load_reference(args: argparse.Namespace) -> tuple[Floats, Floats]:
    """Return the times (M,), in seconds from the first, and the attitudes (M, 4) of `--reference` alone."""
    if args.reference is None:
        raise SystemExit("error: no attitudes to read; give --reference FILE")
    reference = _reference(args)
    return reference.times, reference.values


def _reference(args: argparse.Namespace, origin: Decimal | None = None) -> Log:
    log = read_reference(args.reference, args.reference_columns, args.reference_time_unit, origin)
    return log._replace(values=log.values * [1, -1, -1, -1]) if args.world_to_body else log
