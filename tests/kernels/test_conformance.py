"""ONNX's own operator tests, with their inputs made constants, must fold to the published outputs."""

import collections
import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from differential import FOLD_EVERYTHING, constant_outputs, fold
from onnx import compose, helper, numpy_helper

MANUAL = Path(__file__).parents[2] / "docs" / "ops.md"

# docs/ops.md has the reason for each.
MUST_STAY = re.compile(
    r"test_(adagrad|adam|momentum|nesterov_momentum|bernoulli|image_decoder)(_.*)?"
    r"|test_training_dropout(?!_zero_ratio$).*"
    r"|test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
)
# These cast numbers that the target type cannot hold, for which the spec defines no result.
UNDEFINED = re.compile(r"test_cast(like)?_FLOAT(16)?_to_U?INT[24](_expanded)?")
# These publish outputs that their graphs do not compute: what the rounding in Log(ReduceSum(Exp(x)))
# loses, or the noise of one FFT in float where the transform is zero. Each gets room for that alone.
LEAST_ATOL = {
    r"test_logsoftmax_small_log_probability_float16_.*_expanded.*": 1e-4,
    r"test_logsoftmax_small_log_probability_float32_.*_expanded.*": 4e-8,
    r"test_logsoftmax_small_log_probability_float64_.*_expanded.*": 1e-17,
    r"test_dft_inverse(_opset19)?": 2e-7,
}
# The published outputs of narrow floats are rounded after each step of a function's body.
LEAST_RTOL = {"float16": 2**-9, "bfloat16": 2**-6}


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def is_on_tensors(test):
    graph = test.model.graph
    return all(value.type.HasField("tensor_type") for value in [*graph.input, *graph.output])


def joined_model(tests):
    """One model of all the tests, which share their opsets, with each one's names under its own prefix."""
    joined = helper.make_graph([], "conformance", [], [])
    for test in tests:
        graph = compose.add_prefix_graph(test.model.graph, f"{test.name}/")
        for value, data in zip(graph.input, test.data_sets[0][0], strict=True):
            graph.initializer.append(numpy_helper.from_array(as_array(data), value.name))
        for field in ("node", "initializer", "output"):
            getattr(joined, field).extend(getattr(graph, field))
    return helper.make_model(joined, opset_imports=tests[0].model.opset_import)


def agrees(test, got, wanted):
    if got.shape != wanted.shape:
        return False
    if wanted.dtype.kind in "OUS":
        return got.astype(str).tolist() == wanted.astype(str).tolist()
    if got.dtype != wanted.dtype or wanted.dtype.kind in "biu":
        return got.dtype == wanted.dtype and np.array_equal(got, wanted)
    rtol = max(test.rtol, LEAST_RTOL.get(wanted.dtype.name, 0))
    atol = max([test.atol, *(least for name, least in LEAST_ATOL.items() if re.fullmatch(name, test.name))])
    return np.allclose(got.astype(complex), wanted.astype(complex), rtol, atol, equal_nan=True)


@pytest.fixture(scope="module")
def verdicts(onnxfold):
    """The names of the tests that are "right", "wrong" or "left"."""
    with warnings.catch_warnings(action="ignore"):
        from onnx.backend.test.case.node import collect_testcases

        tests = [t for t in collect_testcases(None) if is_on_tensors(t) and not UNDEFINED.fullmatch(t.name)]
    by_opsets = collections.defaultdict(list)
    for test in tests:
        by_opsets[frozenset((o.domain, o.version) for o in test.model.opset_import)].append(test)
    names = {"right": set(), "wrong": set(), "left": set()}
    for group in by_opsets.values():
        values = constant_outputs(fold(onnxfold, joined_model(group), FOLD_EVERYTHING))
        for test in group:
            outputs = [values.get(f"{test.name}/{output.name}") for output in test.model.graph.output]
            pairs = zip(outputs, map(as_array, test.data_sets[0][1]), strict=True)
            if not all(got is None or agrees(test, got, wanted) for got, wanted in pairs):
                names["wrong"].add(test.name)
            else:
                names["left" if any(got is None for got in outputs) else "right"].add(test.name)
    return names


def test_no_fold_differs_from_the_published_output(verdicts):
    assert sorted(verdicts["wrong"]) == []
    assert len(verdicts["right"]) > 2000


def test_only_the_documented_tests_are_left(verdicts):
    must_stay = {name for names in verdicts.values() for name in names if MUST_STAY.fullmatch(name)}
    assert sorted(verdicts["left"] ^ must_stay) == []


def test_the_manual_names_every_op_of_onnx():
    words = set(re.findall(r"\w+", MANUAL.read_text()))
    assert sorted({schema.name for schema in onnx.defs.get_all_schemas()} - words) == []
