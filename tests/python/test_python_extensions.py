"""Rules and ops from Python."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx.parser import parse_function, parse_model
from small_models import ROOT

import onnxfold
from onnxfold import CustomOp, TensorType, check_rules, fold

HEAD = '<domain: "%s", opset_import: ["" : 17]> mine <a> (x) => (y) '
BEFORE = HEAD + "{ r = Relu(x) y = LeakyRelu<alpha = @a>(r) }"
AFTER = HEAD + "{ y = Relu(x) }"
TEXT = BEFORE % "match" + AFTER % "replace"
PAIR = (parse_function(BEFORE % "this"), parse_function(AFTER % "this"))


def model_of(nodes, constants=""):
    imports = '["" : 17, "acme" : 1, "com.microsoft" : 1]'
    return parse_model(
        f"<ir_version: 8, opset_import: {imports}> g (float[n,3] x) => (float[?,?] y) {constants} {{ {nodes} }}"
    )


LEAKY = model_of("r = Relu(x) y = LeakyRelu<alpha = 0.2>(r)")
REPEATED = model_of(
    "r = acme.Repeat<times = 3>(x) s = Shape(r) t = Reshape(r, s) b = acme.Repeat<times = 3>(w) y = Add(t, b)",
    "<float[3] w = {1, 2, 3}>",
)


def infer(x, times):
    return TensorType(x.element_type, (*x.shape[:-1], x.shape[-1] * times))


def repeat(infer=infer, compute=lambda x, times: np.repeat(x, times, axis=-1)):
    return CustomOp("acme", "Repeat", infer, compute)


def op_types(model):
    return [node.op_type for node in model.graph.node]


def test_rules_as_a_path_as_text_and_as_a_pair(tmp_path):
    (path := tmp_path / "my.rules").write_text(TEXT)
    for rules in (path, str(path), [path], TEXT, [TEXT], PAIR, [PAIR], [PAIR, PAIR]):
        assert "mine" in [rule.name for rule in fold(LEAKY, rules=rules).report.rules]
    assert PAIR[0].domain == "this"


def test_the_rules_of_onnxsim():
    pair = (
        parse_function((HEAD + "{ y = Elu<alpha = @a>(x) }") % ""),
        parse_function((HEAD + "{ y = Celu<alpha = @a>(x) }") % ""),
    )
    model, _ = onnxfold.simplify(model_of("y = Elu<alpha = 2.0>(x)"), function_rewrite_rules=[pair])
    assert [(node.op_type, node.attribute[0].f) for node in model.graph.node] == [("Celu", 2)]


def test_faulty_rules(tmp_path):
    with pytest.raises(onnxfold.InputError, match=r"rule text 1: line 1: .* no Relax"):
        fold(LEAKY, rules=TEXT.replace("Relu(x)", "Relax(x)"))
    with pytest.raises(onnxfold.FileError):
        fold(LEAKY, rules=tmp_path / "missing.rules")
    with pytest.raises(TypeError, match="pair"):
        fold(LEAKY, rules=[PAIR[0]])


def test_verdicts_and_unfired_rules():
    wrong = TEXT.replace("mine", "wrong").replace("{ y = Relu", "{ y = Abs")
    verdicts = {verdict.rule: verdict for verdict in check_rules([PAIR, wrong])}
    assert (verdicts["mine"].outcome, verdicts["wrong"].outcome) == ("HOLDS", "REFUTED")
    assert "x = float {-1}" in verdicts["wrong"].detail
    (unfired,) = fold(model_of("y = LeakyRelu(x)"), rules=PAIR, explain=True).report.unfired_rules
    assert (unfired.rule, unfired.matched_nodes) == ("mine", 1)


def test_folding_goes_on_through_a_described_op():
    assert len(fold(REPEATED).model.graph.node) > 3
    folded = fold(REPEATED, ops=[repeat()])
    assert op_types(folded.model) == ["Repeat", "Add"]
    assert folded.type_of("y").shape == ("n", 9)
    (bias,) = folded.model.graph.initializer
    assert onnx.numpy_helper.to_array(bias).tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert op_types(fold(REPEATED, ops=repeat(compute=None)).model) == ["Repeat", "Repeat", "Add"]


def test_dims_are_symbolic_and_outputs_may_be_several():
    def halves(x, mode):
        n = x.shape[0]
        assert (mode, str(n), n + 1 == n, 2 * n == n + n) == ("even", "n", False, True)
        return [TensorType(1, ((2 * n + 4) // 2 - 1, 7 - x.shape[1])), TensorType(7, None)]

    model = model_of('y, z = acme.Two<mode = "even">(x)')
    assert fold(model, ops=CustomOp("acme", "Two", halves)).type_of("y").shape == ("n+1", 4)


def test_a_description_replaces_a_built_in_one():
    model = model_of("c = com.microsoft.QuickGelu(w) y = Add(x, c)", "<float[3] w = {1, 2, 3}>")
    op = CustomOp("com.microsoft", "QuickGelu", lambda x: x, lambda x: -x)
    (bias,) = fold(model, ops=op).model.graph.initializer
    assert onnx.numpy_helper.to_array(bias).tolist() == [-1, -2, -3]
    for ops in ([op, op], CustomOp("", "Relu", lambda x: x)):
        with pytest.raises(onnxfold.PluginError, match="already registered"):
            fold(model, ops=ops)


@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("place", ["infer", "compute"])
def test_an_exception_comes_back_and_nothing_is_written(tmp_path, place, error):
    def fail(*_, **__):
        raise error

    with pytest.raises(type(error)) as raised:
        fold(REPEATED, tmp_path / "out.onnx", ops=repeat(**{place: fail}))
    assert raised.value is error
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("op", "kind", "words"),
    [
        (repeat(compute=lambda x, times: x), onnxfold.PluginError, r"gave float32\[3\]"),
        (repeat(infer=lambda x, times: x.shape), onnxfold.PluginError, "must return a TensorType"),
        (repeat(infer=lambda x, times: x.shape[0] == 1), TypeError, "may equal 1 or not"),
    ],
)
def test_a_faulty_description_is_an_error(op, kind, words):
    with pytest.raises(kind, match=words):
        fold(REPEATED, ops=op)


def test_the_example():
    script = ROOT / "examples/vendor_op/describe.py"
    said = subprocess.run([sys.executable, script], check=True, capture_output=True, text=True).stdout
    assert said.count("acme.GatedUnit") == 1
    assert "Reshape" not in said
    assert "outcome='HOLDS'" in said
