"""Convolutions, pools, resizing and sampling beside ONNX Runtime."""

import functools
import itertools

import numpy as np
import pytest
from differential import Case, check, check_shapes, fold_cases, sample

Close = functools.partial(Case, rtol=1e-4, atol=1e-4)
AUTO_PADS = ["VALID", "SAME_UPPER", "SAME_LOWER"]
COORDINATES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def floats(rng, *shape):
    return sample(rng, np.float32, shape)


def sizes(rng, least, most, count):
    return rng.integers(least, most + 1, count).tolist()


def random_window(rng, rank, dilated=True):
    """The attributes of a window, with pads that are smaller than its kernel."""
    kernel = sizes(rng, 1, 4, rank)
    window = {"kernel_shape": kernel, "strides": sizes(rng, 1, 3, rank)}
    if dilated and rng.random() < 0.4:
        window["dilations"] = sizes(rng, 1, 2, rank)
    if rng.random() < 0.3:
        return window | {"auto_pad": str(rng.choice(AUTO_PADS))}
    return window | {"pads": [int(rng.integers(extent)) for extent in kernel * 2]}


def convolutions(rng):
    for rank, group, opset, _ in itertools.product((1, 2, 3), (1, 2), (7, 22), range(6)):
        window = random_window(rng, rank) | {"group": group}
        image, kernel = sizes(rng, 3, 7, rank), window["kernel_shape"]
        x, bias = floats(rng, int(rng.choice([0, 1, 2, 2])), 2 * group, *image), floats(rng, 3 * group)
        yield Close(
            "Conv",
            [x, floats(rng, 3 * group, 2, *kernel), bias],
            window,
            opset,
            may_stay="auto_pad" in window,
        )
        extra = {"output_padding": [int(rng.integers(stride)) for stride in window["strides"]]}
        w = floats(rng, 2 * group, 3, *kernel)
        yield Close("ConvTranspose", [x, w, bias], window | extra, opset, may_stay="auto_pad" in window)
        wanted = {"output_shape": [extent * 2 for extent in image], "strides": [2] * rank, "group": group}
        yield Close("ConvTranspose", [x, w], wanted | {"auto_pad": window.get("auto_pad", "NOTSET")}, opset)


def quantised_convolutions(rng):
    for rank, _ in itertools.product((1, 2), range(8)):
        window = random_window(rng, rank, dilated=False)
        x = rng.integers(0, 256, (2, 2, *sizes(rng, 4, 7, rank)), np.uint8)
        w = rng.integers(0, 256, (3, 2, *window["kernel_shape"]), np.uint8)
        zero, bias = np.uint8(121), sample(rng, np.int32, 3) * 100
        yield Case("ConvInteger", [x, w, zero, np.uint8(7)], window, 10, may_stay="auto_pad" in window)
        scales = np.float32([0.01, 0.02, 0.005])
        inputs = [x, np.float32(0.1), zero, w, scales, np.full(3, zero), np.float32(0.2), zero, bias]
        yield Case("QLinearConv", inputs, window, 10, may_stay="auto_pad" in window)


def pools(rng):
    for rank, opset, _ in itertools.product((1, 2, 3), (8, 12, 22), range(10)):
        window = random_window(rng, rank, dilated=opset == 22)
        if opset > 8:
            window["ceil_mode"] = int(rng.integers(2))
        # There ONNX Runtime departs from the spec, whose own tests decide.
        if "dilations" in window and window.get("auto_pad", "").startswith("SAME"):
            del window["auto_pad"]
        x = floats(rng, 2, 2, *sizes(rng, 3, 9, rank))
        options = {"opset": opset, "may_stay": True}
        yield Case("MaxPool", [x], window | {"storage_order": int(rng.integers(2))}, outputs=2, **options)
        yield Close("AveragePool", [x], window | {"count_include_pad": int(rng.integers(2))}, **options)
        if opset != 12:
            yield Close("LpPool", [x], window | {"p": int(rng.integers(1, 4))}, **options)
    for op, shape in itertools.product(("Average", "Max", "Lp"), ((2, 3, 5), (1, 2, 3, 4), (0, 2, 3))):
        yield Close(f"Global{op}Pool", [floats(rng, *shape)])


