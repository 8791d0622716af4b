"""--dynamic-batch: for each batching rule, the result on a batch is the original's on each row."""

import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

# Each body makes `r` of these. `a`, `b` and `i` have lost their first axis, so the batch has no place of its own.
FRAME = """
<ir_version: 10, opset_import: ["" : 17]>
g (float[1,2,3,4] x, float[1,2,3,4] z, int64[1,2] ids) => (float[1,n] y)
<int64[1] k0 = {0}, int64[1] k1 = {1}, int64[1] k2 = {2}, int64[1] last = {-1}, int64 s0 = {0}, int64 s1 = {1},
 int64[2] row = {1, -1}, int64[2] matrix = {6, 4}, int64[3] cube = {2, 3, 4}, float[4] v = {1, -2, 3, 0.5},
 float[2] two = {0.5, 2}, float[2,4] table = {1, 2, 3, 4, 5, 6, 7, 8}, float[2,1,1] column = {2, 3}, float step = {0.1}> {
  a = Reshape(x, cube)
  b = Reshape(z, cube)
  i = Reshape(ids, k2)
  BODY
  y = Reshape(r, row)
}"""


def constant(name, kind, dims, *numbers):
    numbers = numbers or np.round(np.sin(np.arange(np.prod(dims))), 2)
    return f"{name} = Constant<value = {kind}{dims} {{{', '.join(map(str, numbers))}}}>() "


def ints(name, *numbers):
    return constant(name, "int64", [len(numbers)], *numbers)


BODIES = {
    "broadcast": "p = Mul(a, column) m = ReduceMax<axes = [0, 1], keepdims = 0>(b) r = Sub(p, m)",
    "scalar": "m = ReduceMean<keepdims = 0>(z) r = Add(m, table)",
    "clip": "r = Clip(a, step)",
    "softmax_first": "r = Softmax<axis = 0>(a)",
    "softmax_of_one": "r = Softmax<axis = 0>(x)",
    "softmax_last": "r = LogSoftmax(a)",
    "layernorm": "r = LayerNormalization(a, v)",
    "reduce_first": "r = ReduceSum(a, k0)",
    "argmax": "m = ArgMax(a) r = Cast<to = 1>(m)",
    "topk": "r, unused = TopK<axis = 0>(a, k1)",
    "cumsum": "p = CumSum(a, s0) r = CumSum<reverse = 1>(p, s1)",
    "concat": "p = Concat<axis = 0>(a, b) q = Sin(p) r = Concat<axis = -1>(p, q)",
    "concat_shared": "m = Reshape(a, matrix) r = Concat<axis = 0>(table, m)",
    "split": "p, q = Split(a) r = Sub(p, q)",
    "transpose": "r = Transpose(a)",
    "transpose_unit": "r = Transpose<perm = [2, 1, 0, 3]>(x)",
    "slice": "p = Slice(a, k1, k2) r = Slice(p, k1, last, k2)",
    "pad": ints("p", 1, 0, 1, 0, 1, 0) + 'r = Pad<mode = "edge">(a, p)',
    "tile": ints("t", 2, 1, 2) + "r = Tile(a, t)",
    "expand": ints("t", 2, 1, 1, 1) + "r = Expand(x, t)",
    "gather_table": "r = Gather(table, i)",
    "gather_columns": "r = Gather<axis = 1>(table, i)",
    "gather_own": "r = Gather<axis = 1>(a, i)",
    "gather_fixed": "r = Gather(a, s1)",
    "gather_elements": "f = Reshape(a, last) r = GatherElements(f, i)",
    "gather_nd": "r = GatherND(a, i)",
    "gather_nd_table": "r = GatherND(table, ids)",
    "scatter_nd": "r = ScatterND(a, i, v)",
    "scatter_elements": 'r = ScatterElements<reduction = "add">(v, i, two)',
    "one_hot": "h = OneHot<axis = 0>(i, k2, two) r = Sin(h)",
    "trilu": "m = Reshape(a, matrix) r = Trilu(m)",
    "matmul_both": "t = Transpose<perm = [0, 2, 1]>(b) r = MatMul(a, t)",
    "matmul_matrices": "m = Reshape(a, matrix) t = Transpose(m) r = MatMul(m, t)",
    "matmul_vector": "r = MatMul(a, v)",
    "matmul_own_vector": "m = ReduceMax<axes = [0, 1], keepdims = 0>(b) r = MatMul(table, m)",
    "matmul_weight_first": "t = Transpose<perm = [0, 2, 1]>(b) r = MatMul(table, t)",
    "gemm": "m = Reshape(a, matrix) r = Gemm<transB = 1>(m, table, two)",
    "gemm_both": "m = Reshape(a, matrix) r = Gemm<transA = 1, alpha = 0.5, beta = 2.0>(m, m, v)",
    "einsum": 'r = Einsum<equation = "abc,abd">(a, b)',
    "conv": constant("w", "float", [2, 3, 2]) + "r = Conv(a, w)",
    "pool": "r = MaxPool<kernel_shape = [2, 2]>(x)",
    "instance_norm": "r = InstanceNormalization(x, two, two)",
    "resize": ints("s", 1, 2, 5, 7) + 'r = Resize<mode = "linear">(x, , , s)',
    "quantise": "q = QuantizeLinear<axis = 0>(a, two) r = DequantizeLinear<axis = 0>(q, two)",
    "gru": constant("w", "float", [1, 3, 4])
    + constant("u", "float", [1, 3, 1])
    + "r = GRU<hidden_size = 1>(a, w, u)",
    "unread_input": "r = Identity(table)",
}


