"""The tables, results and figures of `phase_lag`."""

import argparse
from typing import Any

from experiments.common.report import print_table, publishing
from experiments.figures import phase_lag as figures
from experiments.lag.spin import AXIS, exact_spin, raw_euler_norms, rollout
from experiments.lag.varying_rate import CONING_DTS


def report(args: argparse.Namespace, spin: dict[str, Any], sweep: dict[str, Any], cone: dict[str, Any]) -> None:
    setting = args.rate, args.dt, args.steps
    norms = raw_euler_norms(*setting)
    spin_curves = {method: run.pop("curves") for method, run in spin.items()}
    cone_curves = {method: run.pop("curves") for method, run in cone.items()}

    print(f"A spin at {args.rate:g} rad/s, {args.steps} × {args.dt:g} s, fitted from zero:\n")
    print_table(
        ["step", "lag (rad)", "fitted rate (rad/s)", "loss (rad²)", "lead on replay (rad)"],
        [[m, r["lag"], r["fitted_rate"], r["loss"], r["replay_lead"]] for m, r in spin.items()],
        floatfmt=".7g",
    )
    print("Coning, RMS error of the fitted rate (rad/s):\n")
    print_table(
        ["integrator", *(f"dt = 1/{1 / dt:g} s" for dt in CONING_DTS), "order"],
        [[method, *run["rate_error"], run["order"]] for method, run in cone.items()],
        floatfmt=".3g",
    )

    raw = {"norm": norms[-1], "after_steps": len(norms) - 1}
    results = {"rate": args.rate, "dt": args.dt, "steps": args.steps, **spin, "raw_euler": raw}
    with publishing(args.out, results | {"step_size": sweep, "coning": cone}) as folder:
        figures.plot_spin(folder / "phase_lag.png", args.rate, args.dt, norms, spin, spin_curves)
        figures.plot_step_size(folder / "phase_lag_step_size.png", sweep)
        figures.plot_coning(folder / "phase_lag_coning.png", cone, cone_curves)
        lagging = rollout(args.rate * AXIS, args.dt, args.steps, "normalized_euler")
        lags = spin_curves["normalized_euler"]["lag"]
        figures.animate(folder / "phase_lag.gif", exact_spin(*setting), lagging, lags, args.dt)
