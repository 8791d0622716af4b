"""Strided slices with random masks: folded, inferred and lowered, against NumPy's indexing."""

import itertools
import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

TF = "ai.onnx.converters.tensorflow"
SIZES = [(3, 4, 5), (1, 1, 1), (7, 2, 1), (2, 0, 6), (0, 3, 0)]
EXTREMES = [2**63 - 1, -(2**63), 2**31 - 1, -(2**31), 2**62]


def random_index(rng, smallest_dims, extremes):
    def bound():
        return rng.choice([None, -1, rng.randint(-8, 8), rng.randint(-8, 8), rng.choice(extremes or [0])])

    def entry(dim):
        if dim and rng.random() < 0.25:
            return rng.randrange(-dim, dim)
        return slice(bound(), bound(), rng.choice([1, 1, 2, 3, -1, -1, -2, rng.choice(extremes or [1])]))

    index = [entry(dim) for dim in smallest_dims]
    start = rng.randint(1, len(index))
    if rng.random() < 0.5:
        index[start - 1 : rng.randint(start - 1, len(index))] = [...]
    else:
        del index[start:]
    for _ in range(rng.randint(0, 2)):
        index.insert(rng.randint(0, len(index)), None)
    return tuple(index)


def encode(index, rng):
    """Begin, end, strides and the masks, with noise in each number and bit that must be ignored."""

    def mask(test, loses_to=lambda _: False):
        return sum(
            1 << i for i, item in enumerate(index) if test(item) or (loses_to(item) and rng.random() < 0.3)
        )

    def numbers(item):
        noise = rng.randint(-9, 9)
        if isinstance(item, slice):
            return [noise if value is None else value for value in (item.start, item.stop, item.step)]
        return [item, noise, rng.randint(1, 3)] if isinstance(item, int) else [noise, noise, noise]

    def is_range(item):
        return isinstance(item, slice)

    masks = {
        "begin_mask": mask(
            lambda item: is_range(item) and item.start is None, lambda item: not is_range(item)
        ),
        "end_mask": mask(lambda item: is_range(item) and item.stop is None, lambda item: not is_range(item)),
        "ellipsis_mask": mask(lambda item: item is ...),
        "new_axis_mask": mask(lambda item: item is None, lambda item: item is ...),
        "shrink_axis_mask": mask(lambda item: isinstance(item, int), lambda item: item in (None, ...)),
    }
    return [list(column) for column in zip(*map(numbers, index), strict=True)], masks


def add_slices(model, seed, smallest_dims, fed=(), extremes=EXTREMES):
    """Adds slices of `x` as outputs. Returns their indices, and the lists named in `fed` as inputs."""
    rng, graph, indices, feed = random.Random(seed), model.graph, [], {}
    for i in range(60):
        narrow = rng.random() < 0.3
        indices.append(random_index(rng, smallest_dims, [] if narrow else extremes))
        lists, attributes = encode(indices[-1], rng)
        op, domain = rng.choice(
            [("StridedSlice", TF), ("StridedSlice", "")]
            + [("StridedSliceD", ""), ("NPUIndexing", "npu")] * (not fed)
        )
        names = ["begins", "ends", "strides"] if op == "NPUIndexing" else ["begin", "end", "strides"]
        inputs = ["x"]
        for name, numbers in zip(names, lists, strict=True):
            if op != "StridedSlice":
                attributes[name] = numbers
                continue
            inputs.append(f"{name}{i}")
            tensor = numpy_helper.from_array(np.array(numbers, np.int32 if narrow else np.int64), inputs[-1])
            if name in fed:
                graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
                feed[tensor.name] = numpy_helper.to_array(tensor)
            else:
                graph.initializer.append(tensor)
        graph.node.append(helper.make_node(op, inputs, [f"y{i}"], domain=domain, **attributes))
        rank = np.zeros((9, 9, 9))[indices[-1]].ndim
        graph.output.append(helper.make_tensor_value_info(f"y{i}", onnx.TensorProto.FLOAT, [None] * rank))
    return indices, feed


