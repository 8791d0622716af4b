"""Installs the build that holds the command, and builds and runs the examples against that."""

import subprocess
from pathlib import Path

import onnx
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(onnxfold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", onnxfold.parent, "--prefix", folder)
    return folder


def build(example, prefix, folder, *settings):
    output_of(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        EXAMPLES / example,
        "-B",
        folder,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *settings,
    )
    output_of("cmake", "--build", folder)
    return folder


def test_only_the_public_api_is_installed_and_exported(prefix):
    headers = {path.name for path in (prefix / "include").rglob("*.h")}
    assert headers == {"model_proto.h", "onnxfold.h", "plugin.h", "plugin_cpp.h", "report.h", "result.h"}
    (library,) = prefix.glob("lib*/libonnxfold.so")
    symbols = output_of("nm", "-DC", "--defined-only", "--format=just-symbols", library).splitlines()
    assert "onnxfold::api::Version()" in symbols
    assert [name for name in symbols if not name.startswith("onnxfold::api::") or "State::" in name] == []


def test_the_dialects_also_work_as_a_loaded_library(prefix, simplify):
    (library,) = prefix.glob("lib*/onnxfold/libonnxfold_dialects.so")
    assert "onnxfold" not in output_of("nm", "-DC", "--undefined-only", library)
    graph = "g () => (float[2] y) <float[1,2] c = {1, 2}> { y = SqueezeV3(c) }"
    assert simplify(graph, "--skip", "dialects").ops == ["SqueezeV3"]
    assert simplify(graph, "--plugin", library).ops == []


def test_the_c_plugin_folds_through_its_op(prefix, simplify, tmp_path):
    library = build("c_plugin", prefix, tmp_path / "build") / "librepeat.so"
    model = onnx.parser.parse_model((EXAMPLES / "c_plugin/model.onnxtxt").read_text())
    assert "Shape" in simplify(model).ops
    run = simplify(model, "--plugin", library, command=prefix / "bin/onnxfold")
    assert run.ops == ["Repeat", "Mul", "Reshape"]
    assert run.constants["scale"].tolist() == [0.5, 0.5, 0.5, 2, 2, 2]

    graph = """g (float[n,3] x) => (int64 y) <int64 i = {2}> { s = Shape(x)  r = acme.Repeat(s)  y = Gather(r, i) }"""
    assert simplify(graph, "--plugin", library).constants["y"] == 3


def test_the_cpp_plugin_rewrites_and_warns(prefix, simplify, tmp_path):
    library = build("cpp_plugin", prefix, tmp_path / "build") / "libtarget.so"
    run = simplify(
        onnx.parser.parse_model((EXAMPLES / "cpp_plugin/model.onnxtxt").read_text()), "--plugin", library
    )
    assert run.ops == ["Mul", "Pow"]
    assert "square-by-mul" in [rule["name"] for rule in run.report["rules"]]
    assert run.report["warnings"] == ["the device cannot compute 'cube'"]


def test_the_converter_lives_beside_an_onnx_of_its_own(prefix, parse, tmp_path):
    # With the full runtime, both copies of ONNX would meet in protobuf's pool of descriptors.
    schema = (Path(onnx.__file__).parent / "onnx-ml.proto").read_text()
    (tmp_path / "onnx-ml.proto").write_text(schema.replace("option optimize_for = LITE_RUNTIME;", ""))
    folder = build("converter", prefix, tmp_path / "build", f"-DONNX_PROTO={tmp_path / 'onnx-ml.proto'}")
    graph = """g (float[batch,2,3] x) => (float[batch,6] y) <int64[1] six = {6}> {
        shape = Shape(x)
        batch = StridedSliceD<begin = [0], end = [1], strides = [1]>(shape)
        target = Concat<axis = 0>(batch, six)
        y = Reshape(x, target) }"""
    onnx.save(parse(graph), tmp_path / "model.onnx")
    lines = output_of(folder / "converter", tmp_path / "model.onnx").splitlines()
    assert lines[0] == "# 4 nodes became 1"
    assert lines[1:] in (["Reshape y"], ["Flatten y"])
