"""Simplifies one model, and holds the result to all that is promised of it."""

import faulthandler
import functools
import json
import resource
import shlex
import signal
import subprocess
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from audit import open_session
from cases.test_cases import CASES, count_ops, is_valid, make_feeds, read_expectations
from onnx import helper
from onnx.reference import ReferenceEvaluator
from variations import graphs_of

# Any other flag changes the interface, or states something that a varied model need not keep to.
NEUTRAL_FLAGS = {
    "--exact",
    "--opset",
    "--no-reshape-zero",
    "--inline-functions",
    "--fold-dequantize",
    "--fold-quantize",
    "--avoid-op",
    "--target",
    "--skip",
    "--max-growth",
    "--fuse-attention",
}
LAYERS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
SPECIAL_VALUES = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan]
MOST_GROWTH = 1 << 21
MOST_MEMORY = 4 << 30
MOST_SECONDS = 20


@dataclass
class Subject:
    model: onnx.ModelProto
    flags: list
    expected: dict  # A case's leading comments.
    same_numbers: bool = False  # No rule may round differently, though a zero may change its sign.
    lowered: bool = False  # A lowering that was asked for may round differently, also with --exact.
    quantized: bool = False
    kept: list = field(default_factory=list)
    avoided: list = field(default_factory=list)


def load_case(name):
    """None if the case cannot be varied."""
    text = (CASES[0].parent / f"{name}.onnxtxt").read_text()
    expected = read_expectations(text)
    flags = shlex.split(expected.get("flags", ""))
    if (
        expected.get("run") == "no"
        or {flag.partition("=")[0] for flag in flags if flag[:2] == "--"} - NEUTRAL_FLAGS
    ):
        return None
    model = onnx.parser.parse_model(text)
    return None if name.startswith("random__") else Subject(model, flags, expected)


def start_worker():
    faulthandler.disable()
    # A varied shape operand may ask for all of the machine's memory.
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


@functools.cache
def worker():
    return ProcessPoolExecutor(1, initializer=start_worker)


def runs_in_worker(subject):
    """ONNX Runtime may crash on a model that is out of order, and a varied Loop may never end."""
    try:
        return worker().submit(runs_of, subject).result()
    except BrokenProcessPool:
        worker.cache_clear()
        return []


def runs_of(subject):
    signal.alarm(MOST_SECONDS)
    try:
        return successful_runs(subject.model, feeds_for(subject))
    except Exception:
        return []
    finally:
        signal.alarm(0)


def feeds_for(subject):
    feeds = list(make_feeds(subject.model, subject.expected))
    for size in ("0", "1"):
        names = {
            dim.dim_param for value in subject.model.graph.input for dim in value.type.tensor_type.shape.dim
        }
        sizes = " ".join(f"{name}={size}" for name in names - {""})
        feeds += [next(make_feeds(subject.model, subject.expected | {"dims": sizes}))] if sizes else []
    if "--exact" in subject.flags:
        feeds += [with_special_values(feed) for feed in feeds[1:3]]
    # With no step to take, ONNX Runtime's recurrent ops crash, or leave their results unwritten.
    if has_op(subject.model, "LSTM", "GRU", "RNN"):
        return [feed for feed in feeds if all(x.size for x in feed.values())]
    return feeds


def with_floats_changed(feed, change):
    return {name: np.array(change(x), x.dtype) if x.dtype.kind == "f" else x for name, x in feed.items()}


def with_special_values(feed):
    rng = np.random.default_rng(3)
    return with_floats_changed(
        feed, lambda x: np.where(rng.random(x.shape) < 0.4, rng.choice(SPECIAL_VALUES, x.shape), x)
    )


def jittered(feed, seed):
    rng = np.random.default_rng(seed)
    return with_floats_changed(
        feed, lambda x: x * (1 + 4 * np.finfo(x.dtype).eps * rng.choice([-1, 1], x.shape))
    )


