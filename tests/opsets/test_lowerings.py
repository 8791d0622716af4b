"""Each op that can be spelled in others, with both sides run."""

import pytest
from both_sides import Original, node, ops_of

X = "float[n,3,w] x"
IMAGE = "float[n,4,6,w] x"
CHANNELS = "float[n,4,w] x, float[4] a, float[4] b"
HEADS = "float[n,4,3,8] q, float[n,2,3,8] k, float[n,2,3,8] v"
PAST = "float[n,2,h,8] pk, float[n,2,h,8] pv"
ANGLES = "float[n,3,2] cos, float[n,3,2] sin"
ACTIVATIONS = [
    "Celu<alpha = 2.0>",
    "Elu<alpha = 0.5>",
    "Gelu",
    'Gelu<approximate = "tanh">',
    "HardSigmoid<alpha = 0.4>",
    "HardSwish",
    "LeakyRelu<alpha = 0.2>",
    "Mish",
    "Relu",
    "Selu",
    "Shrink<bias = 0.1>",
    "Softplus",
    "Softsign",
    "Swish<alpha = 1.5>",
    "ThresholdedRelu<alpha = 0.5>",
    "Softmax<axis = 1>",
    "LogSoftmax",
    "IsInf",
    "Trilu",
    "ReduceLogSumExp",
    "ReduceL2",
    "MeanVarianceNormalization<axes = [0, 2]>",
]
# The last node's op is the one to avoid.
LOWERED = [
    *(node(X, f"{call}(x)") for call in ACTIVATIONS),
    node("float16[n,w] x", "Gelu(x)"),
    node(f"{X}, float[w] b", "PRelu(x, b)"),
    node("float[w] ties", "LessOrEqual(ties, b)", "float b = {0.5}"),
    node("float[w] ties", "GreaterOrEqual(ties, b)", "float b = {0.5}"),
    node("float[w] ties", "Equal(ties, b)", "float b = {0.5}"),
    node(f"{X}, float[w] a, float b", "Max(x, a, b)"),
    node(f"{X}, float b", "Clip(x, b)"),
    node(f"{X}, int32 b", "CastLike(x, b)"),
    node("int32[w] x", "Mod(x, b)", "int32 b = {-4}"),
    node("int32[w] x, int32[w] b", "BitwiseXor(x, b)"),
    node("uint8[w] x, uint8[w] b", "BitwiseOr(x, b)"),
    node(f"{X}, int64 index", "Trilu<upper = 0>(x, index)"),
    node(X, "Split<axis = 2, num_outputs = 2>(x)", outputs="a, b"),
    node(IMAGE, 'DepthToSpace<blocksize = 2, mode = "CRD">(x)'),
    node(IMAGE, "DepthToSpace<blocksize = 2>(x)"),
    node("float[n,3,4,6] x", "SpaceToDepth<blocksize = 2>(x)"),
    node("int64 positive", "Range(a, positive, b)", "int64 a = {-3}, int64 b = {2}"),
    node(f"{X}, int64[n,2,w] index", "GatherElements<axis = 1>(x, index)"),
    node(f"{X}, int64[4,2] index", "GatherND(x, index)"),
    node(f"{X}, float[2,w] u", "ScatterND(x, i, u)", "int64[2,2] i = {0, -1, 1, 0}"),
    node(X, "CumSum<reverse = 1, exclusive = 1>(x, a)", "int64 a = {1}"),
    node(f"{X}, float[w] a, float[w] b", "LayerNormalization(x, a, b)", outputs="y, mean, scale"),
    node("float16[n,3,8] x, float16[3,8] a", "LayerNormalization<axis = 1>(x, a)"),
    node(f"{X}, float[w] a", "RMSNormalization<epsilon = 0.1>(x, a)"),
    node(CHANNELS, "GroupNormalization<num_groups = 2>(x, a, b)"),
    node(CHANNELS, "InstanceNormalization(x, a, b)"),
    node(f"{CHANNELS}, float[4] mean, float[4] positive", "BatchNormalization(x, a, b, mean, positive)"),
    node(
        "float[3,n] x, float[w,3] b, float[w] c",
        "Gemm<transA = 1, transB = 1, alpha = 2.0, beta = 0.5>(x, b, c)",
    ),
    node("float[n,h,c,3] q, float[n,w,c,3] k", 'Einsum<equation = "bqhd,bkhd->bhqk">(q, k)'),
    node("float[n,h,c] a, float[c,w,3] b, float[3,n] d", 'Einsum<equation = "bij,jkl,lb->ki">(a, b, d)'),
    node("float[n,c,c] x", 'Einsum<equation = "...ii->...i">(x)'),
    node("float[n,3,4] a, float[3,4] b", 'Einsum<equation = "bij,ij">(a, b)'),
    node(HEADS, "Attention<is_causal = 1, softcap = 2.0>(q, k, v)"),
    node(f"{HEADS}, bool[3,3] m", "Attention<scale = 0.5>(q, k, v, m)"),
    node(f"{HEADS}, {PAST}", "Attention<is_causal = 1>(q, k, v, , pk, pv)", outputs="y, keys, values"),
    node("float[n,h,8] q, float[n,w,4] k", "Attention<q_num_heads = 2, kv_num_heads = 1>(q, k, k)"),
    node(f"float[n,2,3,4] x, {ANGLES}", "RotaryEmbedding(x, cos, sin)"),
    node(
        f"float[n,3,12] x, {ANGLES}",
        "RotaryEmbedding<interleaved = 1, num_heads = 2, rotary_embedding_dim = 4>(x, cos, sin)",
    ),
    node("float[n,2,6,4] x, float[n,2,3,4] u, int64[n] index", "TensorScatter(x, u, index)"),
    node(f"{IMAGE}, float[n,3,3,2] grid", 'GridSample<mode = "cubic", padding_mode = "reflection">(x, grid)'),
    node(f"{IMAGE}, float[n,3,3,2] grid", 'GridSample<mode = "nearest", align_corners = 1>(x, grid)'),
    node("float[n,2,5,7] x", 'Resize<mode = "cubic">(x, , s)', "float[4] s = {1, 1, 2, 0.6}"),
    node(IMAGE, "AveragePool<kernel_shape = [3,2], pads = [1,0,1,1]>(x)"),
    node(IMAGE, "LpPool<kernel_shape = [2,2], p = 3>(x)"),
    node("float[n,8,12] x", "Col2Im(x, image, block)", "int64[2] image = {4, 5}, int64[2] block = {2, 2}"),
    node("float[n,20,1] x, float[8] window", "STFT(x, step, window)", "int64 step = {3}"),
    node(X, "QuantizeLinear(x, s, z)", "float s = {0.02}, int8 z = {3}"),
]


def last_op(graph):
    return graph.rpartition("{ ")[2].partition("= ")[2].partition("(")[0].partition("<")[0]


@pytest.mark.parametrize("graph", LOWERED, ids=last_op)
def test_an_avoided_op_is_spelled_out(onnxfold, tmp_path, graph):
    original = Original(tmp_path, 24, graph)
    [op] = ops_of(original.model)
    assert op not in ops_of(original.simplified(onnxfold, "--avoid-op", op))


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("op", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_sequence_lengths_become_a_mask(onnxfold, tmp_path, op, gates, direction):
    ways, rows = 2 if direction == "bidirectional" else 1, 2 * gates
    inputs = f"""float[h,c,3] x, float[{ways},{rows},3] a, float[{ways},{rows},2] b, int32[c] lengths,
                 float[{ways},c,2] first"""
    call = f'{op}<hidden_size = 2, direction = "{direction}">(x, a, b, , lengths, first)'
    original = Original(tmp_path, 14, node(inputs, call, outputs="y, last"))
    layers = [
        n for n in original.simplified(onnxfold, "--lower", "sequence-lens").graph.node if n.op_type == op
    ]
    assert [layer.input[4] for layer in layers] == [""] * ways
