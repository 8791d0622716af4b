"""Builds a graph while it runs it in NumPy at several sizes, so that most of its nodes succeed at most sizes."""

import math
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

LARGEST_TENSOR = 3000
LARGEST_RANK = 4
LARGEST_NUMBER = 1e6


class Rejected(Exception):
    """The step would fail at too many sizes."""


def require(condition):
    if not condition:
        raise ValueError


@dataclass(eq=False)
class Value:
    name: str
    runs: list  # Its tensor at each size, or None where the program has failed by then.

    @property
    def sample(self):
        return next(tensor for tensor in self.runs if tensor is not None)

    @property
    def rank(self):
        return self.sample.ndim

    def declare(self, dims=None):
        dtype = helper.np_dtype_to_tensor_dtype(self.sample.dtype)
        return helper.make_tensor_value_info(self.name, dtype, dims or [None] * self.rank)


class Builder:
    def __init__(self, run_count, opset):
        self.opset, self.alive = opset, [True] * run_count
        self.nodes, self.initializers, self.name_count = [], [], 0

    def value(self, runs):
        self.name_count += 1
        return Value(f"v{self.name_count}", runs)

    def constant(self, elements, dtype=np.int64):
        tensor = np.array(elements, dtype)
        value = self.value([tensor] * len(self.alive))
        self.initializers.append(numpy_helper.from_array(tensor, value.name))
        return value

    @np.errstate(all="raise")
    def compute(self, function, inputs):
        runs = []
        for run, alive in enumerate(self.alive):
            try:
                require(alive)
                tensor = np.asarray(function(*[value.runs[run] for value in inputs]))
                require(
                    tensor.ndim <= LARGEST_RANK and math.prod(filter(None, tensor.shape)) <= LARGEST_TENSOR
                )
                require(tensor.size == 0 or abs(tensor.item(0)) < LARGEST_NUMBER)
                runs.append(tensor)
            except (ValueError, IndexError, ArithmeticError, MemoryError):
                runs.append(None)
        alive = [tensor is not None for tensor in runs]
        if sum(alive) < max(3, sum(self.alive) - 3) or len({t.ndim for t in runs if t is not None}) > 1:
            raise Rejected
        self.alive = alive
        return self.value(runs)

    def add_node(self, op, inputs, outputs, **attributes):
        names = [[value.name if value else "" for value in values] for values in (inputs, outputs)]
        self.nodes.append(helper.make_node(op, *names, **attributes))

    def op(self, op, function, *inputs, **attributes):
        """Lists among the inputs become constants."""
        inputs = [each if isinstance(each, Value) else self.constant(each) for each in inputs]
        result = self.compute(function, inputs)
        self.add_node(op, inputs, [result], **attributes)
        return result

    def cast(self, value, dtype):
        return self.op(
            "Cast", lambda x: x.astype(dtype), value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        )

    def with_axes(self, op, function, value, axes, since, **attributes):
        if self.opset >= since:
            return self.op(op, lambda x, _: function(x, tuple(axes)), value, axes, **attributes)
        return self.op(op, lambda x: function(x, tuple(axes)), value, axes=axes, **attributes)

    def squeeze(self, value, axis):
        return self.with_axes("Squeeze", np.squeeze, value, [axis], 13)

    def unsqueeze(self, value, axis):
        return self.with_axes("Unsqueeze", np.expand_dims, value, [axis], 13)

    def concat(self, values, axis=0):
        return self.op("Concat", lambda *parts: np.concatenate(parts, axis), *values, axis=axis)

    def subgraph(self, build, inputs=()):
        """`build` adds the nodes, and returns the outputs."""
        outer, self.nodes = self.nodes, []
        try:
            outputs = [self.op("Identity", lambda x: x, value) for value in build()]
            declared = [[value.declare() for value in values] for values in (inputs, outputs)]
            return helper.make_graph(self.nodes, f"body{self.name_count}", *declared), outputs
        finally:
            self.nodes = outer

    def model(self, inputs, outputs):
        graph = helper.make_graph(
            self.nodes, "main", inputs, [v.declare() for v in outputs], self.initializers
        )
        return onnx.helper.make_model(
            graph, ir_version=8, opset_imports=[helper.make_opsetid("", self.opset)]
        )
