"""Fixtures for the tests of plugins, dialects and the installed package."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import onnx
import pytest

HEADERS = Path(__file__).parents[2] / "plugin/abi/include"
OPSETS = '"ai.onnx.converters.tensorflow": 1, "npu": 1, "acme": 1'


@dataclass
class Run:
    status: int
    stderr: str
    model: onnx.ModelProto | None
    report: dict | None

    @property
    def ops(self):
        assert self.model is not None, self.stderr
        return [node.op_type for node in self.model.graph.node if node.op_type != "Constant"]

    @property
    def constants(self):
        return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in self.model.graph.initializer}


@pytest.fixture(scope="session")
def parse():
    def parse_graph(graph, opset=17):
        return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, {OPSETS}]> {graph}')

    return parse_graph


@pytest.fixture
def simplify(onnxfold, parse, tmp_path):
    """Runs the command on a model, or on a graph in text form."""

    def run(model, *flags, command=onnxfold):
        source, result, report = (tmp_path / name for name in ("in.onnx", "out.onnx", "report.json"))
        result.unlink(missing_ok=True)
        report.unlink(missing_ok=True)
        onnx.save(parse(model) if isinstance(model, str) else model, source)
        done = subprocess.run(
            [command, *flags, "--report", report, source, result], capture_output=True, text=True
        )
        return Run(
            done.returncode,
            done.stderr,
            onnx.load(result) if result.exists() else None,
            json.loads(report.read_text()) if report.exists() else None,
        )

    return run


@pytest.fixture(scope="session")
def compile_plugin(tmp_path_factory):
    def compile_c(source, *flags, headers=HEADERS):
        library = tmp_path_factory.mktemp("plugin") / "plugin.so"
        strict = ["-std=c99", "-pedantic", "-Wall", "-Werror", "-fvisibility=hidden"]
        source = Path(__file__).parent / source
        subprocess.run(
            ["cc", *strict, "-shared", "-fPIC", "-I", headers, *flags, source, "-o", library], check=True
        )
        return library

    return compile_c
