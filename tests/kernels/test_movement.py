"""The ops that move data, beside ONNX Runtime."""

import itertools
import subprocess

import numpy as np
import onnx
import pytest
from differential import Case, check, check_shapes, fold_cases, sample
from onnx import numpy_helper

INT64 = np.iinfo(np.int64)
WIDTHS = [np.bool_, np.int8, np.float16, np.float32, np.int64]
SHAPES = [(), (1,), (5,), (0,), (2, 3), (3, 0), (2, 1, 4), (0, 2, 3), (2, 3, 1, 4)]
RANKED = [shape for shape in SHAPES if shape]
EXACT = ["--exact"]


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def tensors(rng, shapes=RANKED, rounds=1, types=WIDTHS):
    for shape in list(shapes) * rounds:
        yield sample(rng, types[rng.integers(len(types))], shape, special=True)


def any_axis(rng, rank):
    return int(rng.integers(-rank, rank))


def some_axes(rng, rank):
    axes = rng.permutation(rank)[: rng.integers(1, rank + 1)]
    return axes - rank * rng.integers(2, size=len(axes))


def indices_within(rng, dim, shape, dtype=np.int64):
    return np.asarray(rng.integers(-dim, max(dim, 1), shape), dtype)


def view_cases(rng):
    for x in tensors(rng, SHAPES):
        yield from (Case("Flatten", [x], {"axis": axis}) for axis in range(-x.ndim, x.ndim + 1))
        for target in ([-1], [0, -1], [1, -1, 1], [x.size], [0] * x.ndim, x.shape[::-1]):
            yield Case("Reshape", [x, np.int64(target)], opset=7)
        yield Case("Reshape", [x, np.int64(x.shape[::-1])], {"allowzero": 1})
        yield Case("Unsqueeze", [x, np.int64([-1, 0])])
        yield Case("Unsqueeze", [x], {"axes": [x.ndim]}, opset=7)
        if ones := [axis for axis, dim in enumerate(x.shape) if dim == 1]:
            yield Case("Squeeze", [x, np.int64(ones) - x.ndim])
            yield Case("Squeeze", [x], {"axes": ones}, opset=7)
        yield Case("Size", [x])
        yield Case("Shape", [x], {"start": int(rng.integers(-5, 5)), "end": int(rng.integers(-5, 5))})


def slice_cases(rng):
    bounds = [*range(-7, 8), INT64.min, INT64.min + 1, INT64.max, 2**31 - 1]
    for x in tensors(rng, rounds=25):
        axes = some_axes(rng, x.ndim)
        starts, ends = rng.choice(bounds, (2, len(axes)))
        steps = rng.choice([1, 1, 2, 3, -1, -1, -2, 2**40], len(axes))
        disputed = np.any((steps < 0) & (ends >= 2**31 - 1))
        yield Case("Slice", [x, starts, ends, axes, steps], may_stay=disputed)
    for x in tensors(rng):
        yield Case("Slice", [x], {"starts": [1], "ends": [-1]}, opset=9)
        yield Case("Slice", [x, np.int32([-2]), np.int32([9])], opset=10)


def strided_cases(rng):
    for x in tensors(rng, rounds=2):
        axis = any_axis(rng, x.ndim)
        yield Case("Transpose", [x])
        yield Case("Transpose", [x], {"perm": rng.permutation(x.ndim).tolist()}, opset=7)
        yield Case("Tile", [x, rng.integers(0, 4, x.ndim)])
        yield Case("Expand", [x, np.int64([2] + [rng.integers(4) if dim == 1 else 1 for dim in x.shape])])
        yield Case("Concat", [x, np.delete(x, np.s_[:], axis), np.flip(x)], {"axis": axis})
        cut = rng.integers(x.shape[axis] + 1)
        yield Case("Split", [x, np.int64([cut, 0, x.shape[axis] - cut])], {"axis": axis}, outputs=3)
        yield Case("Split", [x], {"axis": axis, "num_outputs": 2}, outputs=2)
        yield Case("Split", [x], {"axis": axis}, opset=11, outputs=2)
        yield Case("CenterCropPad", [x.astype(bool).astype(np.float32), rng.integers(1, 7, x.ndim)])
    for mode in ("DCR", "CRD"):
        yield Case("DepthToSpace", [sample(rng, np.float32, (2, 12, 2, 3))], {"blocksize": 2, "mode": mode})
    yield Case("SpaceToDepth", [sample(rng, np.float32, (2, 2, 6, 3))], {"blocksize": 3})


