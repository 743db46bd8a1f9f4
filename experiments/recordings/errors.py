"""How a file is refused: one line, and no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Unreadable(Exception):
    """Where a file can't be read with certainty, and the remedy."""


@contextmanager
def blaming(*paths: Path) -> Iterator[None]:
    """End the run with the files' names and the reason, if reading them fails."""
    prefix = f"error: {' and '.join(map(str, paths))}"
    try:
        yield
    except Unreadable as error:
        raise SystemExit(f"{prefix}: {error}") from None
    except OSError as error:
        raise SystemExit(f"{prefix}: {error.strerror}; give the path of a readable CSV file") from None
