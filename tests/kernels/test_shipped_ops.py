"""The types and shapes of ONNX Runtime's quantised and fused ops, and of ai.onnx.ml, beside that runtime."""

import functools

import numpy as np
import pytest
from differential import Case, check_shapes, sample

Contrib = functools.partial(Case, domain="com.microsoft")
Ml = functools.partial(Case, domain="ai.onnx.ml")
RNG = np.random.default_rng(5)
STEP, POINT = np.float32(0.5), np.uint8(3)


def floats(*shape):
    return sample(RNG, np.float32, shape)


def codes(*shape):
    return sample(RNG, np.uint8, shape)


def quantized(*shape):
    return [codes(*shape), STEP, POINT]


def integer_ops():
    result = [STEP, POINT]
    yield Contrib("QuantizeLinear", [floats(2, 3), STEP, np.int16(0)])
    yield Contrib("DequantizeLinear", [sample(RNG, np.int16, (2, 3)), STEP])
    yield Contrib("QLinearMul", [*quantized(2, 1, 3), *quantized(5, 1), *result])
    for op in ("QLinearLeakyRelu", "QLinearSigmoid"):
        yield Contrib(op, [*quantized(2, 3), *result])
    yield Contrib("QLinearSoftmax", [*quantized(2, 3), *result], {"opset": 13})
    yield Contrib("QLinearConcat", [*result, *quantized(2, 3), *quantized(2, 5)], {"axis": -1})
    yield Contrib("QLinearWhere", [np.ones((2, 1), bool), *quantized(1, 3), *quantized(2, 3), *result])
    product = [*quantized(3, 2), *quantized(5, 3)]
    yield Contrib("QGemm", product, {"transA": 1, "transB": 1})
    yield Contrib("QGemm", [*product, None, *result], {"transA": 1, "transB": 1})
    yield Contrib("MatMulInteger16", [sample(RNG, np.int16, (2, 3)), sample(RNG, np.int16, (3, 5))])


def images():
    result = [STEP, POINT]
    window = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 0, 0, 1]}
    for last, image in ((0, (2, 4, 9, 7)), (1, (2, 9, 7, 4))):
        layout = {"channels_last": last}
        yield Contrib("QLinearGlobalAveragePool", [*quantized(*image), *result], layout)
        for ceil in (0, 1):
            yield Contrib(
                "QLinearAveragePool", [*quantized(*image), *result], window | layout | {"ceil_mode": ceil}
            )
        yield Contrib("QLinearConv", [*quantized(*image), *quantized(5, 4, 3, 2), *result], window | layout)
    yield Contrib("NhwcMaxPool", [codes(2, 9, 7, 4)], window)


def packed_weights():
    x = floats(2, 3, 32)
    sizes = {"K": 32, "N": 5, "block_size": 16}
    yield Contrib("MatMulBnb4", [x, codes(80), floats(10)], sizes | {"quant_type": 1})
    indices = np.int64([[0, 6, 2], [1, 1, 4]])
    for bits in (4, 8):
        blocks = {"bits": bits, "block_size": 16, "gather_axis": 0, "quantize_axis": 1}
        yield Contrib("GatherBlockQuantized", [codes(7, 4 * bits), indices, floats(7, 2)], blocks)


def layers():
    x, row = floats(2, 3, 8), floats(8)
    yield Contrib(
        "FusedMatMul", [floats(3, 2, 5), floats(7, 2, 5)], {"transBatchA": 1, "transBatchB": 1, "transB": 1}
    )
    yield Contrib("SkipLayerNormalization", [x, floats(3, 8), row, row, row], outputs=1)
    experts = [floats(6, 4), floats(4, 32, 8), None, floats(4, 8, 16)]
    yield Contrib("MoE", [floats(6, 8), *experts], {"k": 2, "activation_type": "swiglu", "swiglu_fusion": 1})
    cache = floats(2, 2, 5, 8)
    lengths = [np.int32([5, 5]), np.int32(6)]
    packed = [floats(2, 1, 64), None, None, cache, cache, *lengths]
    yield Contrib("GroupQueryAttention", packed, {"num_heads": 4, "kv_num_heads": 2}, outputs=3)
    yield Contrib("CDist", [floats(2, 3), floats(5, 3)])
    yield Contrib("UnfoldTensor", [floats(2, 9)], {"size": 3, "step": 4})
    yield Contrib("MurmurHash3", [np.int32([[1, 2, 3]])], {"positive": 0})
    yield Contrib("Inverse", [np.eye(3, dtype=np.float32)])


def estimators():
    nodes = {"treeids": [0], "nodeids": [0], "featureids": [0], "modes": ["LEAF"], "values": [0.0]}
    tree = {
        f"nodes_{key}": value for key, value in (nodes | {"truenodeids": [0], "falsenodeids": [0]}).items()
    }
    leaf = {"treeids": [0], "nodeids": [0], "ids": [1], "weights": [0.5]}
    for x in (floats(5, 2), floats(2)):
        yield Ml("Scaler", [x], {"offset": [1.0], "scale": [2.0]})
        yield Ml("Normalizer", [x.astype(np.float64)])
        yield Ml("Imputer", [x], {"imputed_value_floats": [1.0]})
        yield Ml("OneHotEncoder", [x], {"cats_int64s": [1, 2, 3]})
        yield Ml("FeatureVectorizer", [x, x], {"inputdimensions": [2, 2]})
        yield Ml("LinearRegressor", [x], {"coefficients": [1.0] * 6, "targets": 3})
        for lines, labels in ((1, [4, 7]), (2, [4, 7]), (3, [1, 2, 3])):
            line = {"coefficients": [1.0] * 2 * lines, "intercepts": [0.0] * lines}
            yield Ml("LinearClassifier", [x], line | {"classlabels_ints": labels}, outputs=2)
        yield Ml(
            "SVMRegressor", [x], {"coefficients": [1.0, 2.0], "rho": [0.0], "kernel_params": [1.0, 0.0, 1.0]}
        )
        for classes in (2, 3, 4):
            machine = {
                "classlabels_ints": list(range(classes)),
                "vectors_per_class": [1] * classes,
                "support_vectors": [1.0] * 2 * classes,
                "coefficients": [1.0] * classes * (classes - 1),
                "rho": [0.0] * (classes * (classes - 1) // 2),
                "kernel_params": [1.0, 0.0, 1.0],
            }
            yield Ml("SVMClassifier", [x], machine, outputs=2)
        targets = {f"target_{key}": value for key, value in leaf.items()}
        yield Ml("TreeEnsembleRegressor", [x], tree | targets | {"n_targets": 3})
        classes = {f"class_{key}": value for key, value in leaf.items()}
        yield Ml(
            "TreeEnsembleClassifier", [x], tree | classes | {"classlabels_strings": ["a", "b"]}, outputs=2
        )
    yield Ml("CategoryMapper", [np.int64([[1, 2, 3]])], {"cats_int64s": [1], "cats_strings": ["a"]})


@pytest.mark.parametrize("family", [integer_ops, images, packed_weights, layers, estimators])
def test_shapes_are_the_runtimes(onnxfold, family):
    faults = []
    for case in family():
        try:
            check_shapes(onnxfold, [case])
        except AssertionError as fault:
            faults.append(f"{case}: {fault}")
    assert not faults, "\n".join(faults)
