"""Runs the result on each input that the original accepts, and judges the outputs."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import onnx

from ..report import ComparedOutput, Outcome, Verification
from .blame import blame
from .difference import Difference, Tolerance, identical, is_all_nan, measure, worst
from .pairing import Pair
from .request import NothingToCompare, Request
from .runtime import Model, Runner, RuntimeRefusal
from .trials import GeneratedTrials, Trial, given_trials

# How often the original is run again before a mismatch is not put down to chance.
_REPEATS_ON_MISMATCH = 16


def _tolerance(request: Request, original: Model) -> Tolerance:
    graph = original.graph
    types = {tensor.data_type for tensor in graph.initializer}
    types |= {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
    rtol = 1e-2 if onnx.TensorProto.FLOAT16 in types else 1e-3
    return Tolerance(
        rtol if request.rtol is None else request.rtol, 1e-5 if request.atol is None else request.atol
    )


class Comparison:
    def __init__(self, request: Request, progress: Callable[[int, int], None]) -> None:
        self._request = request
        self._progress = progress
        self._pair = Pair(request)
        self._original = self._pair.original
        self._names = self._pair.output_names
        self._tolerance = _tolerance(request, self._original)
        self._is_random = self._original.has_random_ops()
        self._runs: list[str] = []
        self._differences: dict[str, list[Difference]] = defaultdict(list)
        self._random_outputs: set[str] = set()

    def run(self) -> Verification:
        try:
            before = self._pair.open_original(self._names)
        except RuntimeRefusal as refusal:
            raise NothingToCompare(f"ONNX Runtime cannot load the original: {refusal}") from refusal
        try:
            after = self._pair.open_result(self._names)
        except RuntimeRefusal as refusal:
            return self._load_failure(refusal)
        if self._request.inputs:
            trials = given_trials(self._request, self._pair, before)
        else:
            trials = GeneratedTrials(self._request, self._pair, before).run(self._progress)
        for trial in trials:
            if failure := self._compare(trial, before, after):
                return failure
        return self._conclusion()

    def _load_failure(self, refusal: RuntimeRefusal) -> Verification:
        def opsets(model: Model) -> set[int]:
            return {entry.version for entry in model.proto.opset_import if entry.domain in ("", "ai.onnx")}

        if opsets(self._pair.result) - opsets(self._original) and "under development" in str(refusal):
            raise NothingToCompare(f"this ONNX Runtime is too old for the new opset: {refusal}")
        return self._summary("FAILED", f"ONNX Runtime loads the original, but not the result: {refusal}")

    def _compare(self, trial: Trial, before: Runner, after: Runner) -> Verification | None:
        self._runs.append(trial.label)
        try:
            found = after(trial.feed)
        except RuntimeRefusal as refusal:
            return self._failure(
                trial, self._names[0], f"the original runs, but the result fails ({refusal})"
            )
        differences = {
            name: measure(trial.outputs[name], found[name], self._tolerance) for name in self._names
        }

        def faulty() -> list[str]:
            return [
                name for name in self._names if differences[name].fault and name not in self._random_outputs
            ]

        for _ in range(_REPEATS_ON_MISMATCH if self._is_random else 0):
            again = before(trial.feed)
            self._random_outputs |= {
                name for name in again if not identical(trial.outputs[name], again[name])
            }
            if not faulty():
                break
        for name, difference in differences.items():
            if difference.fault or not is_all_nan(found[name]):
                self._differences[name].append(difference)
        if names := faulty():
            return self._failure(trial, names[0], f"the output '{names[0]}' {differences[names[0]].fault}")
        return None

    def _failure(self, trial: Trial, output: str, fault: str) -> Verification:
        first = blame(self._pair, trial.feed, output, self._tolerance, self._request.touched)
        cause = f"which the rule {first.rule} touched" if first.rule else "which no rule touched"
        detail = f"at {trial.label}, {fault}; the first value to differ is '{first.value}', {cause}"
        return replace(self._summary("FAILED", detail), first_difference=first)

    def _compared(self) -> list[str]:
        return [name for name in self._names if self._differences[name] and name not in self._random_outputs]

    def _conclusion(self) -> Verification:
        compared = self._compared()
        reasons = ", ".join(
            f"'{name}' is {'random' if name in self._random_outputs else 'NaN throughout'}"
            for name in self._names
            if name not in compared
        )
        if not compared:
            return self._summary("NOT_COMPARED", reasons or "the model has no outputs")
        return self._summary("PASSED", f"some outputs were not compared: {reasons}" if reasons else "")

    def _summary(self, outcome: Outcome, detail: str) -> Verification:
        totals = {name: worst(self._differences[name]) for name in self._compared()}
        outputs = (
            ComparedOutput(name, total.absolute, total.relative, not total.fault)
            for name, total in totals.items()
        )
        return Verification(
            outcome, detail, self._tolerance.rtol, self._tolerance.atol, tuple(self._runs), tuple(outputs)
        )
