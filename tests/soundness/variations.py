"""Ways to change a model so that a rule meets what its author may have forgotten.

Each changes its model in place. The result need not mean the same, nor be valid: a trial compares a
model with its own simplified form, and leaves out one that is invalid.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# The attribute that became input 1, and the opset in which it did.
MOVED_TO_INPUT = {
    "Squeeze": ("axes", 13),
    "Unsqueeze": ("axes", 13),
    "Split": ("split", 13),
    "ReduceSum": ("axes", 13),
}
MOVED_TO_INPUT |= {
    f"Reduce{kind}": ("axes", 18) for kind in ("Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare")
}


def graphs_of(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_of(attribute.g)


def opset_of(model):
    return next((entry.version for entry in model.opset_import if not entry.domain), 0)


def new_name(model):
    taken = {name for node in model.graph.node for name in node.output}
    taken |= {value.name for value in (*model.graph.initializer, *model.graph.input)}
    return next(name for i in range(len(taken) + 1) if (name := f"added{i}") not in taken)


def add_constant(model, array):
    name = new_name(model)
    model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return name


def add_node(model, op, inputs, position=None, **attributes):
    node = helper.make_node(op, inputs, [new_name(model)], **attributes)
    model.graph.node.insert(len(model.graph.node) if position is None else position, node)
    return node.output[0]


def inner_values(model):
    outputs = {value.name for value in model.graph.output}
    return [name for node in model.graph.node for name in node.output if name and name not in outputs]


def float_outputs(model):
    return [value for value in model.graph.output if value.type.tensor_type.elem_type == TensorProto.FLOAT]


def at_opset(model, opset):
    for entry in (entry for body in (model, *model.functions) for entry in body.opset_import):
        entry.version = entry.version if entry.domain else opset
    model.ir_version = max(model.ir_version, 10)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in (node for graph in graphs_of(model.graph) for node in graph.node):
        name, since = MOVED_TO_INPUT.get(node.op_type, (None, 0))
        attribute = next((each for each in node.attribute if each.name == name), None)
        if attribute and opset >= since:
            node.input.append(add_constant(model, np.array(attribute.ints, np.int64)))
            node.attribute.remove(attribute)
        elif opset < since and len(node.input) == 2 and node.input[1] in constants:
            numbers = numpy_helper.to_array(constants[node.input.pop()]).reshape(-1).tolist()
            node.attribute.append(helper.make_attribute(name, numbers, attr_type=onnx.AttributeProto.INTS))


@np.errstate(all="ignore")
def of_type(model, dtype):
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    for graph in graphs_of(model.graph):
        attributes = [attribute for node in graph.node for attribute in node.attribute]
        for tensor in (*graph.initializer, *(attribute.t for attribute in attributes)):
            if tensor.data_type == TensorProto.FLOAT:
                tensor.CopyFrom(
                    numpy_helper.from_array(numpy_helper.to_array(tensor).astype(dtype), tensor.name)
                )
        for value in (*graph.input, *graph.output, *graph.value_info):
            if value.type.tensor_type.elem_type == TensorProto.FLOAT:
                value.type.tensor_type.elem_type = code
        for attribute in attributes:
            if attribute.name == "to" and attribute.i == TensorProto.FLOAT:
                attribute.i = code


def with_output(model, name):
    model.graph.output.add(name=name)


def with_second_user(model, name):
    with_output(model, add_node(model, "Cast", [name], to=TensorProto.DOUBLE))


def before_a_step(model):
    """The factor is a power of two, so the Floor shows every bit of a moderate number."""
    for value in float_outputs(model):
        magnified = add_node(model, "Mul", [value.name, add_constant(model, np.float32(2**30))])
        value.name = add_node(model, "Floor", [magnified])


def between_quantize_pairs(model):
    """Float inputs and weights come out of a DequantizeLinear, and each float output goes into a pair."""
    scale, zero = add_constant(model, np.float32(0.0625)), add_constant(model, np.int8(0))
    sources = [
        value.name for value in model.graph.input if value.type.tensor_type.elem_type == TensorProto.FLOAT
    ]
    sources += [
        each.name
        for each in model.graph.initializer
        if each.data_type == TensorProto.FLOAT and len(each.dims) > 1
    ]
    for name in sources:
        stored = add_node(model, "QuantizeLinear", [name, scale, zero], 0)
        restored = add_node(model, "DequantizeLinear", [stored, scale, zero], 1)
        for node in model.graph.node[2:]:
            node.input[:] = [restored if each == name else each for each in node.input]
    for value in float_outputs(model):
        stored = add_node(model, "QuantizeLinear", [value.name, scale, zero])
        value.name = add_node(model, "DequantizeLinear", [stored, scale, zero])


def with_fixed_dims(model, size):
    for value in model.graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if not dim.HasField("dim_value"):
                dim.dim_value = size
