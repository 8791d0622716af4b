"""onnxfold.simplify, called as export scripts call onnxsim's."""

import re

import numpy as np
import pytest
from small_models import CONV_BATCHNORM, CUSTOM_OP, HEADS, ROOT, TWO_OUTPUTS, input_dims, ops, parse, save

from onnxfold import InputError, simplify

NEGATED_DEFAULT = "g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { n = Neg(w) y = Max(x, n) }"


def test_model_or_path(tmp_path):
    for model in (parse(HEADS), str(save(HEADS, tmp_path / "in.onnx"))):
        result, ok = simplify(model, 3)
        assert ok is True
        assert ops(result) == ["Reshape", "Softmax"]


@pytest.mark.parametrize(
    ("arguments", "dims"),
    [
        ({"overwrite_input_shapes": {"x": [1, 5, 8]}}, [1, 5, 8]),
        ({"overwrite_input_shapes": {None: [1, 5, 8]}}, [1, 5, 8]),
        ({"input_shapes": {"x": [1, 5, 8]}}, [1, 5, 8]),
        ({"input_shapes": {"x": [1, 5, 8]}, "dynamic_input_shape": True}, ["batch", "seq", 8]),
        ({"test_input_shapes": {"x": [1, 5, 8]}}, ["batch", "seq", 8]),
        (
            {"input_data": {"x": np.ones((1, 5, 8), np.float32)}, "include_subgraph": True},
            ["batch", "seq", 8],
        ),
    ],
)
def test_only_overwritten_shapes_reach_the_result(arguments, dims):
    result, ok = simplify(parse(HEADS), check_n=1, **arguments)
    assert ok
    assert input_dims(result) == [dims]


@pytest.mark.parametrize(
    "arguments",
    [{"skip_fuse_bn": True}, {"perform_optimization": False}, {"skipped_optimizers": ["fuse_bn_into_conv"]}],
)
def test_batchnorm_can_stay(arguments):
    assert ops(simplify(parse(CONV_BATCHNORM))[0]) == ["Conv"]
    assert ops(simplify(parse(CONV_BATCHNORM), **arguments)[0]) == ["Conv", "BatchNormalization"]


@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        ({}, ["Max"]),
        ({"perform_optimization": False}, ["Max"]),
        ({"mutable_initializer": True}, ["Neg", "Max"]),
        ({"skip_constant_folding": True}, ["Neg", "Max"]),
    ],
)
def test_initializers_are_constants_as_in_onnxsim(arguments, left):
    assert ops(simplify(parse(NEGATED_DEFAULT), **arguments)[0]) == left


def test_skip_shape_inference_writes_no_shapes():
    assert simplify(parse(HEADS))[0].graph.value_info
    assert not simplify(parse(HEADS), skip_shape_inference=True)[0].graph.value_info


def test_unused_output_and_target_opset():
    result, _ = simplify(parse(TWO_OUTPUTS), unused_output=["a"], target_opset_version=18)
    assert ops(result) == ["Cos"]
    assert result.opset_import[0].version == 18


def test_a_check_that_does_not_pass_is_not_ok():
    with pytest.warns(UserWarning, match="Mystery"):
        assert simplify(parse(CUSTOM_OP), check_n=1)[1] is False
    with pytest.warns(UserWarning, match="differs"):
        assert simplify(parse(CONV_BATCHNORM), check_n=1, check_rtol=0, check_atol=0)[1] is False


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({"fp16_quantize": True}, "fp16_quantize"),
        ({"extra_optimizers": ["quantize_fp16"]}, "quantize_fp16"),
        ({"input_fill": "twos"}, "twos"),
        ({"tensor_size_threshold": "huge"}, "huge"),
    ],
)
def test_what_has_no_counterpart_is_refused_by_name(arguments, name):
    with pytest.raises(InputError, match=name):
        simplify(parse(HEADS), **arguments)


@pytest.mark.filterwarnings("ignore:.*cannot be skipped")
def test_every_mapped_optimizer_names_a_step_that_exists():
    optimizers = re.findall(r'^    \{"(\w+)"', (ROOT / "plugin/cli/onnxsim.cc").read_text(), re.MULTILINE)
    assert len(set(optimizers)) == 40
    assert simplify(parse(HEADS), 1, skipped_optimizers=optimizers)[1]
