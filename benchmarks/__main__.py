"""Compare jquat with its peers in JAX and outside it, in speed, in other costs and in accuracy."""

import argparse
import os
import platform
import statistics
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
from tabulate import tabulate
from tqdm import tqdm

from benchmarks import accuracy, compiling, control, costs, figures, flights, solvers, speed
from benchmarks.libraries import Library, load
from benchmarks.outside import racing
from benchmarks.work import KERNELS, OTHERS, PROGRAMS, Work
from experiments.common.report import publishing

PARTS = ["programs", "outside", "kernels", "others", "compiling", "costs", "control", "flights", "solvers", "accuracy"]
FILLING = 64  # makes a program's batch 65,536, which gives each of an H100's processors several hundred threads


def table(title: str, rows: Iterable[Mapping[str, Any]]) -> str:
    text = f"### {title}\n\n{tabulate(list(rows), 'keys', 'github', floatfmt='.3g')}\n\n"
    tqdm.write(text, end="")
    return text


def leads(work: Work, libraries: Mapping[str, Library]) -> dict[str, str]:
    """Return the lead forward / with the VJP, in float32, in float64 and on few items."""
    few = work._replace(items=16) if work.steps else work._replace(items=4096)
    cells = {"work": work.label}
    for name, sized, dtype in (
        ("float32", work, np.float32),
        ("float64", work, np.float64),
        ("4,096 items", few, np.float32),
    ):
        if not (work.items == 1 and sized is few):
            with jax.enable_x64(dtype is np.float64):
                cells[name] = " / ".join(
                    f"{speed.lead(x):.1f}" for x in speed.compare(sized, libraries, dtype).values()
                )
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to measure (default: all)")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="time just these functions")
    parser.add_argument(
        "--scale",
        type=int,
        default=1 if jax.default_backend() == "cpu" else FILLING,
        help=f"multiply the large batches by this (default: 1 on a CPU, and {FILLING} on a GPU)",
    )
    parser.add_argument("--out", type=Path, default=Path("out/benchmarks"), help="default: %(default)s")
    args = parser.parse_args()
    jax.config.update("jax_default_matmul_precision", "highest")  # or on a GPU, some peers would keep three digits
    libraries, missing = load()

    def chosen(works: list[Work]) -> Iterable[Work]:
        peers = list(libraries.values())[1:]
        raced = [w for w in works if w in PROGRAMS or any(w.name in peer.functions for peer in peers)]
        picked = [w.scaled(args.scale) for w in raced if not args.only or w.name in args.only]
        return tqdm(picked, leave=False, disable=None)

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    setting = f"JAX {jax.__version__}, {jax.devices()[0].device_kind}, {platform.machine()}, cores: {cores}"
    text = f"## {setting}\n\n" + "".join(f"{name} is left out: {why}.\n\n" for name, why in missing.items())
    print(text, end="")
    results: dict[str, Any] = {"setting": setting, "missing": missing}
    drawings = {}
    for part, works in ("programs", PROGRAMS), ("kernels", KERNELS):
        if part in args.parts and (timed := {w.label: speed.compare(w, libraries, np.float32) for w in chosen(works)}):
            rows = [
                {"work": label, "mode": mode, "lead": speed.lead(x), **x}
                for label in timed
                for mode, x in timed[label].items()
            ]
            median = statistics.median(speed.lead(x) for modes in timed.values() for x in modes.values())
            text += table(f"The {part}, in nanoseconds per item or step; the median lead is {median:.2f}", rows)
            if part == "kernels":
                results["copies"] = [
                    {"work": w.label, "items": w.items, "copy": speed.plain_copy(w, libraries["jquat"])}
                    for w in chosen(works)
                ]
                text += table("A plain copy of each kernel's arrays, in the same unit", results["copies"])
            results[part], drawings[f"{part}.png"] = timed, figures.speed(timed, f"float32, {setting}")
    if "outside" in args.parts:
        results["outside"] = list(racing.table())
        text += table(
            "Outside JAX, in nanoseconds per item and step; the peers use one core, and CasADi float64",
            results["outside"],
        )
    if "others" in args.parts:
        results["leads"] = [leads(work, libraries) for work in chosen(KERNELS + OTHERS)]
        text += table("Lead over the fastest peer, forward / with VJP", results["leads"])
    if "compiling" in args.parts:
        results["compiling"] = list(compiling.table())
        text += table("Tracing and compiling, in float32", results["compiling"])
    if "costs" in args.parts:
        text += "".join(table(title, measure(libraries)) for title, measure in costs.TABLES.items())
    if "solvers" in args.parts:
        results["solvers"] = solvers.table()
        text += table("Problems solved / false claims of convergence", results["solvers"])
    if "control" in args.parts:
        results["control"] = control.tables()
        text += "".join(table(title, rows) for title, rows in results["control"].items())
    if "flights" in args.parts:
        results["flights"], flown = flights.table()
        text += table("A drone in closed loop; costs are over those of full solves", results["flights"])
        drawings["closed_loop.png"] = figures.closed_loop(flown)
    if "accuracy" in args.parts:
        errors = accuracy.errors(libraries)
        orders = ["value", "1st", "2nd", "3rd"]
        worst = [
            {
                "function": function,
                "library": name,
                "1st, at 0": error[0, 1],
                **dict(zip(orders, error.max(0), strict=False)),
            }
            for function, by_library in (errors | accuracy.pose_errors(libraries)).items()
            for name, error in by_library.items()
        ]
        text += table("Worst error over the angles, in float32 eps", worst)
        drawings["accuracy.png"] = figures.accuracy(errors)

    with publishing(args.out, results) as folder:
        (folder / "tables.md").write_text(text)
        for name, figure in drawings.items():
            figure.savefig(folder / name)


if __name__ == "__main__":
    main()
