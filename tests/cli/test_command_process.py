"""Signals, limits and terminals."""

import contextlib
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from small_models import BERT, HEADS, save


@pytest.fixture
def stalled_python(tmp_path_factory, monkeypatch):
    """Stands in for a verification that takes long. Gives the pipe to which it writes its process id."""
    folder = tmp_path_factory.mktemp("python")
    os.mkfifo(folder / "started")
    (folder / "python").write_text(f"#!/bin/sh\necho $$ > '{folder}/started'\nexec sleep 60\n")
    (folder / "python").chmod(0o755)
    monkeypatch.setenv("ONNXFOLD_PYTHON", str(folder / "python"))
    return folder / "started"


def default_interrupt():
    # A shell's background jobs inherit an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_output_and_no_other_file(onnxfold, stalled_python, number):
    save(HEADS, "in.onnx")
    Path("out.onnx").write_text("old")
    command = [onnxfold, "--verify", "--external-data", "in.onnx", "out.onnx"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=default_interrupt) as process:
        child = stalled_python.read_text().strip()
        assert len(os.listdir()) > 2
        process.send_signal(number)
        assert process.wait(30) == -number
        assert process.stderr.read() == b""
    assert sorted(os.listdir()) == ["in.onnx", "out.onnx"]
    assert Path("out.onnx").read_text() == "old"
    assert not Path("/proc", child).exists()


def test_a_limit_on_file_size_is_an_error(onnxfold):
    Path("out.onnx").write_text("old")
    done = subprocess.run(
        ["prlimit", "--fsize=4096", onnxfold, BERT, "out.onnx"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "too large" in done.stderr
    assert os.listdir() == ["out.onnx"]
    assert Path("out.onnx").read_text() == "old"


@contextlib.contextmanager
def on_a_terminal(command, **variables):
    """Gives the process, and a function that reads its output up to some text or to the end."""
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables

    def read(until=None):
        text = b""
        with contextlib.suppress(OSError):
            while until is None or until not in text:
                text += os.read(ours, 4096)
        return text

    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        yield process, read
    os.close(ours)


@pytest.mark.parametrize(
    ("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(onnxfold, variables, coloured):
    with on_a_terminal([onnxfold, save(HEADS, "in.onnx"), "out.onnx"], **variables) as (_, read):
        text = read()
    assert b"Shape" in text
    assert (b"\x1b[32mShape" in text) == coloured


def test_a_long_run_shows_a_bar_and_clears_it(onnxfold, stalled_python):
    with on_a_terminal([onnxfold, "--verify", save(HEADS, "in.onnx"), "out.onnx"]) as (process, read):
        stalled_python.read_text()
        assert b"]   0% verify" in read(until=b"verify")
        process.terminate()
        assert read().endswith(b"\r\x1b[K")
