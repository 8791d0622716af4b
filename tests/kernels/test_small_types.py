"""Casts to and from the narrow types, for every code and every rounding boundary, beside ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from differential import Case, fold_cases
from onnx import helper

FLOAT8 = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
FINITE = ["float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]
WORDS = ["float16", "bfloat16"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def cast(x, dtype, **attributes):
    return Case("Cast", [x], {"to": helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), **attributes}, opset=28)


def every_value(name):
    bits = ml_dtypes.finfo(name).bits
    return np.arange(2**bits, dtype=np.uint16 if bits > 8 else np.uint8).view(name)


def assert_same(got, wanted):
    assert got.dtype == wanted.dtype
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    np.testing.assert_array_equal(got, wanted)
    np.testing.assert_array_equal(np.signbit(got[got == 0]), np.signbit(wanted[wanted == 0]))


@pytest.mark.parametrize("name", [*WORDS, *FLOAT8, *FINITE, "float8_e8m0fnu"])
def test_every_code_widens(onnxfold, name):
    values = every_value(name)
    wide = [np.float32, np.float64]
    for dtype, got in zip(wide, fold_cases(onnxfold, [cast(values, dtype) for dtype in wide]), strict=True):
        assert_same(got, values.astype(dtype))


@pytest.mark.parametrize("name", WORDS + FLOAT8 + FINITE)
def test_every_boundary_rounds(onnxfold, name):
    values = every_value(name).astype(np.float64)
    steps = np.unique(np.abs(values[np.isfinite(values)]))
    largest = steps[-1]
    steps = np.append(steps, 2 * largest - steps[-2])
    ties = (steps[:-1] + steps[1:]) / 2
    narrow_ties = ties.astype(np.float32)
    near = [np.nextafter(narrow_ties, np.float32(limit)) for limit in (0, np.inf)]
    others = [1e-45, 3e38, np.inf] + ([] if name in FINITE else [np.nan])
    x = np.concatenate([steps, ties, *near, others]).astype(np.float32)
    x = np.concatenate([x, -x])
    # A double that is just off a tie would land on it if it were rounded to float first.
    below, above = np.nextafter(ties, 0), np.nextafter(ties[:-1], np.inf)
    cases = [cast(x, name), cast(x, name, saturate=0), cast(below, name), cast(above, name)]
    saturated, unsaturated, down, up = fold_cases(onnxfold, cases)
    assert_same(unsaturated, x.astype(name))
    assert_same(saturated, (x if name in WORDS else np.clip(x, -largest, largest)).astype(name))
    assert_same(down, steps[:-1].astype(name))
    assert_same(up, steps[1:-1].astype(name))


def test_exponent_only_float_follows_its_round_mode(onnxfold):
    powers = 2.0 ** np.arange(-127, 127)
    x = np.float32(powers[:, None] * [1, 1.25, 1.5, 1.75])
    factors = {"up": [1, 2, 2, 2], "nearest": [1, 1, 2, 2], "down": [1, 1, 1, 1]}
    cases = [cast(x, "float8_e8m0fnu", round_mode=mode) for mode in factors]
    outside = np.float32([0, 1e-40, 3e38, np.inf, np.nan])
    cases += [cast(outside, "float8_e8m0fnu", saturate=saturate) for saturate in (1, 0)]
    *rounded, saturated, unsaturated = (y.astype(np.float64) for y in fold_cases(onnxfold, cases))
    for got, factor in zip(rounded, factors.values(), strict=True):
        np.testing.assert_array_equal(got, powers[:, None] * factor)
    np.testing.assert_array_equal(saturated, [2.0**-127, 2.0**-127, 2.0**127, 2.0**127, np.nan])
    assert np.isnan(unsaturated).all()


@pytest.mark.parametrize("name", ["int4", "uint4", "int2", "uint2"])
def test_packed_integers_wrap_and_widen(onnxfold, name):
    x = np.arange(-20, 21, dtype=np.int32)
    narrow = x.astype(name)
    cases = [
        cast(x, name),
        cast(narrow, np.int64),
        cast(narrow, np.float16),
        cast(narrow.astype(np.float32), name),
    ]
    for got in fold_cases(onnxfold, cases):
        np.testing.assert_array_equal(got.astype(np.int64), narrow.astype(np.int64))


def test_a_wide_integer_is_rounded_once(onnxfold):
    just_over_a_tie = 2**60 + 2**52 + 1
    (got,) = fold_cases(onnxfold, [cast(np.int64([just_over_a_tie, -just_over_a_tie]), "bfloat16")])
    assert got.astype(np.float64).tolist() == [2**60 + 2**53, -(2**60 + 2**53)]
