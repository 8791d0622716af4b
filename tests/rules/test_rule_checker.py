"""--check-rules tells rules that are nearly right from those that are right."""

import pytest
from rule_helpers import command, rule, verdicts


def number(name, value, dtype="float"):
    return f"{name} = Constant<value = {dtype} {{{value}}}>() "


def ints(name, *values):
    return f"{name} = Constant<value_ints = {list(values)}>() "


EXACT = {"kind": "replace.exact"}
X, AB, ABC = "float[] x", "float[] a, float[] b", "float[] a, float[] b, float[] c"
UNSOUND = {
    "log-exp": (X, "l = Log(x) y = Exp(l)", "y = Relu(x) ", {"kind": "replace.exact"}),
    "overflow": (X, "e = Exp(x) y = Log(e)", "y = Identity(x)", {}),
    "minus-zero": (X, number("z", 0) + "y = Add(x, z)", "y = Identity(x)", EXACT),
    "times-zero": (X, number("z", 0) + "y = Mul(x, z)", "y = Sub(x, x)", EXACT),
    "by-three": (X, number("t", 3) + "y = Div(x, t)", number("t", 0.33333334) + "y = Mul(x, t)", EXACT),
    "near-constant": (
        X,
        number("a", 0.1) + "m = Mul(x, a) y = Max(x, m)",
        "y = LeakyRelu<alpha = 0.1001>(x)",
        {},
    ),
    "half-way": (X, number("h", 0.5) + "s = Add(x, h) y = Floor(s)", "y = Round(x)", {}),
    "far-bound": (X, number("z", 0) + number("t", 5000) + "y = Clip(x, z, t)", "y = Relu(x)", {}),
    "broadcast": (AB, "s = Add(a, b) y = Sub(s, b)", "y = Identity(a)", {}),
    "bias-shape": (
        AB,
        "s = Add(a, b) y = Transpose(s)",
        "p = Transpose(a) q = Transpose(b) y = Add(p, q)",
        {},
    ),
    "new-division": (
        "int32[] a, int32[] b",
        "y = Add(a, b)",
        "s = Add(a, b) q = Div(a, b) z = Sub(q, q) y = Add(s, z)",
        {},
    ),
    "new-index": (
        "float[N] x",
        ints("s", 0) + ints("e", 1) + "y = Slice(x, s, e)",
        ints("i", 0) + "y = Gather(x, i)",
        {},
    ),
    "mean-of-means": (
        "float[N] a, float[M] b",
        "c = Concat<axis = 0>(a, b) y = ReduceMean(c)",
        "p = ReduceMean(a) q = ReduceMean(b) y = Mean(p, q)",
        {},
    ),
    "masked-product": (
        "bool[] c, float[] x",
        number("z", 0) + "y = Where(c, x, z)",
        "m = Cast<to = 1>(c) y = Mul(m, x)",
        {},
    ),
    "log-softmax": (X, "s = Softmax(x) y = Log(s)", "y = LogSoftmax(x)", {}),
    "tiny-guard": (
        X,
        number("e", 1e-12) + "a = Abs(x) s = Add(a, e) y = Div(x, s)",
        "a = Abs(x) y = Div(x, a)",
        {},
    ),
    "lost-epsilon": (
        X,
        number("e", 1e-6) + "a = Abs(x) s = Add(a, e) y = Sqrt(s)",
        "a = Abs(x) y = Sqrt(a)",
        {},
    ),
    "half-sum": (
        "float16[] a, float16[] b",
        "s = Add(a, b) y = Add(s, b)",
        "s = Add(b, b) y = Add(a, s)",
        EXACT,
    ),
    "pool-order": (
        "float[N,C,H,W] x",
        "r = Relu(x) y = AveragePool<kernel_shape = [2, 2]>(r)",
        "p = AveragePool<kernel_shape = [2, 2]>(x) y = Relu(p)",
        {},
    ),
    "batched": (
        "a, b",
        "p = Transpose(a) q = Transpose(b) y = MatMul(q, p)",
        "m = MatMul(a, b) y = Transpose(m)",
        {},
    ),
    "copied-dim": ("x, s, t", "r = Reshape(x, s) y = Reshape(r, t)", "y = Reshape(x, t)", {}),
    "crossed-bounds": (
        "float[] x, float lo, float hi",
        "m = Min(x, hi) y = Max(m, lo)",
        "y = Clip(x, lo, hi)",
        {},
    ),
    "ties": (X, "y = ArgMax(x)", "y = ArgMax<select_last_index = 1>(x)", {}),
    "wrap": ("int32[] a, int32[] b", "y = Less(a, b)", "d = Sub(a, b) z = Sub(a, a) y = Less(d, z)", {}),
    "least-integer": ("int8[] a, int8[] b", "p = Neg(a) q = Neg(b) y = Less(p, q)", "y = Greater(a, b)", {}),
    "narrow-cast": ("int64[] x", "f = Cast<to = 1>(x) y = Cast<to = 7>(f)", "y = Identity(x)", {}),
    "half-cast": (X, "h = Cast<to = 10>(x) y = Cast<to = 1>(h)", "y = Identity(x)", {}),
    "integer-division": ("a, b, c", "q = Div(a, b) y = Mul(q, c)", "p = Mul(a, c) y = Div(p, b)", {}),
    "steep-slope": (
        X,
        "y = LeakyRelu<alpha: float = @alpha>(x)",
        "a = Constant<value_float: float = @alpha>() m = Mul(x, a) y = Max(x, m)",
        {"attributes": "alpha"},
    ),
    "any-permutation": (
        X,
        "t = Transpose<perm: ints = @perm>(x) y = Transpose<perm: ints = @perm>(t)",
        "y = Identity(x)",
        {"attributes": "perm"},
    ),
    "lost-axis": (X, "y = Softmax<axis: int = @axis>(x)", "y = Softmax(x)", {"attributes": "axis"}),
    "matrices": ("float[N,N] a, float[N,N] b", "y = MatMul(a, b)", "y = MatMul(b, a)", {}),
    "empty": (
        "float[N,C] x",
        ints("a", 1) + "r = Relu(x) y = ReduceMax(r, a)",
        ints("a", 1) + "m = ReduceMax(x, a) y = Relu(m)",
        {},
    ),
    "one-dim": ("float[N,1,C] x", ints("a", 1) + "y = Squeeze(x, a)", "y = Squeeze(x)", {}),
    "padding": (
        "float[N,C,W] x, float[M,C,K] w",
        number("o", 1) + ints("p", 0, 0, 1, 0, 0, 1) + "q = Pad(x, p, o) y = Conv(q, w)",
        "y = Conv<pads = [1, 1]>(x, w)",
        {},
    ),
    "long-axis": ("float[N] x", ints("s", 0) + ints("e", 100) + "y = Slice(x, s, e)", "y = Identity(x)", {}),
    "step": (AB, "r = Reciprocal(b) m = Mul(a, r) y = Floor(m)", "d = Div(a, b) y = Floor(d)", {}),
    "other-gelu": (X, 'y = Gelu<approximate = "tanh">(x)', "y = Gelu(x)", {"opset": 20}),
}
SOUND = {
    "regroup": (ABC, "s = Add(a, b) y = Add(s, c)", "s = Add(b, c) y = Add(a, s)", {}),
    "de-morgan": ("a, b", "p = Not(a) q = Not(b) y = And(p, q)", "o = Or(a, b) y = Not(o)", EXACT),
    "square": (X, number("t", 2) + "y = Pow(x, t)", "y = Mul(x, x)", {}),
    "double": ("x", "y = Add(x, x)", number("n", 2) + "t = CastLike(n, x) y = Mul(x, t)", EXACT),
    "sigmoid": (
        X,
        number("o", 1) + "n = Neg(x) e = Exp(n) s = Add(e, o) y = Div(o, s)",
        "y = Sigmoid(x)",
        {},
    ),
    "root": (X, "s = Mul(x, x) y = Sqrt(s)", "y = Abs(x)", {}),
    "positive": (X, "y = Abs(x) = rule.Range<min = 1>(x)", "y = Identity(x)", EXACT),
    "gemm": (
        "float[M,K] a, float[K,N] b, float[N] c",
        "p = MatMul(a, b) y = Add(p, c)",
        "y = Gemm(a, b, c)",
        {},
    ),
    "transposed": (
        "float[M,K] a, float[K,N] b",
        "p = Transpose(a) q = Transpose(b) y = MatMul(q, p)",
        "m = MatMul(a, b) y = Transpose(m)",
        {},
    ),
    "commute": (
        "x",
        "t = Transpose<perm: ints = @perm>(x) y = Relu(t)",
        "r = Relu(x) y = Transpose<perm: ints = @perm>(r)",
        {"attributes": "perm"} | EXACT,
    ),
}