def successful_runs(model, feeds):
    session, runs = open_session(model), []
    for feed in feeds:
        try:
            runs.append((feed, session.run(None, feed)))
        except Exception:
            continue
    return runs


def prepare(subject):
    """Declares the outputs anew, and returns the runs on which the model succeeds."""
    graph = subject.model.graph
    del graph.value_info[:]
    for value in graph.output:
        value.ClearField("type")
    for subgraph in list(graphs_of(graph))[1:]:
        for dim in (
            dim for value in (*subgraph.input, *subgraph.output) for dim in value.type.tensor_type.shape.dim
        ):
            dim.Clear()
    if any(not value.type.HasField("tensor_type") for value in graph.input):
        return []
    runs = runs_in_worker(subject)
    for i, value in enumerate(graph.output):
        ranks = {outputs[i].ndim if isinstance(outputs[i], np.ndarray) else None for _, outputs in runs}
        if len(ranks) != 1 or None in ranks:
            return []
        code = helper.np_dtype_to_tensor_dtype(runs[0][1][i].dtype)
        value.type.CopyFrom(helper.make_tensor_type_proto(code, [None] * ranks.pop()))
    return runs if is_valid(subject.model) else []


def has_op(model, *ops):
    return not count_ops(model).keys().isdisjoint(ops)


def has_halves(model):
    """ONNX Runtime computes these in float, and rounds only where a chain of such nodes ends."""
    tensors = [tensor.data_type for tensor in model.graph.initializer]
    values = [value.type.tensor_type.elem_type for value in (*model.graph.input, *model.graph.output)]
    casts = [each.i for node in model.graph.node for each in node.attribute if each.name == "to"]
    return onnx.TensorProto.FLOAT16 in (*tensors, *values, *casts)


def bits(x):
    return np.where(np.isnan(x), np.nan, x).astype(x.dtype).view(f"u{x.itemsize}")


@np.errstate(all="ignore")
def assert_agree(subject, feed, index, want, got):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    halves = has_halves(subject.model)
    exact = "--exact" in subject.flags and not subject.lowered
    # ONNX Runtime's Where drops the sign of a zero from one of its operands.
    # So may the older form of an op, such as that of Round.
    drops_signs = has_op(subject.model, "Where") or "--opset" in subject.flags
    same_numbers = subject.same_numbers or (exact and drops_signs)
    if want.dtype.kind != "f" or (same_numbers and not halves):
        np.testing.assert_array_equal(got, want)
    elif exact and not halves:
        np.testing.assert_array_equal(bits(got), bits(want), f"{got} for {want}")
    else:
        finite = np.isfinite(want)
        want, got = want[finite].astype(float), got[finite].astype(float)
        # The spec's own formulas add to 1, as that of Softplus does, and so lose the last bits of a small result.
        least = 0.1 if subject.lowered else 1e-3
        scale = np.abs(want) + (np.median(np.abs(want)) if want.size else 0) + least
        allowed = (5e-3 if halves else 2e-5) * scale
        if np.all(np.abs(got - want) <= allowed):
            return
        # A model that magnifies the last bits of its inputs also magnifies those of its inner values.
        for _, outputs in successful_runs(subject.model, [jittered(feed, seed) for seed in range(12)]):
            noise = np.abs(outputs[index][finite] - want)
            allowed += 4 * np.where(np.isfinite(noise), noise, np.inf)
        assert np.all((np.abs(got - want) <= allowed) | np.isinf(allowed)), f"{got} for {want}"


def integer_layers(model):
    """Those that a runtime can run in integers, as their operands come from a DequantizeLinear."""
    restored = {node.output[0] for node in model.graph.node if node.op_type == "DequantizeLinear"}
    return {
        node.op_type
        for node in model.graph.node
        if node.op_type in LAYERS and set(node.input[:2]) <= restored
    }


