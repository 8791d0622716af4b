"""Reductions, running sums, the Softmax family and matrix products beside ONNX Runtime."""

import itertools

import numpy as np
import pytest
from differential import Case, check, check_shapes, fold_cases, sample

CLOSE = {"rtol": 1e-4, "atol": 1e-5}
REDUCTIONS = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
SHAPES_AND_AXES = [
    ((), None),
    ((4,), [0]),
    ((2, 3, 2), None),
    ((2, 3, 4), [-1]),
    ((2, 3, 2), [2, 0]),
    ((0, 3), [1]),
    ((2, 0, 3), [1]),
]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def reduction_cases(rng):
    for name, (shape, axes), opset in itertools.product(REDUCTIONS, SHAPES_AND_AXES, (11, 18)):
        for dtype in [np.float32] if name.startswith("Log") else [np.float32, np.int64]:
            x = sample(rng, dtype, shape)
            inputs, attributes = [np.abs(x) if name == "LogSum" else x], {"keepdims": int(rng.integers(2))}
            if axes is not None and opset >= 18:
                inputs.append(np.int64(axes))
            elif axes is not None:
                attributes["axes"] = axes
            yield Case(
                f"Reduce{name}", inputs, attributes, opset, may_stay=name == "Mean" and not x.size, **CLOSE
            )
    for name in REDUCTIONS:
        inputs = [np.abs(sample(rng, np.float32, (2, 3))), np.int64([])]
        yield from (Case(f"Reduce{name}", inputs, {"noop_with_empty_axes": noop}, **CLOSE) for noop in (0, 1))
    for op, dtype, axis, last in itertools.product(
        ("ArgMax", "ArgMin"), (np.float32, np.int32), (0, -1), (0, 1)
    ):
        x = np.round(sample(rng, dtype, (6, 2, 7)))
        yield Case(op, [x], {"axis": axis, "select_last_index": last, "keepdims": last})


def test_reductions(onnxfold, rng):
    cases = list(reduction_cases(rng))
    check(onnxfold, cases)
    check_shapes(onnxfold, cases[::3])


def test_extremes_are_exact(onnxfold, rng):
    cases = []
    for op, dtype in itertools.product(("ReduceMax", "ReduceMin"), (np.float32, np.int8, np.int64, np.bool_)):
        x = sample(rng, dtype, (40, 3), True)
        cases.append(Case(op, [np.nan_to_num(x) + dtype(0), np.int64([1])]))
    check(onnxfold, cases, ["--exact"])


def test_disputed_reductions_stay(onnxfold):
    cases = [
        Case("ReduceSum", [np.int32([2**31 - 1, 1])]),
        Case("ReduceProd", [np.int64([2**32, 2**32])]),
        Case("ArgMax", [np.float32([1, np.nan])]),
        Case("ArgMin", [np.zeros(0, np.float32)]),
        Case("ReduceMean", [np.zeros(0, np.int32)]),
    ]
    assert all(value is None for value in fold_cases(onnxfold, cases))


def test_running_sums_and_softmax(onnxfold, rng):
    cases = []
    for shape, axis in [((5,), 0), ((3, 4, 2), 1), ((3, 4, 2), -3), ((2, 0), 1), ((0, 2), 1), ((700, 3), 0)]:
        for dtype, exclusive, reverse in itertools.product((np.float32, np.int32), (0, 1), (0, 1)):
            inputs = [sample(rng, dtype, shape), np.int64(axis)]
            cases.append(Case("CumSum", inputs, {"exclusive": exclusive, "reverse": reverse}, 11))
        for op, opset in itertools.product(("Softmax", "LogSoftmax", "Hardmax"), (11, 13)):
            cases.append(Case(op, [sample(rng, np.float32, shape)], {"axis": axis}, opset, **CLOSE))
    masked = np.float32([[0, -np.inf, 1], [1e4, 1e4, -1e4], [-np.inf, 2, 2]])
    cases += [Case(op, [masked], opset=opset, **CLOSE) for op in ("Softmax", "Hardmax") for opset in (7, 13)]
    check(onnxfold, cases)


