"""Elementwise ops and casts beside ONNX Runtime."""

import itertools

import numpy as np
import pytest
from differential import Case, check, check_shapes, fold_cases, sample
from onnx import TensorProto, helper

FLOATS = [np.float32, np.float64, np.float16]
SIGNED = [np.int8, np.int16, np.int32, np.int64]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
NUMBERS = FLOATS + SIGNED + UNSIGNED
SHAPE_PAIRS = [
    ((), ()),
    ((70,), (70,)),
    ((3, 1, 5), (4, 1)),
    ((), (2, 3)),
    ((2, 0, 3), (1, 3)),
    ((1,), (0,)),
    ((3, 700), (3, 1)),
    ((5, 300), (300,)),
]
EXACT = ["--exact"]


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def binary_cases(rng, op, types, attributes=None, opsets=(21,), second=lambda b: b, special=True):
    for opset, dtype in itertools.product(opsets, types):
        for left, right in SHAPE_PAIRS if dtype is types[0] else SHAPE_PAIRS[1:3]:
            a, b = sample(rng, dtype, left, special), sample(rng, dtype, right, special)
            yield Case(op, [a, np.asarray(second(b))], attributes or {}, opset)


def safe_divisor(b):
    return np.where((b == 0) | (b.astype(np.int64) == -1), b.dtype.type(3), b)


def test_arithmetic_has_the_runtimes_bits(onnxfold, rng):
    cases = [c for op in ("Add", "Sub", "Mul") for c in binary_cases(rng, op, NUMBERS, opsets=(7, 14))]
    cases += binary_cases(rng, "Div", FLOATS, opsets=(7, 14))
    cases += binary_cases(rng, "Div", SIGNED + UNSIGNED, second=safe_divisor)
    cases += binary_cases(rng, "Mod", SIGNED + UNSIGNED, opsets=(10, 13), second=safe_divisor)
    cases += binary_cases(rng, "Mod", SIGNED, {"fmod": 1}, second=safe_divisor, special=False)
    cases += binary_cases(rng, "Mod", FLOATS, {"fmod": 1})
    cases += binary_cases(rng, "PRelu", FLOATS, opsets=(7, 16), special=False)
    check(onnxfold, cases, EXACT)


def test_comparisons_and_logic(onnxfold, rng):
    cases = []
    for op in ("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"):
        cases += binary_cases(rng, op, NUMBERS, opsets=(12, 19))
    for op in ("And", "Or", "Xor", "Equal"):
        cases += binary_cases(rng, op, [np.bool_], opsets=(7,))
    for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
        cases += binary_cases(rng, op, SIGNED + UNSIGNED)
    for direction in ("LEFT", "RIGHT"):
        cases += binary_cases(rng, "BitShift", UNSIGNED, {"direction": direction}, second=lambda b: b % 8)
    cases += [Case("BitwiseNot", [sample(rng, dtype, 30, True)]) for dtype in SIGNED + UNSIGNED]
    cases += [Case("Not", [sample(rng, bool, shape)]) for shape in [(), (0,), (40,)]]
    for dtype, negative, positive in itertools.product(FLOATS, (0, 1), (0, 1)):
        x = sample(rng, dtype, 60, True)
        cases += [
            Case("IsNaN", [x]),
            Case("IsInf", [x], {"detect_negative": negative, "detect_positive": positive}),
        ]
    for dtype, (left, right) in itertools.product([np.float32, np.int64, np.uint8], SHAPE_PAIRS):
        operands = [sample(rng, bool, right), sample(rng, dtype, left), sample(rng, dtype, right)]
        cases.append(Case("Where", operands, opset=9))
    words = np.array(["a", "", "ab", "é"], object)
    cases += [
        Case("Equal", [words, words[:, None]]),
        Case("Where", [sample(rng, bool, (3, 1)), words, words[::-1]]),
    ]
    check(onnxfold, cases, EXACT)


def test_exact_unary_ops_have_the_runtimes_bits(onnxfold, rng):
    ops = dict.fromkeys(["Abs", "Sign"], NUMBERS) | dict.fromkeys(["Neg", "Relu"], FLOATS + SIGNED)
    ops |= dict.fromkeys(["Ceil", "Floor", "Round", "Sqrt", "Reciprocal", "ThresholdedRelu"], FLOATS)
    cases = [
        Case(op, [sample(rng, dtype, shape, True)], opset=opset)
        for op, types in ops.items()
        for dtype in types
        for shape, opset in [((), 11), ((0, 2), 14), ((500,), 21)]
    ]
    for case in cases:
        # The runtime's sign of NaN is NaN in the other types, and 0 in this one.
        if case.op == "Sign" and case.inputs[0].dtype == np.float16:
            case.inputs = [np.nan_to_num(case.inputs[0])]
    check(onnxfold, cases, EXACT)


