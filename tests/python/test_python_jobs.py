"""The jobs around simplifying, by keyword."""

import numpy as np
import pytest
from small_models import HEADS, input_dims, parse

import onnxfold

SCALED = "g (float[n,2] x, float[2] w, bool flip) => (float[n,2] y) { p = Mul(x, w) q = Neg(p) y = Where(flip, q, p) }"


@pytest.mark.parametrize("weight", [np.array([0.1, -3], np.float32), [0.1, -3], "0.1,-3", np.float32(2)])
def test_values_names_and_a_batch(weight):
    model, report = onnxfold.fold(
        parse(SCALED),
        input_values={"w": weight, "flip": np.False_},
        rename={"x": "in"},
        dims={"n": 1},
        dynamic_batch="rows",
        verify=True,
    )
    assert input_dims(model) == [["rows", 2]]
    assert [(port.name, port.original_name, port.after) for port in report.inputs] == [
        ("in", "x", "float[rows,2]"),
        ("w", "", ""),
        ("flip", "", ""),
    ]
    assert "rows=4" in report.verification.runs


def test_verification_sees_a_wrong_rule_behind_a_cut_and_in_a_batch(wrong_plugin):
    model = (
        "g (float[1,5] x) => (float[1,5] y) <int64 axis = {1}> { a = Exp(x) b = CumSum(a, axis) y = Sin(b) }"
    )
    for job in ({"inputs": "a", "rename": {"y": "z"}}, {"dynamic_batch": "rows"}):
        with pytest.raises(onnxfold.MismatchError, match="drop-cumsum"):
            onnxfold.fold(parse(model), plugins=wrong_plugin, verify=True, **job)


def test_require_static_raises():
    with pytest.raises(onnxfold.UnmetError, match="--dim seq=N"):
        onnxfold.fold(parse(HEADS), dims={"batch": 1}, require_static=True)


def test_inspect_one_model_or_two():
    report = onnxfold.inspect(parse(HEADS))
    assert report.inspected[0].outputs[0].type == "float[batch,seq,2,4]"
    assert "Softmax" in str(report)
    report = onnxfold.inspect(parse(HEADS), onnxfold.fold(parse(HEADS)).model)
    assert ("op Concat", "1", "") in [(each.subject, each.first, each.second) for each in report.differences]
