"""--rules: where a rule fires, what is said when it does not, and faulty files."""

import os
import sys

import onnx
import pytest
from rule_helpers import ROOT, apply, command, op_types, rule

EVEN = rule("even", "float[] x", "n = Neg(x)\ny = Cos(n)", "y = Cos(x)")
COSINE = "g (float[n] x) => (float[n] y) { m = Neg(x) y = Cos(m) }"


def fired(report):
    return {entry["name"]: entry["count"] for entry in report["rules"]}


def test_a_rule_has_a_name_like_any_other(onnxfold, tmp_path):
    model, report = apply(onnxfold, tmp_path, EVEN, COSINE)
    assert op_types(model) == ["Cos"]
    assert fired(report)["even"] == 1
    assert op_types(apply(onnxfold, tmp_path, EVEN, COSINE, "--skip", "even")[0]) == ["Neg", "Cos"]
    assert "About even" in command(onnxfold, "--rules", tmp_path / "my.rules", "--list-passes").stdout


def test_a_target_names_rules_from_its_own_folder(onnxfold, tmp_path):
    apply(onnxfold, tmp_path, EVEN, COSINE)
    (tmp_path / "npu.target").write_text('rules: "my.rules"')
    command(onnxfold, "--target", tmp_path / "npu.target", tmp_path / "in.onnxtxt", tmp_path / "other.onnx")
    assert op_types(onnx.load(tmp_path / "other.onnx")) == ["Cos"]


