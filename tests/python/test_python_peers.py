"""`simplify` and `slim` beside the functions that they stand in for, with each argument of those."""

import inspect

import numpy as np
import onnx
import pytest
from small_models import parse, save

import onnxfold

onnxruntime = pytest.importorskip("onnxruntime")
onnxsim = pytest.importorskip("onnxsim")
onnxslim = pytest.importorskip("onnxslim")
pytestmark = pytest.mark.filterwarnings("ignore")

MODEL = """
g (float[n,1,4,4] x, float[n,2] offset, float[2] idle, float[2] gain = {2, 3}) => (float[n,2] y, float[n,2,4,4] side)
<float[2,1,1,1] weight = {0.3, -1.7}, float[2] scale = {1.1, 0.7}, float[2] bias = {0.1, 0.2}, int64[1] rest = {-1}> {
  c = Conv(x, weight)
  normal = BatchNormalization(c, scale, bias, bias, scale)
  side = Relu(normal)
  pooled = GlobalAveragePool(side)
  lead = Shape<end = 1>(x)
  target = Concat<axis = 0>(lead, rest)
  flat = Reshape(pooled, target)
  scaled = Mul(flat, gain)
  y = Add(scaled, offset)
}"""
SHAPES = {"x": [3, 1, 4, 4], "offset": [3, 2], "idle": [2]}
FUNCTION = '<domain: "rule", opset_import: ["" : 17]> swap (a) => (b) { b = OP(a) }'


def relu_to_abs(model):
    for node in model.graph.node:
        node.op_type = node.op_type.replace("Relu", "Abs")


# Another value than the default for each. One that is missing here fails the test.
SIMPLIFY_VALUES = {
    "check_n": 1,
    "perform_optimization": False,
    "skip_fuse_bn": True,
    "overwrite_input_shapes": {"x": [3, 0, 6, 4]},
    "test_input_shapes": SHAPES,
    "skipped_optimizers": ["fuse_bn_into_conv"],
    "skip_constant_folding": True,
    "skip_shape_inference": True,
    "input_data": {name: np.ones(shape, np.float32) for name, shape in SHAPES.items()},
    "dynamic_input_shape": True,
    "custom_lib": None,  # It takes a library of ops for ONNX Runtime.
    "include_subgraph": True,
    "unused_output": ["side"],
    "tensor_size_threshold": "1KB",
    "mutable_initializer": True,
    "initializers_as_constants": False,
    "inline_functions": True,
    "import_custom_schemas": False,
    "input_shapes": SHAPES,
    "target_opset_version": 18,
    "extra_optimizers": ["neg_to_mul"],
    "custom_rewriter": relu_to_abs,
    "function_rewrite_rules": [
        tuple(onnx.parser.parse_function(FUNCTION.replace("OP", op)) for op in ("Relu", "Abs"))
    ],
    "check_rtol": 0.01,
    "check_atol": 0.01,
    "input_fill": "ones",
    "providers": ["CPUExecutionProvider"],
    "gemm_fusion_backend": "unrestricted",
    "profile": "profile.json",
    "ort_profile": "ort_profile",
    "merge_ort_profile": True,
    "output_path": "out.onnx",
    "external_data_threshold": "1KB",
    "range_opt": True,
    "certify": False,
    "check_hazards": True,
    "check_gradients": True,
    "gradient_precision": "fp16",
}
ONLY_IN_A_CHECK = {"test_input_shapes", "input_data", "check_rtol", "check_atol", "input_fill"}

SLIM_VALUES = {
    "model_check": True,
    "input_shapes": ["x:3,1,6,4", "offset:3,2"],
    "inputs": ["flat:fp32", "x", "offset"],
    "outputs": ["normal"],
    "no_shape_infer": True,
    "skip_optimizations": ["graph_fusion", "weight_tying"],
    "dtype": None,  # Any other is refused.
    "skip_fusion_patterns": ["FusionConvBN"],
    "size_threshold": 1024,
    "inspect": True,
    "dump_to_disk": True,
    "save_as_external_data": True,
    "model_check_inputs": ["x:3,1,4,4", "offset:3,2"],
    "verbose": True,
}


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # As exporters do, it declares its inner values.
    return save(onnx.shape_inference.infer_shapes(parse(MODEL)), "in.onnx")


