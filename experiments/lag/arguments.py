"""The command line of `phase_lag`."""

import argparse
import math
from collections.abc import Sequence

from experiments.common.report import argument_parser

MAX_STEPS = 1_000_000


def parse_arguments(argv: Sequence[str] | None, description: str | None) -> argparse.Namespace:
    parser = argument_parser("phase_lag", description)
    parser.add_argument("--rate", type=float, default=2.0, help="true rate in rad/s (default: %(default)s)")
    parser.add_argument("--dt", type=float, default=0.4, help="time step in s (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=15, help="number of steps (default: %(default)s)")
    args = parser.parse_args(argv)
    turn = abs(args.rate * args.dt)
    if not math.isfinite(args.rate):
        raise SystemExit(f"error: --rate must be finite, got {args.rate}")
    if not 0 < args.dt < math.inf:
        raise SystemExit(f"error: --dt must be positive and finite, got {args.dt}")
    if not 1 <= args.steps <= MAX_STEPS:
        raise SystemExit(f"error: --steps must be from 1 to {MAX_STEPS}, got {args.steps}")
    if turn >= math.pi:
        raise SystemExit(
            f"error: a step of {turn:.6g} rad is half a turn or more, so the samples cannot tell the rate; "
            f"keep |--rate| × --dt below π"
        )
    if args.rate != 0 and turn < 1e-100:
        raise SystemExit("error: a step below 1e-100 rad is too small to fit; raise --rate or --dt")
    return args
