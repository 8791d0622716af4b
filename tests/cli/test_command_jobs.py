"""The jobs around simplifying: cutting, renaming, fixing inputs, and the conditions on a result."""

import json
import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import CUSTOM_OP, HEADS, INVALID_GATHER, input_dims, ops, save

STEP = """
g (float[batch,seq,2] x, float[batch,past,2] "past.key", float[batch,past,2] "past.value", float[batch,1,total] mask,
   int64 rate) => (float[batch,seq,2] y, float[batch,total,2] "present.key", float[batch,total,2] "present.value")
<int64 wide = {16000}> {
  "present.key" = Concat<axis = 1>("past.key", x)
  "present.value" = Concat<axis = 1>("past.value", x)
  keys = Transpose<perm = [0, 2, 1]>("present.key")
  [score] scores = MatMul(x, keys)
  [hide] masked = Add(scores, mask)
  same = Identity(masked)
  mixed = MatMul(same, "present.value")
  is_wide = Equal(rate, wide)
  y = If(is_wide) <then_branch = a () => (float[] p) { p = Sin(mixed) }, else_branch = b () => (float[] q) { q = Cos(mixed) }>
}"""
OUTPUTS = "y present.key present.value"

IMAGE = """
g (float[batch,1,height,width] image) => (float[batch,2,height,width] y) <float[4] twice = {1, 1, 2, 2}, float[1,1,1,1] w = {3}> {
  half = Conv<strides = [2, 2]>(image, w)
  back = Resize(half, , twice)
  [join] y = Concat<axis = 1>(image, back)
}"""

POSITIONS = """
g (float[seq] x) => (float[seq] y) <float[6] table = {1, 2, 3, 4, 5, 6}, int64 zero = {0}, int64 one = {1}> {
  length = Size(x)
  positions = Range(zero, length, one)
  picked = Gather(table, positions)
  y = Add(x, picked)
}"""


def interface(path="out.onnx"):
    graph = onnx.load(path).graph
    return " ".join(value.name for value in (*graph.input, *graph.output))


@pytest.fixture
def job(run):
    def run_job(model, flags, status=0):
        done = run(save(model, "in.onnx"), "out.onnx", *shlex.split(flags), status=status)
        assert Path("out.onnx").exists() == (status == 0)
        assert status == 0 or done.stderr.count("\n") == 1
        return done

    return run_job


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--inputs same --outputs y", "same x past.value rate y"),
        ("--inputs score --outputs masked --dim batch=2", "scores mask masked"),
        ("--inputs mixed --outputs y --input-value rate=16000 --rename mixed=in", "in y"),
        (
            "--rename x=y --rename y=x --rename past.*=cache_*",
            "y cache_key cache_value mask rate x present.key present.value",
        ),
        ("--rename y=mixed --unused-output present.*", "x past.key past.value mask rate mixed"),
        ("--dim past=0 --drop-unused-inputs", f"x mask rate {OUTPUTS}"),
        ("--dim batch=1,seq=3,past=2,total=5 --require-static", f"x past.key past.value mask rate {OUTPUTS}"),
        ("--input-shape past.*:Nx2x2 --input-value rate=1", f"x past.key past.value mask {OUTPUTS}"),
        (
            "--dim batch=1 --input-value rate=8000 --dynamic-batch rows",
            f"x past.key past.value mask {OUTPUTS}",
        ),
    ],
)
def test_a_job_verifies_and_its_flags_are_the_gate(run, job, flags, names):
    job(STEP, flags + " --verify --report r.json --report r.html")
    assert interface() == names
    onnx.checker.check_model("out.onnx", full_check=True)
    run("--check", "out.onnx", *shlex.split(flags))
    run("--check", "in.onnx", *shlex.split(flags), status=1)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--dim batch=2", "made with batch == 1"),
        ("--input-shape x:2,?,8", "contradicts"),
        ("--require-static", "--dim seq=N"),
        ("--rename y=z", "can be simplified"),
    ],
)
def test_the_gate_fails_on_a_model_of_other_flags(run, job, flags, words):
    job(HEADS, "--dim batch=1")
    done = run("--check", "out.onnx", *shlex.split(flags), status=1)
    assert words in done.stdout + done.stderr


def test_the_gate_does_not_take_a_slip_for_a_pinned_dim(run, job):
    job(HEADS, "--dim batch=1")
    assert "'seq'" in run("--check", "out.onnx", "--dim", "sequ=4", status=2).stderr


@pytest.mark.parametrize(
    ("model", "flags", "words"),
    [
        (STEP, "--outputs maskd", "or 'masked'?"),
        (STEP, "--inputs nothing*", "no value named"),
        (STEP, "--rename x=mask", "both be named 'mask'"),
        (STEP, "--rename scores=z", "the inputs and outputs are x,"),
        (STEP, "--input-value rate=0.5", "int64"),
        (STEP, "--input-value rate=1,2", "shape"),
        (STEP, "--input-value mask=[[1],[2,3]]", "equally long"),
        (STEP, "--input-value rate=missing.npy", "missing.npy"),
        (STEP, "--dim batch=1,seq=3,past=2,total=4", "hide"),
        (STEP, "--input-shape x:1,3,-1", "fixed at 2"),
        (IMAGE, "--dim height=7", "join"),
        (IMAGE, "--overwrite-input-shape 1,1,7,8", "join"),
        (POSITIONS, "--dim seq=7", "Gather"),
    ],
    ids=lambda text: text[:2] if "{" in text else text,
)
def test_a_mistake_gets_one_line(job, model, flags, words):
    assert words in job(model, flags, status=2).stderr


