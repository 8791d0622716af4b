"""Whenever a run ends, the output with its data is wholly the old one or wholly the new."""

import itertools
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from model_files import GAIN, affine, assert_affine, contents, ops, refusal, run, write, write_external


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "fault_shim.so"
    source = Path(__file__).with_name("fault_shim.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


def heavy():
    """Its unfolded weight is large enough to be copied from file to file."""
    model = affine()
    model.graph.node.extend([onnx.helper.make_node("Add", ["scaled", "table"], ["z"])])
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.tile(GAIN, (40, 1, 1)), "table"))
    model.graph.output.append(onnx.helper.make_tensor_value_info("z", onnx.TensorProto.FLOAT, [40, "n", 512]))
    return model


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGINT, 0], ids=["kill", "interrupt", "full disk"])
def test_an_in_place_run_stopped_at_each_file_operation(onnxfold, shim, tmp_path, fault):
    states = []
    for step in itertools.count():
        folder = tmp_path / str(step)
        model = write_external(folder / "a.onnx", heavy(), skip=7)
        old = contents(folder)
        # A sanitizer's runtime would insist on being loaded first.
        environment = {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"}
        environment |= {"FAULT_AT": str(step), "FAULT_SIGNAL": str(int(fault))}
        done = run(onnxfold, "--quiet", model, model, env=os.environ | environment)

        loaded = onnx.load(model, load_external_data=False)
        needed = {"a.onnx", *(tensor.external_data[0].value for tensor in loaded.graph.initializer)}
        onnx.checker.check_model(onnx.load(model))
        assert_affine(model)
        is_new = "Abs" not in ops(model)
        assert is_new or (done.returncode != 0 and contents(folder).items() >= old.items())
        if fault != signal.SIGKILL:
            assert contents(folder).keys() <= needed | old.keys()
        states.append(is_new)
        if "fault" not in done.stdout:
            break
    assert done.returncode == 0
    assert contents(folder).keys() == old.keys()
    assert states.count(False) >= 8
    assert states.count(True) >= 4


@pytest.mark.parametrize("flags", [[], ["--external-data"]])
def test_a_write_past_the_file_size_limit(onnxfold, tmp_path, flags):
    source, result = write(tmp_path / "in.onnx", heavy()), write_external(tmp_path / "out.onnx")
    message = refusal(onnxfold, tmp_path, *flags, source, result, limits=[("RLIMIT_FSIZE", 20_000)])
    assert "cannot write" in message
    assert "File too large" in message
