"""Solve fifty published control problems by IPOPT, Fatrop and jquat, and check jquat's claims of convergence."""

import argparse
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from tabulate import tabulate

from benchmarks.published import FIRST, PROBLEMS, SECOND
from benchmarks.published.check import Verdict, checker
from benchmarks.published.problem import GUESSES, Problem
from benchmarks.published.solvers import by_fatrop, by_ipopt, by_jquat
from experiments.common.report import publishing

DTYPES = ["float64", "float32"]
SETS = {"first": FIRST, "second": SECOND, "both": PROBLEMS}


class Run(NamedTuple):
    converged: bool
    cost: float
    steps: int
    seconds: float = 0
    verdict: Verdict | None = None  # on a claim of jquat's

    @property
    def is_false(self) -> bool:
        return self.verdict is not None and self.verdict.is_false

    @property
    def is_solved(self) -> bool:
        return self.converged and not self.is_false

    @property
    def is_unconfirmed(self) -> bool:
        """Whether the plan is feasible, but IPOPT fails from it and so says nothing of its cost."""
        return self.is_solved and self.verdict is not None and self.verdict.polished_cost is None

    def record(self) -> dict[str, Any]:
        """Return the figures for JSON, which has no NaN."""
        figures = self._asdict() | {"verdict": self.verdict and str(self.verdict), "is_false": self.is_false}
        return figures | {"cost": self.cost if np.isfinite(self.cost) else None}


Runs = Mapping[str, Sequence[Run]]  # by solver


def race(problem: Problem, dtypes: Sequence[str]) -> Runs:
    guesses, check = [problem.guess(draw) for draw in range(GUESSES)], checker(problem)
    runs = {"IPOPT": [Run(found.converged, found.cost, found.steps) for found in map(by_ipopt(problem), guesses)]}
    for dtype in dtypes:
        ours, fatrop = by_jquat(problem, dtype, is_timed=True), by_fatrop(problem) if dtype == "float64" else None
        for guess in guesses:  # The two take turns, so that a busy moment hits them alike.
            found = ours(guess)
            if fatrop:
                x = fatrop(guess)
                runs.setdefault("Fatrop", []).append(Run(x.converged, x.cost, x.steps, x.seconds))
            verdict = check(found.plan, dtype) if found.converged else None
            run = Run(found.converged, found.cost, found.steps, found.seconds, verdict)
            runs.setdefault(f"jquat {dtype}", []).append(run)
    return runs


def solved(runs: Iterable[Run]) -> int:
    return sum(run.is_solved for run in runs)


def median_steps(runs: Iterable[Run]) -> float | None:
    steps = [run.steps for run in runs if run.is_solved]
    return statistics.median(steps) if steps else None


def lead(by_solver: Runs) -> float | None:
    """Return Fatrop's time over jquat's in float64: the geometric mean over the guesses that both solve."""
    pairs = zip(by_solver.get("Fatrop", ()), by_solver.get("jquat float64", ()), strict=False)
    ratios = [theirs.seconds / ours.seconds for theirs, ours in pairs if theirs.is_solved and ours.is_solved]
    return statistics.geometric_mean(ratios) if ratios else None


def summary(runs: Sequence[Run]) -> str:
    if not solved(runs):
        return f"0/{len(runs)}"
    best = min(run.cost for run in runs if run.is_solved)
    return f"{solved(runs)}/{len(runs)} in {median_steps(runs):g} steps, best {best:.6g}"


def false_claims(name: str, by_solver: Runs) -> list[str]:
    return [
        f"False claim by {solver} on {name}, guess {draw}: {run.verdict}"
        for solver, runs in by_solver.items()
        for draw, run in enumerate(runs)
        if run.is_false
    ]


def problem_rows(results: Mapping[str, Runs]) -> Iterable[dict[str, Any]]:
    for name, by_solver in results.items():
        row: dict[str, Any] = {"problem": name}
        for solver, runs in by_solver.items():
            row |= {f"{solver}, solved": solved(runs), f"{solver}, steps": median_steps(runs)}
        yield row | {"lead over Fatrop": lead(by_solver)}


def total_rows(results: Mapping[str, Runs]) -> Iterable[dict[str, Any]]:
    for label, problems in SETS.items():
        chosen = [by_solver for name, by_solver in results.items() if name in problems]
        for solver in chosen[0] if chosen else ():
            runs = [run for by_solver in chosen for run in by_solver[solver]]
            row = {
                "set": label,
                "solver": solver,
                "runs": len(runs),
                "solved": solved(runs),
                "steps": median_steps(runs),
            }
            if solver.startswith("jquat"):
                row["false claims"] = sum(run.is_false for run in runs)
                row["cost unconfirmed"] = sum(run.is_unconfirmed for run in runs)
            yield row


def table(title: str, rows: Iterable[Mapping[str, Any]]) -> str:
    return f"### {title}\n\n{tabulate(list(rows), 'keys', 'github', missingval='-', floatfmt='.3g')}\n\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.published", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", metavar="NAME", choices=PROBLEMS, default=list(PROBLEMS), help="any of %(choices)s"
    )
    parser.add_argument(
        "--dtypes", nargs="*", choices=DTYPES, default=DTYPES, help="jquat's (default: both); none runs IPOPT alone"
    )
    parser.add_argument("--out", type=Path, default=Path("out/published"), help="default: %(default)s")
    args = parser.parse_args()

    results: dict[str, Runs] = {}
    for name in args.only:
        results[name] = by_solver = race(PROBLEMS[name], args.dtypes)
        jax.clear_caches()  # or the compiled solvers would all stay in memory
        line = " | ".join(f"{solver} {summary(runs)}" for solver, runs in by_solver.items())
        print(
            f"{name:18} {line} | lead {lead(by_solver) or 0:.2f}", *false_claims(name, by_solver), sep="\n", flush=True
        )

    text = table(f"Runs solved of {GUESSES}, and their median steps", problem_rows(results))
    text += table("Totals; a false claim does not count as solved", total_rows(results))
    if leads := [x for x in map(lead, results.values()) if x]:
        text += f"The lead over Fatrop on {len(leads)} problems is {statistics.geometric_mean(leads):.2f}.\n\n"
    text += "".join(f"- {claim}\n" for name, by_solver in results.items() for claim in false_claims(name, by_solver))
    print(f"\n{text}")
    records = {
        name: {solver: [run.record() for run in runs] for solver, runs in by_solver.items()}
        for name, by_solver in results.items()
    }
    with publishing(args.out, records) as folder:
        (folder / "tables.md").write_text(text)


if __name__ == "__main__":
    main()
