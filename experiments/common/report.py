"""An experiment's command line, its table in the terminal and its files in `--out`."""

import argparse
import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate


def argument_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    """Return a parser that already has `--out`."""
    parser = argparse.ArgumentParser(prog=f"python -m experiments.{name}", description=description)
    parser.add_argument(
        "--out", type=Path, default=Path("out", name), help="folder for the results (default: %(default)s)"
    )
    return parser


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]], floatfmt: str = ".6g") -> None:
    print(tabulate(rows, headers, floatfmt=floatfmt), end="\n\n")


@contextmanager
def publishing(out: Path, results: Mapping[str, Any]) -> Iterator[Path]:
    """Yield a folder to draw figures in, then move them and `results.json` into `out`.

    Nothing is moved until everything is written, so a failed run leaves earlier results whole.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out)
    except OSError as error:
        raise SystemExit(f"error: cannot write to {out} ({error.strerror}); choose another --out") from None
    with scratch as name:
        draft = Path(name)
        text = json.dumps(results, indent=2, allow_nan=False, default=lambda x: np.asarray(x).tolist())
        (draft / "results.json").write_text(text + "\n")
        yield draft
        written = [file.replace(out / file.name).name for file in sorted(draft.iterdir())]
    print(f"Wrote {', '.join(written)} to {out.resolve()}")
