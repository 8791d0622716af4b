"""Normalisations, recurrent layers, attention, losses and signal ops beside ONNX Runtime."""

import functools
import itertools

import numpy as np
import pytest
from differential import Case, check, check_shapes, sample

Close = functools.partial(Case, rtol=2e-4, atol=2e-4)
Contrib = functools.partial(Case, domain="com.microsoft")


@pytest.fixture
def floats():
    rng = np.random.default_rng(11)
    return lambda *shape: sample(rng, np.float32, shape)


def normalisations(floats):
    for shape in ((2, 4, 3), (3, 4, 2, 5), (0, 4, 3)):
        x, scale, bias, mean, variance = floats(*shape), floats(4), floats(4), floats(4), np.abs(floats(4))
        for opset in (7, 9, 15):
            yield Close("BatchNormalization", [x, scale, bias, mean, variance], {"epsilon": 0.1}, opset)
        yield Close("InstanceNormalization", [x, scale, bias])
        for axis, opset in itertools.product((1, -1, -2), (13, 17)):
            inputs = [x, floats(*shape[axis:]), floats(*shape[axis:])]
            yield Close("LayerNormalization", inputs, {"axis": axis}, opset, outputs=3)
            yield Close(
                "SimplifiedLayerNormalization", inputs[:2], {"axis": axis, "epsilon": 0.1}, opset, outputs=2
            )
            yield Close("RMSNormalization", [x, floats(shape[-1])], {"axis": axis}, 23)
            yield Close("LpNormalization", [x], {"axis": axis, "p": 1 + (opset == 17)})
    x = floats(3, 4, 2, 5)
    x[1, 2, 0, 0], x[2, 0, 0, 0] = np.nan, -0.0
    yield Close("LayerNormalization", [x, floats(5)])
    yield Close(
        "BatchNormalization", [x, *[np.abs(floats(4)) for _ in range(4)]], {"training_mode": 1}, outputs=3
    )
    yield Close("BatchNormalization", [x, *[np.abs(floats(4, 2, 5)) for _ in range(4)]], {"spatial": 0}, 7)
    yield Close("GroupNormalization", [x, floats(4), floats(4)], {"num_groups": 2})
    yield Close("MeanVarianceNormalization", [floats(3, 4, 2, 5)])
    yield Close("LRN", [floats(2, 5, 2, 2)], {"size": 3, "alpha": 0.5, "beta": 0.6, "bias": 2.0})


def recurrences(floats):
    steps, batch, features, size = 4, 3, 2, 5
    cells = {"RNN": (1, 1, None), "GRU": (3, 2, "linear_before_reset"), "LSTM": (4, 3, "input_forget")}
    functions = ["HardSigmoid", "Softsign", "ScaledTanh"]
    for (op, (gates, count, variant)), direction, opset in itertools.product(
        cells.items(), ("forward", "reverse", "bidirectional"), (7, 14)
    ):
        sides = 1 + (direction == "bidirectional")
        rows, state = gates * size, (sides, batch, size)
        inputs = [
            floats(steps, batch, features),
            floats(sides, rows, features) / 3,
            floats(sides, rows, size) / 3,
        ]
        attributes = {"hidden_size": size, "direction": direction}
        outputs = 3 if op == "LSTM" else 2
        yield Close(op, inputs, attributes, opset, outputs)
        inputs = [*inputs, floats(sides, 2 * rows), np.int32([4, 1, 3]), floats(*state)]
        inputs += [floats(*state), floats(sides, 3 * size)] if op == "LSTM" else []
        yield Close(op, inputs, attributes | ({variant: 1} if variant else {}), opset, outputs)
        yield Close(op, inputs, attributes | {"clip": 0.7}, opset, outputs)
        parameters = [0.3, 0.6, 0.4, 0.5][: sides * (1 + (count == 3))]
        chosen = {
            "activations": functions[:count] * sides,
            "activation_alpha": parameters,
            "activation_beta": parameters,
        }
        yield Close(op, inputs, attributes | chosen, opset, outputs)


def attentions(floats):
    for causal, past in itertools.product((0, 1), (0, 5)):
        cache = [None, floats(2, 2, past, 8), floats(2, 2, past, 6)] if past else []
        options = {"opset": 23, "outputs": 3 if past else 1}
        inputs = [floats(2, 4, 3, 8), floats(2, 2, 3, 8), floats(2, 2, 3, 6), *cache]
        yield Close("Attention", inputs, {"is_causal": causal}, **options)
        inputs = [floats(2, 3, 32), floats(2, 3, 16), floats(2, 3, 12), *cache]
        yield Close(
            "Attention", inputs, {"is_causal": causal, "q_num_heads": 4, "kv_num_heads": 2}, **options
        )
        inputs = [floats(2, 4, 3, 8), floats(9, 4), floats(9, 4), np.int64([[0, 1, 2], [5, 6, 8]])]
        yield Close("RotaryEmbedding", inputs, {"interleaved": causal}, 23)
    for reduction in ("none", "sum", "mean"):
        inputs = [floats(2, 4, 3), np.int64([[0, 1, 3], [2, 1, 0]]), np.abs(floats(4))]
        yield Close("NegativeLogLikelihoodLoss", inputs, {"reduction": reduction, "ignore_index": 1}, 13)
        yield Close("SoftmaxCrossEntropyLoss", inputs, {"reduction": reduction}, 13, outputs=2)


