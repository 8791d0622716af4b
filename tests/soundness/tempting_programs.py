"""Seeded random programs that come near the rules' patterns: cases that are mutated, joined and nested."""

import copy
import functools
import random

import numpy as np
import onnx
import variations
from cases.test_cases import CASES
from onnx import AttributeProto, TensorProto, compose, helper, numpy_helper
from trial import load_case

SIBLINGS = [
    ("Add", "Sub", "Mul", "Div", "Max", "Min", "Pow"),
    ("Relu", "Neg", "Abs", "Sigmoid", "Tanh", "Exp", "Erf", "Reciprocal", "Sqrt", "Identity", "Softplus"),
    ("Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual"),
    ("And", "Or", "Xor"),
    ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL2"),
    ("Softmax", "LogSoftmax"),
    ("Squeeze", "Unsqueeze"),
    ("MaxPool", "AveragePool"),
    ("Conv", "ConvTranspose"),
    ("MatMul", "Gemm"),
]
FIXED_ATTRIBUTES = {"to", "dtype", "stash_type", "training_mode"}


@functools.cache
def seeds():
    """The cases that are small, and may be varied."""
    loaded = {case.stem: load_case(case.stem) for case in CASES if not case.stem.startswith("bloat__")}
    return {
        name: subject for name, subject in loaded.items() if subject and "max-bytes" not in subject.expected
    }


def nudged(rng, number):
    if isinstance(number, float):
        return rng.choice([0.0, 1.0, -number, number * 2, number * 1.01, number + 0.5])
    return rng.choice([0, 1, -1, number + 1, number - 1, -number]) if abs(number) < 1 << 30 else -1


def change_constant(rng, model):
    tensor = rng.choice(model.graph.initializer)
    array = numpy_helper.to_array(tensor).copy()
    if rng.random() < 0.35 or array.size == 0 or array.dtype.kind not in "fi":
        array = rng.choice([array[None], array[..., None], array.T, array.reshape(-1)[:1], array.squeeze()])
    else:
        i = rng.randrange(array.size)
        array.flat[i] = np.array(nudged(rng, array.item(i))).astype(array.dtype)
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def change_attribute(rng, model):
    node = rng.choice([node for node in model.graph.node if node.attribute])
    attribute = rng.choice([each for each in node.attribute if each.name not in FIXED_ATTRIBUTES])
    if rng.random() < 0.2:
        node.attribute.remove(attribute)
    elif attribute.type == AttributeProto.INT:
        attribute.i = nudged(rng, attribute.i)
    elif attribute.type == AttributeProto.FLOAT:
        attribute.f = nudged(rng, attribute.f)
    elif attribute.name == "perm":
        attribute.ints[:] = rng.sample(list(attribute.ints), len(attribute.ints))
    else:
        i = rng.choice(range(len(attribute.ints)))
        attribute.ints[i] = nudged(rng, attribute.ints[i])


def change_op(rng, model):
    node, family = rng.choice(
        [(node, ops) for node in model.graph.node for ops in SIBLINGS if node.op_type in ops]
    )
    node.op_type = rng.choice(family)


def swap_operands(rng, model):
    rng.choice([node for node in model.graph.node if len(node.input) == 2]).input.reverse()


def some_operand(rng, model):
    return rng.choice(
        [(at, i) for at, node in enumerate(model.graph.node) for i, name in enumerate(node.input) if name]
    )


def read_another_value(rng, model):
    at, i = some_operand(rng, model)
    earlier = [name for node in model.graph.node[:at] for name in node.output if name]
    model.graph.node[at].input[i] = rng.choice(earlier + [value.name for value in model.graph.input])


def insert_node(rng, model):
    at, i = some_operand(rng, model)
    op = rng.choice(["Identity", "Neg", "Relu", "Transpose", "Abs", "Mul", "Add"])
    inputs = [model.graph.node[at].input[i]]
    if op in ("Mul", "Add"):
        inputs.append(
            variations.add_constant(
                model, np.full([1] * rng.randrange(3), rng.choice([0, 1, -2]), np.float32)
            )
        )
    name = variations.add_node(model, op, inputs, at)
    model.graph.node[at + 1].input[i] = name


def change_dim(rng, model):
    """All dims of that size change together, so that the model has a chance to stay valid."""
    dims = [dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim]
    chosen, size = copy.deepcopy(rng.choice(dims)), rng.choice([0, 1, 1, 2, 3, None, None])
    for dim in dims:
        if dim == chosen and size is None:
            dim.dim_param = "freed"
        elif dim == chosen:
            dim.dim_value = size


def vary(rng, model):
    inner = variations.inner_values(model)
    rng.choice(
        [
            lambda: variations.at_opset(model, rng.randint(9, 24)),
            lambda: variations.of_type(model, rng.choice([np.float64, np.float64, np.int32, np.int64])),
            lambda: variations.with_output(model, rng.choice(inner)),
            lambda: variations.with_second_user(model, rng.choice(inner)),
        ]
    )()


def feed_another_case(rng, model):
    """A case whose first input has the rank of this model's output comes after it."""
    output = rng.choice(variations.float_outputs(model))
    rank = len(output.type.tensor_type.shape.dim)

    def fits(other):
        first = [value.type.tensor_type for value in other.model.graph.input[:1]]
        plain = not other.flags and not other.model.functions and "feed" not in other.expected
        return plain and [(each.elem_type, len(each.shape.dim)) for each in first] == [
            (TensorProto.FLOAT, rank)
        ]

    second = copy.deepcopy(rng.choice([other for other in seeds().values() if fits(other)]).model)
    variations.at_opset(second, variations.opset_of(model))
    graph = compose.add_prefix_graph(second.graph, f"then{len(model.graph.node)}_")
    model.graph.node.append(helper.make_node("Identity", [output.name], [graph.input[0].name]))
    model.graph.output.remove(output)
    del graph.input[0]
    model.graph.MergeFrom(graph)


def nest_in_branch(_rng, model):
    """The later nodes move into both branches of an If, so that a pattern spans two graphs."""
    graph, half = model.graph, len(model.graph.node) // 2
    moved = list(graph.node[half:])
    results = [value for value in graph.output if any(value.name in node.output for node in moved)]
    branch = helper.make_graph(
        moved, "branch", [], [onnx.ValueInfoProto(name=value.name) for value in results]
    )
    condition = f"condition{len(graph.input)}"
    for value in results:
        value.name += "_chosen"
    del graph.node[half:]
    graph.input.append(helper.make_tensor_value_info(condition, TensorProto.BOOL, []))
    graph.node.append(
        helper.make_node(
            "If", [condition], [value.name for value in results], then_branch=branch, else_branch=branch
        )
    )


MUTATIONS = [change_constant, change_attribute, change_op, change_dim, vary] * 2
MUTATIONS += [swap_operands, read_another_value, insert_node, feed_another_case, nest_in_branch]


def program(seed, name=None):
    rng = random.Random(seed)
    names = list(seeds())
    subject = copy.deepcopy(seeds()[name or names[seed % len(names)]])
    wanted = rng.choice([1, 1, 2, 2, 3])
    for _ in range(20):
        try:
            rng.choice(MUTATIONS)(rng, subject.model)
        except IndexError:  # The model has nothing of that kind to choose from.
            continue
        if (wanted := wanted - 1) == 0:
            break
    return subject
