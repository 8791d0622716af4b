"""Audits the ranges of random chains of ops, on the numbers at which bounds go wrong."""

import random

import numpy as np
import onnx
import pytest
from audit import Facts, open_session
from onnx import helper, numpy_helper

SIZE = 96
FLOAT_OPS = (
    "Abs Ceil Cos Erf Exp Floor Gelu HardSigmoid HardSwish Mish Neg Reciprocal Relu Round Sigmoid Sign Sin"
)
UNARY = {
    "f": [*FLOAT_OPS.split(), "Softmax", "Softplus", "Softsign", "Sqrt", "Tanh"],
    "i": ["Abs", "Neg", "Sign"],
}
BINARY = ["Add", "Sub", "Mul", "Min", "Max"]
COMPARISONS = ["Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"]
TYPES = [np.dtype(name) for name in ("float32", "float64", "int8", "int32", "int64")]


def awkward_numbers(dtype):
    if dtype.kind == "i":
        limits = np.iinfo(dtype)
        return [0, 1, -1, 2, 7, -100, 100, limits.min, limits.max]
    largest = float(np.finfo(np.float32).max)
    return [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.1,
        2.0,
        9.0,
        -20.0,
        1e-30,
        1e30,
        largest,
        -largest,
        np.inf,
        -np.inf,
        np.nan,
    ]


class Chain:
    def __init__(self, seed):
        self.random, self.nodes, self.constants = random.Random(seed), [], []
        self.values = {dtype: [f"x_{dtype}"] for dtype in TYPES}

    def emit(self, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, dtype, numbers=None):
        number = np.array(self.random.choice(numbers or awkward_numbers(dtype)), dtype)
        self.constants.append(numpy_helper.from_array(number, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def grow(self):
        choice = self.random.choice
        dtype = choice(TYPES)
        x, recent = choice(self.values[dtype][-3:]), self.values[dtype][-4:]
        other = choice(recent) if self.random.random() < 0.5 else self.constant(dtype)
        kind = choice(["unary", "unary", "binary", "binary", "clip", "clip", "divide", "cast", "choose"])
        if kind == "unary":
            result = self.emit(choice(UNARY["f" if dtype == np.float32 else "i"]), x)
        elif kind == "binary":
            result = self.emit(choice(BINARY), x, other)
        elif kind == "clip":
            result = self.emit(
                "Clip", x, self.constant(dtype, [-100, 0, 1]), self.constant(dtype, [1, 7, 100])
            )
        elif kind == "divide" and dtype.kind == "i":
            result = self.emit(choice(["Div", "Mod"]), x, self.constant(dtype, [-7, 2, 100]))
        elif kind == "divide":
            result = self.emit("Div", x, other)
        elif kind == "cast":
            dtype = choice(TYPES)
            result = self.emit("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype))
        else:
            result = self.emit("Where", self.emit(choice(COMPARISONS), x, other), x, choice(recent))
        self.values[dtype].append(result)

    def model(self):
        inputs = [
            helper.make_tensor_value_info(names[0], helper.np_dtype_to_tensor_dtype(dtype), [SIZE])
            for dtype, names in self.values.items()
        ]
        outputs = [onnx.ValueInfoProto(name=node.output[0]) for node in self.nodes]
        graph = helper.make_graph(self.nodes, "chain", inputs, outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)

    def feed(self):
        return {
            names[0]: np.array(self.random.choices(awkward_numbers(dtype), k=SIZE), dtype)
            for dtype, names in self.values.items()
        }


@pytest.mark.parametrize("seed", range(12))
def test_each_range_holds(onnxfold, tmp_path, seed):
    chain = Chain(seed)
    for _ in range(400):
        chain.grow()
    model, feed = chain.model(), chain.feed()
    onnx.save(model, tmp_path / "chain.onnx")
    results = open_session(model).run(None, feed)
    tensors = feed | {value.name: result for value, result in zip(model.graph.output, results, strict=True)}
    assert Facts(onnxfold, tmp_path / "chain.onnx").check(tensors)["ranges"] > 100


def test_the_audit_sees_a_wrong_range(onnxfold, tmp_path):
    chain = Chain(0)
    name = chain.emit("Relu", "x_float32")
    onnx.save(chain.model(), tmp_path / "chain.onnx")
    with pytest.raises(AssertionError, match="outside its range"):
        Facts(onnxfold, tmp_path / "chain.onnx").check({name: np.full(SIZE, -1, np.float32)})