def test_a_node_that_is_invalid_anyway_stays_a_warning(job):
    assert "warning" in job(INVALID_GATHER, "--input-shape x:2").stderr


def test_a_cast_that_runtimes_differ_on_is_no_fault(job):
    model = """
    g (int64[n] x) => (int64[n] y) <float[2] distance = {0, 9}, bool[2] is_near = {1, 0}> {
      logs = Log(distance)
      bucket = Cast<to = 7>(logs)
      y = Where(is_near, x, bucket)
    }"""
    assert job(model, "--dim n=2 --strict").stderr == ""
    assert ops(Path("out.onnx")) == ["Cast", "Where"]


@pytest.mark.parametrize(
    ("model", "flags", "words"),
    [
        (STEP, "--dim batch=1,seq=3,past=2", "--dim total=5"),
        ("g (float[4] x) => (int64[1,n] y) { y = NonZero(x) }", "", "NonZero"),
        ("g (float[4] x, int64[2] s) => (float[a,b] y) { y = Reshape(x, s) }", "", "Reshape"),
        (CUSTOM_OP.replace("float[n] x", "float[2] x"), "", "com.example::Mystery"),
    ],
    ids=["mask", "values", "operand", "unknown"],
)
def test_require_static_lists_what_is_open(job, model, flags, words):
    assert words in job(model, flags + " --require-static", status=1).stderr


@pytest.mark.parametrize(
    "array",
    [np.arange(6.0).reshape(2, 3), np.arange(6, dtype=">i2").reshape(3, 2).T, np.ones((2, 3), bool)],
    ids=["double", "column-major", "bool"],
)
def test_a_value_from_a_file_pins_its_dims(job, array):
    np.save("w.npy", array)
    job(
        "g (float[n,3] x, float[n,3] w) => (float[n,3] y) { y = Pow(x, w) }",
        "--input-value w=w.npy --outputs w,y",
    )
    assert input_dims(Path("out.onnx")) == [[2, 3]]
    np.testing.assert_array_equal(
        onnx.numpy_helper.to_array(onnx.load("out.onnx").graph.initializer[0]), array
    )


def test_verification_keeps_to_a_range(job):
    job("g (float[n] x) => (float[n] y) { p = Relu(x) y = Sin(p) }", "--range x*=2..9 --verify")
    assert ops(Path("out.onnx")) == ["Sin"]


def test_a_short_array_file_is_refused(job):
    np.save("w.npy", np.ones(4))
    Path("w.npy").write_bytes(Path("w.npy").read_bytes()[:-1])
    assert "31 bytes" in job(POSITIONS, "--input-value x=w.npy", status=2).stderr


def test_dims_get_the_names_that_they_are_given(job):
    table = job(IMAGE, "--input-shape image:1x1xHxW").stdout
    assert input_dims(Path("out.onnx")) == [[1, 1, "H", "W"]]
    assert "float[batch,1,height,width]  float[1,1,H,W]" in table


def test_the_summary_names_an_op_that_hides_shapes(job):
    table = job("g (float[n] x) => (float[n] y) { z = com.example.Mystery(x) y = Sin(z) }", "").stdout
    assert "com.example::Mystery" in table.split("The unknown op")[1]
    assert "--plugin" in table


@pytest.mark.parametrize(
    ("model", "requirements"),
    [(IMAGE, {"height % 2 == 0", "width % 2 == 0"}), (POSITIONS, {"seq <= 6"}), (HEADS, set())],
    ids=["image", "positions", "none"],
)
def test_inspect_says_what_the_graph_requires(run, model, requirements):
    text = run("--inspect", save(model, "in.onnx"), "--report", "r.json", "--report", "r.md").stdout
    [found] = json.loads(Path("r.json").read_text())["inspected"]
    assert set(found["requirements"]) == requirements
    assert all(each in text and each in Path("r.md").read_text() for each in requirements)


def test_inspect_describes_the_model_as_it_is(run):
    report = json.loads(run("--inspect", save(STEP, "in.onnx"), "--report", "-").stdout)
    [found] = report["inspected"]
    assert {"name": "Identity", "count": 1} in found["ops"]
    assert found["outputs"][1]["type"] == "float[batch,seq+past,2]"
    assert found["opsets"] == [{"domain": "ai.onnx", "version": 17}]
    assert found["largest_weights"] == [{"name": "wide", "type": "int64[]", "bytes": 8}]


def test_inspect_compares_two_models_and_changes_neither(run, job):
    job(HEADS, "--dim batch=1")
    before = Path("out.onnx").read_bytes()
    report = json.loads(run("--inspect", "in.onnx", "out.onnx", "--report", "-").stdout)
    differences = {each["subject"]: (each["first"], each["second"]) for each in report["differences"]}
    assert differences["input x"] == ("float[batch,seq,8]", "float[1,seq,8]")
    assert differences["op Shape"] == ("1", "")
    assert "op Softmax" not in differences
    assert Path("out.onnx").read_bytes() == before
    assert "none" in run("--inspect", "in.onnx", "in.onnx").stdout
