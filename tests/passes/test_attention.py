"""What the command says about attention blocks, and that a fused model can be spelled out again."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from cases.test_cases import count_ops, make_feeds, read_expectations

CASES = Path(__file__).parent.parent / "cases"
FUSED = sorted(
    case.stem
    for case in CASES.glob("*.onnxtxt")
    if {"Attention", "RotaryEmbedding"} & set(read_expectations(case.read_text()).get("present", "").split())
    and case.stem.startswith(("attention__", "rotary__"))
)


def layers(count, opset, batch="n", between=""):
    body = "".join(
        f"s{i} = MatMul(x{i}, kt)  p{i} = Softmax<axis = -1>(s{i})  w{i} = {between or 'Identity'}(p{i})"
        f"  x{i + 1} = MatMul(w{i}, v)\n"
        for i in range(count)
    )
    shape = f"float[{batch},2,3,4]"
    return f"""<ir_version: 8, opset_import: ["" : {opset}]>
        main ({shape} x0, {shape} k, {shape} v) => ({shape} x{count})
        {{ kt = Transpose<perm = [0, 1, 3, 2]>(k)  {body} }}"""


def run(onnxfold, tmp_path, text, *flags):
    onnx.save(onnx.parser.parse_model(text), tmp_path / "in.onnx")
    command = [onnxfold, "in.onnx", "out.onnx", "--report", "report.json", *flags]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    return result.returncode, result.stdout + result.stderr


@pytest.mark.parametrize(("flags", "advice"), [([], "add --opset 23"), (["--opset", "18"], "use --opset 23")])
def test_the_flag_needs_opset_23(onnxfold, tmp_path, flags, advice):
    status, text = run(onnxfold, tmp_path, layers(1, 17), "--fuse-attention", *flags)
    assert status != 0
    assert advice in text
    assert not (tmp_path / "out.onnx").exists()


def test_the_assumptions_are_recorded(onnxfold, tmp_path):
    assert run(onnxfold, tmp_path, layers(2, 17), "--opset", "23", "--fuse-attention")[0] == 0
    model = onnx.load(tmp_path / "out.onnx")
    assert count_ops(model) == {"Attention": 2}
    assert "every query keeps a key" in json.loads((tmp_path / "report.json").read_text())["assumptions"]
    assert "every query keeps a key" in {e.key: e.value for e in model.metadata_props}["onnxfold.assumptions"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (layers(2, 17), "opset 17 has no Attention; try `--opset 23 --fuse-attention`"),
        (layers(2, 17, batch=2), "opset 17 has no Attention; try `--opset 23`"),
        (layers(2, 23), "`n` may be 0, which ONNX Runtime's Attention refuses; try `--fuse-attention`"),
        (layers(2, 23, between="Sin"), "Attention has no place for the Sin on its weights"),
    ],
    ids=["old", "old and fixed", "empty", "foreign op"],
)
def test_explain_says_why(onnxfold, tmp_path, text, reason):
    assert f"2 Softmax nodes stay because {reason}" in run(onnxfold, tmp_path, text, "--explain")[1]


def test_the_summary_names_the_flags_only_for_many_nodes(onnxfold, tmp_path):
    assert "--opset 23 --fuse-attention would make 12" in run(onnxfold, tmp_path, layers(12, 17))[1]
    assert "--opset 23" not in run(onnxfold, tmp_path, layers(2, 17))[1]


@pytest.mark.parametrize("name", FUSED)
def test_fused_and_lowered_again(onnxfold, tmp_path, name):
    text = (CASES / f"{name}.onnxtxt").read_text()
    expected = read_expectations(text)
    assert run(onnxfold, tmp_path, text, *expected.get("flags", "").split())[0] == 0
    subprocess.run([onnxfold, "-q", "--opset", "17", "out.onnx", "old.onnx"], cwd=tmp_path, check=True)
    before, after = (onnxruntime.InferenceSession(tmp_path / file) for file in ("in.onnx", "old.onnx"))
    for feed in make_feeds(onnx.parser.parse_model(text), expected):
        for want, got in zip(before.run(None, feed), after.run(None, feed), strict=True):
            tolerance = 1e-2 if want.dtype == np.float16 else 1e-4
            np.testing.assert_allclose(got, want, tolerance, tolerance)
