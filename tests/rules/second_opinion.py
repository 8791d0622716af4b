"""Looks for a counter-example to a form with ONNX's reference implementation, and none of onnxfold's code."""

import re

import numpy as np
import onnx
from onnx import AttributeProto, defs, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

TYPES = (np.float32, np.float32, np.int32, np.bool_)
SHAPES = ((), (1,), (3,), (3,), (2, 3), (2, 1))
NUMBERS = (0, -0.0, 0, 1, 1, -1, 2, -2, 3, 0.5, 6, 1 / 6, -0.75)


class NoInstance(Exception):
    """An op does not take its operands."""


def _type_name(array):
    return onnx.TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(array.dtype)).lower()


def _run(node, opset, operands):
    schema = defs.get_schema(node.op_type, opset)
    bound = {}
    for i, operand in enumerate(operands):
        formal = schema.inputs[min(i, len(schema.inputs) - 1)]
        name = f"tensor({_type_name(operand)})"
        if name not in formal.types or bound.setdefault(formal.type_str, name) != name:
            raise NoInstance
    if node.op_type == "CastLike" and operands[1].dtype.kind == "i" and not np.isfinite(operands[0]).all():
        raise NoInstance
    try:
        feeds = dict(zip(node.input, operands, strict=True))
        return np.asarray(ReferenceEvaluator(node, opsets={"": opset}).run(None, feeds)[0])
    except Exception as error:
        raise NoInstance from error


class Side:
    """Computes a function's values as they are asked for."""

    def __init__(self, function, values, attributes, random):
        self.opset = function.opset_import[0].version
        self.nodes = {node.output[0]: node for node in function.node if node.output}
        self.values, self.attributes, self.random = values, attributes, random

    def __getitem__(self, name):
        if name not in self.values:
            node = onnx.NodeProto()
            node.CopyFrom(self.nodes[name])
            for attribute in node.attribute:
                if attribute.ref_attr_name:
                    attribute.CopyFrom(helper.make_attribute(attribute.name, self._setting(attribute)))
            if node.op_type == "Either":
                self.values[name] = self[node.input[self.random.integers(len(node.input))]]
            else:
                self.values[name] = _run(node, self.opset, [self[operand] for operand in node.input])
        return self.values[name]

    def _setting(self, attribute):
        name = attribute.ref_attr_name
        value = self.attributes[name] if name in self.attributes else self[name]
        if attribute.type == AttributeProto.TENSOR:
            return numpy_helper.from_array(value.astype(next(iter(self.values.values())).dtype).reshape(1))
        if value.size != 1:
            raise NoInstance
        return int(value.item()) if attribute.type == AttributeProto.INT else float(value.item())


def _holds(condition, side):
    if condition.op_type in ("Shared", "Constant"):
        return True
    value = side[condition.input[0]]
    given = {a.name: helper.get_attribute_value(a) for a in condition.attribute}
    if condition.op_type == "Type":
        return _type_name(value).encode() in given["among"]
    if condition.op_type == "SameShape":
        return value.shape == side[condition.input[1]].shape
    if condition.op_type == "Range":
        is_within = (value >= given.get("min", -np.inf)) & (value <= given.get("max", np.inf))
        return np.all(is_within | (np.isnan(value) & bool(given.get("nan"))))
    return np.all(value)


def _draw_inputs(pattern, random):
    common = TYPES[random.integers(len(TYPES))]
    inputs = {}
    for name in pattern.input:
        uses = [(node.op_type, list(node.input).index(name)) for node in pattern.node if name in node.input]
        if any(op == "ConstantOfShape" or (op.startswith("Reduce") and i == 1) for op, i in uses):
            inputs[name] = random.integers(0, 3, 1)
            continue
        dtype = np.bool_ if ("Where", 0) in uses or ("Not", 0) in uses else common
        numbers = [*NUMBERS, np.nan, np.inf] if dtype is np.float32 else NUMBERS
        shape = SHAPES[random.integers(len(SHAPES))]
        inputs[name] = np.broadcast_to(
            random.choice(numbers, random.choice([1, shape[-1]]) if shape else ()), shape
        ).astype(dtype)
    for declared in pattern.value_info:
        tensor = declared.type.tensor_type
        value = inputs[declared.name]
        if helper.np_dtype_to_tensor_dtype(value.dtype) != tensor.elem_type:
            raise NoInstance
        if tensor.HasField("shape") and len(tensor.shape.dim) != value.ndim:
            raise NoInstance
    return inputs


def _differ(before, after, domain):
    if before.dtype != after.dtype or before.shape != after.shape:
        return True
    if before.dtype.kind != "f":
        return not np.array_equal(before, after)
    counts = ~np.isnan(before)
    if domain == "replace":
        return not np.allclose(before[counts], after[counts], rtol=1e-3, atol=1e-4)
    return not np.array_equal(before[counts], after[counts]) or (
        domain == "replace.exact"
        and not np.array_equal(np.signbit(before[counts]), np.signbit(after[counts]))
    )


def counter_example(form, draws=120):
    """The inputs and attributes on which the two sides differ, or None."""
    pattern, replacement = map(
        onnx.parser.parse_function, re.split(r'^(?=<domain: "replace)', form, flags=re.M)
    )
    random = np.random.default_rng(0)
    for _ in range(draws):
        try:
            with np.errstate(all="ignore"):
                inputs = _draw_inputs(pattern, random)
                attributes = {name: np.array(random.choice(NUMBERS)) for name in pattern.attribute}
                left = Side(pattern, dict(inputs), attributes, random)
                before = left[pattern.output[0]]
                if not all(_holds(node, left) for node in pattern.node if not node.output):
                    continue
                names = [*pattern.input, *replacement.input[len(pattern.input) :]]
                given = {own: left[name] for own, name in zip(replacement.input, names, strict=True)}
                after = Side(replacement, given, attributes, random)[replacement.output[0]]
        except NoInstance:
            continue
        if _differ(before, after, replacement.domain):
            return inputs | attributes
    return None
