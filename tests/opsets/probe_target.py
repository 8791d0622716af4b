"""Finds the lines of a built-in target: the ops that a tool refuses or miscomputes, and takes once they are lowered.

Usage: probe_target.py ONNXFOLD TOOL...
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from both_sides import Original, ops_of
from lowered_graphs import LOWERED
from runtimes import RUNTIMES

DATA = {"x", "q", "k", "v", "pk", "pv", "u", "grid", "ties"}


def as_exported(original):
    """With fixed sizes, and with constants where real models have them, since some tools take nothing else."""
    graph = original.model.graph
    for value in list(graph.input):
        array = original.feed[value.name]
        value.type.CopyFrom(onnx.helper.make_tensor_type_proto(value.type.tensor_type.elem_type, array.shape))
        if value.name != graph.input[0].name and value.name not in DATA:
            graph.initializer.append(onnx.numpy_helper.from_array(original.feed.pop(value.name), value.name))
            graph.input.remove(value)
    for value, array in zip(graph.output, original.outputs, strict=True):
        value.type.CopyFrom(onnx.helper.make_tensor_type_proto(value.type.tensor_type.elem_type, array.shape))
    onnx.save(original.model, original.path)


def compare(tool, original, path, answer):
    try:
        outputs = zip(RUNTIMES[tool](path, original.feed), original.outputs, strict=True)
        original.assert_outputs([np.asarray(got, want.dtype) for got, want in outputs])
        answer.send("")
    except AssertionError:
        answer.send("wrong outputs")
    except BaseException as error:
        answer.send(" ".join(str(error).split())[:300])


def fault(tool, original, path):
    """In a process of its own, since the tool may crash."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=compare, args=(tool, original, path, writer))
    child.start()
    child.join()
    return "crash" if child.exitcode else reader.recv()


def main(onnxfold, *tools):
    with tempfile.TemporaryDirectory() as folder:
        for graph in LOWERED:
            original = Original(Path(folder), 24, graph)
            as_exported(original)
            [op] = ops_of(original.model)
            for tool in tools:
                if before := fault(tool, original, original.path):
                    original.simplified(onnxfold, "--lower", op)
                    after = fault(tool, original, original.result_path)
                    print(f"{tool}: {graph}\n  as it is: {before}\n  lowered: {after or 'right'}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
