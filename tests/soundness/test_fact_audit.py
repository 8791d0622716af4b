"""Audits the facts of real models: the example, and those in the folders of ONNXFOLD_TEST_MODELS.

Beside each such model lies a .json file whose "runs" map each input to its "shape", and to one of "values",
"fill" and "range" unless it takes normal floats.
"""

import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from audit import Facts, open_session

FOLDERS = [Path(folder) for folder in os.environ.get("ONNXFOLD_TEST_MODELS", "").split(os.pathsep) if folder]
EXAMPLE = Path(__file__).parents[2] / "examples" / "bert.onnx"


def make_input(rng, value, recipe):
    shape = recipe["shape"]
    if "values" in recipe or "fill" in recipe:
        elements = np.resize(recipe.get("values", recipe.get("fill")), shape)
    else:
        elements = rng.uniform(*recipe["range"], shape) if "range" in recipe else rng.normal(size=shape)
    return np.array(elements).astype(onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type))


def audit(facts, model, runs):
    exposed, rng, counts = facts.expose(model), np.random.default_rng(0), Counter()
    session, names = open_session(exposed), [value.name for value in exposed.graph.output]
    for run in runs:
        feed = {v.name: make_input(rng, v, run[v.name]) for v in model.graph.input if v.name in run}
        counts += facts.check(feed | dict(zip(names, session.run(None, feed), strict=True)))
    return counts


def example_runs(model):
    shapes = [[1, 1], [3, 3], [2, 7]]
    return [{value.name: {"shape": shape, "fill": 1} for value in model.graph.input} for shape in shapes]


def test_the_example(onnxfold):
    model = onnx.load(EXAMPLE)
    counts = audit(Facts(onnxfold, EXAMPLE), model, example_runs(model))
    assert counts["expressions"] > 1000
    assert not counts["unchecked"]


def test_the_audit_sees_a_wrong_fact(onnxfold):
    model, facts = onnx.load(EXAMPLE), Facts(onnxfold, EXAMPLE)
    dims = facts.values[model.graph.output[0].name]["dims"]
    dims[0], dims[1] = dims[1], dims[0]
    with pytest.raises(AssertionError, match="dim 0 of"):
        audit(facts, model, example_runs(model))


if FOLDERS:

    @pytest.mark.parametrize(
        "path", [p for f in FOLDERS for p in sorted(f.glob("*.onnx"))], ids=lambda p: p.stem
    )
    def test_a_listed_model(onnxfold, path):
        runs = json.loads(path.with_suffix(".json").read_text())["runs"]
        counts = audit(Facts(onnxfold, path), onnx.load(path), runs)
        print(path.stem, dict(counts))
        assert counts["unchecked"] <= counts.total() / 100
