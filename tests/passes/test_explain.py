"""--explain names the promise that would remove a shape node, and keeping that promise does."""

import json
import shlex
import subprocess

import pytest
from small_models import ROOT, ops, save

FLATTEN_MIDDLE = """
g (float[batch,2,seq,4] x) => (float[batch,cells,4] y) <int64[1] two = {2}, int64[1] four = {4}> {
  n = Shape<end = 1>(x)
  length = Shape<start = 2, end = 3>(x)
  cells = Mul(length, two)
  target = Concat<axis = 0>(n, cells, four)
  y = Reshape(x, target)
}"""

PAD_TO_WINDOWS = """
g (float[width] x) => (float[padded] y) <int64[1] zero = {0}, int64[1] window = {8}> {
  length = Shape(x)
  over = Mod(length, window)
  missing = Sub(window, over)
  after = Mod(missing, window)
  pads = Concat<axis = 0>(zero, after)
  padded = Pad(x, pads)
  y = Sin(padded)
}"""

LARGE_FILL = """
g (float[1] x) => (float[512,512] y) <int64[2] shape = {512, 512}> {
  fill = ConstantOfShape<value = float[1] {3}>(shape)
  y = Pow(fill, x)
}"""

QUANTISED = """
g (float[n,2] x) => (float[n,2] y) <int8[2] weight = {1, 2}, float scale = {0.5}> {
  real = DequantizeLinear(weight, scale)
  y = Add(x, real)
}"""


PAIRS_OF_ROWS = """
g (float[batch,3] x) => (float[rows,3] y) <int64[1] two = {2}, int64[1] zero = {0}> {
  n = Shape<end = 1>(x)
  half = Div(n, two)
  even = Mul(half, two)
  y = Slice(x, zero, even)
}"""


def leftovers(onnxfold, source, *flags):
    report = source.with_name("report.json")
    command = [onnxfold, "--explain", "--report", report, *flags, source, source.with_name("out.onnx")]
    subprocess.run(command, check=True, capture_output=True)
    return json.loads(report.read_text()).get("leftovers", [])


@pytest.mark.parametrize(
    ("model", "op", "reason", "left"),
    [
        (FLATTEN_MIDDLE, "Reshape", "`batch` may be 0", ["Reshape"]),
        (PAD_TO_WINDOWS, "Pad", "`width` may not be a multiple of 8", ["Sin"]),
        (LARGE_FILL, "ConstantOfShape", "folding would make the file larger", ["Pow"]),
        (QUANTISED, "DequantizeLinear", "quantised weights stay quantised", ["Add"]),
    ],
    ids=["empty", "multiple", "growth", "quantised"],
)
def test_the_hint_removes_what_stayed(onnxfold, tmp_path, model, op, reason, left):
    source = save(model, tmp_path / "in.onnx")
    (group,) = [group for group in leftovers(onnxfold, source) if group["op"] == op]
    assert group["reason"] == reason
    assert leftovers(onnxfold, source, *shlex.split(group["hint"])) == []
    assert ops(tmp_path / "out.onnx") == left


def test_no_multiple_is_asked_of_a_batch(onnxfold, tmp_path):
    groups = leftovers(onnxfold, save(PAIRS_OF_ROWS, tmp_path / "in.onnx"))
    assert {group["hint"] for group in groups} == {"--dim batch=N"}


@pytest.mark.parametrize("case", ["gather_of_everything", "scatter_of_one_column"])
@pytest.mark.parametrize("size", [1, 3, 700])
def test_a_pin_leaves_no_more_nodes(onnxfold, case, size):
    def nodes(*flags):
        command = [onnxfold, ROOT / f"tests/cases/indexgrid__{case}.onnxtxt", "--report", "-", *flags]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["after"]["nodes"]

    assert nodes("--dim", f"*={size}") <= nodes()