def inputs_of(model):
    types = {value.name: value.type.tensor_type for value in model.graph.input}
    return [
        (name, kind.elem_type, [dim.dim_value or 3 for dim in kind.shape.dim], kind.shape)
        for name, kind in types.items()
    ]


def outputs_of(model):
    rng = np.random.default_rng(0)
    feed = {name: rng.standard_normal(sizes, np.float32) for name, _, sizes, _ in inputs_of(model)}
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return dict(zip((value.name for value in model.graph.output), session.run(None, feed), strict=True))


def assert_alike(ours, theirs):
    for found, wanted in zip(inputs_of(ours), inputs_of(theirs), strict=True):
        assert found[:3] == wanted[:3]
        # They make up a name for a dim that they cannot trace to an input.
        for dim, their_dim in zip(found[3].dim, wanted[3].dim, strict=True):
            assert dim == their_dim or (dim.dim_param and their_dim.dim_param.startswith("unk__"))
    assert ours.opset_import[0] == theirs.opset_import[0]
    found, wanted = outputs_of(ours), outputs_of(theirs)
    assert list(found) == list(wanted)
    for name in wanted:
        np.testing.assert_allclose(found[name], wanted[name], rtol=1e-4, atol=1e-5)


THEIR_PARAMETERS = list(inspect.signature(onnxsim.simplify).parameters.values())


def test_simplify_takes_their_defaults_in_their_order(source):
    def positional(parameters):
        return [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]

    assert positional(inspect.signature(onnxfold.simplify).parameters.values()) == positional(
        THEIR_PARAMETERS
    )
    defaults = {each.name: each.default for each in THEIR_PARAMETERS[1:]}
    assert_alike(onnxfold.simplify(source, **defaults)[0], onnxsim.simplify(source)[0])


@pytest.mark.parametrize("name", [each.name for each in THEIR_PARAMETERS[1:]])
def test_simplify(source, name):
    arguments = {name: SIMPLIFY_VALUES[name]} | ({"check_n": 1} if name in ONLY_IN_A_CHECK else {})
    theirs, they_pass = onnxsim.simplify(source, **arguments)
    ours, we_pass = onnxfold.simplify(source, **arguments)
    assert we_pass is bool(they_pass)
    assert_alike(ours, theirs)


@pytest.mark.parametrize("name", onnxslim.argparser.OnnxSlimKwargs.__annotations__)
def test_slim(source, name):
    arguments = {name: SLIM_VALUES[name]} | ({"model_check": True} if name == "model_check_inputs" else {})
    if "model_check" in arguments:
        # Theirs fails if it removes an input.
        save(onnx.shape_inference.infer_shapes(parse(MODEL.replace("float[2] idle,", ""))), source)
    assert_alike(onnxfold.slim(onnx.load(source), **arguments), onnxslim.slim(onnx.load(source), **arguments))


def test_slim_returns_nothing_where_it_writes_or_describes(source, capsys):
    assert onnxfold.slim(source, "ours.onnx") is None
    assert onnxfold.slim([source, "ours.onnx"]) is None
    assert "BatchNormalization" in capsys.readouterr().out
    assert onnxslim.slim(source, "theirs.onnx") is None
    assert_alike(onnx.load("ours.onnx"), onnx.load("theirs.onnx"))


def test_slim_knows_every_name_that_can_be_skipped(source, recwarn):
    stages = onnxslim.core.OptimizationSettings.keys()
    patterns = list(onnxslim.core.pattern.registry.DEFAULT_FUSION_PATTERNS)
    result = onnxfold.slim(source, skip_optimizations=stages, skip_fusion_patterns=patterns)
    assert "BatchNormalization" in [node.op_type for node in result.graph.node]
    assert [str(each.message) for each in recwarn if "onnxfold" in str(each.message)] == []


@pytest.mark.parametrize("arguments", [{"dtype": "fp16"}, {"outputs": ["side:fp16"]}])
def test_slim_does_not_change_precision(source, arguments):
    with pytest.raises(onnxfold.InputError, match="does not change"):
        onnxfold.slim(source, **arguments)