def test_verification_names_a_wrong_rule(onnxfold, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "ONNXFOLD_PYTHON", sys.executable)
    apply(onnxfold, tmp_path, EVEN.replace("Cos(x)", "Sin(x)"), COSINE)
    files = [tmp_path / name for name in ("my.rules", "in.onnxtxt", "other.onnx")]
    assert "even" in command(onnxfold, "--verify", "--rules", *files, status=1).stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: (text + "# The end").encode(),
    ],
)
def test_a_file_as_editors_save_it(onnxfold, tmp_path, save):
    apply(onnxfold, tmp_path, EVEN, COSINE)
    (tmp_path / "my.rules").write_bytes(save(EVEN))
    command(onnxfold, "--rules", *(tmp_path / name for name in ("my.rules", "in.onnxtxt", "other.onnx")))
    assert (tmp_path / "other.onnx").read_bytes() == (tmp_path / "out.onnx").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Cos(n)", "Cos(n", "line 6: cannot parse"),
        ("Cos(n)", "Cos(q)", "line 5: rule 'even': 'q' is not defined"),
        ("Neg(x)", "Negate(x)", "line 4: rule 'even': opset 18 has no Negate"),
        ("Cos(x)", "Cos<axis = 1>(x)", "line 10: rule 'even': opset 18 has no Cos of that form"),
        ("Cos(x)", "Elu<alpha = @a>(x)", "line 10: rule 'even': @a is neither bound"),
        ("Cos(x)", "other.Cos(x)", "line 10: rule 'even': opset_import lacks the domain 'other'"),
        ("Cos(n)", "Cos(x)", "line 4: rule 'even': 'n' does not lead"),
        ("Cos(n)", "Cos(n) = rule.Odd(x)", "line 5: rule 'even': there is no rule.Odd"),
        ('"replace"', '"put"', "line 7: rule 'even': its domain is 'put'"),
        ('"replace"', '"match"', "line 7: rule 'even': its pattern is defined twice"),
        (EVEN, "", "it holds no rule"),
        ("\n", "\r", "its lines end with CR alone"),
        ("y = Cos(n)", "y\u00a0= Cos(n)", "line 5: only ASCII"),
        ("Cos(x)", "If(x) <a = g () => () { y = " * 20000, "line 10: "),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_has_its_file_line_and_cause(onnxfold, tmp_path, old, new, message):
    (path := tmp_path / "my.rules").write_text(EVEN.replace(old, new))
    done = command(onnxfold, "--rules", path, ROOT / "examples/bert.onnx", tmp_path / "out.onnx", status=2)
    assert f"my.rules: {message}" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize(
    ("graph", "flags", "matched", "reason"),
    [
        (COSINE.replace("Neg", "Abs"), [], 1, "is made by Abs, not by Neg"),
        (COSINE.replace("float", "float16"), [], 2, "'x' is not proven to be float"),
        (COSINE.replace("y)", "y, float[n] m)"), [], 2, "'m' has a user outside the pattern"),
        (COSINE.replace("y = Cos(m)", "c = Cos(m) y = Floor(c)"), [], 2, "the 'steps' check"),
        (COSINE.replace("Cos", "Sin"), [], 0, "no Cos node"),
        (COSINE, ["--exact"], 0, "--exact"),
    ],
)
def test_explain_says_what_stopped_a_rule(onnxfold, tmp_path, graph, flags, matched, reason):
    (entry,) = apply(onnxfold, tmp_path, EVEN, graph, "--explain", *flags)[1]["unfired_rules"]
    assert (entry["rule"], entry["matched_nodes"], entry["pattern_nodes"]) == ("even", matched, 2)
    assert reason in entry["reason"]
    arguments = ["--explain", *flags, "--rules", tmp_path / "my.rules", tmp_path / "in.onnxtxt"]
    assert entry["reason"] in command(onnxfold, *arguments).stdout


@pytest.mark.parametrize(
    ("rules", "names"),
    [
        (
            rule("there", "a", "y = Abs(a)", "n = Neg(a) y = Max(a, n)")
            + rule("back", "a", "n = Neg(a) y = Max(a, n)", "y = Abs(a)"),
            "rules 'back' and 'there' undo",
        ),
        (
            rule("split", "a, b", "y = Sub(a, b)", "n = Neg(b) y = Add(a, n)"),
            "'absorb-negation' and 'split' undo",
        ),
        (rule("grow", "a", "y = Abs(a)", "n = Neg(a) y = Abs(n)"), "'grow'"),
    ],
    ids=["each other", "a built-in one", "itself"],
)
def test_endless_rules_are_named_and_the_rest_is_simplified(onnxfold, tmp_path, rules, names):
    graph = (
        "g (float[n] x, float[n] u) => (float[n] y) { a = Abs(x) d = Sub(a, u) i = Identity(d) y = Exp(i) }"
    )
    model, report = apply(onnxfold, tmp_path, rules, graph)
    (warning,) = report["warnings"]
    assert names in warning
    assert "Identity" not in op_types(model)
    assert len(model.graph.node) <= 4


def test_a_rule_may_carry_an_op_along_a_chain(onnxfold, tmp_path):
    carry = rule("carry", "x", "s = Sin(x) y = Neg(s)", "n = Neg(x) y = Sin(n)")
    chain = " ".join(f"v{i + 1} = Sin(v{i})" for i in range(200))
    model, report = apply(
        onnxfold, tmp_path, carry, f"g (float[n] v0) => (float[n] y) {{ {chain} y = Neg(v200) }}"
    )
    assert (op_types(model)[0], report["warnings"]) == ("Neg", [])


def test_built_in_rules_leave_a_pattern_to_its_owner(onnxfold, tmp_path):
    mine = rule("mine", "a, b", "n = Neg(b) s = Add(a, n) y = Exp(s)", "y = acme.ExpOfDifference(a, b)")
    graph = "g (float[n] x, float[n] u) => (float[n] y) { m = Neg(u) s = Add(m, x) y = Exp(s) }"
    model, _ = apply(onnxfold, tmp_path, mine, graph)
    assert op_types(model) == ["ExpOfDifference"]
    assert list(model.graph.node[0].input) == ["x", "u"]
    onnx.checker.check_model(model)


def test_a_pattern_may_name_an_op_without_a_kernel(onnxfold, tmp_path):
    mine = rule("mine", "x", "y = old.Twice(x)", "y = Add(x, x)").replace('"acme"', '"old"')
    graph = "g (float[n] x) => (float[n] y) { t = old.Twice(x) s = Shape(t) y = Reshape(t, s) }"
    assert op_types(apply(onnxfold, tmp_path, mine, graph)[0]) == ["Add"]


@pytest.mark.parametrize(
    ("opset", "axes", "fires"), [(11, "[-1]", True), (17, "[1]", True), (17, "[0]", False)]
)
def test_an_operand_matches_the_attribute_that_it_was(onnxfold, tmp_path, opset, axes, fires):
    last = "a = Constant<value_ints = [-1]>() "
    mine = rule("mine", "float[] x", last + "m = Abs(x) y = ReduceMean(m, a)", last + "y = ReduceL1(x, a)")
    graph = f"g (float[1,3] x) => (float[?,?] y) {{ m = Abs(x) y = ReduceMean<axes = {axes}>(m) }}"
    model, report = apply(onnxfold, tmp_path, mine, graph, opset=opset)
    assert ("mine" in fired(report)) == fires
    onnx.checker.check_model(model, full_check=True)


def test_a_rule_declines_where_its_op_means_something_else(onnxfold, tmp_path):
    mine = rule("mine", "x", "s = Softmax<axis = 1>(x) y = Log(s)", "y = LogSoftmax<axis = 1>(x)")
    graph = "g (float[2,3,4] x) => (float[2,3,4] y) { s = Softmax<axis = 1>(x) y = Log(s) }"
    assert op_types(apply(onnxfold, tmp_path, mine, graph, opset=11)[0]) == ["Softmax", "Log"]
    assert op_types(apply(onnxfold, tmp_path, mine, graph, opset=13)[0]) == ["LogSoftmax"]


def test_a_lowering_is_only_for_an_op_that_is_avoided(onnxfold, tmp_path):
    lower = rule("mine", "x", "y = Tan(x)", "s = Sin(x) c = Cos(x) y = Div(s, c)").replace(
        '"match"', '"lower"'
    )
    graph = "g (float[n] x) => (float[n] y) { y = Tan(x) }"
    assert op_types(apply(onnxfold, tmp_path, lower, graph)[0]) == ["Tan"]
    assert op_types(apply(onnxfold, tmp_path, lower, graph, "--avoid-op", "Tan", "--exact")[0]) == [
        "Sin",
        "Cos",
        "Div",
    ]


def test_the_one_of_many_rules_that_fits_is_found(onnxfold, tmp_path):
    pattern = "c = Constant<value = float {%d}>() m = Mul(x, c) y = Sin(m)"
    rules = "".join(rule(f"r{i}", "x", pattern % i, f"y = acme.Wave<k = {i}>(x)") for i in range(2, 1002))
    graph = "g (float[n] x) => (float[n] y) <float k = {777}> { m = Mul(k, x) y = Sin(m) }"
    assert apply(onnxfold, tmp_path, rules, graph)[0].graph.node[0].attribute[0].i == 777


def test_the_example(onnxfold, tmp_path):
    folder = ROOT / "examples/vendor_op"
    command(onnxfold, "--rules", folder / "fuse.rules", folder / "model.onnxtxt", tmp_path / "out.onnx")
    assert op_types(onnx.load(tmp_path / "out.onnx")) == ["GatedUnit"]


def test_the_rule_in_the_manual_is_refuted_as_it_says(onnxfold, tmp_path):
    (tmp_path / "my.rules").write_text((ROOT / "docs/rule-files.md").read_text().split("```")[1])
    command(onnxfold, "--check-rules", tmp_path / "my.rules", status=1)
