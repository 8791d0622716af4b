"""Random models give the same outputs after simplification, and every fact about them is true."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from audit import Facts, open_session
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from random_programs import Program

FIRST_SEED = int(os.environ.get("ONNXFOLD_TEST_SEED", "0"))
PROGRAMS = int(os.environ.get("ONNXFOLD_TEST_PROGRAMS", "120"))
# With these, facts that are inferred afresh or an output's Identity tempt a second run to make an edit.
HARD_SEEDS = (488, 667, 14975)
RUNTIME_ERRORS = (runtime.Fail, runtime.InvalidArgument, runtime.RuntimeException, runtime.InvalidGraph)


def simplify(onnxfold, flags, source, target):
    done = subprocess.run(
        [onnxfold, "--quiet", *flags, source, target], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    assert "limit of work" not in done.stderr
    return onnx.load(target)


def successful_runs(model, feeds):
    """Each feed on which the model succeeds, with the tensors that it then has."""
    try:
        session = open_session(model)
    except RUNTIME_ERRORS:
        return
    names = [value.name for value in model.graph.output]
    for feed in feeds:
        try:
            yield feed, feed | dict(zip(names, session.run(None, feed), strict=True))
        except RUNTIME_ERRORS:
            continue


@pytest.mark.parametrize("seed", sorted({*range(FIRST_SEED, FIRST_SEED + PROGRAMS), *HARD_SEEDS}))
def test_random_program(onnxfold, tmp_path, seed):
    source, once = tmp_path / "source.onnx", tmp_path / "once.onnx"
    program = Program(seed)
    onnx.save(program.proto, source)
    flags = [[], [], [], ["--exact"], ["--no-reshape-zero"]][seed % 5]
    result = simplify(onnxfold, flags, source, once)
    facts = Facts(onnxfold, source)
    runs = list(successful_runs(facts.expose(program.proto), program.feeds()))
    if not runs:
        pytest.skip("ONNX Runtime fails on the original at every size")

    session = open_session(result)
    for feed, tensors in runs:
        facts.check(tensors)
        sizes = {name: tensor.shape for name, tensor in feed.items()}
        for output, got in zip(result.graph.output, session.run(None, feed), strict=True):
            np.testing.assert_allclose(
                got, tensors[output.name], 1e-5, strict=True, err_msg=f"{output.name} at {sizes}"
            )
    second = subprocess.run([onnxfold, "--check", *flags, once], capture_output=True, text=True, timeout=60)
    assert second.returncode == 0, second.stdout
