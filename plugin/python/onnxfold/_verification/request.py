"""What to verify, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._options import Inputs


@dataclass(frozen=True)
class Request:
    """Shapes, dims and assumptions are spelled as on the command line."""

    original: Path | bytes
    result: Path | bytes
    data_folder: Path | None
    inputs: Sequence[Inputs]
    shapes: Sequence[str]
    dims: Sequence[str]
    assumptions: Sequence[str]
    distinct_dims: bool
    rtol: float | None
    atol: float | None
    runs: int
    touched: Sequence[tuple[str, str]]


class NothingToCompare(Exception):
    """Says why the original cannot be run."""
