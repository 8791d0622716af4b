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
from .inputs import describe_inputs, dim_names, make_feed
from .request import NothingToCompare, Request
from .runtime import Feed, Model, RuntimeRefusal, Session
from .sizes import Profile, SizePlanner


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


def given_trials(request: Request, original: Model, session: Session) -> Iterator[Trial]:
    names = [value.name for value in original.graph.input]
    for number, inputs in enumerate(request.inputs, 1):
        label = f"given inputs {number}" if isinstance(inputs, Mapping) else str(inputs)
        feed = _load(inputs)
        if unknown := feed.keys() - set(names):
            raise InputError(f"{label}: the model has no input '{min(unknown)}', only {', '.join(names)}")
        try:
            outputs = session.run(feed)
        except RuntimeRefusal as refusal:
            raise InputError(f"{label}: the original model fails on them: {refusal}") from refusal
        yield Trial(label, feed, outputs)


class GeneratedTrials:
    def __init__(self, request: Request, original: Model, result: Model, session: Session) -> None:
        # The result's inputs have the dims that the user pinned.
        self._inputs = describe_inputs(original.graph, result.graph, request.shapes, request.distinct_dims)
        names = dim_names(original.graph, self._inputs)
        self._planner = SizePlanner(self._inputs, Constraints(names, request.dims, request.assumptions))
        self._least_runs = request.runs
        self._session = session
        self._is_random = original.has_random_ops()
        self._rng = np.random.default_rng(0)
        self._ways = [(recipe, cautious) for recipe in self._planner.recipes() for cautious in (False, True)]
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
            feed = make_feed(self._inputs, sizes, self._rng, cautious)
            try:
                outputs = self._session.run(feed)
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
            outputs = self._session.run(feed)
            return outputs if identical(outputs, self._session.run(feed)) else None
        except RuntimeRefusal:
            return None

    def _without_noise(self, trial: Trial) -> Trial:
        """Many models scale their noise by an input. Zeroes as few such elements as make the outputs repeat."""
        knobs = [each.name for each in self._inputs if each.is_knob]
        if not knobs or self._repeatable_outputs(trial.feed):
            return trial
        feed = {**trial.feed, **{name: np.zeros_like(trial.feed[name]) for name in knobs}}
        if not (outputs := self._repeatable_outputs(feed)):
            return trial
        for name in knobs:
            for index in np.ndindex(feed[name].shape):
                feed[name][index] = trial.feed[name][index]
                if restored := self._repeatable_outputs(feed):
                    outputs = restored
                else:
                    feed[name][index] = 0
        zeroed = [f"{name}[{i}]=0" for name in knobs for i in np.flatnonzero(feed[name] == 0)]
        return Trial(" ".join([trial.label, *zeroed]), feed, outputs)