def test_variadic_ops_and_clip(onnxfold, rng):
    cases = []
    shapes = [(2, 1, 9), (3, 1), (), (9,)]
    for count, dtype in itertools.product((1, 2, 4), NUMBERS):
        operands = [sample(rng, dtype, shape, True) for shape in shapes[:count]]
        # Which of two zeros is the greater is left open.
        cases += [Case(op, operands, atol=1e-300) for op in ("Min", "Max")]
        if dtype in FLOATS:
            operands = [sample(rng, dtype, shape) for shape in shapes[:count]]
            cases += [Case("Sum", operands, opset=8), Case("Mean", operands, rtol=2 * np.finfo(dtype).eps)]
    for dtype in NUMBERS:
        x, low, high = sample(rng, dtype, 80, True), np.array(2, dtype), np.array(5, dtype)
        cases += [
            Case("Clip", [x, *bounds]) for bounds in [(), (low,), (None, high), (low, high), (high, low)]
        ]
    x = sample(rng, np.float32, 80, True)
    cases += [Case("Clip", [x], bounds, opset=7) for bounds in [{}, {"min": 0.0}, {"min": -1.0, "max": 1.5}]]
    check(onnxfold, cases)


def test_approximate_functions(onnxfold, rng):
    names = (
        "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Log Sin Sinh Tan Tanh Celu Elu Gelu HardSigmoid"
    )
    names += " HardSwish LeakyRelu Mish Selu Shrink Sigmoid Softplus Softsign"
    forms = [(op, {}) for op in names.split()]
    forms += [(op, {"alpha": 0.3}) for op in ("Celu", "Elu", "HardSigmoid", "LeakyRelu", "Selu")]
    forms += [("Gelu", {"approximate": "tanh"}), ("Shrink", {"bias": 1.5, "lambd": 1.0})]
    edges = np.array([0.0, -0.0, 1, -1, 30, -30, np.nan, np.inf, -np.inf], np.float32)
    cases = []
    for op, attributes in forms:
        inputs = [sample(rng, np.float32, 200), sample(rng, np.float32, ()), edges]
        cases += [Case(op, [x], attributes, rtol=1e-5, atol=1e-6) for x in inputs]
    for base, exponent in itertools.product([np.float32, np.float64, np.int32, np.int64], repeat=2):
        x, y = sample(rng, base, (6, 1)), np.abs(sample(rng, exponent, 5))
        cases.append(Case("Pow", [np.abs(x) if exponent in FLOATS else x, y], rtol=1e-6))
    cases.append(Case("Pow", [edges[:, None], edges], opset=7, rtol=1e-6))
    cases += [Case("Shrink", [sample(rng, dtype, 20)], {"bias": 1.5, "lambd": 2.0}) for dtype in SIGNED]
    check(onnxfold, cases)


def test_exact_leaves_what_is_not_correctly_rounded(onnxfold):
    x = np.array([0.1, 0.7], np.float32)
    cases = [Case("Exp", [x]), Case("Sum", [x, x, x]), Case("MatMul", [x, x]), Case("ReduceSum", [x])]
    assert all(value is None for value in fold_cases(onnxfold, cases, EXACT))
    assert all(value is not None for value in fold_cases(onnxfold, cases))


def test_casts(onnxfold, rng):
    cases = []
    for source, target in itertools.product([*NUMBERS, np.bool_], repeat=2):
        truncates = source in FLOATS and target in SIGNED + UNSIGNED
        x = sample(rng, source, 60, special=not truncates)
        to = helper.np_dtype_to_tensor_dtype(np.dtype(target))
        cases.append(Case("Cast", [np.abs(x) if truncates and target in UNSIGNED else x], {"to": to}, 9))
    for source in [np.float32, np.float64, np.int64, np.uint64, np.int8, np.bool_]:
        cases.append(Case("Cast", [sample(rng, source, 40, True)], {"to": TensorProto.STRING}))
    reals = np.array(["3.14", "-1e-5", "+INF", "-inf", "NaN", "1E8", "7"], object)
    cases += [Case("Cast", [reals], {"to": to}) for to in (TensorProto.FLOAT, TensorProto.DOUBLE)]
    cases.append(
        Case("Cast", [np.array(["-9223372036854775808", "+12", "0"], object)], {"to": TensorProto.INT64})
    )
    cases.append(Case("CastLike", [sample(rng, np.float32, 9), np.zeros(0, np.float16)], opset=15))
    check(onnxfold, cases, EXACT)


