"""The built-in targets, with results that run in tract as well as in ONNX Runtime."""

import subprocess

import numpy as np
import onnx
import pytest
from both_sides import Original, node, ops_of
from runtimes import RUNTIMES, in_tract
from small_models import BERT

TAGGER = node(
    "float[h,4,3] x, int32[4] lengths",
    'GRU<hidden_size = 1, direction = "bidirectional">(x, a, b, , lengths)',
    "float[2,3,3] a = {1,2,3,-1,0,1,2,1,0,0,1,2,3,-2,1,1,0,-1}, float[2,3,1] b = {1,-1,2,0.5,1,-2}",
    "y, last",
)
LOOP = """(float[n,3] x) => (y) <int64 rounds = {70}, bool go = {1}> {
  y = Loop(rounds, go, x) <body = each (int64 i, bool again, float[n,3] a) => (bool more, float[n,3] b) {
    more = Identity(again)  c = Cos(a)  b = Add(c, x) }> }"""
ATTENTION = node("float[n,2,3,8] q, float[n,2,3,8] k, bool[3,3] m", "Attention<softcap = 2.0>(q, k, k, m)")
GELU = """(float[n,w] x) => (y) <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
  scaled = Div(x, root)  curve = Erf(scaled)  gate = Add(curve, one)  halved = Mul(half, gate)  y = Mul(x, halved) }"""


@pytest.mark.parametrize(
    ("opset", "graph"), [(14, TAGGER), (16, LOOP), (23, ATTENTION)], ids=["gru", "loop", "attention"]
)
def test_tract_runs_what_it_refused(onnxfold, tmp_path, opset, graph):
    original = Original(tmp_path, opset, graph)
    with pytest.raises(Exception, match="seq_len|Loop|softcap"):
        in_tract(original.path, original.feed)
    original.simplified(onnxfold, "--target", "tract")
    original.assert_outputs(in_tract(original.result_path, original.feed))


def test_tract_runs_a_default_result_with_dynamic_dims(onnxfold, tmp_path):
    subprocess.run([onnxfold, BERT, tmp_path / "bert.onnx"], check=True, capture_output=True)
    feed = {value.name: np.ones((2, 5), np.int64) for value in onnx.load(BERT).graph.input}
    for want, got in zip(
        RUNTIMES["onnxruntime"](BERT, feed), in_tract(tmp_path / "bert.onnx", feed), strict=True
    ):
        np.testing.assert_allclose(got, want, atol=1e-4)


def test_inner_dims_have_formulas_only_on_request(onnxfold, tmp_path):
    original = Original(
        tmp_path, 17, "(float[n,3] x) => (y) { both = Concat<axis = 0>(x, x)  y = Relu(both) }"
    )

    def declared(*flags):
        [value] = original.simplified(onnxfold, *flags).graph.value_info
        return [dim.dim_param or dim.dim_value or None for dim in value.type.tensor_type.shape.dim]

    assert declared() == [None, 3]
    assert declared("--symbolic-value-info") == ["2*n", 3]


def test_opencv_gets_a_gelu_that_is_halved_last(onnxfold, tmp_path):
    last = Original(tmp_path, 18, GELU).simplified(onnxfold, "--target", "opencv").graph.node[-1]
    assert (last.op_type, last.input[1]) == ("Mul", "half")


@pytest.mark.parametrize("ceil_mode", [0, 1])
def test_onnxruntime_gets_no_average_of_end_pads(onnxfold, tmp_path, ceil_mode):
    graph = f"""(float[n,2,5,7] x) => (y) <int64[8] pads = {{0,0,1,0,0,0,1,1}}> {{
      padded = Pad(x, pads)
      y = AveragePool<kernel_shape = [4,4], strides = [2,2], pads = [0,1,1,0], count_include_pad = 1,
                      ceil_mode = {ceil_mode}>(padded) }}"""
    result = Original(tmp_path, 19, graph).simplified(onnxfold, "--target", "onnxruntime")
    assert onnx.helper.get_node_attr_value(result.graph.node[-1], "pads")[2:] == [0, 0]
    assert ceil_mode or "Pad" not in ops_of(result)


def test_the_list_has_each_target_with_its_reasons(onnxfold):
    lines = subprocess.run(
        [onnxfold, "--list-targets"], check=True, capture_output=True, text=True
    ).stdout.splitlines()
    assert {line for line in lines if line[:1].isalpha()} == set(RUNTIMES)
    assert all("# " in line for line in lines if line.startswith(" "))


@pytest.mark.parametrize(
    ("flags", "hint"), [(["--target", "trakt"], "tract"), (["--lower", "lens"], "sequence-lens")]
)
def test_an_unknown_name_gets_the_known_ones(onnxfold, flags, hint):
    done = subprocess.run([onnxfold, *flags, BERT], capture_output=True, text=True)
    assert done.returncode == 2
    assert hint in done.stderr