def pad_cases(rng):
    for x in tensors(rng, rounds=4, types=[np.float32, np.int64, np.int8]):
        value = sample(rng, x.dtype, ())
        crops = rng.integers(-1, 4, 2 * x.ndim) * (np.array(x.shape * 2) > 2)
        yield Case("Pad", [x, crops, value], opset=11)
        yield Case("Pad", [x, rng.integers(0, 3, 2), None, np.int64([-1])])
        for mode in ("edge", "reflect", "wrap") if x.size else ():
            yield Case("Pad", [x, rng.integers(0, x.shape * 2)], {"mode": mode})
    yield Case("Pad", [sample(rng, np.float32, (2, 3))], {"pads": [1, 0, 0, 2], "value": 1.5}, opset=7)
    yield Case("Pad", [sample(rng, np.float32, (6,)), np.int64([-2, 3])], {"mode": "reflect"})


def gather_cases(rng):
    for x in tensors(rng, rounds=3):
        axis = any_axis(rng, x.ndim)
        for shape in [(), (0,), (2, 3)]:
            yield Case("Gather", [x, indices_within(rng, x.shape[axis], shape, np.int32)], {"axis": axis})
        if not x.size:
            continue
        box = [rng.integers(1, dim + 1) for dim in x.shape]
        yield Case("GatherElements", [x, indices_within(rng, x.shape[axis], box)], {"axis": axis})
        batch = int(rng.integers(x.ndim))
        tuples = [indices_within(rng, dim, (*x.shape[:batch], 3)) for dim in x.shape[batch:][:2]]
        yield Case("GatherND", [x, np.stack(tuples, -1)], {"batch_dims": batch})
        if x.ndim > 1:
            yield Case("ReverseSequence", [x, rng.integers(0, x.shape[0] + 1, x.shape[1])])


def scatter_cases(rng):
    shapes = [shape for shape in RANKED if all(shape)]
    for shape, dtype, reduction in itertools.product(
        shapes, [np.float32, np.int8, np.int64], ["none", "add", "mul", "max", "min"]
    ):
        x, axis = sample(rng, dtype, shape), any_axis(rng, len(shape))
        order = np.argsort(rng.random(shape), axis) - shape[axis] * rng.integers(2)
        indices = order if reduction == "none" else indices_within(rng, shape[axis], shape)
        updates = sample(rng, dtype, shape)
        yield Case("ScatterElements", [x, indices, updates], {"axis": axis, "reduction": reduction})
        rows = rng.permutation(shape[0])[:2, None] - 1
        yield Case("ScatterND", [x, rows, updates[: len(rows)]], {"reduction": reduction})
    yield Case("Scatter", [np.float32([1, 2, 3]), np.int64([2, 0]), np.float32([8, 9])], opset=9)


