"""--verify, which the command hands to the Python package."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from small_models import BERT, CONV_BATCHNORM, CUSTOM_OP, HEADS, NOISE, RUNNING_SUM, parse, save


def test_a_real_export_passes_at_several_sizes(run):
    done = run("--verify", "--external-data", BERT, "out.onnx")
    assert "batch=1 sequence=1\n" in done.stdout
    assert "batch=2 sequence=7\n" in done.stdout
    assert "last_hidden_state" in done.stdout
    assert sorted(os.listdir()) == ["out.onnx", "out.onnx.data"]


def test_text_forms_and_inner_outputs(run):
    Path("in.onnxtxt").write_text(onnx.printer.to_text(parse(HEADS)))
    assert "heads" in run("--verify", "--outputs", "heads", "in.onnxtxt", "out.json").stdout


def test_rounding_fails_without_tolerance_and_leaves_the_output(run):
    save(CONV_BATCHNORM, "in.onnx")
    Path("out.onnx").write_text("old")
    done = run("--verify", "--rtol", "0", "--atol", "0", "in.onnx", "out.onnx", status=1)
    assert "the first value to differ is 'y'" in done.stderr
    assert Path("out.onnx").read_text() == "old"
    assert sorted(os.listdir()) == ["in.onnx", "out.onnx"]
    run("--verify", "--exact", "--rtol", "0", "--atol", "0", "in.onnx", "out.onnx")


@pytest.mark.parametrize(("graph", "cause"), [(CUSTOM_OP, "Mystery"), (NOISE, "'y' is random")])
def test_nothing_to_compare_is_no_success(run, graph, cause):
    done = run("--verify", save(graph, "in.onnx"), "out.onnx", status=3)
    assert cause in done.stderr
    assert "passed" not in done.stdout
    assert os.listdir() == ["in.onnx"]


@pytest.mark.parametrize(
    ("python", "cause"), [("/nowhere/python", "ONNXFOLD_PYTHON"), ("true", "without an answer")]
)
def test_no_python_is_no_success(run, python, cause):
    done = run("--verify", save(HEADS, "in.onnx"), "out.onnx", status=3, env={"ONNXFOLD_PYTHON": python})
    assert cause in done.stderr


def test_no_runtime_is_no_success(run, tmp_path_factory):
    shadow = tmp_path_factory.mktemp("shadow")
    (shadow / "onnxruntime.py").write_text("raise ImportError('no onnxruntime here')")
    path = os.pathsep.join([str(shadow), *filter(None, [os.environ.get("PYTHONPATH")])])
    done = run("--verify", save(HEADS, "in.onnx"), "out.onnx", status=3, env={"PYTHONPATH": path})
    assert "onnxfold[verify]" in done.stderr


def test_nothing_is_imported_from_the_current_folder(run):
    Path("numpy.py").write_text("raise SystemExit")
    run("--verify", save(HEADS, "in.onnx"), "out.onnx")


def test_given_inputs(run):
    save(HEADS, "in.onnx")
    np.savez("good.npz", x=np.ones((2, 3, 8), np.float32))
    np.savez("bad.npz", x=np.ones((2, 3, 9), np.float32))
    assert "1 run " in run("--verify-inputs", "good.npz", "in.onnx", "out.onnx").stdout
    for file in ("bad.npz", "missing.npz", "in.onnx"):
        assert file in run("--verify-inputs", file, "in.onnx", "out.onnx", status=2).stderr


def test_onnxsim_check_n(run):
    assert "9 runs" in run(save(HEADS, "in.onnx"), "out.onnx", "9", "--test-input-shape", "x:2,3,8").stdout


def test_a_rule_that_is_wrong_at_only_some_sizes_is_caught_and_named(run, wrong_plugin):
    flags = ["--plugin", wrong_plugin, "--report", "r.json", save(RUNNING_SUM, "in.onnx")]
    run(*flags, "right_at_one.onnx", "--verify-shape", "x:1")
    done = run(*flags, "out.onnx", "--verify", status=1)
    assert "the first value to differ is 'waves', which the rule drop-cumsum touched" in done.stderr
    verification = json.loads(Path("r.json").read_text())["verification"]
    assert verification["outcome"] == "FAILED"
    assert verification["first_difference"] == {"value": "waves", "rule": "drop-cumsum"}
    assert not Path("out.onnx").exists()
