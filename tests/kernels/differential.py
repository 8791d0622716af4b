"""Compares folds with ONNX Runtime, node by node, with one run of onnxfold for all the nodes of an opset.

check(onnxfold, [Case("Add", [a, b], opset=14), Case("Softmax", [x], {"axis": 0}, rtol=1e-5)])
"""

import dataclasses
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

REFUSALS = (
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.NotImplemented,
    ort_errors.RuntimeException,
)
FOLD_EVERYTHING = ("--max-growth", "unlimited", "--fold-dequantize")
IR_VERSION = 11


@dataclasses.dataclass
class Case:
    """One node on constants. With no tolerance the bits must agree, but for a NaN's."""

    op: str
    inputs: list  # Arrays, or None for one that is omitted.
    attributes: dict = dataclasses.field(default_factory=dict)
    opset: int = 21
    outputs: int = 1
    rtol: float = 0.0
    atol: float = 0.0
    may_stay: bool = False  # The node need not fold, but must be right if it does.
    domain: str = ""
    domain_version: int = 1

    def __str__(self):
        inputs = ", ".join("-" if x is None else _describe(x) for x in self.inputs)
        return f"{self.op}-{self.opset}{self.attributes}({inputs})"


def sample(rng, dtype, shape, special=False):
    """Small random numbers. With `special`, half are the type's extremes, zeros, infinities or NaN."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "f":
        info = np.finfo(dtype)
        values = rng.normal(0, 2, shape)
        extremes = [0.0, -0.0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan, info.max, info.min, info.tiny]
    else:
        info = np.iinfo(dtype)
        values = rng.integers(max(info.min, -9), 10, shape)
        extremes = [0, 1, info.max, info.max - 1, info.min, info.min + 1]
    values = np.asarray(values).astype(dtype)
    if not special:
        return values
    return np.where(rng.random(shape) < 0.5, rng.choice(np.array(extremes, dtype), shape), values)


def check(onnxfold, cases, flags=(), least_compared=0.5):
    """Each case must fold to ONNX Runtime's outputs. One that the runtime refuses is left out.

    At least the share `least_compared` of each op's cases must be accepted and folded.
    """
    cases = list(cases)
    faults, compared = [], []
    for batch in _batches(cases):
        model = _model([case for case, _ in batch], dynamic_inputs=0)
        values = constant_outputs(fold(onnxfold, model, [*FOLD_EVERYTHING, *flags]))
        for index, (case, wanted) in enumerate(batch):
            got = [values.get(name) for name in _output_names(index, case)]
            if any(value is None for value in got):
                faults += [] if case.may_stay else [f"{case} did not fold"]
                continue
            compared.append(case.op)
            faults += [
                f"{case} gave {_describe(ours)}, not {_describe(theirs)}{_first_difference(case, ours, theirs)}"
                for ours, theirs in zip(got, wanted, strict=True)
                if not _agree(case, ours, theirs)
            ]
    for op in sorted({case.op for case in cases}):
        total = sum(case.op == op for case in cases)
        if compared.count(op) < least_compared * total:
            faults.append(f"only {compared.count(op)} of {total} cases of {op} were compared")
    assert cases
    assert not faults, _summary(faults)


def check_shapes(onnxfold, cases, dynamic_inputs=1):
    """With the first inputs unknown and their dims named, what is proven of each output must be true.

    Within a case, dims of one size share a name. Each output's rank must be proven.
    """
    faults, batches = [], list(_batches(cases))
    for batch in batches:
        result = fold(onnxfold, _model([case for case, _ in batch], dynamic_inputs))
        types = {output.name: output.type.tensor_type for output in result.graph.output}
        for index, (case, wanted) in enumerate(batch):
            for name, theirs in zip(_output_names(index, case), wanted, strict=True):
                dims = [_proven_size(dim) for dim in types[name].shape.dim]
                if (
                    types[name].elem_type != helper.np_dtype_to_tensor_dtype(theirs.dtype)
                    or len(dims) != theirs.ndim
                    or any(dim not in (None, size) for dim, size in zip(dims, theirs.shape, strict=True))
                ):
                    faults.append(f"{case} has the shape {theirs.shape}, not {dims}")
    assert batches
    assert not faults, _summary(faults)


def fold(onnxfold, model, flags=()):
    """The model that the command makes of `model`."""
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in.onnx"), Path(folder, "out.onnx")
        onnx.save(model, source)
        run = subprocess.run([onnxfold, source, result, *flags], capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stderr
        return onnx.load(result)


def fold_cases(onnxfold, cases, flags=()):
    """The first output of each case, all of one opset, or None where the node stayed."""
    values = constant_outputs(fold(onnxfold, _model(cases, dynamic_inputs=0), [*FOLD_EVERYTHING, *flags]))
    return [values.get(_output_names(index, case)[0]) for index, case in enumerate(cases)]


def constant_outputs(model):
    """The arrays of the graph's outputs that are constants, by name."""
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            tensors[node.output[0]] = node.attribute[0].t
        elif node.op_type == "Identity" and node.input[0] in tensors:
            tensors[node.output[0]] = tensors[node.input[0]]
    return {o.name: numpy_helper.to_array(tensors[o.name]) for o in model.graph.output if o.name in tensors}