def unfoldings(rng):
    for stride, pad, dilation in itertools.product((1, 2), (0, 1), (1, 2)):
        steps = [(extent + 2 * pad - dilation - 1) // stride + 1 for extent in (5, 6)]
        window = {"strides": [stride] * 2, "pads": [pad] * 4, "dilations": [dilation] * 2}
        yield Close(
            "Col2Im", [floats(rng, 2, 12, steps[0] * steps[1]), np.int64([5, 6]), np.int64([2, 2])], window
        )
        x, w = floats(rng, 2, 4, 5, 6), floats(rng, 2, 2, 2, 2)
        inputs = [x, w, floats(rng, 2, 16, *steps), floats(rng, 2), floats(rng, 2, 8, *steps)]
        yield Close("DeformConv", inputs, window | {"group": 2, "offset_group": 2}, 22)
    x, indices = floats(rng, 1, 2, 2, 2), rng.permutation(32)[:8].reshape(1, 2, 2, 2)
    for opset, shape in itertools.product((9, 22), ([], [np.int64([1, 2, 5, 5])])):
        yield Case("MaxUnpool", [x, indices, *shape], {"kernel_shape": [2, 2], "strides": [2, 2]}, opset)


def resizes(rng):
    for mode, coordinates, _ in itertools.product(("nearest", "linear", "cubic"), COORDINATES, range(10)):
        x = floats(rng, 1, 2, *sizes(rng, 2, 8, 2))
        attributes = {"mode": mode, "coordinate_transformation_mode": coordinates}
        if mode == "nearest":
            attributes["nearest_mode"] = str(
                rng.choice(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
            )
        elif rng.random() < 0.3:
            attributes["antialias"] = 1
        if mode == "cubic":
            attributes |= {"exclude_outside": int(rng.integers(2)), "cubic_coeff_a": -0.5}
        scales = np.float32([1, 1, *rng.choice([0.5, 0.6, 1, 1.5, 2, 3], 2)])
        yield Close("Resize", [x, None, scales], attributes, 19, may_stay=True)
        policy = {"keep_aspect_ratio_policy": str(rng.choice(["stretch", "not_larger", "not_smaller"]))}
        inputs = [x, None, None, np.int64(sizes(rng, 1, 9, 2))]
        yield Close("Resize", inputs, attributes | policy | {"axes": [3, 2]}, 19, may_stay=True)
    for mode, scale in itertools.product(("nearest", "linear"), (0.5, 0.7, 1.5, 2)):
        x, scales = floats(rng, 1, 2, 4, 6), np.float32([1, 1, scale, scale])
        yield Close("Resize", [x, scales], {"mode": mode}, 10)
        crop = {
            "mode": mode,
            "coordinate_transformation_mode": "tf_crop_and_resize",
            "extrapolation_value": 9.0,
        }
        region = np.float32([0, 0, 0.13, -0.21, 1, 1, scale, 0.83])
        yield Close("Resize", [x, region, np.float32([]), np.int64([1, 2, 3, 5])], crop, 11)
        if scale > 1:
            yield Close("Upsample", [x, scales], {"mode": mode}, 9)
            yield Close("Upsample", [x], {"mode": mode, "scales": scales.tolist()}, 7)
    yield Case("Resize", [sample(rng, np.int32, (2, 3), special=True), None, np.float32([2, 2])])
    yield Case("Resize", [floats(rng, 0, 3), None, np.float32([1, 2])])


def samplings(rng):
    modes = [(16, "bilinear", 2), (16, "bicubic", 2), (20, "nearest", 2), (22, "cubic", 2), (22, "linear", 3)]
    for (opset, mode, rank), padding, align in itertools.product(
        modes, ("zeros", "border", "reflection"), (0, 1)
    ):
        inputs = [floats(rng, 2, 2, *sizes(rng, 2, 5, rank)), floats(rng, 2, *[3] * rank, rank)]
        yield Close(
            "GridSample", inputs, {"mode": mode, "padding_mode": padding, "align_corners": align}, opset
        )
    for rank, align in itertools.product((2, 3), (0, 1)):
        inputs = [floats(rng, 2, rank, rank + 1), np.int64([2, 3, *sizes(rng, 2, 4, rank)])]
        yield Close("AffineGrid", inputs, {"align_corners": align})


def detections(rng):
    x = floats(rng, 2, 2, 7, 8)
    for opset, mode, ratio in itertools.product((10, 16), ("avg", "max"), (0, 1, 2)):
        boxes = np.sort(rng.uniform(-3, 19, (6, 2, 2)), axis=1).reshape(6, 4).astype(np.float32)
        items = rng.integers(0, 2, 6)
        bins = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
        yield Close("RoiAlign", [x, boxes, items], bins | {"mode": mode, "sampling_ratio": ratio}, opset)
        regions = np.column_stack([items, boxes]).astype(np.float32)
        yield Case("MaxRoiPool", [x, regions], {"pooled_shape": [2, 3], "spatial_scale": 0.5}, opset)
    for centred, limit, overlap in itertools.product((0, 1), (0, 3, 2**62), (0, 0.2, 1)):
        boxes, scores = np.abs(floats(rng, 2, 12, 4)), np.round(floats(rng, 2, 3, 12))
        inputs = [boxes, scores, np.int64([limit]), np.float32([overlap]), np.float32([0])]
        yield Case("NonMaxSuppression", inputs[: int(rng.integers(4, 6))], {"center_point_box": centred}, 11)


FAMILIES = [convolutions, quantised_convolutions, pools, unfoldings, resizes, samplings, detections]


@pytest.mark.parametrize("family", FAMILIES)
def test_values_are_the_runtimes(onnxfold, rng, family):
    check(onnxfold, family(rng))


@pytest.mark.parametrize("family", FAMILIES)
def test_proven_shapes_are_the_runtimes(onnxfold, rng, family):
    check_shapes(onnxfold, family(rng))


def test_folds_that_would_take_too_long_or_too_much_memory_are_declined(onnxfold, rng):
    x = floats(rng, 1, 1, 2, 2)
    cases = [
        Case("Resize", [x, None, np.float32([1, 1, 1e6, 1e6])]),
        Case("Conv", [x, x], {"pads": [10**6] * 4}),
        Case("MaxPool", [x], {"kernel_shape": [10**6] * 2, "pads": [10**6 // 2] * 4}),
        Case("AveragePool", [x], {"kernel_shape": [2**30, 1], "auto_pad": "SAME_UPPER", "strides": [2, 2]}),
        Case("ConvTranspose", [x, x], {"strides": [2**62] * 2}),
        Case("RoiAlign", [x, np.float32([[0, 0, 1, 1]]), np.int64([0])], {"sampling_ratio": 10**9}),
    ]
    assert fold_cases(onnxfold, cases) == [None] * len(cases)
