"""A small file that asks for vast work or for undefined arithmetic is passed through at its own size."""

import pytest
from model_files import fold, ops, parse, write

HUGE = 10**13
LEAST = -(2**63)
SQUARES = " ".join(f"m{i + 1} = MatMul(m{i}, m{i})" for i in range(200))
BODY = "body = b (int64 i, bool c, int64[1] s) => (bool d, int64[1] r) { d = Identity(c)  r = BitwiseXor(s, seven) }"

GRAPHS = {
    "ConstantOfShape": "t = ConstantOfShape(huge)",
    "Expand": "t = Expand(seven, huge)",
    "Tile": "t = Tile(seven, huge)",
    "Range": "a = Squeeze(zero)  b = Squeeze(huge)  c = Squeeze(seven)  t = Range(a, b, c)",
    "Loop": f"n = Squeeze(huge)  t = Loop(n, yes, seven) <{BODY}>",
    "MatMul": f"m0 = Tile(pair, square)  {SQUARES}  t = Identity(m200)",
    "Div": "a = Div(seven, zero)  b = Div(least, minus)  t = Add(a, b)",
    "Mod": "t = Mod(seven, zero)",
    "Gather": "t = Gather(seven, huge)",
    "Slice": "t = Slice(seven, zero, seven, zero, zero)",
}


@pytest.mark.parametrize("op", GRAPHS)
def test_it_is_left_alone(onnxfold, tmp_path, op):
    model = parse(f"""g () => (float y)
        <int64[1] huge = {{{HUGE}}}, int64[1] zero = {{0}}, int64[1] seven = {{7}}, int64[1] minus = {{-1}},
         int64[1] least = {{{LEAST}}}, bool yes = {{1}}, float[1,2] pair = {{0.1, 0.2}}, int64[2] square = {{3000, 1500}}>
        {{ {GRAPHS[op]}  y = my.Op(t) }}""")
    source = write(tmp_path / "in.onnx", model)
    fold(onnxfold, source, tmp_path / "out.onnx")
    assert op in ops(tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx").stat().st_size < 3 * source.stat().st_size
