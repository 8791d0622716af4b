"""Each step between two opsets in which an op changed its form or its meaning, with both sides run."""

import pytest
from both_sides import Original, node

X = "float[n,3,w] x"
FIXED = "float[2,3,7] x"
IMAGE = "float[n,2,h,w] x"
FIXED_IMAGE = "float[1,2,5,7] x"
RECURRENT = "float[n,h,3] x, float[1,4,3] a, float[1,4,4] b, float[n,1,4] first"
HEADS = "float[n,2,3,4] q, float[n,2,5,4] k, float[n,2,5,4] v"
REGIONS = "float[1,4] boxes = {0.5, 1, 4, 3.5}, int64[1] images = {0}"
SCATTERED = "float[3,4] x, float[1,4] u"
PLACES = "int64[1,4] i = {0, -1, 1, 2}"


def resize(attributes, scales="1, 1, 2, 3", image=IMAGE, operands="x, , s"):
    return node(
        image, f"Resize<{attributes}>({operands})", f"float[4] s = {{{scales}}}, float[0] none = {{}}"
    )


# The opset of the model, those that it goes to, and the model.
STEPS = {
    "softmax spans the last axes": (11, [13, 7], node(X, "Softmax(x)")),
    "softmax of one inner axis": (13, [12, 7], node(X, "Softmax<axis = 1>(x)")),
    "softmax of the last axis": (13, [12, 7], node(X, "Softmax(x)")),
    "logsoftmax up": (12, [13], node(X, "LogSoftmax<axis = 0>(x)")),
    "logsoftmax down": (13, [12], node(X, "LogSoftmax<axis = 0>(x)")),
    "hardmax up": (12, [13], node(X, "Hardmax(x)")),
    "hardmax down": (13, [12], node(X, "Hardmax<axis = -2>(x)")),
    "slice attributes": (9, [10, 13], node(X, "Slice<starts = [1], ends = [-1], axes = [2]>(x)")),
    "slice steps": (
        13,
        [10, 9],
        node(
            FIXED, "Slice(x, a, b, c, d)", "int64[1] a={-1}, int64[1] b={0}, int64[1] c={-1}, int64[1] d={-2}"
        ),
    ),
    "topk count": (9, [11], node(X, "TopK<k = 2>(x)", outputs="y, i")),
    "topk smallest": (11, [10, 9], node(X, "TopK<largest = 0>(x, k)", "int64[1] k = {2}", "y, i")),
    "clip attributes": (10, [11], node(X, "Clip<min = -0.5>(x)")),
    "clip constants": (13, [10], node(X, "Clip(x, , top)", "float top = {0.5}")),
    "clip by an input": (13, [10], node(f"{X}, float top", "Clip(x, , top)")),
    "clip of integers": (13, [11], node("int32[w] x", "Clip(x, a, b)", "int32 a = {-2}, int32 b = {3}")),
    "gemm without bias": (13, [10], node("float[n,3] x, float[3,4] b", "Gemm<alpha = 2.0>(x, b)")),
    "pad attributes": (10, [11], node(X, "Pad<pads = [0,0,1,0,1,2], value = 3.0>(x)")),
    "pad axes": (
        18,
        [17, 10],
        node(X, "Pad(x, p, v, a)", "int64[2] p = {1, 2}, float v = {3}, int64[1] a = {-1}"),
    ),
    "pad wrap": (19, [18], node(X, 'Pad<mode = "wrap">(x, p)', "int64[6] p = {0,0,2,0,1,3}")),
    "dropout mask": (13, [11], node(X, "Dropout(x)", outputs="y, mask")),
    "dropout ratio": (11, [12], node(X, "Dropout<ratio = 0.25>(x)")),
    "reduction axes up": (11, [13, 18], node(X, "ReduceSum<axes = [-1]>(x)")),
    "reduction axes down": (18, [17, 10], node(X, "ReduceMean<keepdims = 0>(x, a)", "int64[1] a = {-2}")),
    "reduction of no axes": (18, [17], node(X, "ReduceL1<noop_with_empty_axes = 1>(x)")),
    "reduction of bool": (20, [18, 11], node("bool[n,w] x", "ReduceMax(x, a)", "int64[1] a = {1}")),
    "split sizes": (11, [13], node(X, "Split<axis = 1, split = [1, 2]>(x)", outputs="a, b")),
    "split evenly": (13, [18], node("float[n,4] x", "Split<axis = 1>(x)", outputs="a, b")),
    "split unevenly": (18, [17, 11], node(X, "Split<axis = -1, num_outputs = 3>(x)", outputs="a, b, c")),
    "unsqueeze up": (11, [13], node(X, "Unsqueeze<axes = [-1, 0]>(x)")),
    "unsqueeze down": (13, [12, 9], node(X, "Unsqueeze(x, a)", "int64[2] a = {-1, 0}")),
    "dft up": (17, [20], node("float[n,4,3,1] x", "DFT(x)")),
    "dft down": (20, [17], node("float[n,4,3,1] x", "DFT(x)")),
    "broadcast": (8, [7], node("float[2,3] x, float[3] b", "Max(x, b)")),
    "expand": (8, [7], node("float[2,1] x", "Expand(x, s)", "int64[3] s = {2, 2, 3}")),
    "fill": (9, [8], f"({X}) => (y) {{ s = Shape(x)  y = ConstantOfShape<value = float[1] {{2}}>(s) }}"),
    "flatten of integers": (9, [8], node("int32[2,3,4] x", "Flatten<axis = 2>(x)")),
    "gather from the back": (11, [10], node(X, "Gather<axis = -1>(x, i)", "int64[3] i = {-1, 0, -3}")),
    "scatter up": (10, [11], node(SCATTERED, "Scatter(x, i, u)", "int64[1,4] i = {0, 2, 1, 2}")),
    "scatter down": (18, [11, 10], node(SCATTERED, "ScatterElements(x, i, u)", PLACES)),
    "last index": (12, [11], node("float[n,w] ties", "ArgMax<axis = 1, select_last_index = 1>(ties)")),
    "batch dims": (12, [11], node(f"{X}, int64[n,4,1] index", "GatherND<batch_dims = 1>(x, index)")),
    "allowzero": (
        14,
        [13],
        f"({X}, float[w,n,3] b) => (y) {{ s = Shape(b)  y = Reshape<allowzero = 1>(x, s) }}",
    ),
    "part of a shape": (15, [14, 9], node(X, "Shape<start = -2>(x)")),
    "pow of two types": (15, [11], node("float[w] positive", "Pow(positive, e)", "int64 e = {5}")),
    "mod of floats": (28, [21], node("float[w] x, float[w] b", "Mod(x, b)")),
    "shift of signed": (
        28,
        [21],
        node("int32[4] x", 'BitShift<direction = "RIGHT">(x, b)', "int32[4] b = {1, 2, 0, 31}"),
    ),
    "add of bytes": (14, [13], node("int8[w] x, int8[w] b", "Mul(x, b)")),
    "relu of integers": (14, [13, 11], node("int32[w] x", "Relu(x)")),
    "quantize along an axis": (
        13,
        [12],
        node(X, "QuantizeLinear(x, s, z)", "float[3] s = {0.1, 0.02, 0.3}, uint8[3] z = {9, 128, 0}"),
    ),
    "quantize to a type": (
        21,
        [19, 10],
        node(X, "QuantizeLinear<output_dtype = 3>(x, s)", "float s = {0.1}"),
    ),
    "dequantize blocks": (
        21,
        [19],
        node("int8[2,6] x, float[2,2] s", "DequantizeLinear<axis = 1, block_size = 3>(x, s)"),
    ),
    "ceil mode": (10, [9], node(IMAGE, "MaxPool<kernel_shape = [2,3], strides = [2,3], ceil_mode = 1>(x)")),
    "ceil mode with counted pads": (
        19,
        [9],
        node(
            FIXED_IMAGE,
            "AveragePool<kernel_shape=[3,3], strides=[3,2], pads=[1,1,1,1], ceil_mode=1, count_include_pad=1>(x)",
        ),
    ),
    "window past the image": (
        22,
        [21],
        node(
            FIXED_IMAGE, "MaxPool<kernel_shape = [2,2], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1>(x)"
        ),
    ),
    "dilated average": (19, [18], node(IMAGE, "AveragePool<kernel_shape = [2,2], dilations = [2,2]>(x)")),
    "batch first": (
        14,
        [13],
        node(RECURRENT, "RNN<hidden_size = 4, layout = 1>(x, a, b, , , first)", outputs="y, last"),
    ),
    "regions up": (10, [16], node(FIXED_IMAGE, "RoiAlign<output_width = 2>(x, boxes, images)", REGIONS)),
    "regions down": (
        16,
        [13],
        node(
            FIXED_IMAGE,
            'RoiAlign<coordinate_transformation_mode = "output_half_pixel">(x, boxes, images)',
            REGIONS,
        ),
    ),
    "grid mode up": (
        16,
        [20],
        node(f"{IMAGE}, float[n,3,3,2] grid", 'GridSample<mode = "bicubic">(x, grid)'),
    ),
    "grid mode down": (20, [16, 13], node(f"{IMAGE}, float[n,3,3,2] grid", "GridSample(x, grid)")),
    "scale of each group": (
        18,
        [21, 13],
        node("float[n,4,w] x, float[2] a, float[2] b", "GroupNormalization<num_groups = 2>(x, a, b)"),
    ),
    "scale of each channel": (
        21,
        [18],
        node("float[n,4,w] x, float[4] a, float[4] b", "GroupNormalization<num_groups = 2>(x, a, b)"),
    ),
    "attention mask up": (23, [24], node(f"{HEADS}, float[3,5] m", "Attention(q, k, v, m)")),
    "attention mask down": (24, [23], node(f"{HEADS}, float[3,5] m", "Attention(q, k, v, m)")),
    "standard axes": (9, [13, 18], node(IMAGE, "MeanVarianceNormalization(x)")),
    "no variance": (29, [21, 13], node("float[n,1] x", "MeanVarianceNormalization<axes = [1]>(x)")),
    "hamming window": (17, [29], "(int64 positive) => (y) { y = HammingWindow(positive) }"),
    "upsample": (7, [9, 10, 11, 19], node(IMAGE, "Upsample<scales = [1.0, 1.0, 1.5, 2.0]>(x)")),
    "resize shrinks": (10, [11, 13], resize('mode = "nearest"', "1, 1, 0.6, 0.6", operands="x, s")),
    "resize both ways": (10, [11], resize('mode = "nearest"', "1, 1, 0.6, 1.7", operands="x, s")),
    "resize linearly": (10, [13, 9, 7], resize('mode = "linear"', operands="x, s")),
    "resize by whole factors": (13, [11, 10, 7], resize('mode = "nearest"')),
    "resize half pixel": (13, [10], resize('mode = "linear"', "1, 1, 0.7, 2", FIXED_IMAGE)),
    "resize as tensorflow": (
        11,
        [13],
        resize(
            'coordinate_transformation_mode = "tf_half_pixel_for_nn", nearest_mode = "floor"',
            "1, 1, 0.7, 1.5",
            operands="x, none, s",
        ),
    ),
    "resize axes": (18, [17], node(IMAGE, "Resize<axes = [3, 2]>(x, , , s)", "int64[2] s = {9, 4}")),
    "resize antialias": (18, [17], resize('mode = "linear", antialias = 1', "1, 1, 0.6, 0.6", FIXED_IMAGE)),
    "resize symmetric": (
        19,
        [18],
        resize('mode = "linear", coordinate_transformation_mode = "half_pixel_symmetric"'),
    ),
    "in a branch": (
        13,
        [11, 21],
        f"""({X}, bool c) => (y) {{ y = If(c) <
            then_branch = a () => (float[n,3,w] p) {{ p = Softmax<axis = 1>(x) }},
            else_branch = b () => (float[n,3,w] q) {{ q = LogSoftmax<axis = 0>(x) }}> }}""",
    ),
}
NOT_IN_RUNTIME = {"batch first"}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_keeps_the_outputs(onnxfold, tmp_path, name):
    opset, targets, graph = STEPS[name]
    original = Original(tmp_path, opset, graph, by_reference=name in NOT_IN_RUNTIME)
    for target in targets:
        assert original.simplified(onnxfold, "--opset", target).opset_import[0].version == target