def make(onnxfold, folder, body):
    onnx.save(onnx.parser.parse_model(FRAME.replace("BODY", body)), folder / "in.onnx")
    command = [onnxfold, folder / "in.onnx", folder / "out.onnx", "--dynamic-batch", "rows"]
    return subprocess.run(command, capture_output=True, text=True)


def output(path, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options).run(None, feed)[0]


@pytest.mark.parametrize("name", BODIES)
def test_each_row_is_the_originals(onnxfold, tmp_path, name):
    done = make(onnxfold, tmp_path, BODIES[name])
    assert done.returncode == 0, done.stderr
    result = onnx.load(tmp_path / "out.onnx")
    onnx.checker.check_model(result, full_check=True)
    ports = (*result.graph.input, *result.graph.output)
    assert {value.type.tensor_type.shape.dim[0].dim_param for value in ports} == {"rows"}
    rng = np.random.default_rng(0)
    feed = {name: rng.standard_normal((5, 2, 3, 4), np.float32) for name in "xz"} | {
        "ids": rng.integers(0, 2, (5, 2))
    }
    rows = [
        output(tmp_path / "in.onnx", {name: feed[name][row : row + 1] for name in feed}) for row in range(5)
    ]
    np.testing.assert_allclose(
        output(tmp_path / "out.onnx", feed), np.concatenate(rows), rtol=1e-4, atol=1e-5
    )


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("[found] p = NonZero(a) r = Cast<to = 1>(p)", "NonZero node 'found'"),
        ("r = LayerNormalization<axis = 0>(a, b)", "input 1 differs from row to row"),
        ("q, s, zero = DynamicQuantizeLinear(x) r = Cast<to = 1>(q)", "DynamicQuantizeLinear"),
        ("p = Reshape(i, last) q = Concat<axis = 0>(k1, p) r = Tile(a, q)", "Tile"),
    ],
)
def test_an_op_that_cannot_be_batched_is_named(onnxfold, tmp_path, body, words):
    done = make(onnxfold, tmp_path, body)
    assert done.returncode == 2
    assert words in done.stderr
    assert not (tmp_path / "out.onnx").exists()
