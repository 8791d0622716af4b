"""Checks each fact that onnxfold infers against the tensors that ONNX Runtime computes."""

import json
import math
import subprocess
from collections import Counter

import numpy as np
import onnx
import onnxruntime

SYMBOL, INDEX, OPAQUE, SUM, PRODUCT = range(5)
QUOTIENT = 2
# The other kinds of ir/expr_pool.h, in order. A side that a select does not take may divide by zero.
OPERATIONS = dict(
    enumerate(
        [
            lambda a, b: a // np.where(b == 0, 1, b),
            lambda a, b: a % np.where(b == 0, 1, b),
            np.minimum,
            np.maximum,
            lambda a, b: np.where(a == 1, b, a),
            np.where,
            lambda a: (a >= 0) * 1,
            lambda a: (a == 0) * 1,
        ],
        start=PRODUCT + 1,
    )
)


def open_session(model):
    options = onnxruntime.SessionOptions()
    # A packed weight is summed in another order, and only a constant one is packed.
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Its plan trusts the shapes that ONNX infers, which would hide what the kernels do.
    options.enable_mem_reuse = False
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


class UnboundSymbol(Exception):
    pass


class Facts:
    def __init__(self, onnxfold, path):
        program = onnxfold.parent / "tests" / "soundness" / "fact_dump"
        lines = subprocess.run([program, path], capture_output=True, text=True, check=True).stdout
        self.nodes, self.values = {}, {}
        for tag, key, *rest in map(json.loads, lines.splitlines()):
            if tag == "expr":
                self.nodes[key] = rest
            else:
                self.values[bytes.fromhex(key).decode()] = rest[0]

    def expose(self, model):
        """The model, with each value that has a fact among its outputs."""
        exposed = onnx.ModelProto()
        exposed.CopyFrom(model)
        listed = {value.name for value in [*model.graph.input, *model.graph.output]}
        made = {name for node in model.graph.node for name in node.output}
        exposed.graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in self.values if name in made - listed
        )
        return exposed

    def check(self, tensors):
        """Raises at the first wrong fact. Counts the expressions that were checked, and that could not be."""
        run = _Run(self.nodes)
        for name, fact in self.values.items():
            if name in tensors:
                run.check_value(name, fact, tensors[name])
        return run.finish()


class _Run:
    """A symbol takes its value from the first place where it stands alone. Every later place checks it."""

    def __init__(self, nodes):
        self.nodes, self.symbols, self.waiting, self.counts = nodes, {}, [], Counter()

    def is_symbol(self, key):
        kind, constant = self.nodes[key][:2]
        return kind == SYMBOL or (kind == OPAQUE and constant == QUOTIENT)

    def evaluate(self, expr, shape=()):
        if isinstance(expr, int):
            return expr
        key = expr[0]
        if key in self.symbols:
            return self.symbols[key]
        kind, constant, terms = self.nodes[key][:3]
        if kind == SYMBOL:
            raise UnboundSymbol
        operands = [self.evaluate(operand, shape) for _, operand in terms]
        if kind == INDEX:
            assert shape[-1 - constant] == operands[0], f"an index of length {operands[0]} in {shape}"
            return np.arange(operands[0]).astype(object).reshape(-1, *[1] * constant)
        if kind == OPAQUE:
            return operands[0]
        if kind == SUM:
            return constant + sum(term[0] * operand for term, operand in zip(terms, operands, strict=True))
        if kind == PRODUCT:
            return math.prod(operands)
        result = np.asarray(OPERATIONS[kind](*(np.array(each, object, ndmin=1) for each in operands)), object)
        return result if any(np.ndim(each) for each in operands) else int(result[0])

    def bind(self, expr, number):
        """Solves for a symbol that `expr` is linear in. A remainder shows in the check that follows."""
        key = expr[0]
        kind, constant, terms = self.nodes[key][:3]
        if self.is_symbol(key):
            self.symbols.setdefault(key, number)
        elif kind == OPAQUE:
            self.bind(terms[0][1], number)
        elif kind == SUM and len(terms) == 1:
            self.bind(terms[0][1], (number - constant) // terms[0][0])

    def check_number(self, place, expr, number):
        if isinstance(expr, int):
            assert expr == number, f"{place} is {number}, not {expr}"
            self.counts["numbers"] += 1
            return
        least, most, text = self.nodes[expr[0]][3:]
        claim = f"{place} is {number}, not {bytes.fromhex(text).decode()}"
        assert least <= number <= most, f"{claim} in {least}..{most}"
        self.bind(expr, number)
        try:
            value = self.evaluate(expr)
        except UnboundSymbol:
            self.waiting.append((place, expr, number))
            return
        assert value == number, f"{claim} = {value}"
        self.counts["expressions"] += 1

    def check_float(self, place, expr, denominator, number):
        claimed = self.evaluate(expr) / denominator
        assert math.isclose(claimed, number, rel_tol=1e-6), f"{place} is {number}, not {claimed}"
        assert math.floor(claimed) == math.floor(number), (
            f"{place} is {number}, which rounds unlike {claimed}"
        )

    def check_range(self, name, bounds, tensor):
        least, greatest, may_be_nan = np.frombuffer(bytes.fromhex(bounds))
        if tensor.dtype.kind not in "biuf" or (may_be_nan and least == -np.inf and greatest == np.inf):
            return
        numbers = tensor.astype(np.float64)
        assert may_be_nan or not np.isnan(numbers).any(), f"{name} has a NaN"
        outside = numbers[(numbers < least) | (numbers > greatest)]
        assert not outside.size, f"{name} has {outside[0]}, outside its range {least}..{greatest}"
        self.counts["ranges"] += 1

    def check_value(self, name, fact, tensor):
        assert fact["type"] in (0, onnx.helper.np_dtype_to_tensor_dtype(tensor.dtype)), f"the type of {name}"
        if fact["dims"] is not None:
            assert len(fact["dims"]) == tensor.ndim, f"{name} has rank {tensor.ndim}, not {len(fact['dims'])}"
            for axis, dim in enumerate(fact["dims"]):
                self.check_number(f"dim {axis} of {name}", dim, tensor.shape[axis])
        if fact["numbers"] is not None:
            numbers = np.frombuffer(bytes.fromhex(fact["numbers"]))
            if not (numbers == tensor.ravel()).all():
                np.testing.assert_allclose(
                    *np.broadcast_arrays(numbers, tensor.ravel()), 1e-3, 1e-4, err_msg=name
                )
        else:
            self.check_range(name, fact["range"], tensor)
        try:
            for i, element in enumerate(fact["elements"]):
                if tensor.dtype.kind == "f":
                    self.check_float(f"element {i} of {name}", element, fact["denominator"], tensor.flat[i])
                else:
                    self.check_number(f"element {i} of {name}", element, int(tensor.flat[i]))
            if fact["formula"] is not None and tensor.size:
                claimed = np.broadcast_to(self.evaluate(fact["formula"], tensor.shape), tensor.shape)
                np.testing.assert_array_equal(claimed, tensor.astype(np.int64), err_msg=f"formula of {name}")
                self.counts["formulas"] += 1
        except UnboundSymbol:
            self.counts["unchecked"] += 1

    def finish(self):
        waiting, self.waiting = self.waiting, []
        for entry in waiting:
            self.check_number(*entry)
        self.counts["unchecked"] += len(self.waiting)
        return self.counts