@pytest.mark.parametrize(("table", "verdict"), [(UNSOUND, "REFUTED"), (SOUND, "holds")])
def test_verdicts(onnxfold, tmp_path, table, verdict):
    path = tmp_path / "all.rules"
    path.write_text("".join(rule(name, *entry[:3], **entry[3]) for name, entry in table.items()))
    assert verdicts(onnxfold, path) == dict.fromkeys(table, verdict)


def test_the_counter_example_is_the_smallest(onnxfold, tmp_path):
    path = tmp_path / "my.rules"
    path.write_text(rule("leak", X, "y = LeakyRelu<alpha = @a>(x)", "y = Relu(x)", attributes="a"))
    lines = [line.strip() for line in command(onnxfold, "--check-rules", path, status=1).stdout.splitlines()]
    assert "rule 'leak' is REFUTED after" in lines[0]
    assert lines[1] == "x = float {-1}"
    assert lines[2].startswith("@a = ")
    assert lines[3].startswith("pattern:     y = float {")
    assert lines[4] == "replacement: y = float {0}"


def test_exit_statuses(onnxfold, tmp_path):
    good, vendor, bad = (tmp_path / f"{name}.rules" for name in ("good", "vendor", "bad"))
    good.write_text(rule("good", X, "n = Neg(x) y = Abs(n)", "y = Abs(x)"))
    vendor.write_text(rule("vendor", X, "y = Abs(x)", "y = acme.Size(x)"))
    bad.write_text(rule("bad", X, "y = Abs(x)", "y = Neg(x)"))
    said = command(onnxfold, "--check-rules", good).stdout
    assert "rule 'good' holds on all 6000 instances" in said
    assert "not proof" in said
    assert "no kernel computes acme.Size" in command(onnxfold, "--check-rules", good, vendor, status=3).stdout
    command(onnxfold, "--check-rules", vendor, "--check-rules", bad, status=1)
    command(onnxfold, "--check-rules", tmp_path / "missing.rules", status=2)
