"""--opset on whole files: weights, functions, versions and refusals. tests/opsets has each op's steps."""

import numpy as np
import onnx
import pytest
from model_files import X, affine, fold, ops, outputs, parse, refusal, run, write, write_external
from onnx import numpy_helper


def assert_converted(source, result, version):
    onnx.checker.check_model(result, full_check=True)
    assert onnx.load(result).opset_import[0].version == version
    np.testing.assert_allclose(outputs(result, X)[0], outputs(source, X)[0], rtol=1e-5)


@pytest.mark.parametrize("old, new, ir", [(11, 21, 10), (12, 11, 6)])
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


@pytest.mark.parametrize(
    ("nodes", "version", "left"),
    [("b = ReduceMax<axes = [1]>(a)", 18, "F"), ("b = Softmax<axis = 0>(a)", 12, "Transpose")],
)
def test_a_function_is_inlined_only_if_a_step_needs_its_shapes(onnxfold, tmp_path, nodes, version, left):
    function = f'<domain: "my", opset_import: ["": 17]> F (a) => (b) {{ {nodes} }}'
    model = parse(f"g (float[n,512] x) => (float[n,m] y) {{ y = my.F(x) }} {function}", opset=17)
    source, result = write(tmp_path / "in.onnx", model), tmp_path / "out.onnx"
    fold(onnxfold, "--opset", version, source, result)
    assert_converted(source, result, version)
    assert ops(result)[0] == left


def test_weights_stay_constant_when_the_ir_version_passes_3(onnxfold, tmp_path):
    model = parse(
        "g (float[n,512] x, float[1] w) => (float[n,512] y) <float[1] w = {3}> { y = Mul(x, w) }", 8, 3
    )
    source, result = write(tmp_path / "in.onnx", model), tmp_path / "out.onnx"
    fold(onnxfold, "--opset", 13, source, result)
    assert_converted(source, result, 13)
    assert [value.name for value in onnx.load(result).graph.input] == ["x"]


def test_latest_is_the_newest_opset_of_onnx(onnxfold, tmp_path):
    fold(onnxfold, "--opset", "latest", write(tmp_path / "in.onnx", affine()), tmp_path / "out.onnx")
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    assert onnx.load(tmp_path / "out.onnx").opset_import[0].version == onnx.defs.onnx_opset_version()


def test_one_error_names_every_obstacle_and_nothing_is_written(onnxfold, tmp_path):
    nodes = "a = Det(x)  b = ReduceSum(x, axes)  c = Det(b)  y = Add(a, c)"
    source = write(
        tmp_path / "in.onnx", parse(f"g (float[2,2,2] x, int64[1] axes) => (float[2] y) {{ {nodes} }}")
    )
    [message] = refusal(onnxfold, tmp_path, "--opset", 10, source, tmp_path / "out.onnx").splitlines()
    assert "from opset 18 to 10: Det nodes 'a', 'c'" in message
    assert "ReduceSum node 'b': its input 'axes' is not constant" in message
    for version in (6, 30):
        assert "opsets 7 and 29" in refusal(
            onnxfold, tmp_path, "--opset", version, source, tmp_path / "out.onnx"
        )


def test_an_avoided_op_that_remains_is_named(onnxfold, tmp_path):
    source = write(tmp_path / "in.onnx", parse("g (float[2,2] x) => (float y) { y = Det(x) }"))
    done = run(onnxfold, "--avoid-op", "Det", source, tmp_path / "out.onnx")
    assert (done.returncode, (tmp_path / "out.onnx").exists()) == (1, False)
    assert "Det node 'y'" in done.stderr
    assert "Det node 'y'" in fold(onnxfold, "--lower", "Det", source, tmp_path / "out.onnx").stderr


def test_a_step_that_needs_a_tensor_with_elements_says_so(onnxfold, tmp_path):
    nodes = "s = Shape(like)  y = Reshape<allowzero = 1>(x, s)"
    model = parse(f"g (float[n,m] x, float[m,n] like) => (float[m,n] y) {{ {nodes} }}")
    done = fold(onnxfold, "--opset", 13, write(tmp_path / "in.onnx", model), tmp_path / "out.onnx")
    assert "exact only if n != 0" in done.stderr
    [entry] = onnx.load(tmp_path / "out.onnx").metadata_props
    assert (entry.key, entry.value) == ("onnxfold.assumptions", "m != 0; n != 0")


def test_an_op_that_onnx_runtime_loses_gets_a_warning(onnxfold, tmp_path):
    source = write(tmp_path / "in.onnx", parse("g (float[2] x) => (float[2] y) { y = RandomNormalLike(x) }"))
    assert not fold(onnxfold, "--opset", 21, source, tmp_path / "out.onnx").stderr
    assert "only up to opset 21" in fold(onnxfold, "--opset", 22, source, tmp_path / "out.onnx").stderr


@pytest.mark.parametrize(("version", "why"), [(6, "older than 7"), (99, "newer than 29")])
def test_an_opset_that_is_not_known_gets_a_warning(onnxfold, tmp_path, version, why):
    source = write(
        tmp_path / "in.onnx", parse("g (float[2] x) => (float[2] y) { y = Relu(x) }", opset=version)
    )
    assert why in fold(onnxfold, source, tmp_path / "out.onnx").stderr
