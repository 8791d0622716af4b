"""Makes the original and the result take one feed and give one set of outputs, under the original's names.

A result may have been renamed, cut, given values for inputs, or made to take a batch of the original's rows.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from ..report import Port
from .request import NothingToCompare, Request
from .runtime import Feed, Model, Runner, RuntimeRefusal


def _stated_value(port: Port, declared: onnx.ValueInfoProto) -> Any:
    """The run has checked the text, and found its shape."""
    dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.type.tensor_type.elem_type)
    elements: Any
    if port.value.lower().endswith(".npy"):
        elements = np.load(port.value, allow_pickle=False).astype(dtype)
    elif dtype.kind == "O" and not port.value.lstrip().startswith("["):
        elements = [port.value]
    else:
        words = re.findall(r""""[^"]*"|'[^']*'|[^][,\s][^][,]*""", port.value)
        elements = [word.strip().strip("\"'") if dtype.kind == "O" else _number(word) for word in words]
    return np.resize(np.array(elements, dtype), [int(dim) for dim in port.dims])


def _number(word: str) -> float:
    word = {"true": "1", "false": "0"}.get(word.strip().lower(), word.strip())
    return int(word) if word.lstrip("+-").isdecimal() else float(word)


def _declaration(port: Port, original: onnx.ValueInfoProto, batch: str) -> onnx.ValueInfoProto:
    """Of an input that the result lacks."""
    value = onnx.ValueInfoProto(name=port.name, type=original.type)
    if port.dims and value.type.HasField("tensor_type"):
        dims = [int(dim) if dim.isdecimal() else dim for dim in (batch or port.dims[0], *port.dims[1:])]
        value.type.CopyFrom(onnx.helper.make_tensor_type_proto(value.type.tensor_type.elem_type, dims))
    return value


class Pair:
    def __init__(self, request: Request) -> None:
        self.original = Model(request.original, request.data_folder, request.feeding.libraries)
        self.result = Model(request.result, None, request.feeding.libraries)
        self._batch = request.batch
        ports = (*request.input_ports, *request.output_ports)
        self._new_names = {port.original_name: port.name for port in ports if port.original_name}
        self.old_names = {new: old for old, new in self._new_names.items()}
        self.output_names = list(dict.fromkeys(self._old(name) for name in self.result.output_names))

        declared = {value.name: value for value in self.original.graph.input}
        defaults = {tensor.name for tensor in self.result.graph.initializer}
        taken = [
            onnx.ValueInfoProto(name=self._old(value.name), type=value.type)
            for value in self.result.graph.input
            if value.name not in defaults
        ]
        self._cuts = [value for value in taken if value.name not in declared]
        gone = [port for port in request.input_ports if not port.after]
        self._values = {port.name: _stated_value(port, declared[port.name]) for port in gone if port.value}
        self.inputs = [value for value in taken if value.name in declared]
        """Those that a feed holds, with the dims that the user pinned."""
        self.inputs += [
            _declaration(port, declared[port.name], self._batch) for port in gone if not port.value
        ]
        if request.has_overwritten_shapes:
            self.original.widen_inputs_to(self.inputs)
        self._front: Runner | None = None

    def _old(self, name: str) -> str:
        return self.old_names.get(name, name)

    def common_values(self) -> list[str]:
        """The values that mean the same in both."""
        if self._batch:
            return []
        kept = {name for node in self.result.graph.node for name in node.output}
        kept -= {"", *self._new_names, *self.old_names}
        return [name for node in self.original.graph.node for name in node.output if name in kept]

    def open_original(self, names: Sequence[str]) -> Runner:
        """It also refuses a feed from which the result's inputs cannot be had."""
        cuts = [value.name for value in self._cuts]
        session = self.original.open(list(dict.fromkeys([*names, *cuts])))

        def run(feed: Feed) -> dict[str, Any]:
            outputs = self._row_by_row(session, feed) if self._batch else session({**feed, **self._values})
            for value in self._cuts:
                sizes = zip(value.type.tensor_type.shape.dim, np.shape(outputs[value.name]), strict=False)
                if any(dim.HasField("dim_value") and dim.dim_value != size for dim, size in sizes):
                    raise RuntimeRefusal(
                        ValueError(f"'{value.name}' does not get the shape that it is pinned to")
                    )
            return {name: outputs[name] for name in names}

        return run

    def _row_by_row(self, session: Runner, feed: Feed) -> dict[str, Any]:
        batched = [value.name for value in self.inputs if np.ndim(feed.get(value.name, 0)) > 0]
        if len(counts := {len(feed[name]) for name in batched}) != 1 or counts == {0}:
            raise RuntimeRefusal(
                ValueError(f"the inputs must all have '{self._batch}' rows, and at least one")
            )
        rows = [
            session({**feed, **self._values, **{name: feed[name][row : row + 1] for name in batched}})
            for row in range(counts.pop())
        ]
        return {
            name: np.concatenate([row[name] for row in rows]) if np.ndim(first) else first
            for name, first in rows[0].items()
        }

    def open_result(self, names: Sequence[str]) -> Runner:
        """The inputs at a cut come from the original."""
        if self._cuts and self._front is None:
            if self.original.has_random_ops():
                raise NothingToCompare("the original has random ops, so its values at the cut do not repeat")
            self._front = self.open_original([value.name for value in self._cuts])
        new_names = [self._new_names.get(name, name) for name in names]
        session = self.result.open(new_names)
        gone = self.old_names.keys() - self._new_names.keys()

        def run(feed: Feed) -> dict[str, Any]:
            fed = {**feed, **(self._front(feed) if self._front else {})}
            outputs = session({self._new_names.get(name, name): fed[name] for name in fed.keys() - gone})
            return {name: outputs[new] for name, new in zip(names, new_names, strict=True)}

        return run
