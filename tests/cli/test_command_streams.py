"""Pipes and dry runs."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from small_models import CONV_BATCHNORM, HEADS, save


@pytest.fixture
def pipe(onnxfold, tmp_path_factory):
    """Runs the command on bytes, and checks that it leaves no temporary file."""
    scratch = tmp_path_factory.mktemp("scratch")

    def run_command(*arguments, data=b"", status=0):
        environment = os.environ | {"TMPDIR": str(scratch)}
        done = subprocess.run([onnxfold, *arguments], input=data, capture_output=True, env=environment)
        assert done.returncode == status, done.stderr
        assert not list(scratch.glob("onnxfold*"))
        return done

    return run_command


@pytest.mark.parametrize("flags", [[], ["--verify"]])
def test_a_pipe_carries_the_bytes_of_a_file(run, pipe, flags):
    data = Path(save(HEADS, "in.onnx")).read_bytes()
    run("in.onnx", "out.onnx")
    done = pipe(*flags, "-", "-", data=data)
    assert done.stdout == Path("out.onnx").read_bytes()
    assert b"Softmax" in done.stderr
    assert (b"Verification passed" in done.stderr) == bool(flags)
    assert sorted(os.listdir()) == ["in.onnx", "out.onnx"]


def test_either_end_may_be_a_file(pipe):
    data = Path(save(HEADS, "in.onnx")).read_bytes()
    assert b"Softmax" in pipe("-", "out.onnx", data=data).stdout
    assert pipe("in.onnx", "-").stdout == Path("out.onnx").read_bytes()
    assert b"standard input: can be simplified" in pipe("--check", "-", data=data, status=1).stdout


def test_a_result_that_fails_verification_is_not_piped(pipe):
    save(CONV_BATCHNORM, "in.onnx")
    assert pipe("--verify", "--rtol=0", "--atol=0", "in.onnx", "-", status=1).stdout == b""


@pytest.mark.parametrize("data", [b"", b"not a model"])
def test_bad_bytes_are_blamed_on_standard_input(pipe, data):
    done = pipe("-", "-", data=data, status=2)
    assert done.stdout == b""
    assert b"standard input" in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_output_is_an_error(onnxfold):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([onnxfold, save(HEADS, "in.onnx"), "-"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert b"standard output" in done.stderr


def test_a_dry_run_shows_and_verifies_and_writes_no_model(pipe):
    data = Path(save(HEADS, "in.onnx")).read_bytes()
    assert b"dry run" in pipe("in.onnx").stdout
    report = json.loads(pipe("--verify", "--report", "-", "in.onnx").stdout)
    assert (report["after"]["nodes"], report["verification"]["outcome"]) == (2, "PASSED")
    assert os.listdir() == ["in.onnx"]
    assert Path("in.onnx").read_bytes() == data
