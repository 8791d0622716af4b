"""A model's structure, and sessions of ONNX Runtime on it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnx  # noqa: E402
import onnxruntime  # noqa: E402

from .._options import StrPath  # noqa: E402

Feed = Mapping[str, Any]
# A session. It raises RuntimeRefusal.
Runner = Callable[[Feed], dict[str, Any]]

_TEXT_FORMATS = {
    **dict.fromkeys((".onnxtxt", ".onnxtext"), "onnxtxt"),
    **dict.fromkeys((".textproto", ".txtpb", ".prototxt", ".pbtxt"), "textproto"),
    **dict.fromkeys((".json", ".onnxjson"), "json"),
}


class RuntimeRefusal(Exception):
    """ONNX Runtime did not load a model, or did not run it."""

    def __init__(self, error: Exception) -> None:
        super().__init__(" ".join(str(error).split())[:400])


def walk(body: onnx.GraphProto | onnx.FunctionProto) -> Iterator[onnx.NodeProto]:
    """The nodes of a graph and of its subgraphs."""
    for node in body.node:
        yield node
        for graph in subgraphs(node):
            yield from walk(graph)


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


class Model:
    def __init__(
        self, source: Path | bytes, data_folder: Path | None, libraries: Sequence[StrPath] = ()
    ) -> None:
        self._libraries = libraries
        self._source: Path | bytes | None = source
        self._data_folder = data_folder
        if isinstance(source, bytes):
            self.proto = onnx.load_model_from_string(source)
        else:
            form = _TEXT_FORMATS.get(source.suffix.lower(), "protobuf")
            self.proto = onnx.load(source, format=form, load_external_data=False)
            self._data_folder = source.parent
            # ONNX Runtime reads only the binary form.
            self._source = source if form == "protobuf" else None
        self.graph = self.proto.graph
        self.output_names = [value.name for value in self.graph.output]

    def has_random_ops(self) -> bool:
        return any(
            node.op_type.startswith("Random")
            or node.op_type in ("Bernoulli", "Multinomial")
            or (node.op_type == "Dropout" and len(node.input) > 2)
            for body in (self.graph, *self.proto.functions)
            for node in walk(body)
        )

    def widen_inputs_to(self, inputs: Sequence[onnx.ValueInfoProto]) -> None:
        """Lets the model take these inputs, where a fixed dim of them was overwritten."""
        shapes = {value.name: value.type.tensor_type.shape.dim for value in inputs}
        overwritten = [
            dim
            for value in self.graph.input
            for dim, new in zip(value.type.tensor_type.shape.dim, shapes.get(value.name, ()), strict=False)
            if dim.dim_value > 0 and dim.dim_value != new.dim_value
        ]
        if not overwritten:
            return
        inner = [graph for node in walk(self.graph) for graph in subgraphs(node)]
        stale = [value for graph in (self.graph, *inner) for value in (*graph.value_info, *graph.output)]
        stale += [value for graph in inner for value in graph.input]
        for dim in (*overwritten, *(dim for value in stale for dim in value.type.tensor_type.shape.dim)):
            dim.ClearField("value")
        self._source = None

    def _with_outputs(self, names: Sequence[str]) -> bytes:
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        try:
            return bytes(self.proto.SerializeToString())
        finally:
            del self.graph.output[len(self.output_names) :]

    def open(self, names: Sequence[str]) -> Runner:
        """A session that computes these outputs or inner values."""
        options = onnxruntime.SessionOptions()
        # Its own rewrites could hide a difference, or make one.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        options.add_session_config_entry("session.disable_prepacking", "1")
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        inner = [name for name in names if name not in self.output_names]
        source = self._with_outputs(inner) if inner or self._source is None else self._source
        if isinstance(source, bytes) and self._data_folder:
            key = "session.model_external_initializers_file_folder_path"
            options.add_session_config_entry(key, str(self._data_folder.absolute()))
        try:
            for library in self._libraries:
                options.register_custom_ops_library(os.path.abspath(library))
            session = onnxruntime.InferenceSession(
                source, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # Its errors have no base class of their own.
            raise RuntimeRefusal(error) from error
        return _Session(session, names, {value.name for value in self.graph.input}).run


class _Session:
    def __init__(self, session: Any, names: Sequence[str], inputs: set[str]) -> None:
        self._session = session
        self._names = list(names)
        self._inputs = inputs
        self._options = onnxruntime.RunOptions()
        self._options.log_severity_level = 4

    def run(self, feed: Feed) -> dict[str, Any]:
        taken = {name: value for name, value in feed.items() if name in self._inputs}
        try:
            return dict(zip(self._names, self._session.run(self._names, taken, self._options), strict=True))
        except Exception as error:
            raise RuntimeRefusal(error) from error
