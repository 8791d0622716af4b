"""Runs of the original that succeed, on the user's inputs or on generated ones."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._options import Inputs
from ..errors import InputError
from .constraints import Constraints
from .difference import identical
from .feeding import Feeder
from .inputs import describe_inputs, dim_names, make_feed, within_ranges
from .pairing import Pair
from .request import NothingToCompare, Request
from .runtime import Feed, Runner, RuntimeRefusal
from .sizes import Profile, SizePlanner

# Noise that is rounded afterwards, such as a duration's, often gives the same result twice.
_REPEATS = 6
# An input's name, and a position in it.
_Element = tuple[str, int]


@dataclass(frozen=True)
class Trial:
    label: str
    feed: Feed
    outputs: dict[str, Any]


def _load(inputs: Inputs) -> Feed:
    if isinstance(inputs, Mapping):
        return {
            name: value if isinstance(value, list) else np.asarray(value) for name, value in inputs.items()
        }
    try:
        with np.load(inputs, allow_pickle=False) as archive:
            return dict(archive)
    except (EOFError, OSError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {inputs} as an .npz file of arrays by name: {error}") from error


def given_trials(request: Request, pair: Pair, session: Runner) -> Iterator[Trial]:
    names = [value.name for value in pair.original.graph.input]
    for number, inputs in enumerate(request.inputs, 1):
        label = f"given inputs {number}" if isinstance(inputs, Mapping) else str(inputs)
        feed = _load(inputs)
        if feed.keys() - set(names):
            feed = {pair.old_names.get(name, name): value for name, value in feed.items()}
        if unknown := feed.keys() - set(names):
            raise InputError(f"{label}: the model has no input '{min(unknown)}', only {', '.join(names)}")
        try:
            outputs = session(feed)
        except RuntimeRefusal as refusal:
            raise InputError(f"{label}: the original model fails on them: {refusal}") from refusal
        yield Trial(label, feed, outputs)


class GeneratedTrials:
    def __init__(self, request: Request, pair: Pair, session: Runner) -> None:
        self._feeder = Feeder(request.feeding)
        shapes = [*request.shapes, *self._feeder.shapes()]
        self._inputs = describe_inputs(pair.original.graph, pair.inputs, shapes, request.distinct_dims)
        names = dim_names(pair.original.graph, self._inputs)
        if request.batch:
            # The original's first axis was 1, whatever it was called.
            names = {
                name: [1 if dim == request.batch else dim for dim in dims] for name, dims in names.items()
            }
            names[""] = [request.batch, *names.get("", ())]
        self._planner = SizePlanner(self._inputs, Constraints(names, request.dims, request.assumptions))
        self._ranges = request.ranges
        self._least_runs = request.runs
        self._session = session
        self._is_random = pair.original.has_random_ops()
        self._rng = np.random.default_rng(0)
        self._ways = [(recipe, cautious) for recipe in self._planner.recipes() for cautious in (False, True)]
        # Kept for the later trials, where small sizes may hide the noise.
        self._noise_scales: list[_Element] = []
        self._found = False
        self._first_refusal = ""

    def run(self, progress: Callable[[int, int], None]) -> Iterator[Trial]:
        profiles = self._planner.profiles(self._least_runs)
        for done, profile in enumerate(profiles):
            progress(done, len(profiles))
            if trial := self._search(profile):
                yield self._without_noise(trial) if self._is_random else trial
        if not self._found:
            cause = self._first_refusal or "no small sizes meet the assumptions"
            raise NothingToCompare(
                f"the original accepts none of the generated inputs; give some with --verify-inputs or"
                f" --verify-shape ({cause})"
            )

    def _search(self, profile: Profile) -> Trial | None:
        tried = set()
        for index, (recipe, cautious) in enumerate(self._ways):
            sizes = self._planner.sizes(profile, recipe)
            if sizes is None:
                continue
            label = " ".join(f"{dim}={size}" for dim, size in sizes.items()) or "static shapes"
            if (label, cautious) in tried:
                continue
            tried.add((label, cautious))
            generated = make_feed(self._inputs, sizes, self._rng, cautious)
            feed = self._feeder.change(within_ranges(generated, self._ranges, self._rng))
            try:
                outputs = self._session(feed)
            except RuntimeRefusal as refusal:
                self._first_refusal = self._first_refusal or f"at {label}: {refusal}"
                continue
            if not self._found:
                # What suits the first profile, whose dims all differ, most likely suits the rest.
                self._ways.insert(0, self._ways.pop(index))
                self._found = True
            return Trial(label, feed, outputs)
        return None

    def _repeatable_outputs(self, feed: Feed) -> dict[str, Any] | None:
        try:
            outputs = self._session(feed)
            repeats = all(identical(outputs, self._session(feed)) for _ in range(_REPEATS))
        except RuntimeRefusal:
            return None
        return outputs if repeats else None

    def _without_noise(self, trial: Trial) -> Trial:
        """Many models scale their noise by an input. Zeroes as few such elements as make the outputs repeat."""
        knobs = [
            (each.name, index)
            for each in self._inputs
            if each.is_knob
            for index in range(trial.feed[each.name].size)
        ]

        def zeroed(elements: list[_Element]) -> Trial | None:
            feed = {**trial.feed, **{name: trial.feed[name].copy() for name, _ in elements}}
            for name, index in elements:
                feed[name].flat[index] = 0
            outputs = self._repeatable_outputs(feed)
            label = " ".join([trial.label, *(f"{name}[{index}]=0" for name, index in elements)])
            return Trial(label, feed, outputs) if outputs else None

        if not knobs:
            return trial
        if quiet := zeroed(self._noise_scales):
            return quiet
        if not (quiet := zeroed(knobs)):
            return trial
        needed = knobs
        for knob in knobs:
            rest = [other for other in needed if other != knob]
            if knob not in self._noise_scales and (restored := zeroed(rest)):
                quiet, needed = restored, rest
        self._noise_scales = needed
        return quiet
