"""What is left in a model, and whether it still computes what the original does."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from subjects import Sample, Subject

Array = npt.NDArray[Any]
# The sizes that every open dim gets where a model comes without samples.
GUESSED_SIZES = (1, 2, 32)
RANDOM_OPS = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}


@dataclasses.dataclass
class Census:
    """Nodes but Constant, in subgraphs and functions too, and those that only shapes and constants feed."""

    nodes: int = 0
    shape_nodes: int = 0

    @staticmethod
    def of(path: Path) -> "Census":
        model = onnx.load(path, load_external_data=False)
        census = Census()
        census._add_graph(model.graph, set())
        for function in model.functions:
            census._add_nodes(function.node, set())
        return census

    def _add_graph(self, graph: onnx.GraphProto, outer: set[str]) -> None:
        self._add_nodes(graph.node, outer.union(tensor.name for tensor in graph.initializer))

    def _add_nodes(self, nodes: Iterable[onnx.NodeProto], data_free: set[str]) -> None:
        for node in nodes:
            subgraphs = [
                attribute.g for attribute in node.attribute if attribute.type == onnx.AttributeProto.GRAPH
            ]
            for subgraph in subgraphs:
                self._add_graph(subgraph, data_free)
            reads_data = any(name and name not in data_free for name in node.input)
            is_free = node.op_type in ("Shape", "Size") or not (
                reads_data or subgraphs or node.op_type in RANDOM_OPS
            )
            if is_free:
                data_free.update(node.output)
            if node.op_type != "Constant":
                self.nodes += 1
                self.shape_nodes += is_free


def _open_session(path: Path) -> Any:
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.log_severity_level = 4
    return onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])


def _guessed_samples(session: Any) -> list[Sample]:
    return [
        {
            x.name: {"shape": [dim if isinstance(dim, int) else size for dim in x.shape]}
            for x in session.get_inputs()
        }
        for size in GUESSED_SIZES
    ]


def _draw(random: np.random.Generator, recipe: dict[str, Any], dtype: np.dtype[Any]) -> Array:
    if "range" in recipe or not recipe.keys() & {"values", "fill"}:
        low, high = recipe.get("range", (-1, 1) if dtype.kind == "f" else (0, 2))
        return np.asarray(random.uniform(low, high, recipe["shape"])).astype(dtype)
    return np.resize(np.asarray(recipe.get("values", recipe.get("fill")), dtype), recipe["shape"])


class Reference:
    """The original's outputs in ONNX Runtime, on each sample that it accepts."""

    def __init__(self, subject: Subject) -> None:
        self._tolerance = subject.tolerance
        self._runs: list[tuple[dict[str, Array], list[Any]]] = []
        try:
            session = _open_session(subject.path)
        except Exception:  # ONNX Runtime's errors have no common base.
            return
        inputs = onnx.load(subject.path, load_external_data=False).graph.input
        codes = {x.name: x.type.tensor_type.elem_type for x in inputs}
        random = np.random.default_rng(0)
        for sample in subject.samples or _guessed_samples(session):
            try:
                feed = {
                    name: _draw(random, recipe, onnx.helper.tensor_dtype_to_np_dtype(codes[name]))
                    for name, recipe in sample.items()
                }
                self._runs.append((feed, session.run(None, feed)))
            except Exception:
                continue

    @property
    def feeds(self) -> list[dict[str, Array]]:
        return [feed for feed, _ in self._runs]

    @property
    def can_check(self) -> bool:
        return bool(self._runs)

    def fault(self, result: Path) -> str:
        """Why the result is no substitute for the original, or nothing."""
        if not self.can_check:
            return ""
        try:
            session = _open_session(result)
            agreements = [self._agree(wanted, session.run(None, feed)) for feed, wanted in self._runs]
        except Exception:
            return "does not run"
        return "" if all(agreements) else "wrong"

    def _agree(self, wanted: Any, got: Any) -> bool:
        if isinstance(wanted, list):
            return len(wanted) == len(got) and all(map(self._agree, wanted, got))
        if not isinstance(wanted, np.ndarray):
            return bool(wanted == got)
        if (wanted.shape, wanted.dtype) != (got.shape, got.dtype):
            return False
        if wanted.dtype.kind != "f":
            return bool(np.array_equal(wanted, got))
        finite = np.isfinite(wanted)
        if (
            not np.array_equal(wanted[~finite], got[~finite], equal_nan=True)
            or not np.isfinite(got[finite]).all()
        ):
            return False
        scale = max(float(np.abs(wanted[finite]).max(initial=0)), 1.0)
        return float(np.abs(wanted[finite] - got[finite]).max(initial=0)) <= self._tolerance * scale
