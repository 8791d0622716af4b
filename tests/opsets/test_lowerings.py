"""Each op that can be spelled in others, with both sides run."""

import numpy as np
import pytest
from both_sides import Original, node, ops_of, run
from lowered_graphs import LOWERED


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


@pytest.mark.parametrize(("op", "function"), [("Expm1", np.expm1), ("Log1p", np.log1p)])
def test_small_numbers_keep_their_digits(onnxfold, tmp_path, op, function):
    result = Original(tmp_path, 29, node("float[w] positive", f"{op}(positive)")).simplified(
        onnxfold, "--opset", 13
    )
    x = np.array([0, 1e-20, -3e-8, 1e-5, -0.75, 80, np.inf], np.float32)
    np.testing.assert_allclose(run(result, {"positive": x})[0], function(x), rtol=2e-6)
