"""SqueezeV3, HistogramFixedWidth, and the diagnostics of all the dialects' ops."""

import numpy as np
import onnx
import onnxruntime
import pytest

CONSTANTS = """<float[2,3] c = {1,2,3,4,5,6}, float[2] range = {0,5}, float[2] backward = {5,0}, int64[1] zero = {0},
    int64[1] one = {1}, int64[1] five = {5}, int64[2] twice = {0,-3}, int32 none = {0}, int32 three = {3}>"""

# The node, the check that fails, and words of the rule.
INVALID = [
    ("StridedSliceD<begin=[0], end=[2], strides=[0]>(c)", "coordinate", "must not be 0"),
    ("StridedSliceD<begin=[0,0], end=[0,3], strides=[1,1], ellipsis_mask=3>(c)", "coordinate", "ellipsis"),
    ("StridedSliceD<begin=[2], end=[3], strides=[1], shrink_axis_mask=1>(c)", "coordinate", "index 2"),
    ("StridedSliceD<begin=[-3], end=[3], strides=[1], shrink_axis_mask=1>(c)", "coordinate", "index -3"),
    ("StridedSliceD<begin=[1], end=[0], strides=[-1], shrink_axis_mask=1>(c)", "coordinate", "negative"),
    ("StridedSliceD<begin=[0,0], end=[1], strides=[1]>(c)", "coordinate", "one length"),
    ("npu.NPUIndexing<begin=[0], ends=[1], strides=[1]>(c)", "coordinate", "begins is missing"),
    ("StridedSlice(c, zero, range, one)", "coordinate", "int32 or int64"),
    ("StridedSliceD<begin=[0,0,0], end=[1,1,1], strides=[1,1,1]>(c)", "source shape", "3 entries"),
    (
        f"StridedSliceD<begin={[0] * 64}, end={[0] * 64}, strides={[1] * 64}, new_axis_mask=-1>(c)",
        "slice shape",
        "64",
    ),
    ("StridedSlice(c, zero, one)", "", "input 3 is missing"),
    ("SqueezeV3(c, one)", "", "size 1"),
    ("SqueezeV3(c, five)", "", "out of range"),
    ("SqueezeV3(x, twice)", "", "repeated"),
    ("HistogramFixedWidth(c, range, none)", "", "nbins must be positive"),
    ("HistogramFixedWidth(c, range, twice)", "", "nbins must be one"),
    ("HistogramFixedWidth(c, c, three)", "", "two elements"),
    ("HistogramFixedWidth(x, backward, three)", "", "above its minimum"),
    ("HistogramFixedWidth<dtype=1>(c, range, three)", "", "dtype"),
]


def graph_of(node):
    return f"g (float[1,n,4] x) => (float[?] y) {CONSTANTS} {{ bad = {node}  y = Cast<to=1>(bad) }}"


@pytest.mark.parametrize(("node", "check", "words"), INVALID, ids=[words for _, _, words in INVALID])
def test_an_invalid_node_stays_with_a_diagnostic(simplify, node, check, words):
    run = simplify(graph_of(node), "--lower-dialects")
    (diagnostic,) = run.report["diagnostics"]
    assert (diagnostic["node"], diagnostic["check"]) == ("bad", check)
    assert words in diagnostic["rule"]
    assert diagnostic["rule"] in run.stderr
    assert diagnostic["op"] in run.ops


def test_a_slice_diagnostic_shows_symbolic_shapes_and_fails_a_strict_run(simplify):
    graph = graph_of(
        "StridedSliceD<begin=[0,0,7], end=[1,0,8], strides=[1,1,1], end_mask=2, shrink_axis_mask=4>(x)"
    )
    (diagnostic,) = simplify(graph).report["diagnostics"]
    assert {field["label"]: field["text"] for field in diagnostic["operands"]} == {
        "source shape": "[1,n,4]",
        "coordinates": "begin=[0,0,7] end=[1,0,8] strides=[1,1,1] end_mask=2 shrink_axis_mask=4",
        "slice shape": "[1,n,...]",
    }
    strict = simplify(graph, "--strict")
    assert (strict.status, strict.model) == (1, None)
    assert diagnostic["message"] in strict.stderr