def counting(shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def assert_slices(results, x, indices):
    for result, index in zip(results, indices, strict=True):
        np.testing.assert_array_equal(result, x[index], strict=True, err_msg=f"{x.shape} {index}")


@pytest.mark.parametrize("shape", SIZES)
def test_slices_of_constants_fold(simplify, parse, shape):
    model = parse("g () => () {}")
    model.graph.initializer.append(numpy_helper.from_array(counting(shape), "x"))
    indices, _ = add_slices(model, str(shape), shape)
    run = simplify(model, "--strict")
    assert set(run.ops) <= {"Identity"}
    assert_slices(session_of(run.model).run(None, {}), counting(shape), indices)


@pytest.mark.parametrize("opset", [10, 12, 17])
@pytest.mark.parametrize("fed", [(), ("end",), ("begin", "end"), ("begin", "end", "strides")], ids="+".join)
@pytest.mark.parametrize("smallest", [(1, 1, 1), (0, 0, 0)], ids=["filled", "empty"])
def test_lowered_slices_run_at_any_size(simplify, parse, opset, fed, smallest):
    model = parse("g (float[a,b,c] x) => () {}", opset)
    indices, feed = add_slices(model, f"{opset}{fed}", smallest, fed)
    run = simplify(model, "--strict", "--lower-dialects")
    assert run.status == 0, run.stderr
    onnx.checker.check_model(run.model, full_check=True)
    session = session_of(run.model)
    for shape in (size for size in SIZES if min(size) >= min(smallest)):
        assert_slices(session.run(None, feed | {"x": counting(shape)}), counting(shape), indices)


def test_a_source_of_unknown_rank_is_lowered(simplify, parse):
    model = parse("g (float[n] flat, int64[k] shape) => () { x = Reshape(flat, shape) }")
    indices, _ = add_slices(model, "rank", (2, 2, 2))
    x = counting((3, 4, 5))
    session = session_of(simplify(model, "--lower-dialects").model)
    assert_slices(session.run(None, {"flat": x.ravel(), "shape": np.array(x.shape)}), x, indices)


def test_old_opsets_get_the_slices_that_they_can_express(simplify, parse):
    graph = """g (float[a,b] x) => (float[1,?] y, float[?,b] z) {
        y = StridedSliceD<begin=[0,-1,1], end=[0,0,0], strides=[1,1,1], new_axis_mask=1, shrink_axis_mask=2, end_mask=4>(x)
        z = StridedSliceD<begin=[0], end=[9], strides=[2]>(x) }"""
    run = simplify(parse(graph, 9), "--lower-dialects")
    assert run.report["warnings"] == ["StridedSliceD node 'z' could not be lowered to standard ops"]
    del run.model.graph.node[run.ops.index("StridedSliceD")], run.model.graph.output[1]
    assert_slices(
        session_of(run.model).run(None, {"x": counting((3, 4))}), counting((3, 4)), [np.s_[None, -1, 1:]]
    )


@pytest.mark.parametrize("shape", SIZES)
def test_symbolic_dims_are_those_of_numpy(simplify, parse, shape):
    """A later MatMul of each axis proves its size, which turns the expressions into numbers."""
    model = parse(f"""g (float[a,b,c] x, float[a] va, float[b] vb, float[c] vc,
        float[{shape[0]}] ka, float[{shape[1]}] kb, float[{shape[2]}] kc) => () {{}}""")
    indices, _ = add_slices(model, str(shape), (0, 0, 0))
    for dim in "abc":
        model.graph.node.append(helper.make_node("MatMul", [f"v{dim}", f"k{dim}"], [f"dot{dim}"]))
        model.graph.output.append(helper.make_tensor_value_info(f"dot{dim}", onnx.TensorProto.FLOAT, []))
    for output, index in zip(simplify(model).model.graph.output, indices, strict=False):
        dims = [
            dim.dim_value if dim.HasField("dim_value") else dim for dim in output.type.tensor_type.shape.dim
        ]
        assert tuple(dims) == counting(shape)[index].shape, index


def test_slices_of_a_shape_keep_its_symbols(simplify, parse):
    bounds = [-9, -2, 0, 1, 9]
    cases = list(itertools.product(bounds, bounds, [1, -1, -2]))
    nodes = [
        f"p{i} = StridedSliceD<begin=[{begin}], end=[{end}], strides=[{step}]>(s)"
        f" k{i} = Gather(s, at{i})  y{i} = Sub(p{i}, k{i})"
        for i, (begin, end, step) in enumerate(cases)
    ]
    model = parse(f"g (float[a,b,c,d] x) => () {{ s = Shape(x) {' '.join(nodes)} }}")
    for i, case in enumerate(cases):
        model.graph.initializer.append(numpy_helper.from_array(np.arange(4)[slice(*case)], f"at{i}"))
        model.graph.output.append(helper.make_tensor_value_info(f"y{i}", onnx.TensorProto.INT64, [None]))
    run = simplify(model, "--strict")
    assert set(run.ops) <= {"Identity"}
    assert not any(value.any() for value in run.constants.values())