def kept_nodes(subject, model):
    def meaning(attribute):
        """A tensor may be written in another of its encodings."""
        if not attribute.HasField("t"):
            return attribute
        return attribute.name, onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(attribute.t))

    return [
        (node.op_type, [meaning(attribute) for attribute in node.attribute])
        for node in model.graph.node
        if set(node.output) & set(subject.kept)
    ]


@np.errstate(all="ignore")
def reference_outputs(model, feed):
    return ReferenceEvaluator(model).run(None, feed)


def reference_error(model, feed):
    try:
        reference_outputs(model, feed)
    except Exception as error:
        return str(error) or "failed"
    return ""


def is_repeatable(model, feed, outputs):
    """A Dropout in training mode is not."""
    return all(
        np.array_equal(first, again, equal_nan=first.dtype.kind == "f")
        for _, repeated in successful_runs(model, [feed] * 8)
        for first, again in zip(outputs, repeated, strict=True)
    )


def assert_equivalent(subject, result, runs, report):
    onnx.checker.check_model(result, full_check=True)
    session = open_session(result)
    for feed, outputs in runs:
        # What a conversion or a fusion has to assume is that no tensor is empty.
        if report.get("assumptions") and any(x.size == 0 for x in feed.values()):
            continue
        for index, (want, got) in enumerate(zip(outputs, session.run(None, feed), strict=True)):
            assert_agree(subject, feed, index, want, got)


def run_trial(command, subject, folder):
    """The run's report, or None if the model is invalid or never succeeds."""
    if not (runs := prepare(subject)):
        return None
    source, target, report = (Path(folder) / name for name in ("source.onnx", "result.onnx", "report.json"))
    onnx.save(subject.model, source)
    flags = [
        *subject.flags,
        *(f"--keep={name}" for name in subject.kept),
        *(f"--avoid-op={op}" for op in subject.avoided),
    ]
    done = subprocess.run(
        [*command, *flags, f"--report={report}", source, target], capture_output=True, text=True, timeout=120
    )
    # A varied model may have what these flags cannot convert, or lack what they need.
    if done.returncode in (1, 2) and {"--opset", "--avoid-op", "--target", "--fuse-attention"} & {
        f.partition("=")[0] for f in subject.flags
    }:
        assert "internal" not in done.stderr, done.stderr
        return None
    assert done.returncode == 0, done.stderr
    assert "limit of work" not in done.stderr
    result, log = onnx.load(target), json.loads(report.read_text())

    subject.lowered = any(rule["name"] == "lower-formula" for rule in log.get("rules", []))
    assert target.stat().st_size <= source.stat().st_size + int(
        subject.expected.get("max-bytes", MOST_GROWTH)
    )
    assert kept_nodes(subject, result) == kept_nodes(subject, subject.model), "a kept node changed"
    assert not has_op(result, *subject.avoided), "a rule made an op that is to be avoided"
    if subject.quantized:
        assert integer_layers(result) >= integer_layers(subject.model), "a quantised layer went"

    try:
        assert_equivalent(subject, result, runs, log)
    except Exception:
        # ONNX Runtime lets some faulty operands by, such as a Concat's of the wrong shape, and gives garbage.
        errors = [reference_error(subject.model, feed) for feed, _ in runs]
        within_spec = [run for run, error in zip(runs, errors, strict=True) if not error]
        if not within_spec and (
            log.get("diagnostics") or all("concatenation axis" in each for each in errors)
        ):
            return None
        repeatable = [run for run in within_spec or runs if is_repeatable(subject.model, *run)]
        try:
            assert_equivalent(subject, result, repeatable, log)
        except AssertionError:
            # ONNX Runtime skips some roundings to float16, so there the spec decides.
            if not within_spec or not has_halves(subject.model):
                raise
            by_spec = [(feed, reference_outputs(subject.model, feed)) for feed, _ in repeatable]
            assert_equivalent(subject, result, by_spec, log)
    return log
