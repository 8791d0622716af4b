"""What differs on Windows, as a user of the command meets it under Wine."""

import contextlib
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import onnx
import pytest
from small_models import BERT, ROOT


@pytest.fixture(autouse=True)
def folder_outside_ascii(tmp_path, monkeypatch):
    (tmp_path / "模型 é").mkdir()
    monkeypatch.chdir(tmp_path / "模型 é")


@pytest.fixture
def run(ported):
    def run(*arguments, status=0, input=b""):
        done = subprocess.run([*ported, *arguments], capture_output=True, input=input)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def simplified(onnxfold):
    return subprocess.run([onnxfold, BERT, "-"], capture_output=True, check=True).stdout


def save_with_data(path, location):
    Path(path).parent.joinpath(location).parent.mkdir(exist_ok=True)
    onnx.save(onnx.load(BERT), path, save_as_external_data=True, location=location)


def relocate(path, location):
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        for entry in tensor.external_data:
            if entry.key == "location":
                entry.value = location
    Path(path).write_bytes(model.SerializeToString())


def weights(model):
    return {tensor.name: onnx.numpy_helper.to_array(tensor).tobytes() for tensor in model.graph.initializer}


def test_the_input_may_be_the_output(run, simplified):
    Path("модель.onnx").write_bytes(BERT.read_bytes())
    run("модель.onnx", "модель.onnx")
    assert os.listdir() == ["модель.onnx"]
    assert Path("модель.onnx").read_bytes() == simplified


def test_so_may_its_data(run, simplified):
    save_with_data("модель.onnx", "модель.onnx.data")
    run("модель.onnx", "модель.ONNX")
    assert sorted(os.listdir()) == ["модель.onnx", "модель.onnx.data"]
    assert weights(onnx.load("модель.onnx")) == weights(onnx.load_from_string(simplified))


def test_the_inputs_data_is_not_overwritten_under_another_spelling(run):
    save_with_data("in.onnx", "data.bin")
    assert b"external data" in run("in.onnx", "DATA.BIN", status=2).stderr


def test_backslashes_are_read_and_slashes_are_written(run, onnxfold):
    save_with_data("in.onnx", "веса/all.bin")
    relocate("in.onnx", "веса\\all.bin")
    run("--reuse-external-data", ".\\in.onnx", "out.onnx")
    ported_result = Path("out.onnx").read_bytes()
    assert "веса/all.bin".encode() in ported_result
    subprocess.run([onnxfold, "--reuse-external-data", "in.onnx", "out.onnx"], check=True)
    assert Path("out.onnx").read_bytes() == ported_result


@pytest.mark.parametrize("location", ["..\\all.bin", "\\all.bin", "Z:all.bin", "Z:\\all.bin"])
def test_data_stays_inside_the_folder(run, location):
    save_with_data("in.onnx", "all.bin")
    relocate("in.onnx", location)
    assert b"outside the model's folder" in run("in.onnx", "out.onnx", status=2).stderr


def test_pipes_carry_bytes(run, simplified):
    assert run("-", "-", input=BERT.read_bytes()).stdout == simplified


def test_wildcards_are_expanded(run, simplified):
    Path("один.onnx").write_bytes(simplified)
    Path("два.onnx").write_bytes(BERT.read_bytes())
    assert "два.onnx" in run("--check", "*.onnx", status=1).stdout.decode()


def test_every_file_that_a_flag_names(run):
    Path("цели").mkdir()
    Path("цели/правила.rules").write_bytes((ROOT / "examples/vendor_op/fuse.rules").read_bytes())
    Path("цели/😀.txtpb").write_text('rules: "правила.rules"')
    Path("модели").mkdir()
    run("--target", "цели/😀.txtpb", "--report", "отчёт.json", BERT, "модели/один.onnx")
    assert json.loads(Path("отчёт.json").read_text())["rules"]
    assert "один.onnx" in run("--check", "модели").stdout.decode()


def test_a_plugin_is_a_dll(run):
    example = ROOT / "examples/c_plugin"
    compiler = ["x86_64-w64-mingw32-gcc-posix", "-shared", "-I", ROOT / "plugin/abi/include"]
    subprocess.run([*compiler, example / "repeat.c", "-o", "повтор.dll"], check=True)
    run("--plugin", "повтор.dll", example / "model.onnxtxt", "out.onnx")
    assert "Shape" not in {node.op_type for node in onnx.load("out.onnx").graph.node}
    Path("text.dll").write_text("text")
    assert (
        b"cannot load the plugin text.dll" in run("--plugin", "text.dll", BERT, "out.onnx", status=2).stderr
    )


def test_verify_gets_the_packages_answer(run, monkeypatch):
    """ONNX Runtime does not load under Wine, so the answer is that it is missing."""
    monkeypatch.setenv("ONNXFOLD_PYTHON", "Z:" + os.environ["ONNXFOLD_WINDOWS_PYTHON"])
    monkeypatch.setenv("PYTHONPATH", os.environ["ONNXFOLD_WINDOWS_PACKAGE"])
    assert b"pip install 'onnxfold[verify]'" in run("--verify", BERT, "out.onnx", status=3).stderr
    assert os.listdir() == []


def stand_in_for_the_verifier(body, folder, monkeypatch):
    module = folder / "onnxfold/_verification/server.py"
    module.parent.mkdir(parents=True)
    module.write_text(f"import os, sys, time\ndef serve():\n    {body}\n")
    monkeypatch.setenv("ONNXFOLD_PYTHON", "Z:" + os.environ["ONNXFOLD_WINDOWS_PYTHON"])
    monkeypatch.setenv("PYTHONPATH", f"Z:{folder}")


def test_the_verifier_can_read_the_staged_result(run, simplified, tmp_path, monkeypatch):
    body = r"""fields = os.fsdecode(sys.stdin.buffer.read()).split("\0")
    size = len(open(fields[fields.index("result") + 1], "rb").read())
    os.write(1, b"outcome\0passed\0" if size == %d else b"")"""
    stand_in_for_the_verifier(body % len(simplified), tmp_path, monkeypatch)
    run("--verify", BERT, "out.onnx")
    assert os.listdir() == ["out.onnx"]


def test_ctrl_c_leaves_the_old_output_and_no_other_file(ported, tmp_path, monkeypatch):
    stand_in_for_the_verifier(
        r'sys.stdin.buffer.read(); os.write(2, b"started\n"); time.sleep(150)', tmp_path, monkeypatch
    )
    Path("out.onnx").write_text("old")
    command = [*ported, "--verify", "--external-data", BERT, "out.onnx"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        assert process.stderr.readline() == b"started\n"
        assert len(os.listdir()) > 1
        # Wine makes a Ctrl-C of it.
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0xC000013A % 256
    assert os.listdir() == ["out.onnx"]
    assert Path("out.onnx").read_text() == "old"


def test_a_console_gets_colour_and_whole_characters(ported, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    terminal, its_end = pty.openpty()
    shown = b""
    with subprocess.Popen([*ported, "нет.onnx", "out.onnx"], stdin=its_end, stdout=its_end, stderr=its_end):
        os.close(its_end)
        with contextlib.suppress(OSError):
            while b"\n" not in shown.partition(b".onnx")[2]:
                shown += os.read(terminal, 4096)
    os.close(terminal)
    assert "нет.onnx".encode() in shown
    assert b"[1;31m" in shown
