"""Options from a target file."""

from pathlib import Path

import pytest
from small_models import CONV_BATCHNORM, HEADS, input_dims, ops, save

TARGET = '# A comment\ndims: ["batch=1", "seq=3"]\nexact: true\n'


@pytest.mark.parametrize(
    "text",
    [TARGET, "\ufeff" + TARGET, TARGET.replace("\n", "\r\n"), TARGET.replace("\n", "\r"), TARGET.strip()],
)
def test_a_file_gives_the_result_of_its_flags(run, text):
    Path("npu.txt").write_bytes(text.encode())
    run(save(HEADS, "in.onnx"), "file.onnx", "--target", "npu.txt")
    run("in.onnx", "flags.onnx", "--dim", "batch=1", "--dim", "seq=3", "--exact")
    assert Path("file.onnx").read_bytes() == Path("flags.onnx").read_bytes()
    assert input_dims(Path("file.onnx")) == [[1, 3, 8]]


def test_flags_override_the_file(run):
    Path("npu.txt").write_text(TARGET)
    run(save(HEADS, "in.onnx"), "out.onnx", "--dim", "seq=5", "--target", "npu.txt")
    assert input_dims(Path("out.onnx")) == [[1, 5, 8]]
    Path("exact.txt").write_text("exact: true")
    run(save(CONV_BATCHNORM, "in.onnx"), "out.onnx", "--target", "exact.txt")
    assert ops(Path("out.onnx")) == ["Conv", "BatchNormalization"]
    run("in.onnx", "out.onnx", "--exact=false", "--target", "exact.txt")
    assert ops(Path("out.onnx")) == ["Conv"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"exact: true\nexcat: true", "npu.txt:2"),
        (b"excat: true", "avoid_ops"),
        (b'plugins: "ops.so"', "--plugin"),
        (b'target: "npu.txt"', "--target"),
        (b"threads: -1", "threads"),
        (b"opset: 13 opset: 14", "opset"),
        (TARGET.encode("utf-16"), "UTF-8"),
        pytest.param(b" " * (1 << 21), "1 MiB", id="large"),
    ],
)
def test_a_bad_file_gets_one_line(run, content, cause):
    Path("npu.txt").write_bytes(content)
    [message] = run(save(HEADS, "in.onnx"), "out.onnx", "--target", "npu.txt", status=2).stderr.splitlines()
    assert cause in message
