"""Prints the times of kernel_bench beside ONNX Runtime's for the same nodes and the same threads.

    cmake -B build/bench -DONNXFOLD_BENCHMARKS=ON && cmake --build build/bench --target kernel_bench
    python bench/kernels/compare.py build/bench/bench/kernels/kernel_bench

Each figure is the least of several runs. ONNX Runtime reads and writes arrays that it is handed, so
its time has no copy and no allocation in it.
"""

import argparse
import json
import subprocess
import time
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

SIDE = 4096
REPETITIONS = 7
SQUARE = (SIDE, SIDE)
MATRIX = (np.float32, SQUARE)
HALVES = (np.float16, SQUARE)
BYTES = (np.int8, SQUARE)

Operand = tuple[Any, tuple[int, ...]]
NODES: dict[str, tuple[str, list[Operand], dict[str, Any]]] = {
    "transpose": ("Transpose", [MATRIX], {}),
    "transpose_float16": ("Transpose", [HALVES], {}),
    "cast_to_float16": ("Cast", [MATRIX], {"to": TensorProto.FLOAT16}),
    "cast_from_float16": ("Cast", [HALVES], {"to": TensorProto.FLOAT}),
    "cast_to_bfloat16": ("Cast", [MATRIX], {"to": TensorProto.BFLOAT16}),
    "cast_from_bfloat16": ("Cast", [(ml_dtypes.bfloat16, SQUARE)], {"to": TensorProto.FLOAT}),
    "neg": ("Neg", [MATRIX], {}),
    "sqrt": ("Sqrt", [MATRIX], {}),
    "exp": ("Exp", [MATRIX], {}),
    "add": ("Add", [MATRIX, MATRIX], {}),
    "add_float16": ("Add", [HALVES, HALVES], {}),
    "add_row": ("Add", [MATRIX, (np.float32, (SIDE,))], {}),
    "mul_column": ("Mul", [MATRIX, (np.float32, (SIDE, 1))], {}),
    "div_scalar": ("Div", [MATRIX, (np.float32, ())], {}),
    "dequantize_rows": ("DequantizeLinear", [BYTES, (np.float32, (SIDE,)), (np.int8, (SIDE,))], {"axis": 0}),
    "dequantize_blocks": ("DequantizeLinear", [BYTES, (np.float32, (SIDE, SIDE // 32))], {"block_size": 32}),
    "matmul_depth_16": ("MatMul", [(np.float32, (SIDE, 16)), (np.float32, (16, SIDE))], {}),
    "matmul": ("MatMul", [MATRIX, MATRIX], {}),
}


def our_times(program: str, only: str) -> dict[tuple[str, int], float]:
    """Milliseconds, by case and threads."""
    flags = [
        f"--benchmark_filter={only}",
        f"--benchmark_repetitions={REPETITIONS}",
        "--benchmark_min_time=0.05",
    ]
    output = subprocess.check_output([program, "--benchmark_format=json", *flags])
    times: dict[tuple[str, int], list[float]] = {}
    for run in json.loads(output)["benchmarks"]:
        if "error_message" in run:
            raise SystemExit(f"{run['name']}: {run['error_message']}")
        if run["run_type"] == "iteration":
            name, threads = run["name"].split("/")[:2]
            times.setdefault((name, int(threads)), []).append(run["real_time"])
    return {key: min(runs) for key, runs in times.items()}


def runtime_time(name: str, threads: int) -> float:
    op, operands, attributes = NODES[name]
    random = np.random.default_rng(0)
    arrays = {
        f"x{i}": np.asarray(random.uniform(1, 9, shape)).astype(dtype)
        for i, (dtype, shape) in enumerate(operands)
    }
    types = {key: helper.np_dtype_to_tensor_dtype(x.dtype) for key, x in arrays.items()}
    inputs = [helper.make_tensor_value_info(key, types[key], x.shape) for key, x in arrays.items()]
    node = helper.make_node(op, list(arrays), ["y"], **attributes)
    graph = helper.make_graph([node], name, inputs, [onnx.ValueInfoProto(name="y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    result_type = onnx.shape_inference.infer_shapes(model).graph.output[0].type.tensor_type.elem_type
    result = np.ones(SQUARE, helper.tensor_dtype_to_np_dtype(result_type))

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for key, x in arrays.items():
        binding.bind_input(key, "cpu", 0, types[key], x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, result_type, SQUARE, result.ctypes.data)
    seconds = []
    for _ in range(REPETITIONS + 1):
        start = time.perf_counter()
        session.run_with_iobinding(binding)
        seconds.append(time.perf_counter() - start)
    return 1000 * min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", help="the path of kernel_bench")
    parser.add_argument("--only", default=".", help="a regular expression for the cases, as in `add/1`")
    args = parser.parse_args()
    print("| case | threads | onnxfold, ms | ONNX Runtime, ms | speed-up |\n|---|--:|--:|--:|--:|")
    for (name, threads), ours in our_times(args.program, args.only).items():
        if name == "memcpy":
            print(f"| memcpy of 64 MiB | {threads} | {ours:.1f} | | |")
        else:
            theirs = runtime_time(name, threads)
            print(f"| {name} | {threads} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
