"""How far one value from ONNX Runtime lies from another."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Difference:
    absolute: float = 0
    relative: float = 0
    fault: str = ""
    """Empty if the two agree within the tolerance."""


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float


def worst(differences: Iterable[Difference]) -> Difference:
    """The largest errors, and the first fault."""
    listed = [Difference(), *differences]
    fault = next((each.fault for each in listed if each.fault), "")
    return Difference(max(each.absolute for each in listed), max(each.relative for each in listed), fault)


def _unlike(want: object, got: object) -> Difference:
    return Difference(math.inf, math.inf, f"is {got} instead of {want}")


def _between_arrays(want: Any, got: Any, tolerance: Tolerance) -> Difference:
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        return _unlike(f"{want.dtype}{list(want.shape)}", f"{got.dtype}{list(got.shape)}")
    numeric = want.dtype.kind in "biuf"
    differs = (want != got) & ~(np.isnan(want) & np.isnan(got)) if numeric else want != got
    if not np.any(differs):
        return Difference()
    if not numeric:
        return _unlike(repr(want[differs][0]), repr(got[differs][0]))
    # An element near 0 carries the rounding of its larger neighbours, so it is judged at their scale.
    magnitudes = np.abs(want[np.isfinite(want) & (want != 0)].astype(np.float64))
    typical = float(np.median(magnitudes)) if magnitudes.size else 0
    wanted, found = want[differs].astype(np.float64), got[differs].astype(np.float64)
    with np.errstate(all="ignore"):
        errors = np.where(np.isfinite(wanted) & np.isfinite(found), np.abs(found - wanted), np.inf)
        scales = np.maximum(np.abs(np.where(np.isfinite(wanted), wanted, 0)), typical)
        relative = float(np.max(errors / scales))
    close = want.dtype.kind == "f" and bool(np.all(errors <= tolerance.atol + tolerance.rtol * scales))
    return Difference(float(errors.max()), relative, "" if close else f"differs by up to {errors.max():.3g}")


def measure(want: Any, got: Any, tolerance: Tolerance) -> Difference:
    """Of tensors, sequences, maps and absent optionals. The tolerance is for floats alone."""
    if type(want) is not type(got):
        return _unlike(type(want).__name__, type(got).__name__)
    if isinstance(want, dict):
        if want.keys() != got.keys():
            return _unlike(f"a map of {list(want)}", f"a map of {list(got)}")
        return worst(measure(want[key], got[key], tolerance) for key in want)
    if isinstance(want, list):
        if len(want) != len(got):
            return _unlike(len(want), f"a sequence of {len(got)}")
        return worst(measure(*pair, tolerance) for pair in zip(want, got, strict=True))
    return _between_arrays(np.asarray(want), np.asarray(got), tolerance)


def identical(want: Any, got: Any) -> bool:
    return not measure(want, got, Tolerance(0, 0)).fault


def is_all_nan(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray)
        and value.dtype.kind == "f"
        and value.size > 0
        and bool(np.isnan(value).all())
    )
