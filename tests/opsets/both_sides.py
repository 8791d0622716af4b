"""Runs a model of a few nodes, and what onnxfold makes of it."""

import subprocess

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from onnx.reference import ReferenceEvaluator

NEWEST_IN_RUNTIME = 25
SIZES = {"n": 2, "c": 4, "h": 5, "w": 7}


def random_feed(model):
    """An input's name says what it holds: `positive`, `index` (0 or 1), `ties`, `lengths`, or anything."""
    rng, feed = np.random.default_rng(1), {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [SIZES.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        numbers = rng.normal(size=shape) * (1 if dtype.kind == "f" else 9)
        if value.name == "positive" or dtype.kind == "u":
            numbers = np.abs(numbers) + 1
        elif value.name == "index" or dtype.kind == "b":
            numbers = numbers > 0
        elif value.name == "ties":
            numbers = np.round(numbers * 2) / 2
        elif value.name == "lengths":
            numbers = np.resize([3, 5, 0, 1], shape)
        feed[value.name] = np.array(numbers).astype(dtype)
    return feed


def run(model, feed, by_reference=False):
    if by_reference or model.opset_import[0].version > NEWEST_IN_RUNTIME:
        return ReferenceEvaluator(model).run(None, feed)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def parse(opset, graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> g {graph}')


class Original:
    """Its outputs need no types, which come from a run."""

    def __init__(self, folder, opset, graph, by_reference=False):
        self.model, self.path = parse(opset, graph), folder / "original.onnx"
        self.result_path = folder / "result.onnx"
        self.feed = random_feed(self.model)
        self.outputs = run(self.model, self.feed, by_reference)
        for value, array in zip(self.model.graph.output, self.outputs, strict=True):
            code = helper.np_dtype_to_tensor_dtype(array.dtype)
            value.type.CopyFrom(helper.make_tensor_type_proto(code, [None] * array.ndim))
        onnx.save(self.model, self.path)

    def simplified(self, onnxfold, *flags):
        """The result, once it has proved to be valid and to give the same outputs."""
        path = self.result_path
        done = subprocess.run([onnxfold, *map(str, flags), self.path, path], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        result = onnx.load(path)
        onnx.checker.check_model(result, full_check=True)
        self.assert_outputs(run(result, self.feed))
        return result

    def assert_outputs(self, outputs):
        for want, got in zip(self.outputs, outputs, strict=True):
            tolerance = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-6}.get(want.dtype.name)
            if tolerance:
                np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance, strict=True)
            else:
                np.testing.assert_array_equal(got, want, strict=True)


def ops_of(model):
    return [node.op_type for node in model.graph.node]


def node(inputs, call, constants="", outputs="y"):
    """A graph of one node."""
    return f"({inputs}) => ({outputs}) {f'<{constants}>' if constants else ''} {{ {outputs} = {call} }}"