def product_cases(rng):
    pairs = [((3,), (3,)), ((3,), (2, 3, 4)), ((2, 4, 3), (3,)), ((2, 1, 2, 3), (4, 3, 5)), ((2, 0), (0, 3))]
    pairs += [((0, 2, 3), (3, 2)), ((0, 2, 3), (1, 3, 2)), ((2, 2, 3), (1, 3, 2)), ((13, 300), (300, 131))]
    for (left, right), dtype in itertools.product(pairs, (np.float32, np.float64, np.int32, np.uint64)):
        yield Case(
            "MatMul", [sample(rng, dtype, left), sample(rng, dtype, right)], opset=9, rtol=1e-4, atol=1e-3
        )
    for trans_a, trans_b, bias in itertools.product((0, 1), (0, 1), (None, (), (70,), (7, 1), (7, 70))):
        a = sample(rng, np.float32, (3, 7) if trans_a else (7, 3))
        b = sample(rng, np.float32, (70, 3) if trans_b else (3, 70))
        inputs = [a, b] if bias is None else [a, b, sample(rng, np.float32, bias)]
        attributes = {"transA": trans_a, "transB": trans_b, "alpha": 0.5, "beta": -2.0}
        yield Case("Gemm", inputs, attributes, 11 if bias is None else 7, **CLOSE)
    yield Case("Gemm", [sample(rng, np.float32, s) for s in [(2, 0), (0, 3), (3,)]], **CLOSE)
    yield Case("Gemm", [np.float32([[2]]), np.float32([[3]]), np.float32([np.nan])], {"beta": 0.0})
    equations = {
        "ij,jk": [(2, 3), (3, 4)],
        "bA,Ba": [(2, 3), (4, 5)],
        "...ii->...i": [(2, 3, 3)],
        "ii": [(3, 3)],
        "b...d, b...d -> b...": [(2, 1, 4), (2, 3, 4)],
        "ij,ij->j": [(1, 3), (2, 3)],
        "i,j,k->kji": [(2,), (3,), (4,)],
        ",i->i": [(), (3,)],
        "ij,jk->ik": [(2, 0), (0, 3)],
    }
    for (equation, shapes), dtype in itertools.product(equations.items(), (np.float32, np.int64)):
        yield Case("Einsum", [sample(rng, dtype, shape) for shape in shapes], {"equation": equation}, **CLOSE)
    for shape in [(1, 1), (4, 4), (2, 3, 3), (0, 2, 2)]:
        yield Case("Det", [sample(rng, np.float32, shape)], **CLOSE)
    for zeros in [(), ((), ()), ((), (5,))]:
        a, b = sample(rng, np.uint8, (2, 3, 4), True), sample(rng, np.uint8, (4, 5), True)
        yield Case("MatMulInteger", [a, b, *(sample(rng, np.uint8, shape) for shape in zeros)])
    for dtype, columns in itertools.product((np.uint8, np.int8), ((), (5,))):
        left = [sample(rng, dtype, (2, 3, 4)), np.float32(0.3), sample(rng, dtype, ())]
        scale = np.asarray(rng.uniform(0.1, 1, columns), np.float32)
        right = [sample(rng, dtype, (4, 5)), scale, sample(rng, dtype, columns)]
        yield Case("QLinearMatMul", [*left, *right, np.float32(0.11), sample(rng, dtype, ())], opset=10)


def test_matrix_products(onnxfold, rng):
    cases = list(product_cases(rng))
    check(onnxfold, cases)
    check_shapes(onnxfold, cases, dynamic_inputs=2)


def test_empty_tensors_with_huge_dims_fold_at_once(onnxfold):
    wide = np.zeros((2**40, 0), np.float32)
    cases = [
        Case("Softmax", [wide]),
        Case("CumSum", [wide, np.int64(1)]),
        Case("Add", [wide, wide]),
        Case("ReduceSum", [wide, np.int64([0])]),
        Case("MatMul", [wide[:, :, None], np.zeros((1, 1, 2), np.float32)]),
        Case("Gemm", [wide, wide], {"transA": 1}),
        Case("Einsum", [wide], {"equation": "ij->"}),
    ]
    shapes = [(2**40, 0), (2**40, 0), (2**40, 0), (1, 0), (2**40, 0, 2), (0, 0), ()]
    assert [y.shape for y in fold_cases(onnxfold, cases)] == shapes