def test_lengths_are_counted_in_integers(simplify):
    graph = """g (float[16777219] x) => (int64[1] y) {
        a = StridedSliceD<begin=[2], end=[0], strides=[1], end_mask=1>(x)  y = Shape(a) }"""
    assert simplify(graph).constants["y"].tolist() == [2**24 + 1]


def test_strings_are_sliced(simplify):
    graph = """g () => (string[2] y) <string[3] c = {"a", "bb", "ccc"}> {
        y = StridedSliceD<begin=[-1], end=[0], strides=[-2], end_mask=1>(c) }"""
    assert simplify(graph).constants["y"].tolist() == ["ccc", "a"]


def test_a_squeeze_merges_with_the_views_around_it(simplify):
    graph = """g (float[n,4] x) => (float[n,4] y) <int64[1] one = {1}, int64[1] back = {-2}> {
        a = Unsqueeze(x, one)  b = SqueezeV3(a, back)  y = Sin(b) }"""
    assert simplify(graph).ops == ["Sin"]
    graph = """g (float[n,1,4] x) => (float[n,2,2] y) <int64[1] one = {1}, int64[3] target = {0,2,2}> {
        a = SqueezeV3(x, one)  y = Reshape(a, target) }"""
    assert simplify(graph).ops == ["Reshape"]


def test_a_squeeze_without_axes_has_no_rank_while_a_dim_may_be_1(simplify):
    assert "SqueezeV3" in simplify("g (float[n,1] x) => (int64[?] y) { a = SqueezeV3(x)  y = Shape(a) }").ops


@pytest.mark.parametrize(
    ("opset", "operands", "shape"),
    [(9, "x, last", (1, 3)), (17, "x, last", (1, 3)), (17, "x", (3,)), (17, "x, fed", (3, 1))],
)
def test_a_squeeze_is_lowered(simplify, parse, opset, operands, shape):
    graph = f"""g (float[a,b,c] x, int32[1] fed) => (float{["?"] * len(shape)} y) <int32[1] last = {{-1}}> {{
        y = SqueezeV3({operands}) }}""".replace("'", "")
    model = simplify(parse(graph, opset), "--lower-dialects").model
    onnx.checker.check_model(model)
    feed = {"x": np.zeros((1, 3, 1), np.float32), "fed": np.zeros(1, np.int32)}
    assert onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)[0].shape == shape


def histogram(element, values, limits, bins, attributes="", result="int32"):
    return f"""g () => ({result}[?] y) <{element}[{len(values)}] x = {{{", ".join(map(str, values))}}},
        {element}[2] r = {{{limits[0]}, {limits[1]}}}, int32 n = {{{bins}}}> {{
        y = ai.onnx.converters.tensorflow.HistogramFixedWidth{attributes}(x, r, n) }}"""


@pytest.mark.parametrize("element", ["float", "double", "int32", "int64"])
@pytest.mark.parametrize(
    ("attributes", "result"), [("", "int32"), ("<dtype=3>", "int32"), ("<dtype=7>", "int64")]
)
def test_a_histogram_counts_outliers_in_its_end_bins(simplify, element, attributes, result):
    counts = simplify(
        histogram(element, [-70, 0, 3, 4, 15, 16, 900], (0, 16), 4, attributes, result)
    ).constants["y"]
    np.testing.assert_array_equal(counts, np.array([3, 1, 0, 3], result), strict=True)


@pytest.mark.parametrize(
    "graph",
    [
        histogram("int32", [9], (0, 18), 14),
        histogram("float", [9], (0, 18), 14),
        histogram("float", [1, "inf"], (0, 8), 4),
        histogram("float", [1, "nan"], (0, 8), 4),
        histogram("float", [1], (0, 8), 2**31 - 1),
    ],
    ids=["integers that differ", "floats that differ", "infinity", "NaN", "too large"],
)
def test_a_histogram_stays_where_folding_it_is_not_safe(simplify, graph):
    assert simplify(graph, "--strict").ops == ["HistogramFixedWidth"]


def test_a_histogram_has_the_length_of_a_symbolic_nbins(simplify):
    graph = """g (float[n] x, float[2] r) => (int32[?] y) { bins = Size(x)  y = HistogramFixedWidth(x, r, bins) }"""
    assert simplify(graph).model.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "n"