def signals(floats):
    for parts, inverse, onesided, length in itertools.product((1, 2), (0, 1), (0, 1), (None, 4, 9)):
        if onesided and parts != 1 + inverse:
            continue
        inputs = [floats(2, 6, 5, parts), length and np.int64(length)]
        attributes = {"inverse": inverse, "onesided": onesided}
        may_stay = bool(inverse and onesided and length)
        yield Close("DFT", inputs, attributes, 17, may_stay=may_stay)
        yield Close("DFT", [*inputs, np.int64(-2)], attributes, 20, may_stay=may_stay)
    for shape, onesided in (((2, 20), 1), ((2, 21, 1), 0), ((1, 8, 1), 1), ((1, 17, 2), 0)):
        yield Close("STFT", [floats(*shape), np.int64(3), None, np.int64(8)], {"onesided": onesided})
        if shape[-1] != 2:
            yield Close("STFT", [floats(*shape), np.int64(4), floats(6)], {"onesided": onesided})
    for name, size, periodic in itertools.product(("Hann", "Hamming", "Blackman"), (2, 9), (0, 1)):
        yield Close(f"{name}Window", [np.int32(size)], {"periodic": periodic})
    for mels, length in ((8, 16), (20, 400), (5, 63)):
        edges = [np.float32(20), np.float32(7600)]
        yield Close("MelWeightMatrix", [np.int64(mels), np.int64(length), np.int64(16000), *edges])


FAMILIES = [normalisations, recurrences, attentions, signals]


@pytest.mark.parametrize("family", FAMILIES)
def test_values_are_the_runtimes(onnxfold, floats, family):
    check(onnxfold, family(floats))


@pytest.mark.parametrize("family", FAMILIES)
def test_proven_shapes_are_the_runtimes(onnxfold, floats, family):
    check_shapes(onnxfold, family(floats))


def contrib_cases(floats):
    x, row, heads = floats(2, 3, 32), floats(32), {"num_heads": 4}
    for op in ("Gelu", "FastGelu", "QuickGelu"):
        yield Contrib(op, [x])
    yield Contrib("BiasGelu", [x, row])
    yield Contrib("SkipLayerNormalization", [x, x, row, row])
    yield Contrib("SkipSimplifiedLayerNormalization", [x, x, row])
    inputs = [np.zeros((2, 3), np.int32), None, floats(9, 32), floats(7, 32), None, row, row]
    yield Contrib("EmbedLayerNormalization", inputs, outputs=3)
    yield Contrib("RotaryEmbedding", [x, np.int64([0]), floats(9, 4), floats(9, 4)], heads)
    yield Contrib("Attention", [x, floats(32, 48), floats(48)], heads)
    yield Contrib("Attention", [x, floats(32, 40), floats(40)], heads | {"qkv_hidden_sizes": [8, 8, 24]})
    yield Contrib("Attention", [x, floats(32, 48), floats(48), None, floats(2, 2, 4, 5, 4)], heads, outputs=2)
    key, past = floats(2, 7, 32), floats(2, 4, 5, 8)
    yield Contrib("MultiHeadAttention", [x, key, floats(2, 7, 24)], heads)
    yield Contrib("MultiHeadAttention", [x, past, past], heads)
    yield Contrib("MultiHeadAttention", [x, key, key], heads, outputs=3)
    yield Contrib("MultiHeadAttention", [x, key, key, None, None, None, past, past], heads, outputs=3)
    cache = [floats(1, 2, 5, 8), floats(1, 2, 5, 8), np.int32([7]), np.int32(8)]
    for operands in ([x[:1], floats(1, 3, 16), floats(1, 3, 16)], [floats(1, 3, 64), None, None]):
        yield Contrib("GroupQueryAttention", operands + cache, heads | {"kv_num_heads": 2}, outputs=3)
    packed = {"K": 32, "N": 5, "bits": 4, "block_size": 16}
    yield Contrib("MatMulNBits", [x, np.zeros((5, 2, 8), np.uint8), floats(10)], packed)
    yield Contrib("FusedMatMul", [x, floats(4, 1, 3, 7)], {"transA": 1})
    yield Contrib("FusedGemm", [x[0], floats(5, 32)], {"transB": 1, "activation": "Relu"})
    yield Contrib("FusedConv", [x, floats(4, 3, 5)], {"activation": "Relu"})
    one, codes, zero = np.float32(1), np.zeros((32, 12), np.uint8), np.uint8(0)
    yield Contrib("DynamicQuantizeMatMul", [x, codes, one])
    yield Contrib("MatMulIntegerToFloat", [codes.T, codes, one, one])
    yield Contrib("QAttention", [codes.T[None], codes, floats(12), one, one], heads)
    yield Contrib("QLinearAdd", [codes[:, :1], one, zero, codes[0], one, zero, one, zero])


def test_contrib_shapes_are_the_runtimes(onnxfold, floats):
    for case in contrib_cases(floats):
        check_shapes(onnxfold, [case], dynamic_inputs=2)