def _batches(cases):
    """Lists of (case, the runtime's outputs) that can share a model."""

    def opsets(case):
        return case.opset, case.domain, case.domain_version

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    for _, group in itertools.groupby(sorted(cases, key=opsets), opsets):
        batch = []
        for case in group:
            try:
                model = _model([case], dynamic_inputs=0).SerializeToString()
                session = onnxruntime.InferenceSession(
                    model, options, ["CPUExecutionProvider"], enable_fallback=0
                )
                batch.append((case, session.run(None, {})))
            except REFUSALS:
                continue
        if batch:
            yield batch


def _output_names(index, case):
    return [f"y{index}_{i}" for i in range(case.outputs)]


def _model(cases, dynamic_inputs):
    first = cases[0]
    graph = helper.make_graph([], "cases", [], [])
    for index, case in enumerate(cases):
        names = ["" if x is None else f"x{index}_{i}" for i, x in enumerate(case.inputs)]
        for i, x in enumerate(case.inputs):
            if x is None:
                continue
            tensor = numpy_helper.from_array(np.asarray(x), names[i])
            if i < dynamic_inputs:
                dims = [f"case{index}_size{size}" for size in tensor.dims]
                graph.input.append(helper.make_tensor_value_info(names[i], tensor.data_type, dims))
            else:
                graph.initializer.append(tensor)
        outputs = _output_names(index, case)
        graph.node.append(helper.make_node(case.op, names, outputs, domain=case.domain, **case.attributes))
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    opsets = {"": first.opset} | ({first.domain: first.domain_version} if first.domain else {})
    imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=IR_VERSION)


def _proven_size(dim):
    if dim.HasField("dim_value"):
        return dim.dim_value
    return int(dim.dim_param.partition("_size")[2]) if dim.dim_param.startswith("case") else None


def _matches(case, ours, theirs):
    if theirs.dtype.kind != "f":
        return ours == theirs
    if case.rtol or case.atol:
        with np.errstate(all="ignore"):
            return np.isclose(ours.astype(np.float64), theirs, case.rtol, case.atol, equal_nan=True)
    return (ours == theirs) & (np.signbit(ours) == np.signbit(theirs)) | np.isnan(ours) & np.isnan(theirs)


def _agree(case, ours, theirs):
    return (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype) and np.all(_matches(case, ours, theirs))


def _first_difference(case, ours, theirs):
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return ""
    at = np.argmin(_matches(case, ours, theirs))
    inputs = [x.flat[at] for x in case.inputs if x is not None and np.shape(x) == ours.shape]
    return f": element {at} is {ours.flat[at]}, not {theirs.flat[at]}, where inputs have {inputs}"


def _describe(array):
    array = np.asarray(array)
    return f"{array.dtype}{list(array.shape)}" + (f"={array.ravel().tolist()}" if array.size <= 8 else "")


def _summary(faults):
    return f"{len(faults)} faults:\n" + "\n".join(faults[:40])
