"""What to verify, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._options import Inputs, StrPath
from ..errors import InputError
from ..report import Port


@dataclass(frozen=True)
class Feeding:
    """What onnxsim's and OnnxSlim's checks can be told."""

    arrays: Sequence[str] = ()
    """Each is NAME:FILE.npy, and takes the place of a generated input."""
    fill: str = "random"
    libraries: Sequence[StrPath] = ()
    """Of custom ops for ONNX Runtime."""

    def __post_init__(self) -> None:
        if self.fill not in (fills := ("random", "ones", "zeros", "arange")):
            raise InputError(f"{self.fill!r} is not one of the fills: {', '.join(fills)}")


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
    feeding: Feeding = Feeding()
    has_overwritten_shapes: bool = False
    input_ports: Sequence[Port] = ()
    output_ports: Sequence[Port] = ()
    ranges: Sequence[str] = ()
    batch: str = ""
    """The name that --dynamic-batch gave."""


class NothingToCompare(Exception):
    """Says why the original cannot be run."""
