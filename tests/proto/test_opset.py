"""--opset converts a model before it is simplified."""

import numpy as np
import onnx
import pytest
from model_files import X, fold, ops, outputs, parse, refusal, write, write_external
from onnx import numpy_helper


def assert_converted(source, result, version):
    onnx.checker.check_model(result, full_check=True)
    assert onnx.load(result).opset_import[0].version == version
    np.testing.assert_allclose(outputs(result, X)[0], outputs(source, X)[0], rtol=1e-5)


@pytest.mark.parametrize("old, new, ir", [(11, 21, 10), (12, 11, 7)])
def test_a_model_with_external_weights(onnxfold, tmp_path, old, new, ir):
    nodes = "m = MatMul(x, w)  u = Unsqueeze<axes = [0]>(m)  y = ReduceMax<axes = [2]>(u)"
    model = parse(f"g (float[n,512] x) => (float[1,n,1] y) {{ {nodes} }}", opset=old, ir=7)
    model.graph.initializer.append(
        numpy_helper.from_array(np.sin(np.arange(512 * 8, dtype=np.float32)).reshape(512, 8), "w")
    )
    source, result = write_external(tmp_path / "in.onnx", model), tmp_path / "out.onnx"
    fold(onnxfold, "--opset", new, source, result)
    assert_converted(source, result, new)
    assert onnx.load(result).ir_version == ir
    assert (tmp_path / "out.onnx.data").stat().st_size == 512 * 8 * 4


@pytest.mark.parametrize("nodes, left", [("b = Tanh(a)", "F"), ("b = ReduceMax<axes = [1]>(a)", "ReduceMax")])
def test_a_function_is_inlined_only_if_its_ops_change(onnxfold, tmp_path, nodes, left):
    function = f'<domain: "my", opset_import: ["": 17]> F (a) => (b) {{ {nodes} }}'
    model = parse(f"g (float[n,512] x) => (float[n,m] y) {{ y = my.F(x) }} {function}", opset=17)
    source, result = write(tmp_path / "in.onnx", model), tmp_path / "out.onnx"
    fold(onnxfold, "--opset", 18, source, result)
    assert_converted(source, result, 18)
    assert ops(result) == [left]


def test_a_failure_names_the_node_and_writes_nothing(onnxfold, tmp_path):
    source = write(
        tmp_path / "in.onnx",
        parse("g (float[2] x) => (float[2] y) { a = Relu(x)  b = Mish(a)  y = Relu(b) }"),
    )
    message = refusal(onnxfold, tmp_path, "--opset", 17, source, tmp_path / "out.onnx")
    assert "from opset 18 to 17: Mish node 'b'" in message
    assert "opsets 1 to 29" in refusal(onnxfold, tmp_path, "--opset", 30, source, tmp_path / "out.onnx")
