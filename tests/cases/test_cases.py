"""Runs each .onnxtxt file in this folder. README.md describes the comments that hold its expectations."""

import shlex
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

CASES = sorted(Path(__file__).parent.glob("*.onnxtxt"))
KEYS = {"what", "dims", "feed", "flags", "absent", "present", "max-nodes", "max-bytes", "run"}
FLAGS_THAT_CHANGE_THE_INTERFACE = {"--outputs", "--unused-output", "--freeze-initializers", "--opset"}


def read_expectations(text):
    expected = {}
    for line in text.splitlines():
        if not line.startswith("#"):
            break
        key, colon, value = line[1:].strip().partition(":")
        if colon and " " not in key:
            assert key in KEYS, f"unknown key {key}"
            expected[key] = value.strip()
    return expected


def per_run_values(text):
    pairs = (entry.rpartition("=") for entry in text.split())
    return {name: values.split(",") for name, _, values in pairs}


def input_shape(value, sizes, run):
    shape = []
    for axis, dim in enumerate(value.type.tensor_type.shape.dim):
        if dim.WhichOneof("value") == "dim_value" and dim.dim_value >= 0:
            shape.append(dim.dim_value)
        elif listed := sizes.get(dim.dim_param or f"{value.name}.{axis}"):
            shape.append(int(listed[run % len(listed)]))
        else:
            shape.append(run + 2)
    return shape


def make_feeds(model, expected):
    sizes, fills = (per_run_values(expected.get(key, "")) for key in ("dims", "feed"))
    has_default = {tensor.name for tensor in model.graph.initializer}
    rng = np.random.default_rng(7)
    for run in range(max((len(values) for values in (sizes | fills).values()), default=2)):
        feed = {}
        for value in model.graph.input:
            dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
            shape = input_shape(value, sizes, run)
            if listed := fills.get(value.name):
                elements = np.full(shape, float(listed[run % len(listed)]))
            elif value.name in has_default:
                continue
            elif dtype.kind in "biu":
                elements = rng.integers(*{"b": (0, 2), "i": (-4, 5), "u": (0, 5)}[dtype.kind], size=shape)
            else:
                elements = rng.normal(size=shape)
            feed[value.name] = np.array(elements).astype(dtype)
        yield feed


def count_ops(model):
    counts, pending = Counter(), [model.graph, *model.functions]
    while pending:
        for node in pending.pop().node:
            counts[node.op_type] += 1
            for attribute in node.attribute:
                pending += [attribute.g] if attribute.HasField("g") else attribute.graphs
    del counts["Constant"]
    return counts


def signature(model):
    constants = {tensor.name for tensor in model.graph.initializer} if model.ir_version < 4 else set()
    inputs = [(value.name, value.type.tensor_type.elem_type) for value in model.graph.input]
    outputs = [(value.name, value.type.tensor_type.elem_type) for value in model.graph.output]
    return [entry for entry in inputs if entry[0] not in constants], outputs


def computation(model):
    """All but the inferred shapes, whose made-up dim names a second run may choose anew."""
    nodes = [(node.op_type, list(node.input), list(node.output)) for node in model.graph.node]
    return count_ops(model), sorted(nodes), sorted(tensor.name for tensor in model.graph.initializer)


def is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError):
        return False
    return True


def run_all(model, output_names, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    onnxruntime.set_seed(1)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    accepted = {value.name for value in model.graph.input}
    return [
        session.run(output_names, {name: feed[name] for name in feed.keys() & accepted}) for feed in feeds
    ]


def assert_same(want, got, exact):
    if isinstance(want, list):
        for wanted_item, item in zip(want, got, strict=True):
            assert_same(wanted_item, item, exact)
    elif not isinstance(want, np.ndarray):
        assert got == want
    elif want.dtype.kind != "f" or exact:
        np.testing.assert_array_equal(got, want, strict=True)
    else:
        tolerance = max(1e-4, 4 * float(np.finfo(want.dtype).eps))
        magnitudes = np.abs(want[np.isfinite(want) & (want != 0)].astype(np.float64))
        scale = max(np.median(magnitudes), 1e-3) if magnitudes.size else 1
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * scale, strict=True)


def simplify(onnxfold, flags, source, target):
    done = subprocess.run([onnxfold, *flags, source, target], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return onnx.load(target)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(onnxfold, case, tmp_path):
    text = case.read_text()
    expected = read_expectations(text)
    assert expected.get("what"), "a case says what it is about"
    flags = shlex.split(expected.get("flags", ""))
    original = onnx.parser.parse_model(text)
    source, once, twice = (tmp_path / f"{name}.onnx" for name in ("source", "once", "twice"))
    onnx.save(original, source)
    result = simplify(onnxfold, flags, source, once)

    if is_valid(original):
        onnx.checker.check_model(result, full_check=True)
    keeps_interface = FLAGS_THAT_CHANGE_THE_INTERFACE.isdisjoint(flag.partition("=")[0] for flag in flags)
    if keeps_interface:
        assert signature(result) == signature(original)
        if "--lower-dialects" not in flags:
            opsets = [(entry.domain, entry.version) for entry in result.opset_import]
            bodies = [original, *original.functions]
            assert set(opsets) <= {
                (entry.domain, entry.version) for body in bodies for entry in body.opset_import
            }

    if expected.get("run") != "no":
        feeds = list(make_feeds(original, expected))
        names = [value.name for value in result.graph.output]
        inner = set(names) - {value.name for value in original.graph.output}
        original.graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner)
        assert_same(run_all(original, names, feeds), run_all(result, names, feeds), "--exact" in flags)

    ops = count_ops(result)
    assert not [op for op in expected.get("absent", "").split() if op in ops], ops
    assert not [op for op in expected.get("present", "").split() if op not in ops], ops
    if "max-nodes" in expected:
        assert ops.total() <= int(expected["max-nodes"]), ops
    if "max-bytes" in expected:
        assert once.stat().st_size <= int(expected["max-bytes"])

    again = simplify(onnxfold, flags_for_second_run(flags), once, twice)
    assert computation(again) == computation(result), "a second run changed the model"


def flags_for_second_run(flags):
    """Leaves out each `--dim NAME=SIZE`, since the result has no dim of that name."""
    pins = {i for i, flag in enumerate(flags) if flag == "--dim" and ".." not in flags[i + 1]}
    return [flag for i, flag in enumerate(flags) if i not in pins and i - 1 not in pins]