def selection_cases(rng):
    for shape, dtype in itertools.product(RANKED, [np.float32, np.int64]):
        x, axis = np.round(sample(rng, dtype, shape)) + 0, any_axis(rng, len(shape))
        k = np.int64([rng.integers(shape[axis] + 1)])
        yield Case("TopK", [x, k], {"axis": axis, "largest": int(rng.integers(2))}, outputs=2)
        yield Case("NonZero", [x])
        yield Case("Compress", [x, sample(rng, bool, shape[axis])], {"axis": axis})
        yield Case("Compress", [x, sample(rng, bool, x.size // 2)])
        if x.size:
            yield Case("Unique", [x], {"sorted": int(rng.integers(2))}, outputs=4)
            yield Case("Unique", [x % 2], {"axis": axis}, outputs=4)
    yield Case("TopK", [np.float32([1, np.inf, -np.inf, 1])], {"k": 3}, opset=9, outputs=2)


def fill_cases(rng):
    for dtype, bounds in itertools.product(
        [np.int16, np.int64, np.float32, np.float64], [(0, 7, 2), (5, -4, -3), (3, 3, 1), (4, 0, 1)]
    ):
        yield Case("Range", [np.array(bound, dtype) for bound in bounds])
    yield Case("Range", [np.float32(-1), np.float32(1.1), np.float32(0.25)])
    for shape, dtype in zip(SHAPES, itertools.cycle(WIDTHS)):
        yield Case(
            "ConstantOfShape", [np.int64(shape)], {"value": numpy_helper.from_array(np.ones(1, dtype))}
        )
    for shape, k in itertools.product([(3, 4), (4, 2), (0, 2)], [-9, -1, 0, 2, 9]):
        yield Case("EyeLike", [sample(rng, np.float32, shape)], {"k": k, "dtype": 7})
        yield Case(
            "Trilu", [sample(rng, np.float32, (2, *shape)), np.int64(k)], {"upper": int(rng.integers(2))}
        )
    for axis in range(-3, 3):
        yield Case("OneHot", [rng.integers(-5, 5, (2, 3)), np.int64(3), np.float32([2, 7])], {"axis": axis})


FAMILIES = [
    view_cases,
    slice_cases,
    strided_cases,
    pad_cases,
    gather_cases,
    scatter_cases,
    selection_cases,
    fill_cases,
]


@pytest.mark.parametrize("family", FAMILIES)
def test_constants_fold_to_the_runtimes_bits(onnxfold, rng, family):
    check(onnxfold, family(rng), [] if family is scatter_cases else EXACT, least_compared=0.4)


@pytest.mark.parametrize("family", FAMILIES)
def test_symbolic_shapes_hold_in_the_runtime(onnxfold, rng, family):
    check_shapes(onnxfold, [case for case in family(rng) if case.op != "ConstantOfShape"])


@pytest.mark.parametrize("threads", ["1", "3"])
def test_large_transposes_agree_with_numpy(onnxfold, rng, threads):
    layouts = [((1031, 1100), (1, 0)), ((5, 70, 300), (2, 0, 1)), ((3, 41, 9, 33), (0, 3, 2, 1))]
    cases = [
        Case("Transpose", [rng.integers(0, 250, shape).astype(dtype)], {"perm": permutation})
        for shape, permutation in layouts
        for dtype in (np.uint8, np.float16, np.float32, np.int64, np.complex128)[: 5 if len(shape) > 2 else 3]
    ]
    for case, folded in zip(cases, fold_cases(onnxfold, cases, ["--threads", threads]), strict=True):
        np.testing.assert_array_equal(folded, case.inputs[0].transpose(case.attributes["perm"]))


def test_strings_move_like_numbers(onnxfold):
    words = np.array([["pear", ""], ["fig", "pear"]], object)
    cases = [
        Case("Transpose", [words]),
        Case("Concat", [words, words], {"axis": 1}),
        Case("Gather", [words.ravel(), np.int64([1, 1, 0])]),
        Case("Unique", [words], outputs=4),
    ]
    check(onnxfold, cases)


def test_undefined_and_disputed_results_stay(onnxfold):
    x = np.float32([1, 2, 3])
    cases = [
        Case("Gather", [x, np.int64(3)]),
        Case("GatherElements", [x, np.int64([-4])]),
        Case("GatherND", [x, np.int64([[INT64.min]])]),
        Case("ScatterElements", [x, np.int64([1, 1]), np.float32([5, 6])]),
        Case("Slice", [x, np.int64([2]), np.int64([INT64.max]), np.int64([0]), np.int64([-1])]),
        Case("Reshape", [x, np.int64([2, -1])]),
        Case("Squeeze", [x[None], np.int64([])]),
        Case("Pad", [x, np.int64([-3, 1])], {"mode": "edge"}),
        Case("Pad", [x, np.int64([INT64.max, INT64.max])]),
        Case("Tile", [x, np.int64([2**62])]),
        Case("Range", [np.int64(INT64.min), np.int64(INT64.max), np.int64(1)]),
        Case("Range", [np.float32(0), np.float32(0.3), np.float32(0.1)]),
        Case("ConstantOfShape", [np.int64([10**6, 10**6])]),
        Case("TopK", [np.float32([1, np.nan]), np.int64([1])], outputs=2),
    ]
    folded = [
        str(case) for case, value in zip(cases, fold_cases(onnxfold, cases), strict=True) if value is not None
    ]
    assert not folded


def test_any_byte_but_zero_is_true(onnxfold, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g () => (int64[3] y) <int64[4] x = {5, 6, 7, 8}> { y = Compress(x, flags) }""")
    flags = np.array([2, 0, 254, 1], np.uint8).view(bool)
    model.graph.initializer.append(numpy_helper.from_array(flags, "flags"))
    onnx.save(model, path := tmp_path / "model.onnx")
    subprocess.run([onnxfold, path, path], check=True, capture_output=True)
    assert numpy_helper.to_array(onnx.load(path).graph.initializer[0]).tolist() == [5, 7, 8]