def test_quantisation(onnxfold, rng):
    cases = []
    layouts = [(10, (), {}), (13, (7,), {}), (13, (3,), {"axis": -3}), (21, (3, 3, 5), {"block_size": 3})]
    layouts += [(21, (3, 7, 1), {"axis": 2, "block_size": 8}), (21, (1,), {})]
    for (opset, scales, attributes), dtype in itertools.product(layouts, [np.uint8, np.int8, np.int16]):
        scale = np.asarray(rng.uniform(0.01, 0.3, scales), np.float32)
        zero = sample(rng, dtype, scales)
        x = sample(rng, np.float32, (3, 7, 5))
        x.flat[:2] = np.inf, -np.inf
        q = sample(rng, dtype, (3, 7, 5), True)
        cases += [Case("QuantizeLinear", [x, scale, *z], attributes, opset) for z in ([], [zero])]
        cases += [Case("DequantizeLinear", [q, scale, *z], attributes, opset) for z in ([], [zero])]
    for x in [sample(rng, np.float32, 50), np.zeros(3, np.float32), np.float32([2, 3]), np.float32([-2, -3])]:
        cases.append(Case("DynamicQuantizeLinear", [x], outputs=3))
    check(onnxfold, cases, EXACT)


def test_undefined_results_stay(onnxfold):
    cases = [Case(op, [np.int32([4, 5]), np.int32([2, 0])]) for op in ("Div", "Mod")]
    cases += [Case("Div", [np.array(np.iinfo(dtype).min, dtype), np.array(-1, dtype)]) for dtype in SIGNED]
    for value, to in [
        (np.nan, "INT32"),
        (2.0**31, "INT32"),
        (-1, "UINT8"),
        (2.0**63, "INT64"),
        (np.inf, "UINT64"),
    ]:
        cases.append(Case("Cast", [np.float32([0, value])], {"to": getattr(TensorProto, to)}))
    cases += [
        Case("Cast", [np.array([text], object)], {"to": TensorProto.INT8}) for text in ("2.5", "", "200")
    ]
    cases += [Case("Pow", [np.int32(a), np.int32(b)]) for a, b in [(2, 31), (0, -1)]]
    cases.append(Case("QuantizeLinear", [np.float32([np.nan]), np.float32(1)]))
    cases.append(Case("Add", [np.zeros(2, np.float32), np.zeros(3, np.float32)]))
    folded = [str(case) for case, y in zip(cases, fold_cases(onnxfold, cases), strict=True) if y is not None]
    assert not folded


def test_broadcast_shapes_are_symbolic(onnxfold, rng):
    cases = [c for op in ("Add", "Less", "Max", "Pow") for c in binary_cases(rng, op, [np.float32])]
    check_shapes(onnxfold, cases, dynamic_inputs=2)
    check_shapes(onnxfold, cases, dynamic_inputs=1)


def test_a_column_broadcasts_over_rows_of_several_blocks(onnxfold, rng):
    matrices = [sample(rng, np.float32, (5, length)) for length in (1024, 2048, 2600, 4097)]
    column = np.float32([[2], [3], [5], [7], [11]])
    results = fold_cases(onnxfold, [Case("Mul", [x, column]) for x in matrices])
    for x, y in zip(matrices, results, strict=True):
        np.testing.assert_array_equal(y, x * column)


def test_threads_change_no_byte(onnxfold, rng):
    x = sample(rng, np.float32, (1031, 1033))
    cases = [
        Case("Mul", [x, x[0]]),
        Case("Cast", [x], {"to": TensorProto.FLOAT16}),
        Case("ReduceSum", [x, np.int64([0])]),
        Case("CumSum", [x, np.int64(0)]),
        Case("MatMul", [x[:, :40], x[:40]]),
    ]
    one, three = (fold_cases(onnxfold, cases, ["--threads", count]) for count in ("1", "3"))
    assert [y.tobytes() for y in one] == [y.tobytes() for y in three]
    np.testing.assert_array_equal(three[0], x * x[0])


@pytest.mark.parametrize("dtype", FLOATS)
def test_arithmetic_gives_the_one_plain_nan(onnxfold, dtype):
    infinite, zero = np.array([np.inf, -np.inf], dtype), np.zeros(2, dtype)
    operands = {"Add": -infinite, "Sub": infinite, "Mul": zero, "Div": infinite, "Sum": -infinite}
    cases = [Case(op, [infinite, other]) for op, other in operands.items()]
    cases += [Case("Mod", [infinite, zero], {"fmod": 1}), Case("Sqrt", [zero - 1])]
    for case, result in zip(cases, fold_cases(onnxfold, cases), strict=True):
        assert result.tobytes() == np.full(2, np.nan, dtype).tobytes(), case.op
